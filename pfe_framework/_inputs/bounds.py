"""Converts bounds and results between the caller's units and integers."""

import math
import numbers
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_UP, Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.aliases import Integers
from .._core.errors import InputError
from .._core.limits import INT64_MAX, INT64_MIN, MAX_BOUNDS_WIDTH
from .numbers import Scale

DEFAULT_REACH = 1 << 32
MODEL_REACH = 1 << 43  # a search that goes so far and finds nothing still ends in seconds


@dataclass(frozen=True)
class Bounds:
    """The integers from `low` to `high`, and the bounds as the caller would write them."""

    low: int
    high: int
    shown: tuple[float, float]


class Units:
    """A result is an integer over the product of these scales: a float, unless all are None."""

    def __init__(self, *scales: Scale) -> None:
        given = [Fraction(scale) for scale in scales if scale is not None]
        self.scaled = bool(given)
        self._divisor = math.prod(given, start=Fraction(1)) if given else 1

    def number(self, integer: int) -> float:
        """Returns the result for one integer, correctly rounded."""
        if not self.scaled:
            return integer
        return integer * self._divisor.denominator / self._divisor.numerator

    def numbers(self, integers: Integers) -> NDArray[Any]:
        if not self.scaled:
            return integers
        divisor = float(self._divisor)
        out = integers / divisor
        inexact = (integers > 1 << 53) | (integers < -(1 << 53)) | (divisor != self._divisor)
        out[inexact] = [self.number(integer) for integer in integers[inexact].tolist()]
        return out

    def widest(self) -> str:
        """Returns a sentence that gives the widest bounds that can be searched, rounded down."""
        reach = Context(2, ROUND_DOWN).create_decimal(self.number(MAX_BOUNDS_WIDTH // 2))
        where = "At these scales the bounds" if self.scaled else "The bounds"
        return f"{where} can be as wide as ({-float(reach):g}, {float(reach):g})"

    def _least_above(self, bound: Any, *, or_equal: bool) -> int:
        """Returns the least integer whose result is above the bound, or one just outside int64."""
        if not self.scaled and isinstance(bound, int):
            return min(max(bound if or_equal else bound + 1, INT64_MIN - 1), INT64_MAX + 2)
        low, high = INT64_MIN - 1, INT64_MAX + 2
        hints = []  # where to look first, which changes only how long the search takes
        if isinstance(bound, int | float) and abs(bound) < INT64_MAX:
            near = int(bound * float(self._divisor))
            hints = [near - 2, near + 2]
        while low < high:
            middle = min(max(hints.pop(), low), high - 1) if hints else (low + high) // 2
            result = self.number(middle)
            if result > bound or (or_equal and result == bound):
                high = middle
            else:
                low = middle + 1
        return low

    def _smaller(self, least: Any, most: Any) -> str:
        """Returns words for what would bring these bounds within the widest."""
        if not self.scaled:
            return "smaller values"
        if abs(least) == math.inf or abs(most) == math.inf:
            return "smaller scales"
        steps = (Fraction(most) - Fraction(least)) * self._divisor
        times = Context(2, ROUND_UP).create_decimal(math.ceil(steps / MAX_BOUNDS_WIDTH))
        return f"scales whose product is {float(times):g} times smaller"

    def bounds(self, bounds: Any, *, of_model: bool = False) -> Bounds:
        """Checks a `bounds=` argument. A model's scores get a wider default, for their noise."""
        if bounds is None:
            default = MODEL_REACH if of_model else DEFAULT_REACH
            return Bounds(-default, default, (self.number(-default), self.number(default)))
        if not self.scaled and type(bounds) is tuple and len(bounds) == 2:
            low, high = bounds
            reach = MAX_BOUNDS_WIDTH // 2  # integers this near zero pass every check below
            if type(low) is type(high) is int and -reach <= low <= high <= reach:
                return Bounds(low, high, bounds)
        try:
            least, most = (end.item() if isinstance(end, np.generic) else end for end in bounds)
        except (TypeError, ValueError):
            raise InputError("bounds must be a pair of numbers, (least, most)") from None
        for end in (least, most):
            if not isinstance(end, numbers.Real | Decimal) or end != end:  # noqa: PLR0124
                raise InputError("bounds must be a pair of numbers, (least, most), and not NaN")
        if least > most:
            raise InputError(
                f"the bounds ({least}, {most}) are reversed; give the lower bound first"
            )
        low = self._least_above(least, or_equal=True)
        high = self._least_above(most, or_equal=False) - 1
        if high - low > MAX_BOUNDS_WIDTH:
            raise InputError(
                f"the bounds ({least}, {most}) are more than 2^48 integer steps wide; "
                f"narrow them, or use {self._smaller(least, most)}. {self.widest()}"
            )
        if low < INT64_MIN or high > INT64_MAX or low > INT64_MAX or high < INT64_MIN:
            raise InputError(
                f"the bounds ({least}, {most}) reach outside int64, which every result must fit; "
                "use smaller values or scales"
            )
        return Bounds(low, high, (least, most))
