"""The numbers that an encoder takes, and the grid onto which it rounds them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, Self

import numpy as np

from ..._core.aliases import Flags, Reals
from ..._core.errors import InputError
from .curves import AS_IT_IS, Curve, apply, is_bounded_spline, is_spline, is_step, preimage
from .layout import RowLayout

_LEAST_STEPS = 3  # a range's ends are multiples of the power of ten that leaves it 3 to 30 steps
_SHOWN_DIGITS = 4
_SPLINE_MARGIN = 0.01  # for the rounding of floats


def largest(bits: int) -> int:
    """Returns the largest signed integer of so many bits."""
    return (1 << (bits - 1)) - 1


def _cells_within(curve: Curve, low: float, high: float) -> tuple[float, float] | None:
    """Returns the ends of the numbers that a curve takes to these limits, rounded inwards."""
    if curve == AS_IT_IS:
        return float(low), float(high)
    if (ends := preimage(curve, low, high)) is None:
        return None
    up, down = Context(_SHOWN_DIGITS, ROUND_CEILING), Context(_SHOWN_DIGITS, ROUND_FLOOR)
    least, most = (f"{end:.12g}" for end in ends)  # so that a round end stays round
    return float(up.create_decimal(least)), float(down.create_decimal(most))


@dataclass(frozen=True, eq=False, repr=False)
class Limits:
    """The values that each of a layout's integers but the bias may have before scaling."""

    low: Reals
    high: Reals
    whole: Flags
    """Whether each may have whole values only."""

    @classmethod
    def unknown(cls, size: int) -> Self:
        """Returns limits that change nothing when they are joined to others."""
        return cls(np.full(size, np.nan), np.full(size, np.nan), np.ones(size, np.bool_))

    def __getitem__(self, span: slice) -> Self:
        return type(self)(self.low[span], self.high[span], self.whole[span])

    def refuses(self, reals: Reals) -> Flags:
        """Returns which values of a block are refused. NaN, which a flag replaces, passes."""
        outside: Flags = (reals < self.low) | (reals > self.high)
        outside[:, self.whole] |= reals[:, self.whole] % 1 > 0
        return outside

    def of_cells(self, layout: RowLayout, which: int) -> tuple[float, float] | None:
        """Returns the least and the greatest number that an input takes, if that is easily told."""
        curves = enumerate(layout.inputs[which].values, layout.starts[which])
        limited = [(at, c) for at, c in curves if not (is_step(c) or is_bounded_spline(c))]
        found = [_cells_within(curve, self.low[at], self.high[at]) for at, curve in limited]
        known = [ends for ends in found if ends is not None]
        if not known:
            return None
        return max(low for low, _ in known), min(high for _, high in known)

    def problem(self, at: int, value: float, ends: tuple[float, float] | None) -> str:
        """Returns why a value is refused, as the end of a sentence about its cell."""
        if self.low[at] <= value <= self.high[at]:
            return (
                "has a fraction, but the model is for whole numbers in this column; round it, or "
                "have the model made again from a sample with fractions"
            )
        shown = "" if ends is None else " from {:.15g} to {:.15g}".format(*ends)
        return (
            f"is outside the range{shown} in which the model's scores are right; correct it, or "
            "have the model made again with wider ranges="
        )

    def joined(self, other: Self) -> Self:
        """Returns limits that take what either takes. NaN stands for an end that is not known."""
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return type(self)(low, high, self.whole & other.whole)

    def offsets(self) -> Reals:
        """Returns the middle of each range: a whole one for whole numbers, and 0 for a flag."""
        middle = (self.low + self.high) / 2
        return np.where(self.whole, np.floor(middle), middle)

    def reach(self, offsets: Reals) -> Reals:
        """Returns how far each value may be from its offset."""
        return np.maximum(self.high - offsets, offsets - self.low)


def _outwards(low: Reals, high: Reals) -> tuple[Reals, Reals]:
    """Returns round numbers that enclose these ranges."""
    digits = np.floor(np.log10((high - low) / _LEAST_STEPS))
    step, parts = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
    return np.floor(low * parts / step) * step / parts, np.ceil(high * parts / step) * step / parts


def widened(seen: Limits, layout: RowLayout, headroom: float) -> Limits:
    """Returns the sample's ranges, made `headroom` times as wide and rounded outwards.

    The sample's own least and greatest values are real people's, and cannot be read from these.
    """
    curves = layout.curves
    splines = np.array([curve is not None and is_spline(curve) for curve in curves])
    low = np.where(splines, np.minimum(seen.low, 0), seen.low)
    high = np.where(splines, np.maximum(seen.high, 1), seen.high)
    half = (high - low) / 2
    is_constant = half <= 1e-12 * np.abs(high)
    half = np.where(is_constant, np.maximum(np.abs(high), 1), half)
    with np.errstate(over="ignore", invalid="ignore"):
        middle = (low + high) / 2
        low, high = _outwards(middle - headroom * half, middle + headroom * half)
        if not np.isfinite(high - low).all():
            raise InputError("the sample has numbers that are too large; rescale its columns")
    for at, curve in enumerate(curves):
        if curve is None or is_step(curve):
            low[at], high[at] = 0, 1
        elif is_bounded_spline(curve):
            low[at], high[at] = -_SPLINE_MARGIN, 1 + _SPLINE_MARGIN
        elif curve in ((("log1p",),), (("sqrt",),)):  # these are chosen for columns with zeros
            low[at] = min(low[at], 0)
    is_plain = np.array([curve == AS_IT_IS for curve in curves])
    return Limits(low, high, (seen.whole & is_plain) | layout.is_flag)


def grid(limits: Limits, layout: RowLayout, bits: int, *, whole: bool) -> tuple[Limits, Reals]:
    """Returns the limits that an encoder of so many bits enforces, and its scales.

    Whole numbers are never rounded if they fit. If `whole`, they are not scaled either, which makes
    scores smaller; a fraction must then be refused.
    """
    scales = largest(bits) / limits.reach(limits.offsets())
    fit = limits.whole & (scales >= 1)
    unscaled = fit if whole else layout.is_flag
    scales = np.where(unscaled, 1, np.where(fit, np.floor(scales), scales))
    return replace(limits, whole=unscaled), scales


def _ends(column: object, given: Any) -> Reals:
    try:
        low, high = map(float, given)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if isinstance(given, str) or not -math.inf < low <= high < math.inf:
        raise InputError(f"the range of {column!r} must be two finite numbers, (least, most)")
    return np.array([low, high])


def asked_for(ranges: object, layout: RowLayout) -> Limits:
    """Checks a `ranges=` argument. What it does not mention is NaN."""
    if not isinstance(ranges, Mapping | None):
        raise InputError('ranges must map columns to their ends, such as {"age": (0, 120)}')
    asked = Limits.unknown(layout.n - 1)
    numeric = [(which, one) for which, one in enumerate(layout.inputs) if one.is_number]
    places = {key: which for which, one in numeric for key in (one.position, one.key)}
    for column, given in (ranges or {}).items():
        if column not in places:
            raise InputError(f"ranges lists {column!r}, which is no column of numbers in the model")
        which = places[column]
        ends = _ends(column, given)
        for at, curve in enumerate(layout.inputs[which].values, layout.starts[which]):
            values = apply(curve, ends)
            if np.isnan(values).any():
                raise InputError(
                    f"the range of {column!r} has an end for which the model has no logarithm or "
                    "root; narrow it"
                )
            if not is_bounded_spline(curve):
                asked.low[at], asked.high[at] = min(values), max(values)
                asked.whole[at] = not (values % 1).any()
    return asked
