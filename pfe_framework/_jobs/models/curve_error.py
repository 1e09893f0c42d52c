"""Measures what rounding a pipeline's knots and scalers does to scores, wherever cells may lie."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..._core.aliases import Reals
from ..._core.errors import InputError
from .curves import AS_IT_IS, apply, gives_away, is_rounded
from .given_table import GivenTable
from .layout import Input, RowLayout
from .ranges import Limits
from .sample import ModelSample
from .score_forms import Forms

_POINTS = 1000  # inside a sample's range, and as many on each side of it
_FARTHEST = 1e12  # times the sample's range
_MIXED_ROWS = 200
_HARMLESS_DIGITS = 4  # as in an age, a year or a round sum


def _values(one: Input, cells: Reals) -> Reals:
    """Returns a row of the input's values for each of these numbers."""
    return np.stack([apply(curve, cells) for curve in one.values], axis=-1)


def _extremes(table: GivenTable, layout: RowLayout) -> Iterator[tuple[Input, float, float]]:
    """Yields each input that has a rounded curve, with its least and greatest number."""
    bent = [one for one in layout.inputs if any(map(is_rounded, one.values))]
    plain = RowLayout(tuple(replace(one, curves=(AS_IT_IS,)) for one in bent), layout.width)
    seen = ModelSample(table, plain).seen
    for one, start in zip(bent, plain.starts, strict=False):
        yield one, seen.low[start], seen.high[start]


def check_hides_extremes(table: GivenTable, layout: RowLayout) -> None:
    """Refuses curves that need so many digits that they hold a real person's number."""
    for one, *ends in _extremes(table, layout):
        telling = [end for end in ends if float(f"{end:.{_HARMLESS_DIGITS}g}") != end]
        if any(gives_away(curve, end) for curve in one.values for end in telling):
            raise InputError(
                f"to keep the tolerance, the encoder would have to show the least or the greatest "
                f"value that {one.label} has in the sample, since a scaler or a spline took it "
                "from there. Apply the function before the scaler, give the spline round knots, "
                "or pass a larger tolerance"
            )


def probes(table: GivenTable, layout: RowLayout) -> dict[int, Reals]:
    """Returns numbers from near and far, by position, for each input with a rounded curve."""
    found = {}
    for one, low, high in _extremes(table, layout):
        steps = (high - low) * np.geomspace(1 / _POINTS, _FARTHEST, _POINTS)
        inside = np.linspace(low, high, _POINTS)
        found[one.position] = np.concatenate([low - steps, inside, high + steps])
    return found


def accepted(cells: Reals, layout: RowLayout, which: int, limits: Limits) -> Reals:
    """Returns those of the numbers that these limits let through, in one of a layout's inputs."""
    values = _values(layout.inputs[which], cells)
    start = layout.starts[which]
    own = limits[start : start + values.shape[1]]
    return np.asarray(cells[((own.low <= values) & (values <= own.high)).all(axis=1)])


def defined(cells: Reals, layout: RowLayout, position: int) -> Reals:
    """Returns those of the numbers for which the input at this position has all of its values."""
    (one,) = (one for one in layout.inputs if one.position == position)
    return np.asarray(cells[np.isfinite(_values(one, cells)).all(axis=1)])


@dataclass(frozen=True, eq=False)
class Formulas:
    """One reading of an estimator, and one of the sample's rows as that reading encodes it."""

    layout: RowLayout
    offsets: Reals
    forms: Forms
    row: Reals

    def scores(self, count: int, cells: Mapping[int, Reals]) -> Reals:
        """Returns the scores of copies of the row, with these numbers at these positions."""
        reals = np.tile(self.row, (count, 1))
        for one, start in zip(self.layout.inputs, self.layout.starts, strict=False):
            if one.position in cells:
                reals[:, start : start + one.size] = 0
                reals[:, start : start + len(one.values)] = _values(one, cells[one.position])
        return np.asarray(self.forms.scores(self.layout.scaled(reals, self.offsets, 1)))


def largest_gap(exact: Formulas, rounded: Formulas, cells: Mapping[int, Reals]) -> float:
    """Returns the most by which two readings' scores differ, if cells take these numbers.

    A linear score adds up its inputs, so the extremes of the inputs add up. For products of inputs
    there are also rows in which all of them vary at once.
    """

    def gaps(count: int, some: Mapping[int, Reals]) -> Reals:
        return rounded.scores(count, some) - exact.scores(count, some)

    lowest = highest = usual = gaps(1, {})[0]
    for position, numbers in cells.items():
        shifts = gaps(len(numbers), {position: numbers}) - usual
        lowest, highest = lowest + shifts.min(0, initial=0), highest + shifts.max(0, initial=0)
    dice = np.random.default_rng(0)
    mixed = {at: dice.choice(numbers, _MIXED_ROWS) for at, numbers in cells.items() if len(numbers)}
    return float(np.abs([lowest, highest, *gaps(_MIXED_ROWS, mixed)]).max())
