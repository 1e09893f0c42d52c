"""Shared keys and tables under threads, fork and spawn; and memory that does not grow."""

import ctypes
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework._core.groups import logs
from threads import in_child, together

pytestmark = pytest.mark.slow

BACKENDS = pytest.mark.parametrize("backend", ["blst", "portable"])


@BACKENDS
def test_threads_share_a_master_key_a_prepared_key_and_a_growing_table(backend, monkeypatch):
    monkeypatch.setattr(logs, "_tables", {})
    opt = pfe.scheme("opt", backend=backend)
    master = pfe.loads(pfe.dumps(opt.setup(2)), backend=backend)  # not yet expanded
    key = opt.prepare(opt.keygen(pfe.loads(pfe.dumps(master)), [1, 1000]))
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda i: opt.decrypt(key, opt.encrypt(master, [i, i**3])), range(64))
    assert list(results) == [i + 1000 * i**3 for i in range(64)]


@BACKENDS
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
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


@BACKENDS
def test_threads_build_one_of_each_table(backend, monkeypatch):
    opt = pfe.scheme("opt", backend=backend)
    G, built = opt.group, []

    def slowly(name):
        method = getattr(G, name)

        def build(*arguments):
            built.append(name)
            threading.Event().wait(0.1)  # time for the other threads to come
            return method(*arguments)

        monkeypatch.setattr(G, name, build)

    monkeypatch.setattr(logs, "_tables", {})
    monkeypatch.setattr(G, "_prepared_generators", {})
    slowly("log_table")
    slowly("prepare_multiples")
    together(lambda: opt.build_table(1000))
    together(lambda: opt.build_table(2000))
    together(lambda: G.lift("g1", G.scalars(1)))
    assert built == ["log_table", "log_table", "prepare_multiples"]


def test_an_interrupted_table_leaves_the_smaller_one(opt, monkeypatch):
    monkeypatch.setattr(logs, "_tables", {})
    opt.build_table(600)
    with monkeypatch.context() as patch:
        patch.setattr(opt.group, "table_kernel", mock.Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            opt.build_table(2000)
    assert [cached.table.size for cached in logs._tables.values()] == [600]
    together(lambda: opt.build_table(2000))
    assert [cached.table.size for cached in logs._tables.values()] == [2000]


@pytest.mark.parametrize("name", ["opt", "sgp"])
@pytest.mark.parametrize("kernel", ["random_kernel", "prepare_kernel", "table_kernel"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_works_whatever_another_thread_was_making(name, kernel, monkeypatch):
    scheme = pfe.scheme(name, backend="blst")
    parent, inside, forked = os.getpid(), threading.Event(), threading.Event()
    original = getattr(scheme.group, kernel)

    def stalled(*arguments):
        if os.getpid() == parent:
            inside.set()
            forked.wait(60)
        return original(*arguments)

    def round_trip():
        master = scheme.setup(1)
        key = scheme.keygen(master, [3] if name == "opt" else [[3]])
        return scheme.decrypt(key, scheme.encrypt(master, [1])) == 3

    monkeypatch.setattr(logs, "_tables", {})
    monkeypatch.setattr(scheme.group, "_prepared_generators", {})
    monkeypatch.setattr(scheme.group, kernel, stalled)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(round_trip)
        try:
            assert inside.wait(60)
            assert in_child(round_trip)
        finally:
            forked.set()
    assert first.result()


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="it asks glibc")
def test_round_trips_do_not_grow_memory(python):
    """With these variables glibc counts the very bytes in use, Python's and the kernels'."""
    code = """if True:
        import ctypes, gc, sys
        import pfe_framework as pfe
        class Heap(ctypes.Structure):
            _fields_ = [("figures", ctypes.c_size_t * 10)]
        (mallinfo := ctypes.CDLL(None).mallinfo2).restype = Heap
        opt = pfe.scheme("opt", backend="blst", threads=1)
        for _ in range(7):
            for i in range(100):
                master = opt.setup(1)
                key = opt.keygen(master, [3])
                key = opt.prepare(pfe.loads(pfe.dumps(key))) if i % 20 == 0 else key
                assert opt.decrypt(key, opt.encrypt(master, [i % 99])) == i % 99 * 3
            gc.collect()
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
            mapped, _, _, small = mallinfo().figures[4:8]
            with open("/proc/self/statm") as sizes:
                print(mapped + small, sizes.read().split()[1])
    """
    env = {"PYTHONMALLOC": "malloc", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    out = python("-c", code, env=env).stdout
    # A leak shows in every 100 trips, and a cache that fills only in some.
    heap_bytes, pages = np.median(np.diff(np.loadtxt(out.splitlines()), axis=0), axis=0)
    assert heap_bytes < 1000  # the smallest block, once a trip, would be 3,200
    assert pages < 50  # and the smallest mapping 100
