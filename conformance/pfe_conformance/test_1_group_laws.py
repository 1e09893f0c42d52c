"""The group layer, against arithmetic on exponents. Everything else depends on it."""

import random

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework import PairingGroup
from pfe_framework.plugin import Array, Basis, Kind, discrete_logs

from .subject import KNOWN_ANSWERS

GROUPS = pytest.mark.parametrize("kind", ["g1", "g2", "gt"])
ALL_KINDS = pytest.mark.parametrize("kind", ["scalar", "g1", "g2", "gt"])


def draw(G: PairingGroup, *shape: int) -> np.ndarray:
    dice = random.Random(str(shape))
    values = [dice.randrange(G.curve.order) for _ in range(int(np.prod(shape)))]
    return np.array(values, dtype=object).reshape(shape)


def lift(G: PairingGroup, kind: Kind, exponents: object) -> Array:
    return G.lift(kind, G.scalars(exponents))


def assert_exponents(a: Array, exponents: object) -> None:
    G = a.group
    expected = lift(G, a.kind, exponents)
    assert a.shape == expected.shape
    assert G.encode(a).hex() == G.encode(expected).hex(), f"{a!r} is not {exponents} times [1]"


def test_scalars_are_drawn_as_specified(G: PairingGroup) -> None:
    expected = KNOWN_ANSWERS["groups"][G.curve.name]["scalars_from_seed_abc"]
    assert G.encode(G.random(pfe.SeededRng(b"abc"), (3,))).hex() == "".join(expected)


@ALL_KINDS
@pytest.mark.parametrize("length", [0, 1, 3, 9])
def test_sums_of_multiples(G: PairingGroup, kind: Kind, length: int) -> None:
    s, exponents = draw(G, 2, length), np.array([5, 5, 0, -5, 1, 2, 3, 4, 7][:length], object)
    elements = G.scalars(exponents) if kind == "scalar" else lift(G, kind, exponents)
    total = G.dot(G.scalars(s), elements)
    expected = G.scalars((s * exponents).sum(axis=1, keepdims=True))
    assert total.shape == (2, 1)
    assert G.encode(total) == G.encode(expected if kind == "scalar" else G.lift(kind, expected))


def test_integers_are_reduced(G: PairingGroup) -> None:
    values = [0, 1, -1, 2**63 - 1, -(2**63)]
    expected = b"".join((value % G.curve.order).to_bytes(32) for value in values)
    assert G.encode(G.scalars(np.array(values))) == G.encode(G.scalars(values)) == expected


@GROUPS
def test_generator_multiples_are_the_known_ones(G: PairingGroup, kind: Kind) -> None:
    for case in KNOWN_ANSWERS["groups"][G.curve.name]["multiples"]:
        assert G.encode(lift(G, kind, int(case["k"]))).hex() == case[kind], f"k = {case['k']}"


@ALL_KINDS
def test_sums_with_equal_opposite_and_identity_elements(G: PairingGroup, kind: Kind) -> None:
    r, s = draw(G, 2)
    a, b = np.array([[r, r, r, r, 0, 0], [s, r, -r, 0, r, 0]], dtype=object)
    assert_exponents(lift(G, kind, a) + lift(G, kind, b), a + b)
    assert_exponents(-lift(G, kind, b), -b)


@ALL_KINDS
@pytest.mark.parametrize("uses", [1, 10_000])
def test_multiples(G: PairingGroup, kind: Kind, uses: int) -> None:
    r, s = draw(G, 2)
    a, k = np.array([r, 0], dtype=object), np.array([[0], [1], [-1], [s]], dtype=object)
    assert_exponents(G.prepare_multiples(lift(G, kind, a), uses) * G.scalars(k), a * k)


INT64_EDGES = [0, 1, -1, 255, -256, 2**32, 2**62 + 1, 2**63 - 1, -(2**63) + 1, -(2**63)]


