"""A benchmark's counts and sizes are those that follow from each scheme's equations."""

import functools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework._bench.bench import time_functional
from pfe_framework._bench.counting import count_operations
from pfe_framework._bench.measure import Stopwatch
from pfe_framework._functional.pipeline import decrypting
from pfe_framework._functional.pipeline.packing.one_round import PackedRound
from pfe_framework.benchmarks import Bench, WrongResultError
from pfe_framework.plugin import BatchGroup, discrete_logs
from pfe_schemes.timelock.conformance import ROUND, SIGNATURE

N = 3
NATIVE = pytest.mark.parametrize("backend", ["blst", "portable"])
BACKENDS = pytest.mark.parametrize(
    "backend", ["blst", "portable", pytest.param("py_ecc", marks=pytest.mark.slow)]
)
ONE_PRODUCT = {"final_exponentiations": 1, "logarithms": 1}
G = pfe.group("blst")


def not_zero(counts):
    return {name: count for name, count in counts.items() if count}


def counted(call):
    return not_zero(count_operations(call)[0])


def figure_of(call, scheme=None, **options):
    bench = Bench(scheme or pfe.scheme("opt"), (1,), (1,), False, Stopwatch(0, {}))
    bench.time("call", call, **options)
    return bench.figures[0]


@functools.cache
def functional_figures(name, backend, batch=1):
    figures = time_functional(pfe.scheme(name, backend=backend), N, batch, Stopwatch(0, {}))
    return {figure.operation: figure for figure in figures}


@BACKENDS
@pytest.mark.parametrize(
    ("name", "operation", "expected"),
    [
        ("opt", "setup", {}),
        ("opt", "keygen", {"g2_multiples": N + 4}),
        ("opt", "encrypt", {"g1_multiples": N + 4}),
        ("opt", "decrypt", {"pairs": N + 4, **ONE_PRODUCT}),
        ("opt", "decrypt, prepared", {"pairs": N + 4, **ONE_PRODUCT}),
        ("als", "setup", {"g1_multiples": N + 1}),  # h, and each hᵢ
        ("als", "keygen", {}),
        ("als", "encrypt", {"g1_multiples": 2 * N + 2}),  # r·g, r·h, and xᵢ·g + r·hᵢ
        ("als", "encrypt, prepared", {"g1_multiples": 2 * N + 2}),
        ("als", "decrypt", {"g1_terms": N + 2, "logarithms": 1}),  # Σ yᵢ·Eᵢ − sy·C − ty·D
        ("sgp", "setup", {"g1_multiples": N, "g2_multiples": N}),
        ("sgp", "keygen", {"g2_multiples": 1}),
        # Γ, and two multiples for each of the 2n points aᵢ and the 2n points bᵢ
        ("sgp", "encrypt", {"g1_multiples": 4 * N + 1, "g2_multiples": 4 * N}),
        # ⟨Γ, K⟩ + ⟨a₀·F, b₀⟩ + ⟨a₁·F, b₁⟩
        ("sgp", "decrypt", {"g1_terms": 2 * N * N, "pairs": 2 * N + 1, **ONE_PRODUCT}),
        # Each log has a base of its own, which is one more pairing.
        ("kim", "decrypt", {"pairs": N + 1, "final_exponentiations": 2, "logarithms": 1}),
    ],
)
def test_the_counts_of_a_functional_scheme(backend, name, operation, expected):
    assert not_zero(functional_figures(name, backend)[operation].operations) == expected


@pytest.mark.parametrize(
    ("name", "operation", "expected"),
    [
        ("opt", "setup", {"bytes": 32}),  # the master key's seed
        ("opt", "keygen", {"g2": N + 4, "bytes": (N + 4) * 96}),
        ("opt", "encrypt", {"g1": N + 4, "bytes": (N + 4) * 48}),
        ("opt", "decrypt", {}),
        ("als", "keygen", {"scalar": 2, "bytes": 2 * 32 + N * 8}),  # with y, in the clear
        ("sgp", "setup", {"g1": N, "g2": N, "bytes": N * (48 + 96)}),  # the public key
    ],
)
def test_the_sizes_of_a_functional_scheme(name, operation, expected):
    sizes = functional_figures(name, "blst")[operation].sizes
    assert not_zero(sizes | {"file_bytes": 0}) == expected


