"""G1 and G2: py_ecc's projective points, and their compressed encodings."""

from typing import Any

from pfe_framework import FormatError
from pfe_framework.plugin import Law

from .curves import CurveParameters

Point = tuple[Any, Any, Any]


def coefficients(a: Any) -> list[int]:
    """Returns the coefficients of an element of any of py_ecc's fields, the lowest first."""
    return [int(c) for c in a.coeffs] if hasattr(a, "coeffs") else [int(a)]


def inverse(a: Any) -> Any:
    """Returns 1/a in Fp or Fp2. Going through the norm is far quicker than py_ecc's division."""
    p, values = a.field_modulus, coefficients(a)
    if len(values) == 1:
        return type(a)(pow(values[0], -1, p))
    scale = pow(values[0] ** 2 + values[1] ** 2, -1, p)
    return type(a)([values[0] * scale, -values[1] * scale])


def affine(point: Point) -> tuple[Any, Any]:
    x, y, z = point
    scale = inverse(z)
    return x * scale, y * scale


def _root_in_fp(a: int, p: int) -> int | None:
    root = pow(a, (p + 1) // 4, p)  # p = 3 mod 4
    return root if (root * root - a) % p == 0 else None


def _square_root(a: Any) -> Any:
    """Returns a square root in Fp or Fp2, or None if there is none."""
    p = a.field_modulus
    real, *imaginary = coefficients(a)
    if not any(imaginary):
        root = _root_in_fp(real, p)
        if root is not None:
            return a.one() * root
        return type(a)([0, _root_in_fp(-real, p)]) if imaginary else None
    # (x + y·u)² = a has x² = (a₀ ± √norm)/2 and y = a₁/2x.
    length = _root_in_fp(real**2 + imaginary[0] ** 2, p)
    if length is None:
        return None
    half = (p + 1) // 2
    x = _root_in_fp((real + length) * half, p) or _root_in_fp((real - length) * half, p)
    return type(a)([x, imaginary[0] * pow(2 * x, -1, p)]) if x else None


def _is_larger(y: Any) -> bool:
    leading = next((c for c in reversed(coefficients(y)) if c), 0)
    return bool(leading > (y.field_modulus - 1) // 2)


class Points(Law[Point]):
    """G1 for degree 1, and G2 for degree 2."""

    def __init__(self, parameters: CurveParameters, degree: int, field_bytes: int) -> None:
        self._curve, self._degree, self._width = parameters, degree, field_bytes
        ecc = self._ecc = parameters.ecc
        self.identity, self.generator, self._b = (
            (ecc.Z1, ecc.G1, ecc.b) if degree == 1 else (ecc.Z2, ecc.G2, ecc.b2)
        )

    def add(self, a: Point, b: Point) -> Point:
        total: Point = self._ecc.double(a) if a is b else self._ecc.add(a, b)
        return total

    def negate(self, a: Point) -> Point:
        return a[0], -a[1], a[2]

    def encode(self, a: Point) -> bytes:
        if self._ecc.is_inf(a):
            return bytes([self._curve.infinity]).ljust(self._degree * self._width, b"\0")
        x, y = affine(a)
        data = b"".join(c.to_bytes(self._width) for c in reversed(coefficients(x)))
        flags = self._curve.larger if _is_larger(y) else self._curve.smaller
        return bytes([data[0] | flags]) + data[1:]

    def decode(self, data: bytes) -> Point:
        if data == self.encode(self.identity):
            return self.identity
        curve, width = self._curve, self._width
        flags = data[0] & curve.flag_mask
        bare = bytes([data[0] & ~curve.flag_mask]) + data[1:]
        values = [int.from_bytes(bare[i : i + width]) for i in range(0, len(bare), width)]
        if flags not in (curve.smaller, curve.larger) or max(values) >= self._ecc.field_modulus:
            raise FormatError("its encoding is not canonical")
        x = self._ecc.FQ(values[0]) if self._degree == 1 else self._ecc.FQ2(values[::-1])
        y = _square_root(x * x * x + self._b)
        if y is None:
            raise FormatError("it is off the curve")
        if _is_larger(y) != (flags == curve.larger):
            y = -y
        point = x, y, x.one()
        if not self._ecc.is_inf(self.multiply(point, self._ecc.curve_order)):
            raise FormatError("it is outside the subgroup")
        return point
