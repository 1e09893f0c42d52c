"""A table in which some columns are text, and any cell may be missing: a model's input."""

import functools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._inputs.ids import accent_forms
from .cells import Broken, as_text, looks_missing
from .columns import TableRequest
from .files import Input
from .numerals import BadCellError
from .options import Options
from .selection import CheckedTable, text_problem
from .source import Chunk

# The text that pandas reads as missing, since that is how most models got their data.
_MARKS = {
    *("", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}


class MixedColumn(NamedTuple):
    name: str | None
    """Either every column has a name or none has, and then they go by position."""
    text: bool = False
    known: Collection[str] = ()
    """Text that is a value of this column, though it may look like a mark for a missing one."""


class MixedBlock(NamedTuple):
    ids: list[str] | None
    columns: list[NDArray[Any]]
    """Floats with NaN where one is missing, or strings with None."""
    place: Callable[[int, int], str]
    """Names the file, row and column of a cell, from its row and column in this block."""


class MixedTable(CheckedTable):
    def __init__(self, given: Input, columns: Sequence[MixedColumn], options: Options) -> None:
        names = [column.name for column in columns if column.name is not None]
        texts = [column.text for column in columns]
        self._kinds = columns
        options = replace(options, reals=True)
        super().__init__(given, TableRequest(options, len(texts), names or None, texts))

    def _category(self, cell: Any, known: Collection[str]) -> str | None:
        text = as_text(cell)
        if problem := text_problem(cell, text):
            raise BadCellError(problem)
        if isinstance(cell, str):
            for form in [text] if text.isascii() else accent_forms(text):
                if form in known:
                    return form
        return None if not text or (text in _MARKS and not self._source.has_own_nulls) else text

    def _cell(self, cell: Any, kind: MixedColumn) -> Any:
        if isinstance(cell, Broken) and cell.is_missing:
            cell = None
        if kind.text:
            return self._category(cell, kind.known)
        if cell is None or (isinstance(cell, str) and as_text(cell) in _MARKS):
            return math.nan
        if looks_missing(cell) and "inf" not in cell.lower():
            raise BadCellError("is not a number; if its value is missing, leave the cell empty")
        if math.isinf(value := float(self._numerals.read(cell))):
            raise BadCellError("is infinite, or too large")
        return value

    @override
    def _values(self, chunk: Chunk) -> NDArray[Any]:
        cells = chunk.cells
        kind = object if any(self._request.texts) else float
        if kind is float and isinstance(cells, list):
            plain = self._numerals.read_all(cells)
            cells = cells if plain is None else plain
        if isinstance(cells, np.ndarray):
            if kind is float and not np.isinf(cells).any():
                return cells.astype(float).reshape(-1, self.width)
            cells = cells.tolist()
        values = np.empty(len(cells), kind)
        for i, cell in enumerate(cells):
            try:
                values[i] = self._cell(cell, self._kinds[i % self.width])
            except BadCellError as problem:
                raise self._refusal(chunk, i, str(problem)) from None
        return values.reshape(-1, self.width)

    @override
    def _checked_numbers(self, chunk: Chunk) -> NDArray[Any]:
        return self._values(chunk)[:, ~np.array(self._request.texts)]

    def _place_in(self, numbers: Sequence[int], row: int, column: int) -> str:
        return f"{self.name}: {self._place(numbers[row], column)}"

    def blocks(self, rows: int) -> Iterator[MixedBlock]:
        for numbers, ids, values in self._blocks(rows):
            kinds = (object if kind.text else float for kind in self._kinds)
            columns = [values[:, j].astype(kind) for j, kind in enumerate(kinds)]
            yield MixedBlock(ids, columns, functools.partial(self._place_in, numbers))
