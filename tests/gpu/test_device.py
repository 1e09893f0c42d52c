"""The CUDA engine, on a GPU or on the stand-in."""

import shutil
import subprocess

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework._functional.pipeline.packing.digits import Digits
from pfe_framework._functional.pipeline.packing.one_round import PackedRound
from pfe_framework._functional.pipeline.packing.planner import Packing, PackingCosts
from pfe_framework._jobs.search.scan import Scan
from threads import together

pytestmark = pytest.mark.skipif(
    not any(b.name == "cuda" and b.available for b in pfe.backends()), reason="there is no GPU"
)
FORK = """
import os, signal

def in_child(call):
    if os.fork() == 0:
        signal.alarm(200)
        try:
            print(call(), flush=True)
        except pfe.PluginError as error:
            print(error, flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
"""


def test_a_listing_does_not_start_cuda_and_so_spoil_a_fork(script):
    code = "print([b.available for b in pfe.backends() if b.name == 'cuda'], flush=True)"
    assert script(f"{FORK}\n{code}\nin_child(round_trip)").stdout == "[True]\n-9\n"


def test_a_fork_after_the_start_gets_a_reason_and_leaves_the_parent_whole(script):
    code = "round_trip()\nin_child(round_trip)\nprint(round_trip())"
    child, parent = script(f"{FORK}\n{code}").stdout.splitlines()
    assert ("start workers with spawn" in child, parent) == (True, "-9")


@pytest.mark.parametrize("number", ["99", "-1", "first", "0,1", "4294967296"])
def test_a_device_that_is_not_there_is_named(script, number):
    code = "print(*(b.reason for b in pfe.backends()))\nround_trip()"
    done = script(code, check=False, PFE_CUDA_DEVICE=number)
    assert "PFE_CUDA_DEVICE must be the number of a visible GPU" in done.stdout
    assert "PFE_CUDA_DEVICE must be" in done.stderr.splitlines()[-1]


def test_too_large_an_array_leaves_the_backend_usable():
    G = pfe.group("cuda", "bn254")
    with pytest.raises(MemoryError, match="no room"):
        G.empty("gt", (1 << 32,))
    assert G.is_identity(G.scalars(np.arange(3)) - G.scalars(1)).tolist() == [False, True, False]


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="it asks the driver")
def test_freed_memory_goes_back_to_the_driver():
    def gibibytes_in_use():
        query = "nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"
        return sum(map(int, subprocess.check_output(query).split())) / 1024

    large = pfe.group("cuda").empty("scalar", (1 << 27,))  # 4 GiB
    before = gibibytes_in_use()
    del large
    assert before - gibibytes_in_use() > 2


def test_the_hosts_memory_may_change_as_soon_as_a_call_returns():
    G, values = pfe.group("cuda", "bn254"), np.arange(3)
    scalars = G.scalars(values)
    values[:] = 9
    assert G.encode(scalars) == b"".join(n.to_bytes(32) for n in range(3))


def test_threads_share_the_device():
    G, values = pfe.group("cuda", "bn254"), np.arange(1, 40)

    def work(G=G):
        return G.encode(G.lift("g1", G.invert(G.scalars(values))))

    assert together(work) == [work(pfe.group("portable", "bn254"))] * 8


@pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
def test_the_longest_carries(curve):
    G = pfe.group("cuda", curve)
    q = G.curve.order
    plain = [1, q - 1, q // 2, *(2**bits + d for bits in (32, 64, 224, 253) for d in (-1, 0))]
    numbers = np.array(plain + [n * pow(2**256, -1, q) % q for n in plain], object)
    a, s = numbers[:, None], G.scalars(numbers)
    ours = s[:, None] * s, s[:, None] + s, s[:, None] - s, G.invert(s)
    right = a * numbers, a + numbers, a - numbers, np.array([pow(n, -1, q) for n in numbers])
    for got, wanted in zip(ours, right, strict=True):
        assert G.encode(got) == b"".join((n % q).to_bytes(32) for n in wanted.flat)


@pytest.mark.parametrize(("result", "fits"), [(7, True), (9, False)])
def test_packed_decryption_and_its_check_run_on_the_device(monkeypatch, result, fits):
    """The planner would pack only a far larger batch here."""
    opt, x, passed, run = (
        pfe.scheme("opt", backend="cuda"),
        [3, -4, 0] * 4 + [result, 1],
        [],
        PackedRound.run,
    )
    packing, master = Packing(99, Digits(-8, 16, 3)), opt.setup(1)
    monkeypatch.setattr(PackingCosts, "next_round", lambda _, seen, left, *__: (left, packing))
    monkeypatch.setattr(PackedRound, "run", lambda *a: passed.append(done := run(*a)) or done)
    results = opt.decrypt(opt.keygen(master, [1]), opt.encrypt(master, np.c_[x]), bounds=(-99, 99))
    assert results.tolist() == x
    ((_, right),) = passed
    assert right.all() == fits


@pytest.mark.parametrize(("writer", "reader"), [("blst", "cuda"), ("cuda", "blst")])
def test_an_index_is_packed_and_searched_on_the_device(tmp_path, monkeypatch, writer, reader):
    opt, path = pfe.scheme("opt"), tmp_path / "index.db"
    master = opt.setup(1)
    rows = opt.encrypt(master, np.c_[[3, -4, 0, 7, 1]], ids=["a", "b", "c", "d", "e"])
    pfe.Index(path, backend=writer).add(rows, bounds=(-20, 20))
    monkeypatch.delattr(Scan, "_plain")
    hits = pfe.Index(path, backend=reader).search(opt.keygen(master, [2]), 3)
    assert list(hits) == [("d", 14), ("a", 6), ("e", 2)]