@NATIVE
@pytest.mark.parametrize("name", ["opt", "als", "sgp", "tao"])
def test_an_item_of_a_batch_has_the_counts_of_a_single_one(backend, name):
    single, batch = functional_figures(name, backend), functional_figures(name, backend, 150)
    for operation, figure in batch.items():
        assert figure.operations == single[operation].operations, operation


def test_a_batch_is_timed_packed_and_counted_unpacked(opt, monkeypatch):
    master, rounds, run = opt.setup(20), [], PackedRound.run
    monkeypatch.setattr(PackedRound, "run", lambda *args: rounds.append(1) or run(*args))
    key, rows = opt.keygen(master, [1] * 20), opt.encrypt(master, np.ones((300, 20), int))
    figure = figure_of(lambda: opt.decrypt(key, rows), batch=300)
    assert rounds
    assert not_zero(figure.operations) == {"pairs": 24, **ONE_PRODUCT}


@BACKENDS
def test_the_counts_of_witness_encryption(backend):
    swe, n, t = pfe.scheme("swe", backend=backend), 3, 2
    signers = [swe.keygen() for _ in range(n)]
    keys = [signer.public_key for signer in signers]
    signatures = [swe.sign(signer, b"tag") for signer in signers[:t]]
    assert counted(lambda: swe.sign(signers[0], b"tag")) == {"hashes": 1, "g1_multiples": 1}

    counts, sealed = count_operations(lambda: swe.encrypt(keys, b"m", tag=b"tag", threshold=t))
    assert not_zero(counts) == {
        "hashes": 1,  # H(T)
        "g1_multiples": 1,  # t = α·H(T)
        "g2_multiples": 2 * n + 6,  # cⱼ = r·vkⱼ + [f(ξⱼ)]₂, a, and the proof's c, r·B and k·B
        "g2_terms": n,  # the proof's Σ wⱼ·vkⱼ
        "pairs": 1,  # the mask is a multiple of e(H(T), [1]₂)
        "final_exponentiations": 1,
        "gt_multiples": 1,
    }
    # σ = Σ Lⱼ·σⱼ is checked under Σ Lⱼ·vkⱼ, and then the mask is e(t, Σ Lⱼ·cⱼ) − e(σ, a).
    sums = {"g1_terms": t, "g2_terms": 2 * t}
    opening = counted(lambda: swe.decrypt(signatures, sealed))
    assert opening == {**sums, "hashes": 1, "pairs": 4, "final_exponentiations": 2}


@BACKENDS
def test_the_counts_of_timelock(backend):
    timelock = pfe.scheme("timelock", backend=backend)
    counts, locked = count_operations(
        lambda: timelock.encrypt(b"m", round=ROUND, allow_past=True, format="tlock")
    )
    # U = [r]₂, and r·e(H(round), pk)
    pairing = {"hashes": 1, "pairs": 1, "final_exponentiations": 1}
    assert not_zero(counts) == {"g2_multiples": 1, "gt_multiples": 1, **pairing}
    # The beacon's check, e(σ, [1]₂) = e(H(round), pk); then e(σ, U), and [r]₂ again.
    opening = counted(lambda: timelock.decrypt({"round": ROUND, "signature": SIGNATURE}, locked))
    assert opening == {"hashes": 1, "pairs": 3, "final_exponentiations": 2, "g2_multiples": 1}


