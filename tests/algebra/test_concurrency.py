"""Shared keys and tables under threads, fork and spawn; and memory that does not grow."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import pfe_framework as pfe
from pfe_framework._algebra import logs

BACKENDS = pytest.mark.parametrize("backend", ["blst", "portable"])


@BACKENDS
def test_threads_share_a_master_key_a_prepared_key_and_a_growing_table(backend, monkeypatch):
    monkeypatch.setattr(logs, "_accounts", {})
    opt = pfe.scheme("opt", backend=backend)
    master = pfe.loads(pfe.dumps(opt.setup(2)), backend=backend)  # not yet expanded
    key = opt.prepare(opt.keygen(pfe.loads(pfe.dumps(master)), [1, 1000]))
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda i: opt.decrypt(key, opt.encrypt(master, [i, i**3])), range(64))
    assert list(results) == [i + 1000 * i**3 for i in range(64)]


@BACKENDS
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_worker_processes(backend, method):
    opt = pfe.scheme("opt", backend=backend, threads=3)
    master = opt.setup(40)
    key = opt.prepare(opt.keygen(master, [1] * 40))
    assert (
        opt.decrypt(key, opt.encrypt(master, [1] * 40)) == 40
    )  # threads have run, before the fork
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        rows = list(pool.map(opt.encrypt, [master] * 4, [[2] * 40] * 4))
        assert list(pool.map(opt.decrypt, [key] * 4, rows)) == [80] * 4
    assert len(set(map(pfe.dumps, rows))) == 4


def test_ten_thousand_round_trips_do_not_grow_memory(python):
    code = """if True:
        import pfe_framework as pfe
        opt = pfe.scheme("opt", backend="blst", threads=1)
        def resident_pages_after(trips):
            for i in range(trips):
                master = opt.setup(1)
                key = opt.keygen(master, [3])
                key = opt.prepare(pfe.loads(pfe.dumps(key))) if i % 20 == 0 else key
                assert opt.decrypt(key, opt.encrypt(master, [i % 99])) == i % 99 * 3
            return int(open("/proc/self/statm").read().split()[1])
        print(-resident_pages_after(200) + resident_pages_after(10_000))
    """
    assert int(python("-c", code).stdout) < 100  # the smallest block, once a trip, would be 300
