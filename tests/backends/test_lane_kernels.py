"""Each kernel in lanes against its twin without them, on both curves."""

import functools
import itertools
import operator

import numpy as np
import pytest

import pfe_framework as pfe
from lanes import BACKENDS, LANES, group_with
from pfe_framework.plugin import discrete_logs

CURVE_PARAMETERS = {"bls12-381": 0xD201000000010000, "bn254": 0x44E992B44A6909F1}
LEFT_OVER = range(1, 10)  # every count of lanes, and one more


def draw(G, kind, *shape):
    return G.lift(kind, G.random(pfe.SeededRng(repr((kind, shape)).encode()), shape))


def sums_with_every_special_case_in_every_lane(G):
    cases = [(1, 2), (0, 3), (3, 0), (0, 0), (4, 4), (5, -5)]
    for kind, (a, b) in itertools.product(("g1", "g2"), cases):
        left, right = np.arange(7, 7 + 2 * 73).reshape(2, 73)
        left[::9], right[::9] = a, b  # which moves on by one lane each time
        p, q = (G.lift(kind, G.scalars(side)) for side in (left, right))
        assert G.encode(p + q) == G.encode(G.lift(kind, G.scalars(left + right)))
        yield from (p[: 12 + extra] + q[: 12 + extra] for extra in LEFT_OVER)
        yield G.combine(G.join(p[:, None], q[:, None]), np.array([1, 1]))


