"""Signs that some of a table's numbers are not what their owner means to encrypt."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.column_names import fold
from .cells import as_text

_TOTAL = re.compile(r"(?:grand)?totals?:?|sum:?")
_INDEX = re.compile(
    r"unnamed:\d+(?:\.\d+)?|\.\.\.1|index|idx|level_\d+|id|row[_.]?(?:id|nr|num|number|names?|index)"
)
_FEWEST_COUNTED = 8


def is_index_like(name: str) -> bool:
    return bool(_INDEX.fullmatch(fold(name)))


class Oddities:
    """Takes in the rows, in their order."""

    def __init__(self, width: int, unit: float, slack: float) -> None:
        """`unit` is what 1 becomes, and `slack` is how far rounding may move a value."""
        self._unit, self._slack, self._rows = unit, slack, 0
        self._sums, self._last = np.zeros(width), np.zeros(width)
        self._labels: tuple[Any, ...] = ()
        self._count_from = {0, 1} if width > 1 else set()

    def add(self, values: NDArray[Any], labels: tuple[Any, ...]) -> None:
        """`labels` are cells that may say what the last row is."""
        with np.errstate(over="ignore", invalid="ignore"):
            self._sums += values.sum(axis=0, dtype=np.float64)
        self._last, self._labels = values[-1].astype(np.float64), labels
        numbers = np.arange(self._rows, self._rows + len(values), dtype=np.float64)
        self._count_from = {
            start
            for start in self._count_from
            if (values[:, 0] == (numbers + start) * self._unit).all()
        }
        self._rows += len(values)

    @property
    def first_column_counts(self) -> bool:
        return bool(self._count_from) and self._rows >= _FEWEST_COUNTED

    @property
    def ends_in_total(self) -> bool:
        if any(_TOTAL.fullmatch(fold(as_text(label)[:40])) for label in self._labels):
            return True
        last = self._last
        slack = np.minimum(self._slack * self._rows, abs(last) / 1000) + abs(last) * 1e-12
        adds_up = (abs(self._sums - 2 * last) <= slack).all()
        return bool(self._rows > 3 and len(last) > 1 and last.all() and adds_up)
