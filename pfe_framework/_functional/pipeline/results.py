"""Results in the caller's units and shape, and the errors for those that are missing."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..._core.aliases import Flags, Integers
from ..._core.errors import InputError, OutOfRangeError
from ..._core.limits import INT64_MIN
from ..._inputs.bounds import Bounds, Units
from .suggest_bounds import Misses

Errors = Literal["raise", "mask"]


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The results for one block of ciphertexts, as `stream.decrypt` yields them."""

    start: int
    """The number of rows that came before this block."""
    ids: tuple[str, ...] | None
    """The rows' ids, or None. With `pairwise`, the keys' ids stand in if the rows have none."""
    values: NDArray[Any]
    """The array that `decrypt` would return for this block."""


class FirstMiss(OutOfRangeError):
    """The miss that ended a stream."""

    bounds: tuple[float, float]
    row = column = 0
    id: str | None = None
    has_columns = False
    advice = ""

    @property
    @override
    def positions(self) -> list[tuple[int, ...]]:
        return [(self.row, self.column) if self.has_columns else (self.row,)]


def first_miss(
    row: int, column: int | None, name: str | None, bounds: Bounds, advice: str = ""
) -> FirstMiss:
    position = [row] if column is None else [row, column]
    error = FirstMiss(_missed(f"the result at {position} is", bounds, advice), bounds.shown)
    error.advice = advice
    error.row, error.id = row, name
    if column is not None:
        error.column, error.has_columns = column, True
    return error


def _missed(which: str, bounds: Bounds, advice: str) -> str:
    low, high = bounds.shown
    message = (
        f"{which} not within the bounds [{low}, {high}]; widen them, "
        'or pass errors="mask" to keep the other results'
    )
    return f"{message}. {advice}" if advice else message


def check_errors(errors: object) -> None:
    if errors not in ("raise", "mask"):
        raise InputError(f'errors must be "raise" or "mask", not {errors!r}')


def present(
    logs: Integers, found: Flags, units: Units, bounds: Bounds, misses: Misses | None
) -> Any:
    """Returns results that are in their final shape as `decrypt` does, or raises as it does.

    Without `misses` to explain them, those that were not found are masked.
    """
    missed = found.size - int(np.count_nonzero(found))
    results: Any
    if not logs.ndim:
        results = None if missed else units.number(int(logs))
    else:
        results = units.numbers(logs)
        if missed or misses is None:
            results[~found] = blank = np.nan if units.scaled else INT64_MIN
            results = np.ma.MaskedArray(results, ~found, fill_value=blank)
    if missed and misses is not None:
        which = "the result is"
        if logs.ndim:
            first = list(map(int, np.unravel_index(found.argmin(), found.shape)))
            which = f"{missed} of {found.size} results, the first at {first}, are"
        raise OutOfRangeError(_missed(which, bounds, misses.advice(missed)), bounds.shown, results)
    return results