@ALL_KINDS
def test_lifts_of_int64_equal_those_of_any_integer(G: PairingGroup, kind: Kind) -> None:
    """A backend may take a shorter way for scalars that came from int64."""
    small = G.scalars(np.array(INT64_EDGES, np.int64))
    assert_exponents(G.lift(kind, small), np.array(INT64_EDGES, dtype=object) + G.curve.order)
    assert_exponents(G.lift(kind, small[::-4]), INT64_EDGES[::-4])


@pytest.mark.parametrize("uses", [1, 10_000])
def test_multiples_by_int64_equal_those_by_any_integer(G: PairingGroup, uses: int) -> None:
    a, k = np.array([draw(G, 1)[0], 0], dtype=object), np.array(INT64_EDGES, np.int64)[:, None]
    ready = G.prepare_multiples(lift(G, "g1", a), uses)
    assert_exponents(ready * G.scalars(k), a * k.astype(object))


def test_what_is_computed_from_int64_may_be_larger(G: PairingGroup) -> None:
    s, top = G.scalars(np.array([2**63 - 1], np.int64)), 2**63 - 1
    assert_exponents(G.lift("g1", s + s + s), [3 * top])
    assert_exponents(G.lift("g1", s * s), [top * top])
    assert_exponents(G.lift("g1", G.join(s, G.scalars([3**99]))), [top, 3**99])


@ALL_KINDS
def test_small_matrix_products(G: PairingGroup, kind: Kind) -> None:
    r, s = draw(G, 2)
    a = np.array([r, r, -r, 0, s], dtype=object)
    weights = np.array(
        [
            [0] * 5,
            [1, 1, 0, 5, 0],
            [3, 0, 3, 0, 0],
            [-3, 2, 7, 1, -1],
            [2**63 - 1, 0, 0, 0, -(2**63)],
        ]
    )
    assert_exponents(G.combine(lift(G, kind, a), weights), weights.astype(object) @ a)


def test_scalar_algebra(G: PairingGroup) -> None:
    v, matrix = draw(G, 2, 3), draw(G, 3, 4)
    assert_exponents(G.scalars(v) @ G.scalars(matrix), v @ matrix)
    assert_exponents(G.invert(G.scalars(v)) * G.scalars(v), np.ones((2, 3), np.int64))
    with pytest.raises(pfe.InputError):
        G.invert(G.scalars([1, 0]))


@pytest.mark.parametrize("n", [1, 2, 5])
def test_a_basis_is_its_factors_and_its_dual_inverts_it(G: PairingGroup, n: int) -> None:
    drawn, v, eye = draw(G, n, n), draw(G, 3, n), np.eye(n, dtype=np.int64)
    B = Basis(G.scalars(drawn))
    assert_exponents(G.scalars(v) @ B, v @ (np.tril(drawn, -1) + eye) @ np.triu(drawn))
    assert_exponents((G.scalars(eye) @ B) @ (G.scalars(eye) @ B.dual).T, eye)
    assert_exponents(B.determinant(), [np.prod(drawn.diagonal())])


def test_views_hold_the_elements_that_numpy_would(G: PairingGroup) -> None:
    values = draw(G, 3, 4)
    a = G.scalars(values)
    for index in (1, np.s_[::-1, 1::2], np.s_[..., None, -1], np.s_[2:2]):
        assert_exponents(a[index], values[index])
    assert_exponents(a.T.reshape(2, 6), values.T.reshape(2, 6))
    assert_exponents(G.join(a[:, :1], a[0]), [[row[0], *values[0]] for row in values])


def test_the_pairing_of_the_generators_is_the_generator_of_gt(G: PairingGroup) -> None:
    one = next(c for c in KNOWN_ANSWERS["groups"][G.curve.name]["multiples"] if c["k"] == 1)
    assert G.encode(G.pair((lift(G, "g1", [1]), lift(G, "g2", [1])))).hex() == one["gt"]


