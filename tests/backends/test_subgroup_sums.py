"""Long arrays of points are checked by random sums, which must refuse all that one check would."""

import functools
import itertools

import numpy as np
import pytest

import pfe_framework as pfe
from lanes import group_with
from pfe_backends.py_ecc.curves import PARAMETERS
from pfe_backends.py_ecc.points import Points, _square_root

COUNT = 200  # enough for sums
GROUPS = pytest.mark.parametrize(
    ("curve", "degree"), [("bls12-381", 1), ("bls12-381", 2), ("bn254", 2)]
)
LANES = pytest.mark.parametrize("lanes", ["none", "avx2", "avx512"])


def law_of(curve, degree):
    return Points(PARAMETERS[curve], degree, pfe.group(curve=curve).curve.field_bytes)


@functools.cache
def stray(curve, degree):
    """A point with no part in the subgroup. On G1 its order is 3, which sums cancel most often."""
    ecc = PARAMETERS[curve].ecc
    if degree == 1:
        return ecc.FQ(0), ecc.FQ(2), ecc.FQ(1)
    xs = (ecc.FQ2([i, 1]) for i in itertools.count())
    x, y = next((x, y) for x in xs if (y := _square_root(x**3 + ecc.b2)) is not None)
    return law_of(curve, degree).multiply((x, y, x.one()), ecc.curve_order)


def spoilt(G, degree, multiples, parts):
    """Multiples of the generator, with multiples of the stray point added at some places."""
    law, kind = law_of(G.curve.name, degree), f"g{degree}"
    data, size = bytearray(G.encode(G.lift(kind, G.scalars(multiples)))), G.curve.encoded_size(kind)
    for place, sign in parts.items():
        part = stray(G.curve.name, degree)
        point = law.multiply(law.generator, int(multiples[place]))
        point = law.add(point, part if sign > 0 else law.negate(part))
        data[place * size : (place + 1) * size] = law.encode(point)
    return bytes(data)


def assert_refused(G, degree, data, place, fault="outside the subgroup"):
    with pytest.raises(pfe.FormatError, match=f"element {place} of .*{fault}"):
        G.decode(f"g{degree}", data)


@LANES
@GROUPS
def test_equal_and_opposite_points_and_identities_pass(lanes, curve, degree):
    G = group_with(lanes, curve)
    data = spoilt(G, degree, np.arange(COUNT) % 5 - 2, {})
    assert G.encode(G.decode(f"g{degree}", data)) == data


@LANES
@GROUPS
@pytest.mark.parametrize(
    "parts", [{0: 1}, {COUNT - 1: 1}, {17: 1, 150: -1}, {30: 1, 31: 1, 32: 1}], ids=str
)
def test_parts_outside_are_refused_even_if_they_cancel(lanes, curve, degree, parts):
    G = group_with(lanes, curve)
    assert_refused(G, degree, spoilt(G, degree, np.full(COUNT, 5), parts), min(parts))


def test_a_part_of_order_3_never_gets_through():
    """If only two rounds counted, one of these tries would pass, but for a chance of 1 in 1,000."""
    G = pfe.group("blst", threads=1)
    data = spoilt(G, 1, np.arange(1, COUNT + 1), {0: 1, 1: -1})
    for _ in range(60):
        assert_refused(G, 1, data, 0)


@GROUPS
def test_one_among_thousands_is_named(curve, degree):
    G = pfe.group(curve=curve, threads=3)
    assert_refused(G, degree, spoilt(G, degree, np.arange(3000), {1010: 1, 2002: 1}), 1010)


@LANES
def test_the_first_fault_is_named_whatever_its_kind(lanes):
    G = group_with(lanes)
    data = spoilt(G, 1, np.arange(1, COUNT + 1), {170: 1})
    for broken, place, fault in ((180, 170, "outside"), (165, 165, "not canonical")):
        unflagged = data[: 48 * broken] + b"\x00" + data[48 * broken + 1 :]
        assert_refused(G, 1, unflagged, place, fault)
