"""The kernels that the portable, CUDA and checking backends share, against the other backends."""

import ctypes
import functools
import gc

import numpy as np
import pytest

import pfe_framework as pfe
from lanes import group_with
from pfe_backends import cuda
from pfe_backends.native.library import is_built, library_path
from pfe_framework.plugin import Basis, discrete_logs

AVAILABLE = [backend.name for backend in pfe.backends() if backend.available]
CURVES = pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
OURS = pytest.mark.parametrize(
    "name", [n for n in ("portable", "checking", "cuda") if n in AVAILABLE]
)
checking = pytest.mark.skipif(not is_built("checking"), reason="built by nox -s sanitize")


def edge_work(G):
    """Scalars at the edges of windows and words, and equal, opposite and identity points."""
    q, made = G.curve.order, []
    k = G.scalars([0, 1, -1, 2, q // 2, 2**253 - 1, 2**252 + 1, 2**253 - q, 2**192 - 1, 3**150])
    for kind in ("g1", "g2"):
        a = G.lift(kind, k)
        made += [a, a[:4, None] + a[:4], G.decode(kind, G.encode(a))]
        for uses in (1, 4, 12, 48, 256):
            ready = G.prepare_multiples(a[::9], uses)
            made += [G.join(*(ready * scalar for scalar in k[:: 1 if uses > 1 else 3]))]
    p, r = G.lift("g1", k[:4]), G.lift("g2", k[:4])
    made += [G.pair((p[:, None], G.prepare_pairing(r, uses)[::-1, None])) for uses in (1, 9, 99)]
    return [G.encode(a) for a in made]


@pytest.fixture(scope="module")
def expected_edges():
    return {
        "bls12-381": edge_work(pfe.group("blst")),
        "bn254": edge_work(pfe.group("py_ecc", "bn254")),
    }


@OURS
@CURVES
def test_edges_equal_blst_and_py_ecc(name, curve, expected_edges):
    assert edge_work(pfe.group(name, curve)) == expected_edges[curve]


def test_bn254_without_lanes_equals_py_ecc(expected_edges):
    assert edge_work(group_with("none", "bn254")) == expected_edges["bn254"]


@OURS
@pytest.mark.parametrize("kind", ["g1", "g2"])
@pytest.mark.parametrize(("curve", "other"), [("bls12-381", "blst"), ("bn254", "py_ecc")])
def test_random_bytes_are_judged_alike(name, kind, curve, other):
    def verdict(G, data):
        try:
            return G.encode(G.decode(kind, data) * G.scalars(3))
        except pfe.FormatError as error:
            return str(error)

    ours, theirs, rng = pfe.group(name, curve), pfe.group(other, curve), pfe.SeededRng(b"bytes")
    size = ours.curve.encoded_size(kind)
    for _ in range(40):
        data = bytearray(rng.read(size))
        data[size - ours.curve.field_bytes] &= 0x1F
        data[0] = data[0] & 0x3F | 0x80
        expected = verdict(theirs, data)
        assert verdict(ours, data) == expected
        # Four at once take their roots in lanes.
        assert verdict(ours, data * 4) == (expected if isinstance(expected, str) else expected * 4)


def planned_work(G):
    """Sizes past each block, run and fan-in, so that every launch plan has a short last piece."""
    rng, weights = pfe.SeededRng(b"plans"), np.random.default_rng(0).integers(-5, 6, (35, 3))
    s, B = G.random(rng, (3, 35)), Basis(G.random(rng, (35, 35)))
    long = G.random(rng, (2, 2100))
    p, q = G.lift("g1", s), G.lift("g2", s[0, :11])
    ready = G.prepare_pairing(q, 9)
    products = G.pair((p[:, :11], ready), (p[:, :0], q[:0]), (p[:, 11:15], q[None, :4][::-1]))
    made = [s @ B, s @ B.dual, G.dot(long, long[::-1]), G.invert(s), G.scalars(weights), products]
    merged = G.prepare_pairing(q[:5], 99)
    made += [G.pair((p[:, :5], merged), (p[:, 5:7], ready[:2]), (p[:, 7:8], q[:1]))]
    made += [G.pair((p[:, :1, None], q[:1])), G.pair((p[0, :19], q[0].broadcast((19,))))]
    made += [G.combine(p[:, None], weights.T[::-1]), G.prepare_multiples(p[0, :3], 12) * s[1, :3]]
    made += [G.decode("g1", G.encode(p[0, :9]))]
    wanted, logs = np.array([0, 33, -1025, 20_000, -300_000]), []
    for bases in (products[0], G.join(products, products[:2])):
        values = G.combine(bases[..., None], wanted[:, None])
        results, found = discrete_logs(values, bases, -299_999, 30_000, reused=not bases.shape)
        logs.append((results.tolist(), found.tolist()))
    assert logs == [([0, 33, -1025, 20_000, 0], [True] * 4 + [False])] * 2
    return [G.encode(a) for a in made], G.is_identity(G.scalars(weights)).tolist()


@functools.cache
def expected_plans(curve):
    return planned_work(pfe.group({"bls12-381": "blst", "bn254": "portable"}[curve], curve))


@OURS
def test_long_work_equals_blst(name):
    for threads in (1, 5) if name == "portable" else (1,):  # the other engines start no threads
        assert planned_work(pfe.group(name, threads=threads)) == expected_plans("bls12-381")


@CURVES
def test_the_devices_known_answers_are_the_references(curve):
    assert cuda.self_test(pfe.group("py_ecc", curve)) == cuda.KNOWN_ANSWERS[curve]


def test_a_device_with_wrong_answers_is_refused():
    class Sound(cuda.CudaGroup):
        name = "portable"

    class Faulty(Sound):
        def add_kernel(self, out, a, b):
            super().add_kernel(out, a, a if a.kind == "g1" else b)

    curve = pfe.group().curve
    Sound(curve, 1)
    with pytest.raises(pfe.PluginError, match="wrong answers in its self-test"):
        Faulty(curve, 1)


def test_bn254_uses_portable_by_default(monkeypatch):
    monkeypatch.delenv("PFE_BACKEND", raising=False)
    assert pfe.scheme("opt", curve="bn254").backend == "portable"


@pytest.mark.skipif("cuda" in AVAILABLE, reason="there is a GPU")
def test_without_a_device_cuda_says_why(cli):
    reason = "no CUDA device was found" if is_built("cuda") else "PFE_CUDA=1"
    (line,) = (line for line in cli("backends").out.splitlines() if line.startswith("cuda"))
    assert "unavailable" in line
    assert reason in line
    with pytest.raises(pfe.PluginError, match=reason):
        pfe.scheme("opt", backend="cuda")


@pytest.fixture
def configure():
    """Sets the checking engine's limits, and returns its number of live blocks."""
    function = ctypes.CDLL(library_path("checking")).pfe_checking_configure

    def run(width=0, scratch=0, allocations=-1):
        return function(
            ctypes.c_size_t(width), ctypes.c_size_t(scratch), ctypes.c_long(allocations)
        )

    yield run
    run()


@checking
@CURVES
@pytest.mark.parametrize(("width", "scratch"), [(1, 0), (7, 1), (10**6, 0), (10**6, 13_000)])
def test_every_plan_and_tiling_gives_the_same(configure, curve, width, scratch):
    G = pfe.group("checking", curve)
    configure(width, scratch)
    assert planned_work(G) == expected_plans(curve)


@checking
def test_a_failed_allocation_anywhere_leaves_the_backend_usable(configure):
    opt = pfe.scheme("opt", backend="checking", curve="bn254")
    master = opt.setup(1)

    def round_trip():
        key = pfe.loads(pfe.dumps(opt.keygen(master, [3])), backend="checking")
        return opt.decrypt(opt.prepare(key), opt.encrypt(master, [-4]))

    round_trip()
    gc.collect()
    blocks, failures = configure(), 0
    while True:
        configure(allocations=failures)
        try:
            result = round_trip()
            break
        except MemoryError:
            failures += 1
    assert (result, failures > 40) == (-12, True)
    gc.collect()
    assert configure() == blocks


@checking
def test_the_host_cannot_read_the_devices_memory(python):
    code = """if True:
        import pfe_framework as pfe
        G = pfe.group("checking", "bn254")
        print("started", flush=True)
        print(G._ffi.buffer(G.generator("g1").buffer, 8)[:])
    """
    done = python("-c", code, check=False)
    assert (done.returncode != 0, done.stdout) == (True, "started\n")
