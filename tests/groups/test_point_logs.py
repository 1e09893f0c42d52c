"""Discrete logs of points, and multiples by scalars that came from int64."""

import math

import numpy as np
import pytest

import pfe_framework as pfe
from lanes import BACKENDS
from pfe_framework import stream
from pfe_framework._core.groups import logs as module
from pfe_framework._functional.pipeline.outlook import Outlook
from pfe_framework.plugin import discrete_logs

AVAILABLE = [backend.name for backend in pfe.backends() if backend.available]
NATIVE = [n for n in ("blst", "portable", "checking", "cuda") if n in AVAILABLE]


@pytest.fixture(autouse=True)
def no_tables(monkeypatch):
    monkeypatch.setattr(module, "_tables", {})


def search(G, base, wanted, size, low, high, skip=0, smaller=None):
    logs, found = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), np.bool_)
    table = G.log_table(base, size, smaller and G.log_table(base, smaller))
    G.log_search(table, base * G.scalars(list(wanted)), logs, found, low, high, skip)
    return [log if hit else None for log, hit in zip(logs.tolist(), found, strict=True)]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("size", "smaller"), [(1, None), (2, 1), (7, None), (256, 255), (600, 3)])
@pytest.mark.parametrize(("low", "high"), [(-700, 650), (0, 700), (-700, 0), (0, 0), (-1, 2)])
@pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
def test_every_log_in_the_range_is_found_and_no_other(curve, threads, size, smaller, low, high):
    G, wanted = pfe.group(BACKENDS[curve], curve, threads), range(-720, 720)
    if "g1" not in G.log_kinds:
        pytest.skip("without lanes, portable finds logs only in GT")
    got = search(G, G.lift("g1", G.scalars(3**99)), wanted, size, low, high, smaller=smaller)
    assert got == [log if low <= log <= high else None for log in wanted]


@pytest.mark.parametrize("count", [1, 2, 33, 130])
@pytest.mark.parametrize("skip", [0, 5000])
def test_long_walks_cross_their_pieces(count, skip):
    G, reach = pfe.group("blst", threads=2), 40_000 if count > 2 else 800_000
    dice = np.random.default_rng(count)
    edges = [11 * 32768 + d for d in (-6, -5, 0, 5, 6)] + [reach, -reach, skip, -skip]
    for first in edges if count == 1 else edges[-4:-2]:
        rest = dice.integers(skip, reach, count - 1) * dice.choice([-1, 1], count - 1)
        wanted = [first, *rest.tolist()]
        assert search(G, G.generator("g1"), wanted, 5, -reach, reach, skip) == wanted


def test_a_table_of_several_pieces_is_whole():
    G, wanted = pfe.group("blst", threads=3), list(range(-3, 20_001))
    assert search(G, G.generator("g1"), wanted, 20_000, -20_000, 20_000) == wanted


@pytest.fixture
def built(monkeypatch):
    sizes = []
    monkeypatch.setattr(module, "build_table", lambda base, size: sizes.append(size))
    return sizes


@pytest.mark.parametrize(
    ("results", "logs", "sizes"),
    [
        (1100, [10**7] * 100, [10**5]),
        (10**9, [10**6] * 50, [160_000]),
        (10**9, [10**6] * 31, []),
        (100, [10**7] * 100, []),
        (1100, [10**12] * 40 + [3] * 60, []),
    ],
    ids=["the rest", "512 times the sample", "too few", "none left", "outliers"],
)
def test_a_tile_sizes_the_table_for_later_results(built, results, logs, sizes):
    Outlook(results, 0).after(len(logs), np.array(logs), pfe.group("blst").generator("g1"))
    assert built == sizes


def test_short_runs_add_up_to_a_sample(built):
    outlook, base = Outlook(10**9, 0), pfe.group("blst").generator("g1")
    for _ in range(4 + 32):
        outlook.after(8, np.full(8, 2**18), base)
    assert built == [2**16, math.isqrt(2**35)]