def multiples(G):
    q = G.curve.order
    edges = [0, 1, -1, 2, q // 2, q // 2 + 1, 2**253 - 1, 2**253 - q, 2**128, 2**224 - 1, 3**150]
    plaintexts = np.array([0, 1, -1, 2, -2, 2**63 - 1, -(2**63), 5, 6, 7, 8, 9, 10])
    for kind, uses in itertools.product(("g1", "g2"), (3, 6, 24, 128, 768, 2048)):
        ready = G.prepare_multiples(G.lift(kind, G.scalars([[7], [0]])), uses)
        yield from (ready * G.scalars(k) for k in (edges, plaintexts))
    yield from (draw(G, kind, count) for kind in ("g1", "g2") for count in (*LEFT_OVER, 57))


def ladder_edges(G):
    """Scalars whose last rung meets equal or opposite points, and those at the ends of a part."""
    z, q = CURVE_PARAMETERS[G.curve.name], G.curve.order
    edges = [0, 1, -1, 2, q // 2, q // 2 + 1, 2**128, 2**128 - 1, 2**64, z**3, z**3 - 1]
    rungs = [(1, 2, 4, 8), (1, 2, 6 * z**2, 12 * z**2), (1, 2, z**2, 2 * z**2), (1, z, z**2, z**3)]
    for bases, signs in itertools.product(rungs, itertools.product((1, -1), repeat=4)):
        term = sum(map(operator.mul, signs, bases))
        edges += term, 2 * term
    return G.scalars(edges)


def multiples_without_tables(G):
    edges = ladder_edges(G)
    for kind in ("g1", "g2"):
        t = G.random(pfe.SeededRng(b"t"), edges.shape) * G.scalars(np.arange(edges.size) % 11)
        points = G.lift(kind, t)
        assert G.encode(edges * points) == G.encode(G.lift(kind, edges * t))
        yield from (edges[-n:] * points[:n] for n in (7, 8, 9, 11, 12, 13, 14, 15, 17))
        yield edges[:30].reshape(3, 10) * points[:10]  # each point has three scalars
        yield edges[:30].reshape(10, 3) * points[:10, None]
        yield G.scalars(np.arange(-9, 9)) * points[::-8]


def sums_of_multiples(G):
    s = G.random(pfe.SeededRng(b"s"), (2, 261))
    # Few distinct points, with their negatives and the identity, so that plain sums would collide.
    t = G.scalars(np.random.default_rng(5).integers(-2, 3, 261))
    for kind in ("g1", "g2"):
        points = G.lift(kind, t)
        cases = [(s[:, :n], slice(n)) for n in (0, 1, 7, 8, 9, 10, 11, 12, 13, 261)]
        cases += [(G.scalars([k] * 16), slice(16)) for k in (0, 1, -1)]
        cases += [(s[0, :21], slice(None, None, -13))]
        for scalars, some in cases:
            total = G.dot(scalars, points[some])
            assert G.encode(total) == G.encode(G.lift(kind, G.dot(scalars, t[some])))
            yield total
        yield G.dot(s[0, :9], G.lift(kind, G.zeros(9)))


def short_sums_of_multiples(G):
    edges, dice = ladder_edges(G), np.random.default_rng(6)
    for kind in ("g1", "g2"):
        t = G.scalars(dice.integers(-2, 3, (edges.size, 3)))  # as above, and sums that are zero
        points = G.lift(kind, t)
        cases = [(G.join(edges[:, None], edges[:, None]), np.s_[:, :2])]
        cases += [(edges[-3:], np.s_[:rows]) for rows in (23, 24, 25, 26, 27, 29, 31)]
        cases += [(edges[-4:].reshape(2, 1, 2), np.s_[:40, ::-2])]  # two keys on each row
        for scalars, some in cases:
            total = G.dot(scalars, points[some])
            assert G.encode(total) == G.encode(G.lift(kind, G.dot(scalars, t[some])))
            yield total
        s, t = G.random(pfe.SeededRng(b"longest"), (2, 21, 17))
        yield from (G.dot(s[:, :n], G.lift(kind, t[:, :n])) for n in (16, 17))


def small_matrix_products(G):
    dice = np.random.default_rng(3)
    for kind in ("g1", "g2"):  # few distinct points, so that sums meet every special case
        points = G.lift(kind, G.scalars(dice.integers(-2, 3, 70)))
        yield G.combine(points, dice.integers(-130, 131, (9, 70)))


def one_product(G, uses):
    p, q = draw(G, "g1", 17), G.prepare_pairing(draw(G, "g2", 17), uses)
    yield from (G.pair((p[:count], q[:count])) for count in (*LEFT_OVER, 17))
    yield from (G.pair((p[:9] * G.scalars(keep), q[:9])) for keep in 1 - np.eye(9, dtype=int))
    yield G.pair((p * G.scalars(0), q))


def several_products(G, uses):
    p = draw(G, "g1", 9, 2) * G.scalars(np.arange(18).reshape(9, 2) % 5 // 2)
    q = G.prepare_pairing(G.lift("g2", G.scalars([[i % 4, 9] for i in range(9)])), uses)
    yield from (G.pair((p[:count], q[:count])) for count in LEFT_OVER)


def mixed_forms(G):
    p, q = draw(G, "g1", 3, 3, 5), draw(G, "g2", 3, 5)
    forms = [G.prepare_pairing(q[i], uses) for i, uses in enumerate((1, 3, 100))]
    yield G.pair(*zip(p, forms, strict=True))
    yield G.pair(*zip(p[:, 0], forms, strict=True))


def decoding(G):
    for kind in ("g1", "g2"):
        points = draw(G, kind, 10) * G.scalars([1, 1, 0, 1, 1, 1, 1, 1, 0, 1])
        yield from (G.decode(kind, G.encode(points[:n])) + points[:n] for n in LEFT_OVER)


def logs_at_every_step_of_a_walk(G):
    base, wanted = draw(G, "gt", 1)[0], np.arange(-310, 310, 7) * 601 + np.arange(-44, 45) * 6
    values = G.combine(base[None], wanted[:, None])
    logs, found = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    G.log_search(G.log_table(base, 300), values, logs, found, -200_000, 200_000, 0)
    assert logs.tolist() == wanted.tolist()
    each, _ = discrete_logs(values[::11], base.broadcast((9,)), -200_000, 200_000, reused=False)
    assert each.tolist() == wanted[::11].tolist()
    yield values


WORK = {
    work.__name__: work
    for work in (
        sums_with_every_special_case_in_every_lane,
        multiples,
        multiples_without_tables,
        sums_of_multiples,
        short_sums_of_multiples,
        small_matrix_products,
        mixed_forms,
        decoding,
        logs_at_every_step_of_a_walk,
    )
} | {
    f"{work.__name__}, {form}": functools.partial(work, uses=uses)
    for work in (one_product, several_products)
    for form, uses in (("fresh", 1), ("lines", 3), ("merged", 100))
}


@functools.cache
def results(name, lanes, curve, threads=1):
    G = group_with(lanes, curve, threads)
    return [G.encode(a) for a in WORK[name](G)]


@pytest.mark.parametrize("lanes", LANES)
@pytest.mark.parametrize("curve", BACKENDS)
@pytest.mark.parametrize("size", [100, 300, 5000])
def test_every_entry_and_every_step_finds_its_log_in_g1(size, curve, lanes):
    G = group_with(lanes, curve)
    base, stride = draw(G, "g1", 1)[0], 2 * size + 1
    wanted = np.r_[
        -size : size + 1, np.arange(-100, 101) * stride, np.arange(-99, 100) * (stride + 1)
    ]
    values = G.combine(base[None], wanted[:, None])
    logs, found = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    G.log_search(G.log_table(base, size), values, logs, found, -101 * stride, 101 * stride, 0)
    assert found.all()
    assert logs.tolist() == wanted.tolist()


@pytest.mark.parametrize("lanes", LANES)
@pytest.mark.parametrize("curve", BACKENDS)
@pytest.mark.parametrize("name", WORK)
def test_lanes_equal_their_twin(name, curve, lanes):
    assert results(name, lanes, curve) == results(name, "none", curve)


@pytest.mark.parametrize("curve", BACKENDS)
@pytest.mark.parametrize(
    "name",
    [
        "one_product, merged",
        "several_products, fresh",
        "mixed_forms",
        "multiples_without_tables",
        "sums_of_multiples",
        "short_sums_of_multiples",
    ],
)
@pytest.mark.parametrize("lanes", LANES)
def test_threads_share_the_lanes_work(name, curve, lanes):
    assert results(name, lanes, curve, 3) == results(name, "none", curve)


@pytest.mark.parametrize("curve", BACKENDS)
@pytest.mark.parametrize("lanes", LANES)
@pytest.mark.parametrize(("kind", "count"), [("g1", 257), ("g2", 129)])
def test_a_ladder_is_cut_into_pieces(kind, count, curve, lanes):
    G = group_with(lanes, curve)
    s, t = G.random(pfe.SeededRng(b"pieces"), (2, count))
    assert G.encode(s * G.lift(kind, t)) == G.encode(G.lift(kind, s * t))


def test_a_misspelt_choice_of_lanes_is_refused(python):
    code = "import pfe_framework as pfe; print(pfe.group('blst').code_path)"
    assert python("-c", code, env={"PFE_LANES": "none"}).stdout == "scalar\n"
    done = python("-c", code, env={"PFE_LANES": "off"}, check=False)
    assert "PFE_LANES is 'off'; set it to none, avx2, avx512 or ifma" in done.stderr
