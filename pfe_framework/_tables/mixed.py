"""A table in which some columns are text, and any cell may be missing: a model's input."""

import contextlib
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.errors import InputError
from .extent import as_shared_id, is_empty
from .numerals import CellError
from .options import Options
from .sources import Row
from .table import Grid, Input, open_input

_MARKS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "NaN", "nan"}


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
    """Making one checks every cell, and counts the rows."""

    def __init__(self, given: Input, columns: Sequence[Column], options: Options) -> None:
        names = [column.name for column in columns if column.name is not None]
        super().__init__(given, len(columns), replace(options, reals=True), names or None)
        self._kinds = columns
        self.rows = sum(len(block.columns[0]) for block in self.blocks(self.rows_at_once))
        with self._naming():
            self._check_ids()

    def _cell(self, row: Row, i: int, kind: Column) -> Any:
        cell = row[1][i]
        text = as_shared_id(cell)
        missing = is_empty(text) or (self._source.laid_out and text in _MARKS)
        if kind.text:
            return None if missing and text not in kind.known else text
        try:
            value: Any = math.nan if missing else self._numerals.read(cell)
            if math.isinf(value):
                raise CellError("is infinite")
        except CellError as problem:
            raise InputError(f"{self._place(row[0], i)} {problem}") from None
        return value

    def _block(self, rows: list[Row]) -> Block:
        columns = [
            np.array([self._cell(row, i, kind) for row in rows], object if kind.text else float)
            for i, kind in zip(self._used, self._kinds, strict=True)
        ]
        return Block(
            self._ids(rows),
            columns,
            lambda row, column: f"{self.name}: {self._place(rows[row][0], self._used[column])}",
        )

    def blocks(self, rows: int) -> Iterator[Block]:
        with self._naming():
            data = self._data()
            while some := list(itertools.islice(data, rows)):
                yield self._block(some)


@contextlib.contextmanager
def open_mixed(
    path: Path | Input, columns: Sequence[Column], options: Options
) -> Iterator[MixedTable]:
    with open_input(path) as given:
        yield MixedTable(given, columns, options)