@pytest.mark.parametrize("streamed", [False, True])
def test_many_far_results_get_their_table_early(built, streamed):
    als, rows, size = pfe.scheme("als", backend="blst", threads=1), 2000, 10**7
    master, zeros = als.setup(12), [0] * 11  # too long for packing to pay
    ciphertexts = pfe.concatenate([als.encrypt(master, [[size, *zeros]] * 100)] * (rows // 100))
    key = als.keygen(master, [1, *zeros])
    if streamed:
        results = np.concatenate([block.values for block in stream.decrypt(als, key, ciphertexts)])
    else:
        results = als.decrypt(key, ciphertexts)
    assert results.tolist() == [size] * rows
    assert built[0] == pytest.approx(math.sqrt(rows * size), rel=0.03)


def test_blst_needs_no_pairing(monkeypatch):
    G, wanted = pfe.group("blst"), np.array([[0, -1], [2**36 + 5, -(2**33)]])
    monkeypatch.setattr(G, "pair", None)
    module.build_table(G.generator("g1"), 1000)
    logs, found = discrete_logs(G.lift("g1", G.scalars(wanted)), G.generator("g1"), -(2**40), 2**40)
    assert (logs.tolist(), found.all()) == (wanted.tolist(), True)


@pytest.mark.parametrize("backend", NATIVE)
@pytest.mark.parametrize("kind", ["g1", "g2"])
@pytest.mark.parametrize("bases", [7, [3, 5, 7]])
def test_points_have_logs_on_every_backend(backend, kind, bases):
    G = pfe.group(backend)
    bases, wanted = G.lift(kind, G.scalars(bases)), np.array([[[[1000, 3000, 3001]]]])
    logs, found = discrete_logs(bases * G.scalars(wanted), bases, -5, 3000)
    assert (logs.ravel().tolist(), found.ravel().tolist()) == ([1000, 3000, 0], [True, True, False])


def test_a_table_built_ahead_is_the_one_that_is_used():
    G = pfe.group("portable")
    module.build_table(G.generator("g1"), 700)
    discrete_logs(G.lift("g1", G.scalars(9)), G.generator("g1"), 0, 9)
    assert [cached.table.size for cached in module._tables.values()] == [700]


@pytest.mark.parametrize("backend", ["blst", "portable"])
def test_wrong_kinds_and_the_identity_are_refused(backend):
    G = pfe.group(backend)
    point, one = G.generator("g1"), G.scalars(1)
    with pytest.raises(pfe.MismatchError, match="need bases of the same kind"):
        discrete_logs(point, G.generator("gt"), 0, 9)
    with pytest.raises(pfe.MismatchError, match="kind gt"):
        discrete_logs(one, one, 0, 9)
    with pytest.raises(pfe.MismatchError, match="kind gt"):
        G.log_table(G.generator("g2"), 9)
    with pytest.raises(pfe.FormatError, match="identity"):
        discrete_logs(point, point - point, 0, 9)


@pytest.mark.parametrize("backend", NATIVE)
@pytest.mark.parametrize("kind", ["g1", "g2"])
@pytest.mark.parametrize("uses", [1, 4, 12, 48, 256, 768, 2048])
def test_multiples_by_int64_equal_those_by_any_integer(backend, kind, uses):
    G, reference = pfe.group(backend), pfe.group("blst")
    edges = [0, 1, 2, 7, 8, 255, 256, 2**32, 2**56 - 1, 2**60, 2**62 + 1, 2**63 - 2, 2**63 - 1]
    numbers = [*edges, *(-n for n in edges), -(2**63)]
    points = G.lift(kind, G.scalars([0, 3**99]))
    ready = G.prepare_multiples(points, uses)
    got = [G.encode(ready * G.scalars(np.array(n, np.int64))) for n in numbers[:2]]
    got += [G.encode(ready * G.scalars(np.array(numbers[2:], np.int64))[:, None])]
    wanted = reference.adopt(points) * reference.scalars(numbers)[:, None]
    assert b"".join(got) == reference.encode(wanted)


@pytest.mark.parametrize("backend", NATIVE)
def test_scalars_that_are_filled_anew_no_longer_count_as_small(backend):
    G = pfe.group(backend)
    s, large = G.scalars(np.array([1, 2], np.int64)), G.scalars([3**99, 2])
    view = s[:]
    G.fill(s[0], large[0])
    assert G.encode(G.lift("g1", view)) == G.encode(G.lift("g1", large))


def test_a_far_log_to_a_base_that_is_not_reused_is_found():
    G = pfe.group("blst")
    value = G.lift("gt", G.scalars([2 * 10**9]))
    logs, found = module.discrete_logs(value, G.generator("gt"), 0, 2**32, reused=False)
    assert (logs.tolist(), found.tolist()) == ([2 * 10**9], [True])
