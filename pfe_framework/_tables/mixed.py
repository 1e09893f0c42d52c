"""A table in which some columns are text, and any cell may be missing: a model's input."""

import contextlib
import functools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .cells import Broken, as_label, as_text, looks_missing
from .columns import Request
from .files import Input, open_input
from .grid import Grid
from .numerals import CellError
from .options import Options
from .source import Chunk

# The text that pandas reads as missing, since that is how most models got their data.
_MARKS = {
    *("", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}


class Column(NamedTuple):
    name: str | None
    """None for all columns, or for none: then they go by position."""
    text: bool = False
    known: Collection[str] = ()
    """Text that is a value of this column, though it may look like a mark for a missing one."""


class Block(NamedTuple):
    ids: list[str] | None
    columns: list[NDArray[Any]]
    """Floats with NaN where one is missing, or strings with None."""
    place: Callable[[int, int], str]
    """Names the file, row and column of a cell, from its row and column in this block."""


class MixedTable(Grid):
    def __init__(self, given: Input, columns: Sequence[Column], options: Options) -> None:
        names = [column.name for column in columns if column.name is not None]
        texts = [column.text for column in columns]
        super().__init__(
            given, Request(replace(options, reals=True), len(texts), names or None, texts)
        )
        self._kinds = columns
        for _ in self._first_pass():
            pass
        self._warn()

    def _cell(self, cell: Any, kind: Column) -> Any:
        if isinstance(cell, Broken) and cell.is_missing:
            cell = None
        if kind.text:
            text = self._text(cell, as_label(cell))
            is_mark = not self._source.is_typed and text in _MARKS
            is_known = text in kind.known and isinstance(cell, str)
            return None if (is_mark or not text) and not is_known else text
        if cell is None or (isinstance(cell, str) and as_text(cell) in _MARKS):
            return math.nan
        if looks_missing(cell) and "inf" not in cell.lower():
            raise CellError("is not a number; if its value is missing, leave the cell empty")
        if math.isinf(value := float(self._numerals.read(cell))):
            raise CellError("is infinite, or too large")
        return value

    @override
    def _values(self, chunk: Chunk) -> NDArray[Any]:
        cells, kind = chunk.cells, object if any(c.text for c in self._kinds) else float
        if kind is float and isinstance(cells, list):
            plain = self._numerals.read_plain(cells)
            cells = cells if plain is None else plain
        if isinstance(cells, np.ndarray):
            if kind is float and not np.isinf(cells).any():
                return cells.astype(float).reshape(-1, self.width)
            cells = cells.tolist()
        values = np.empty(len(cells), kind)
        for i, cell in enumerate(cells):
            try:
                values[i] = self._cell(cell, self._kinds[i % self.width])
            except CellError as problem:
                raise self._refusal(chunk, i, str(problem)) from None
        return values.reshape(-1, self.width)

    def _place_in(self, numbers: Sequence[int], row: int, column: int) -> str:
        return f"{self.name}: {self._place(numbers[row], column)}"

    def blocks(self, rows: int) -> Iterator[Block]:
        for numbers, ids, values in self._blocks(rows):
            kinds = (object if kind.text else float for kind in self._kinds)
            columns = [values[:, j].astype(kind) for j, kind in enumerate(kinds)]
            yield Block(ids, columns, functools.partial(self._place_in, numbers))


@contextlib.contextmanager
def open_mixed(
    path: Path | Input, columns: Sequence[Column], options: Options
) -> Iterator[MixedTable]:
    with open_input(path) as given:
        yield MixedTable(given, columns, options)