@pytest.mark.parametrize("uses", [1, 3, 10_000])
def test_pairing_is_bilinear_with_the_identity_on_either_side(G: PairingGroup, uses: int) -> None:
    a, b = draw(G, 2, 1, 4), draw(G, 2, 4)
    a[0, 0, 0] = a[1, 0, 1:] = b[0, :2] = 0
    q = G.prepare_pairing(lift(G, "g2", b), uses)
    assert_exponents(G.pair((lift(G, "g1", a), q)), (a * b).sum(axis=-1))
    assert_exponents(G.pair((lift(G, "g1", a[0, 0]), q[0])), a[0, 0] @ b[0])


def test_pairing_terms_add_up(G: PairingGroup) -> None:
    a, b = draw(G, 2, 12)
    p, q = lift(G, "g1", a), lift(G, "g2", b)
    ready = G.prepare_pairing(q[11:], 10_000)
    assert_exponents(G.pair((p[:11], q[:11]), (-p[11:], ready)), a[:11] @ b[:11] - a[11] * b[11])


def test_empty_products_and_empty_batches(G: PairingGroup) -> None:
    p, q = lift(G, "g1", [[1, 2]]), lift(G, "g2", [[3, 4]])
    assert_exponents(G.pair((p[:, :0], q[:, :0])), [0])
    assert_exponents(G.combine(p[:, :0], np.zeros(0, np.int64)), [0])
    assert G.pair((p[:0], q)).shape == (0,)
    assert G.encode(p[:0] + p) == b""


@ALL_KINDS
def test_the_identity_is_recognised(G: PairingGroup, kind: Kind) -> None:
    assert G.is_identity(lift(G, kind, [0, 1, -1])).tolist() == [True, False, False]


@pytest.mark.parametrize("reused", [True, False])
@pytest.mark.parametrize(("low", "high"), [(-3000, 2000), (2**62, 2**62 + 2000), (-9, -9)])
def test_discrete_logs_stop_at_the_bounds(
    G: PairingGroup, low: int, high: int, reused: bool
) -> None:
    logs, base = [low - 1, low, (low + high) // 2, high, high + 1], draw(G, 1)[0]
    values = lift(G, "gt", [base * log for log in logs])
    results, found = discrete_logs(values, lift(G, "gt", base), low, high, reused=reused)
    assert found.tolist() == [False, True, True, True, False]
    assert results[found].tolist() == logs[1:-1]


@pytest.mark.parametrize(
    ("low", "high", "reused"),
    [(-3000, 2000, True), (-(2**63), -(2**63) + 700, True), (0, 0, True), (-40, 30, False)],
)
def test_logs_in_g1_stop_at_the_bounds(G: PairingGroup, low: int, high: int, reused: bool) -> None:
    logs, base = [low - 1, low, high, high + 1], draw(G, 1)[0]
    values = lift(G, "g1", [base * log for log in logs])
    results, found = discrete_logs(values, lift(G, "g1", base), low, high, reused=reused)
    assert found.tolist() == [False, True, True, False]
    assert results[found].tolist() == [low, high]


def test_logs_in_g1_have_their_signs(G: PairingGroup) -> None:
    """A point and its negative share a coordinate, and the identity has none."""
    values = lift(G, "g1", [[0, 1, -1], [1025, -1025, draw(G, 1)[0]]])
    results, found = discrete_logs(values, G.generator("g1"), -2000, 2000)
    assert found.tolist() == [[True, True, True], [True, True, False]]
    assert results[found].tolist() == [0, 1, -1, 1025, -1025]


def test_logs_in_g1_may_each_have_a_base(G: PairingGroup) -> None:
    bases = draw(G, 2)
    values = lift(G, "g1", bases * [-7, 9])
    results, found = discrete_logs(values, lift(G, "g1", bases), -10, 10)
    assert (results.tolist(), found.tolist()) == ([-7, 9], [True, True])