@NATIVE
@pytest.mark.parametrize("length", [2, 50])
@pytest.mark.parametrize("kind", ["g1", "g2", "gt"])
def test_a_sum_of_multiples_is_its_terms_however_it_is_computed(backend, length, kind):
    group = pfe.group(backend)
    s = group.random(pfe.SystemRng(), (2, length))
    points = group.lift(kind, s[0])
    assert counted(lambda: group.dot(s, points)) == {f"{kind}_terms": 2 * length}


def test_a_product_that_is_split_has_one_final_exponentiation(monkeypatch):
    monkeypatch.setitem(vars(G), "tiling", replace(G.tiling, prepared_points=1))
    p, q = G.generator("g1").broadcast((2, 300)), G.lift("g2", G.scalars([1] * 300))
    assert counted(lambda: G.pair((p, q))) == {"pairs": 600, "final_exponentiations": 2}


@pytest.mark.parametrize("reused", [True, False])
@pytest.mark.parametrize("kind", ["g1", "g2", "gt"])
def test_a_logarithm_counts_once_however_far_it_lies(kind, reused):
    values, base = G.lift(kind, G.scalars([5, 2**27])), G.generator(kind)
    assert counted(lambda: discrete_logs(values, base, 0, 2**28, reused=reused)) == {
        "logarithms": 2
    }


def test_the_work_of_every_thread_is_counted():
    s = G.scalars([1, 2, 3])
    with ThreadPoolExecutor(4) as pool:
        pool.submit(int).result()  # so that one thread is there before the counting
        counts = counted(lambda: list(pool.map(lambda _: G.lift("g1", s), range(200))))
    assert counts == {"g1_multiples": 600}


def test_counting_leaves_nothing_behind_even_after_a_failure():
    def everything():
        return [dict(vars(owner)) for owner in (BatchGroup, *type(G).__mro__, decrypting)]

    before = everything()
    with pytest.raises(pfe.MismatchError):
        count_operations(lambda: G.pair((G.generator("g2"), G.generator("g2"))))
    assert everything() == before


def test_the_result_is_that_of_the_last_call():
    calls = []
    bench = Bench(pfe.scheme("opt"), (1,), (1,), False, Stopwatch(0, {}))
    assert bench.time("append", lambda: calls.append(1) or len(calls)) == len(calls) == 2


def test_the_result_of_the_counted_call_is_checked():
    with pytest.raises(WrongResultError):
        figure_of(iter([True, False]).__next__, check=bool)


def test_work_that_a_batch_shares_is_a_fraction_for_each_item():
    figure = figure_of(lambda: G.hash_to_g1([b"m"], b"domain"), batch=4)
    assert (figure.operations["hashes"], figure.sizes["bytes"]) == (0.25, 12)


def test_a_scheme_with_arithmetic_of_its_own_has_no_counts():
    assert figure_of(int, SimpleNamespace(name="own", curve="p256")).operations == {}


def test_the_size_of_several_objects_is_their_sum(opt):
    master = opt.setup(N)
    key, row = opt.keygen(master, [1] * N), opt.encrypt(master, [1] * N)
    assert not_zero(figure_of(lambda: (key, [row, row])).sizes) == {
        "g1": 2 * (N + 4),
        "g2": N + 4,
        "bytes": (N + 4) * (96 + 2 * 48),
        "file_bytes": len(pfe.dumps(key)) + 2 * len(pfe.dumps(row)),
    }


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        pytest.param(b"abc", {"bytes": 3}, id="bytes"),
        pytest.param(G.zeros(2, 3), {"scalar": 6, "bytes": 192}, id="an array"),
        pytest.param((G.zeros(2), b"abc"), {"bytes": 67}, id="elements unknown for a member"),
        pytest.param((b"abc", 1), {}, id="nothing known of a member"),
        pytest.param([], {}, id="an empty list"),
    ],
)
def test_a_size_is_given_only_as_far_as_it_is_known(made, expected):
    assert not_zero(figure_of(lambda: made).sizes) == expected
