"""What arrays' operators, sharing and hashing give, against arithmetic on exponents."""

import hashlib
import itertools
import math
from typing import Any

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework import PairingGroup
from pfe_framework.plugin import (
    Kind,
    barycentric_weights,
    evaluate_polynomial,
    lagrange_coefficients,
    shamir_shares,
)

from .test_1_group_laws import ALL_KINDS, assert_exponents, draw, lift

# SHA-256 of the encoded hashes of b"" and b"abc", as py_ecc's own functions give them.
DOMAIN = b"pfe conformance"
HASHES = {
    "hash_to_g1": "b03bde5e9db8ac94374366b1fef576a4394a6d30eefc90aed6278efcd36cb969",
    "hash_to_g2": "fa18804fdc60d2e1bda2918919998377eed3062e3ed8f1574979f38c1aa8370e",
}


@ALL_KINDS
def test_equality_is_of_elements(G: PairingGroup, kind: Kind) -> None:
    a, b = lift(G, kind, [5, 0, 7]), lift(G, kind, [2, 0, -7]) + lift(G, kind, [3, 0, 0])
    assert (a == b).tolist() == [True, True, False]
    assert (a != b).tolist() == [False, False, True]
    assert (a == 0).tolist() == [False, True, False]
    assert a[0] == b[0]


@ALL_KINDS
def test_integers_are_operands_on_either_side(G: PairingGroup, kind: Kind) -> None:
    a, big = lift(G, kind, [2, -3]), 3**200
    assert_exponents(big * a, [2 * big, -3 * big])
    assert_exponents(np.array([4, 5]) * a - a * [1, 2], [6, -9])
    assert_exponents(0 - (a[0] + 0) / 2, -1)


def test_scalars_divide_and_convert_back(G: PairingGroup) -> None:
    q, (r, s) = G.curve.order, draw(G, 2)
    a = G.scalars([r, s])
    assert (7 / a + 1).tolist() == [(7 * pow(x, -1, q) + 1) % q for x in (r, s)]
    assert int(a[0] / a[1]) == r * pow(s, -1, q) % q


def test_powers_of_scalars(G: PairingGroup) -> None:
    q, (r,) = G.curve.order, draw(G, 1)
    exponents = [0, 1, 6, -1, -5, q - 1, 2**70]
    assert (G.scalars(r) ** exponents).tolist() == [pow(r, k, q) for k in exponents]
    assert (G.scalars([0, 0, 2]) ** [0, 3, -1]).tolist() == [1, 0, pow(2, -1, q)]


@pytest.mark.parametrize(
    "index",
    [[2, 0, -1], np.s_[:, [1, 2, 0]], np.s_[[0, 1], [3, 2]], [True, False, True], [], [[1], [0]]],
    ids=str,
)
def test_lists_pick_the_elements_that_numpy_would(G: PairingGroup, index: Any) -> None:
    values = np.arange(12).reshape(3, 4)
    assert_exponents(lift(G, "g1", values)[index], values[index])
    assert_exponents(G.scalars(values.T).T[::-1][index], values[::-1][index])


@ALL_KINDS
@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("shape", [(2, 5), (0, 1)], ids=str)
def test_sums_along_an_axis(G: PairingGroup, kind: Kind, axis: int | None, shape: Any) -> None:
    values = np.arange(math.prod(shape)).reshape(shape) % 3 - 1
    assert_exponents(lift(G, kind, values).sum(axis), values.sum(axis))


def test_products_along_an_axis(G: PairingGroup) -> None:
    values = draw(G, 2, 3, 5)
    assert_exponents(G.scalars(values).prod(1), values.prod(1))
    assert_exponents(G.scalars(values)[:0].prod(), 1)


@pytest.mark.parametrize("kinds", ["scalar scalar", "scalar g1", "g2 scalar", "g1 g2", "g2 g1"])
@pytest.mark.parametrize(
    "shapes",
    [((2,), (2,)), ((1, 2), (2,)), ((2,), (2, 3)), ((2, 1, 2), (2, 1)), ((1, 2), (2, 2, 1))],
    ids=str,
)
def test_matrix_products(G: PairingGroup, kinds: Any, shapes: Any) -> None:
    (left, right), (a, b) = kinds.split(), (draw(G, *shape) % 1000 for shape in shapes)
    product = lift(G, left, a) @ lift(G, right, b)
    groups = {left, right} - {"scalar"}
    assert product.kind == ("gt" if len(groups) == 2 else min(groups, default="scalar"))
    assert_exponents(product, a @ b)


def test_elements_pair_one_by_one(G: PairingGroup) -> None:
    p, q = lift(G, "g1", [2, 3]), lift(G, "g2", [5, 7])
    assert_exponents(G.pair(p, q), [10, 21])
    assert_exponents(G.pair((p[0], q[1]), (p[1], q[0])), 29)


def test_arrays_stack_along_a_new_first_axis(G: PairingGroup) -> None:
    a = lift(G, "g1", [1, 2])
    assert_exponents(G.stack([a, -a, a[0]]), [[1, 2], [-1, -2], [1, 1]])


@pytest.mark.parametrize("method", HASHES)
def test_hashes_to_the_curve_are_the_known_ones(G: PairingGroup, method: str) -> None:
    if G.curve.name == "bls12-381":
        points = getattr(G, method)([b"", b"abc"], DOMAIN)
        assert hashlib.sha256(G.encode(points)).hexdigest() == HASHES[method]
        assert getattr(G, method)(b"abc", DOMAIN) == points[1]
    else:
        with pytest.raises(pfe.PluginError, match="bls12-381"):
            getattr(G, method)(b"abc", DOMAIN)


def test_a_hash_to_a_scalar_is_the_known_one(G: PairingGroup) -> None:
    expanded = int(  # by py_ecc's expand_message_xmd
        "deafad8c5fcda5566fd3214dafd93bc3f94910c2cbec7160"
        "4131f91f8ebf8fecccd3ce0808f4c8afb9a49fe0d3862cc8",
        16,
    )
    assert int(G.hash_to_scalar(b"abc", DOMAIN)) == expanded % G.curve.order


def test_every_quorum_of_shares_gives_the_secret(G: PairingGroup) -> None:
    secret, points = G.scalars(draw(G, 2)), G.scalars([1, 2, -3, 3**99])
    shares = shamir_shares(secret, 3, points)
    for size in (2, 3, 4):
        for some in map(list, itertools.combinations(range(4), size)):
            opened = shares[:, some] @ lagrange_coefficients(points[some])
            assert (opened == secret).tolist() == [size >= 3] * 2


def test_polynomials_in_the_exponent(G: PairingGroup) -> None:
    points = G.scalars([1, 2, 5])
    values = evaluate_polynomial(lift(G, "g1", [7, 3]), points)
    assert_exponents(values, [10, 13, 22])
    assert_exponents(lagrange_coefficients(points, at=-1) @ values, 4)
    assert_exponents(lagrange_coefficients(points, at=2), [0, 1, 0])
    assert_exponents(barycentric_weights(points) @ values, 0)
