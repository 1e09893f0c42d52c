"""Long arrays of points are checked by random sums, which must refuse all that one check would."""

import functools
import itertools

import numpy as np
import pytest

import pfe_framework as pfe
from lanes import PATHS, group_with
from pfe_backends.py_ecc.curves import PARAMETERS
from pfe_backends.py_ecc.points import Points, _square_root
from pfe_framework._core.groups.hints import decode_with_hints, hints_of

COUNT = 200  # enough for sums
GROUPS = pytest.mark.parametrize(
    ("curve", "degree"), [("bls12-381", 1), ("bls12-381", 2), ("bn254", 2)]
)
LANES = pytest.mark.parametrize("lanes", PATHS)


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


@LANES
def test_a_part_of_order_3_never_gets_through(lanes):
    """If only two rounds counted, one of these tries would pass, but for a chance of 1 in 1,000."""
    G = group_with(lanes)
    data = spoilt(G, 1, np.arange(1, COUNT + 1), {0: 1, 1: -1})
    for _ in range(60):
        assert_refused(G, 1, data, 0)


@GROUPS
@LANES
def test_one_among_thousands_is_named(curve, degree, lanes):
    G = group_with(lanes, curve, threads=3)
    assert_refused(G, degree, spoilt(G, degree, np.arange(3000), {1010: 1, 2002: 1}), 1010)


@LANES
def test_the_first_fault_is_named_whatever_its_kind(lanes):
    G = group_with(lanes)
    data = spoilt(G, 1, np.arange(1, COUNT + 1), {170: 1})
    for broken, place, fault in ((180, 170, "outside"), (165, 165, "not canonical")):
        unflagged = data[: 48 * broken] + b"\x00" + data[48 * broken + 1 :]
        assert_refused(G, 1, unflagged, place, fault)


@LANES
def test_no_hint_changes_what_is_decoded(lanes):
    G = group_with(lanes)
    points = G.lift("g1", G.scalars(np.arange(COUNT) - 7))
    data, right = G.encode(points), hints_of(points)
    assert right[8 * 48 : 9 * 48] == int(PARAMETERS["bls12-381"].ecc.G1[1]).to_bytes(48)
    wrong = hints_of(-points), right[48:] + right[:48], bytes(len(data)), b"\xff" * len(data)
    for hints in (right, *wrong, right[:-1], b""):
        decoded = decode_with_hints(G, data, hints, COUNT)
        assert G.is_identity(decoded - points).all()
        assert hints_of(decoded) == right


@LANES
def test_a_hint_does_not_vouch_for_a_bad_point(lanes):
    G, law = group_with(lanes), law_of("bls12-381", 1)
    points = G.lift("g1", G.scalars(np.arange(1, COUNT + 1)))
    data, hints = G.encode(points), hints_of(points)
    outside = law.add(law.generator, stray("bls12-381", 1))
    y = int(PARAMETERS["bls12-381"].ecc.normalize(outside)[1]).to_bytes(48)
    faults = {
        "outside the subgroup": (law.encode(outside), y),
        "off the curve": (b"\x80" + bytes(46) + b"\x01", hints[:48]),
        "not canonical": (bytes([data[0] & 0x7F]) + data[1:48], hints[:48]),
    }
    for fault, (point, hint) in faults.items():
        with pytest.raises(pfe.FormatError, match=f"element {COUNT} of .*{fault}"):
            decode_with_hints(G, data + point, hints + hint, COUNT + 1)
