"""Reads a table's cells as numbers and flags, before any scaling."""

import math
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..._core.aliases import Flags, Integers, Reals
from ..._inputs.frames import NUMERIC, is_null
from ..._inputs.numbers import EntryError, Position, to_number
from .curves import apply
from .given_table import GivenTable
from .layout import Category, Input, RowLayout

_BLOCK_ENTRIES = 1 << 19
_SHORT_ENTRIES = 1 << 15
_SHOWN = 40
_TRUTH = {"true": True, "false": False}
_INTERVAL = re.compile(r"([(\[])([^,]+),([^,]+)([)\]])")

# A cell's code is the number of its flag, or one of these. All but the first are faults.
_NO_FLAG, _UNSEEN, _MISSING, _NO_NUMBER, _INFINITE, _UNDEFINED, _AMBIGUOUS = range(-1, -8, -1)
AMBIGUOUS = (
    "could be either of two categories that differ only in spaces or in how they are written; "
    "merge those in the training data, and make the model again"
)
_PROBLEMS = {
    _MISSING: "is missing or NaN, and this column may have no missing cells",
    _NO_NUMBER: "is not a number",
    _INFINITE: "is not finite",
    _UNDEFINED: "is a number whose logarithm or root the model needs, but it has none",
    _AMBIGUOUS: AMBIGUOUS,
}


class EncodingError(EntryError):
    """A cell that cannot be encoded. `column` is its column's name, or else its position."""

    column: str | int = 0
    row = 0

    @override
    def __str__(self) -> str:
        named = f" (in the column {self.column!r})" if isinstance(self.column, str) else ""
        return super().__str__() + named


def _meaning(text: str) -> Category:
    """Returns the number, truth value or text that a reader of CSV files would make of this."""
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            pass
    return _TRUTH.get(text.lower(), text)


def _as_printed(number: float) -> float:
    """Returns what a float32 becomes when it is printed and read back. Other floats stay."""
    short = np.float32(number if abs(number) < 1e38 else 0)
    return float(str(short)) if float(short) == number else number


def _spelling(text: str) -> str:
    """Returns one text for all the ways in which programs write a category.

    They may add spaces, store an accent apart from its letter, change the case of a truth value,
    or give an interval's ends as floats.
    """
    text = unicodedata.normalize("NFC", text.strip())
    if text.lower() in _TRUTH:
        return text.lower()
    if interval := _INTERVAL.fullmatch(text):
        opening, low, high, closing = interval.groups()
        ends = to_number(low), to_number(high)
        if None not in ends:
            return f"{opening}{ends[0]}, {ends[1]}{closing}"
    return text


class _Coder:
    """Finds the flags and the numbers of one input's cells."""

    def __init__(self, one: Input) -> None:
        self._input = one
        self._exact = {category: at for at, category in enumerate(one.categories)}
        self._loose: dict[Category, int] = {}
        for category, at in self._exact.items():
            if isinstance(category, str):
                form = _spelling(category)
                self._loose[form] = _AMBIGUOUS if form in self._loose else at
            elif isinstance(category, float):
                self._loose.setdefault(_as_printed(category), at)
        self._missing = len(one.categories) if one.may_be_missing else _MISSING

    def _category(self, cell: Any) -> int | None:
        """Returns a cell's flag, even if a reader has trimmed it, or swapped text and number."""
        if cell in self._exact:
            return self._exact[cell]
        if isinstance(cell, str | Decimal):
            forms = [_spelling(str(cell)), _meaning(str(cell).strip())]
        else:
            forms = [cell, _spelling(str(cell))]
            if isinstance(cell, float) and cell.is_integer():
                forms.append(str(int(cell)))
        found = (self._loose.get(form, self._exact.get(form)) for form in forms)
        return next((at for at in found if at is not None), None)

    def _cell(self, cell: Any) -> tuple[int, float]:
        if is_null(cell):
            return self._missing, math.nan
        at = self._category(cell) if self._exact else None
        if at is not None:
            return at, math.nan
        if isinstance(cell, str) and not cell.strip():
            return self._missing, math.nan
        if not self._input.is_number:
            return _NO_FLAG if self._input.others == "ignore" else _UNSEEN, math.nan
        if isinstance(cell, str):
            cell = _TRUTH.get(cell.strip().lower(), cell)
        number = to_number(cell)
        if number is None or math.isinf(number):
            return _NO_NUMBER if number is None else _INFINITE, math.nan
        return self._missing if math.isnan(number) else _NO_FLAG, number

    def read(self, cells: NDArray[Any]) -> tuple[Integers, Reals]:
        """Returns each cell's code, and its number or NaN."""
        if cells.dtype.kind in NUMERIC and self._input.is_number and not self._exact:
            numbers = cells.astype(np.float64)
            codes = np.where(np.isinf(numbers), _INFINITE, _NO_FLAG)
            return np.where(np.isnan(numbers), self._missing, codes), numbers
        seen: dict[tuple[type, Any], tuple[int, float]] = {}
        found = []
        for cell in cells.tolist():
            key = type(cell), cell
            try:
                pair = seen.get(key)
            except TypeError:  # a list, say
                pair = _NO_NUMBER if self._input.is_number else _UNSEEN, math.nan
            found.append(pair or seen.setdefault(key, self._cell(cell)))
        pairs = np.array(found, np.float64).reshape(-1, 2)
        return pairs[:, 0].astype(np.int64), pairs[:, 1]


