"""A backend over mcl, through pymcl: three group laws, their encodings, and a pairing."""

from collections.abc import Sequence
from typing import Any

import pymcl

from pfe_framework import FormatError
from pfe_framework.plugin import BackendPlugin, Curve, ElementwiseGroup, Law, hookimpl

PFE_INTERFACE = 1

WIDTH = 48
P = int(
    "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf"
    "6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab",
    16,
)
SMALLER, LARGER, INFINITY, FLAGS = 0x80, 0xA0, 0xC0, 0xE0


class Points(Law[Any]):
    """mcl writes x little-endian, and flags y's parity. The framework's encoding is ZCash's."""

    def __init__(self, cls: Any, generator: Any, degree: int) -> None:
        self._cls, self._degree = cls, degree
        self.identity, self.generator = cls(), generator

    def add(self, a: Any, b: Any) -> Any:
        return a + b

    def negate(self, a: Any) -> Any:
        return -a

    def multiply(self, a: Any, k: int) -> Any:
        return a * pymcl.Fr(str(k))

    def encode(self, a: Any) -> bytes:
        if a.is_zero():
            return bytes([INFINITY]).ljust(WIDTH * self._degree, b"\0")
        _, *numbers = map(int, str(a).split())  # affine, with c0 before c1
        x, y = numbers[: self._degree], numbers[self._degree :]
        data = b"".join(c.to_bytes(WIDTH) for c in reversed(x))
        larger = 2 * (y[-1] or y[0]) > P
        return bytes([data[0] | (LARGER if larger else SMALLER)]) + data[1:]

    def decode(self, data: bytes) -> Any:
        try:  # this checks the curve and the subgroup, and reads zeros as the identity
            point = self._cls.deserialize((bytes([data[0] & ~FLAGS]) + data[1:])[::-1])
        except ValueError:
            raise FormatError("it is not a point of the group") from None
        for candidate in (point, -point):
            if self.encode(candidate) == data:
                return candidate
        raise FormatError("its encoding is not canonical")


def _swap_ends(data: bytes) -> bytes:
    return b"".join(data[i : i + WIDTH][::-1] for i in range(0, len(data), WIDTH))


class Target(Law[Any]):
    """mcl writes GT as products. Its pairing and its order of coefficients are already ours."""

    identity, generator = pymcl.GT(), pymcl.pairing(pymcl.g1, pymcl.g2)

    def add(self, a: Any, b: Any) -> Any:
        return a * b

    def negate(self, a: Any) -> Any:
        return ~a

    def encode(self, a: Any) -> bytes:
        return _swap_ends(a.serialize())

    def decode(self, data: bytes) -> Any:
        try:
            a = pymcl.GT.deserialize(_swap_ends(data))
        except ValueError:
            raise FormatError("its encoding is not canonical") from None
        # The inherited multiply, since mcl's own power assumes that its base is in GT.
        if not self.multiply(a, pymcl.r).is_one():
            raise FormatError("it is outside the subgroup")
        return a


class MclGroup(ElementwiseGroup):
    name = "mcl"

    def __init__(self, curve: Curve, threads: int) -> None:
        g1, g2 = Points(pymcl.G1, pymcl.g1, 1), Points(pymcl.G2, pymcl.g2, 2)
        super().__init__(curve, threads, g1, g2, Target())

    def pair_elements(self, pairs: Sequence[tuple[Any, Any]]) -> Any:
        product = pymcl.GT()
        for p, q in pairs:
            product = product * pymcl.pairing(p, q)
        return product


@hookimpl
def pfe_register_backends() -> list[BackendPlugin]:
    return [BackendPlugin("mcl", "mcl, one element at a time", ("bls12-381",), MclGroup)]
