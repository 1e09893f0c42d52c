"""GT, and products of pairings that share their squarings and their final exponentiation.

py_ecc writes Fp12 in the flat basis 1, w, …, w¹¹, in which u = w⁶ − xi.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from pfe_framework import FormatError
from pfe_framework.plugin import Law, once_property

from .curves import CurveParameters
from .points import Point, affine, coefficients, inverse

_TOWER_ORDER = (0, 2, 4, 1, 3, 5)  # the power of w at each Fp2 coefficient of an encoding


class TargetGroup(Law[Any]):
    """GT, whose sum is the product in Fp12."""

    def __init__(self, parameters: CurveParameters, field_bytes: int) -> None:
        self._curve, self._ecc, self._width = parameters, parameters.ecc, field_bytes
        self._p: int = self._ecc.field_modulus
        self.identity = self._ecc.FQ12.one()
        # w^p = w·twist, where twist = (w⁶)^((p − 1)/6) lies in Fp2.
        twist = self._ecc.FQ2([parameters.xi, 1]) ** ((self._p - 1) // 6)
        self._twists = [twist**k for k in range(6)]

    @once_property
    def generator(self) -> Any:
        return self.pair([(self._ecc.G1, self._ecc.G2)])

    def _from_tower(self, slots: dict[int, Sequence[int]]) -> Any:
        """Returns Σ (c₀ + c₁·u)·wᵏ, for slots[k] = (c₀, c₁)."""
        flat = [0] * 12
        for k, (c0, c1) in slots.items():
            flat[k], flat[k + 6] = c0 - self._curve.xi * c1, c1
        return self._ecc.FQ12(flat)

    def _to_tower(self, a: Any) -> list[tuple[int, int]]:
        flat = coefficients(a)
        return [((flat[k] + self._curve.xi * flat[k + 6]) % self._p, flat[k + 6]) for k in range(6)]

    def add(self, a: Any, b: Any) -> Any:
        return a * b

    def negate(self, a: Any) -> Any:
        """Returns the conjugate, a^(p⁶), which in GT is the inverse."""
        return self._ecc.FQ12([-c if k % 2 else c for k, c in enumerate(coefficients(a))])

    def encode(self, a: Any) -> bytes:
        slots = self._to_tower(a)
        return b"".join(c.to_bytes(self._width) for k in _TOWER_ORDER for c in slots[k])

    def decode(self, data: bytes) -> Any:
        width = self._width
        values = [int.from_bytes(data[i : i + width]) for i in range(0, len(data), width)]
        if max(values) >= self._p:
            raise FormatError("its encoding is not canonical")
        a = self._from_tower({k: values[2 * i : 2 * i + 2] for i, k in enumerate(_TOWER_ORDER)})
        if self.multiply(a, self._ecc.curve_order) != self.identity:
            raise FormatError("it is outside the subgroup")
        return a

    def _frobenius(self, a: Any) -> Any:
        conjugates = (self._ecc.FQ2([c0, -c1]) for c0, c1 in self._to_tower(a))
        return self._from_tower(
            {k: coefficients(c * self._twists[k]) for k, c in enumerate(conjugates)}
        )

    def _frobenius_on_twist(self, x: Any, y: Any) -> tuple[Any, Any]:
        x, y = (self._ecc.FQ2([c0, -c1]) for c0, c1 in map(coefficients, (x, y)))
        return x * self._twists[2], y * self._twists[3]

    def _lines(self, p: Point, q: Point) -> Iterator[Any]:
        """Yields the Miller loop's lines for Q, at P, each up to a factor in a subfield."""
        px, py = map(int, affine(p))
        x, y = start = affine(q)

        def step(other: tuple[Any, Any] | None) -> Any:
            nonlocal x, y
            if other is None:
                slope, other_x = x * x * 3 * inverse(y + y), x
            else:
                slope, other_x = (y - other[1]) * inverse(x - other[0]), other[0]
            constant = slope * x - y
            x = slope * slope - x - other_x
            y = constant - slope * x
            slots = (0, 1, 3) if self._curve.is_bn else (3, 2, 0)
            terms = (py, 0), coefficients(slope * -px), coefficients(constant)
            return self._from_tower(dict(zip(slots, terms, strict=True)))

        for bit in bin(self._curve.loop_count)[3:]:
            yield step(None)
            if bit == "1":
                yield step(start)
        if self._curve.is_bn:
            first = self._frobenius_on_twist(*start)
            second = self._frobenius_on_twist(*first)
            yield step(first)
            yield step((second[0], -second[1]))

    def pair(self, pairs: Sequence[tuple[Point, Point]]) -> Any:
        doubles = []  # for each line of the loop, whether it comes from a doubling
        for bit in bin(self._curve.loop_count)[3:]:
            doubles += [True, False] if bit == "1" else [True]
        f = self.identity
        for i, lines in enumerate(zip(*(self._lines(p, q) for p, q in pairs), strict=True)):
            if i < len(doubles) and doubles[i]:
                f = f * f
            for line in lines:
                f = f * line
        return self._final_exponentiation(f)

    def _final_exponentiation(self, f: Any) -> Any:
        f = self.negate(f) * f.inv()  # to the power p⁶ − 1
        f = self._frobenius(self._frobenius(f)) * f  # p² + 1
        # The rest of the exponent has four digits in base p, which share their squarings.
        p, order = self._p, self._ecc.curve_order
        cyclotomic = p**4 - p**2 + 1
        exponent = cyclotomic // order * self._curve.power % cyclotomic
        digits = [exponent // p**i % p for i in range(4)]
        products = [self.identity]
        for _ in digits:
            products += [product * f for product in products]
            f = self._frobenius(f)
        result = self.identity
        for bit in reversed(range(p.bit_length())):
            index = sum((digit >> bit & 1) << i for i, digit in enumerate(digits))
            result = result * result * products[index]
        return result