class CellReader:
    """Reads a table as one layout needs it."""

    def __init__(self, table: GivenTable, layout: RowLayout) -> None:
        self.table, self.layout = table, layout
        self._positions = table.positions(layout)
        self._columns = [] if table.is_matrix else list(map(table.column, self._positions))
        # Plain columns that hold numbers already are read together, and all others one by one.
        is_text = [column.dtype.kind not in NUMERIC for column in self._columns]
        together = layout.is_plain & ~np.array(is_text or False)
        self._together = np.flatnonzero(together)
        self._coders = {i: _Coder(layout.inputs[i]) for i in np.flatnonzero(~together).tolist()}

    def error(self, row: int, which: int, problem: str) -> EncodingError:
        """Returns the error for one row's cell of the input with the number `which`."""
        at, name = int(self._positions[which]), self.layout.inputs[which].name
        position: Position = (row, at) if self.table.is_batch else (at,)
        error = EncodingError(self.table.argument, position, problem)
        error.row, error.column = row, at if name is None else name
        return error

    def _fault(self, row: int, which: int, code: int) -> EncodingError:
        if code != _UNSEEN:
            return self.error(row, which, _PROBLEMS[code])
        if self.table.is_matrix:
            cell = self.table.rows(slice(row, row + 1))[0, self._positions[which]]
        else:
            cell = self._columns[which][row]
        shown = repr(cell.item() if isinstance(cell, np.generic) else cell)
        shown = shown if len(shown) <= _SHOWN else f"{shown[:_SHOWN]}..."
        return self.error(row, which, f"is the unseen category {shown}")

    def _block(self, rows: slice) -> tuple[Reals, Integers]:
        """Returns these rows' numbers and flags, and the code of each of their cells."""
        layout = self.layout
        count = rows.stop - rows.start
        reals = np.zeros((count, layout.starts[-1]))
        codes = np.full((count, len(layout.inputs)), _NO_FLAG)
        matrix = self.table.rows(rows) if self.table.is_matrix else None
        if matrix is not None:
            plain = matrix[:, self._positions[self._together]].astype(np.float64)
        else:
            columns = [self._columns[i][rows] for i in self._together]
            plain = np.array(columns, np.float64).reshape(-1, count).T
        reals[:, layout.starts[self._together]] = plain
        if not np.isfinite(plain).all():
            faults = [np.isnan(plain), np.isinf(plain)]
            codes[:, self._together] = np.select(faults, [_MISSING, _INFINITE], _NO_FLAG)
        for i, coder in self._coders.items():
            cells = self._columns[i][rows] if matrix is None else matrix[:, self._positions[i]]
            codes[:, i], numbers = coder.read(cells)
            start, curves = layout.starts[i], layout.inputs[i].values
            for at, curve in enumerate(curves, start):
                reals[:, at] = apply(curve, numbers)
                codes[np.isnan(reals[:, at]) & (codes[:, i] == _NO_FLAG), i] = _UNDEFINED
            flagged = np.flatnonzero(codes[:, i] >= 0)
            reals[flagged, start + len(curves) + codes[flagged, i]] = 1
        return reals, codes

    def blocks(
        self, *, skip: bool = False, short: bool = False
    ) -> Iterator[tuple[slice, Reals, Flags]]:
        """Yields rows, their numbers and flags, and which are sound. A flagged number is NaN.

        Unless `skip`, all are sound, or the first fault is raised. `short` blocks take less memory,
        and are used where they are no slower.
        """
        count = self.table.count
        widest = max(self.layout.n, self.table.width)
        short = short and self.table.is_matrix and not self._coders
        step = max((_SHORT_ENTRIES if short else _BLOCK_ENTRIES) // widest, 1)
        for start in range(0, count, step):
            rows = slice(start, min(start + step, count))
            reals, codes = self._block(rows)
            faults = codes < _NO_FLAG
            if not skip and faults.any():
                row, which = np.argwhere(faults)[0].tolist()
                raise self._fault(start + row, which, codes[row, which])
            yield rows, reals, np.logical_not(faults.any(axis=1))
