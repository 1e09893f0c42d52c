"""Decoding accepts the canonical encodings of the groups' members, and nothing else."""

import pytest

import pfe_framework as pfe
from pfe_framework import PairingGroup
from pfe_framework.plugin import Kind

_BLS_P = int(
    "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf"
    "6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab",
    16,
)
_BN_P = 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47
_BN_82ND = pow(82, -1, _BN_P)

# The modulus, the constants b of G1 and G2, the flag of the identity, and the flags never used.
CURVES = {
    "bls12-381": (_BLS_P, 4, (4, 4), 0xC0, (0x00, 0x20, 0x40, 0x60, 0xE0)),
    "bn254": (_BN_P, 3, (27 * _BN_82ND, -3 * _BN_82ND), 0x40, (0x00,)),
}
POINTS = pytest.mark.parametrize("kind", ["g1", "g2"])


def with_x(G: PairingGroup, kind: Kind, x: int, flags: int = 0x80) -> bytes:
    data = x.to_bytes(G.curve.encoded_size(kind))
    return bytes([data[0] | flags]) + data[1:]


def small_x(G: PairingGroup, kind: Kind, *, on_curve: bool) -> int:
    """Returns a small x that is on the curve or off it. A square of Fp2 has a square norm."""
    p, b, (b0, b1), _, _ = CURVES[G.curve.name]
    values = ((x, x**3 + b if kind == "g1" else (x**3 + b0) ** 2 + b1**2) for x in range(1, 99))
    return next(x for x, value in values if (pow(value, (p - 1) // 2, p) == 1) == on_curve)


def assert_refused(G: PairingGroup, kind: Kind, data: bytes) -> None:
    """Asserts that the bytes are refused, both alone and behind a good element."""
    for before in (b"", G.encode(G.generator(kind))):
        with pytest.raises(pfe.FormatError):
            G.decode(kind, before + data)


@pytest.mark.parametrize("kind", ["scalar", "g1", "g2", "gt"])
def test_decoding_undoes_encoding(G: PairingGroup, kind: Kind) -> None:
    a = G.lift(kind, G.scalars([0, 1, -1, 3**150]))
    data = G.encode(a)
    assert len(data) == 4 * G.curve.encoded_size(kind)
    assert G.is_identity(G.decode(kind, data) - a).all()
    assert_refused(G, kind, data[:-1])


@POINTS
def test_a_point_off_the_curve_is_refused(G: PairingGroup, kind: Kind) -> None:
    assert_refused(G, kind, with_x(G, kind, small_x(G, kind, on_curve=False)))


@POINTS
def test_a_point_outside_the_subgroup_is_refused(G: PairingGroup, kind: Kind) -> None:
    data = with_x(G, kind, small_x(G, kind, on_curve=True))
    if (G.curve.name, kind) == ("bn254", "g1"):  # there the subgroup is the whole curve
        assert G.encode(G.decode(kind, data)) == data
    else:
        assert_refused(G, kind, data)
    assert_refused(G, kind, with_x(G, kind, 0))


@POINTS
def test_a_coordinate_past_the_modulus_is_refused(G: PairingGroup, kind: Kind) -> None:
    p, width = CURVES[G.curve.name][0], G.curve.field_bytes
    room = 1 << (p.bit_length() if kind == "g1" else 8 * width)
    for k in range(1, 99):
        data = G.encode(G.lift(kind, G.scalars(k)))
        last = int.from_bytes(data[-width:])
        if last % room + p < room:  # the same point, with p added to x and the flags unchanged
            assert_refused(G, kind, data[:-width] + (last + p).to_bytes(width))
            return
    pytest.fail("no multiple has room for the modulus")


@POINTS
def test_wrong_flags_are_refused(G: PairingGroup, kind: Kind) -> None:
    p, _, _, infinity, unused = CURVES[G.curve.name]
    data = G.encode(G.generator(kind))
    x = int.from_bytes(data) % (1 << (8 * (len(data) - G.curve.field_bytes) + p.bit_length()))
    for flags in unused:
        assert_refused(G, kind, with_x(G, kind, x, flags))
        assert_refused(G, kind, with_x(G, kind, 0, flags))
    assert_refused(G, kind, with_x(G, kind, 1, infinity))


def test_what_is_not_in_gt_is_refused(G: PairingGroup) -> None:
    p, width = CURVES[G.curve.name][0], G.curve.field_bytes
    for constant in (0, 2, p - 1, p + 1):
        assert_refused(G, "gt", constant.to_bytes(width) + bytes(11 * width))
    data = G.encode(G.generator("gt"))
    assert_refused(G, "gt", data[:-1] + bytes([data[-1] ^ 1]))


def test_a_scalar_past_the_order_is_refused(G: PairingGroup) -> None:
    assert_refused(G, "scalar", G.curve.order.to_bytes(32))
    assert_refused(G, "scalar", b"\xff" * 32)
