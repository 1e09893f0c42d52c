"""A table of numbers."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._core.errors import InputError, MismatchError
from .._inputs.label_order import check_same_order
from .._inputs.numbers import FRACTION, EntryError, to_floats, to_integers
from .cells import as_text
from .columns import Choice, Request
from .files import Input, open_input
from .grid import Grid, Rows, Selection
from .numerals import CellError
from .oddities import Oddities, is_index_like
from .options import Options
from .source import Chunk

__all__ = [
    "Heading",
    "Input",
    "Table",
    "open_input",
    "open_table",
    "read_heading",
    "read_numeric_heading",
]


class Table(Grid):
    """Numbers, scaled and rounded, or with `reals` as floats."""

    def __init__(
        self, given: Input, width: int | None, options: Options, names: Sequence[str] | None = None
    ) -> None:
        super().__init__(given, Request(options, width, names))
        self._scale = None if options.reals else options.scale
        self._vanishing: tuple[int, bool, bool] = 0, False, False
        oddities = Oddities(self.width, self._scale or 1, 0.5 if self._scale else 0)
        for chunk, rows in self._first_pass():
            oddities.add(rows.values, (chunk.label, *(rows.ids or ())[-1:]))
            self._check_not_vanished(chunk, rows)
        if oddities.ends_in_total:
            self._source.notes.add("total", "the last row looks like a total, but is used as data")
        if not options.columns:
            self._watch_index(oddities.first_column_counts)
        if options.matrices and not self.has_ids:
            self._check_row_labels(rows_will_move=bool(names))
        self._warn()

    def _watch_index(self, first_counts: bool) -> None:
        named = (j for j, name in enumerate(self.columns or ()) if is_index_like(name))
        for j in itertools.islice([0] if first_counts else named, self.width > 1):
            self._source.notes.add(
                "index",
                f"column {self._in_file[j] + 1} looks like an index, but is used as data; pass it "
                "to --id-column, or say which columns to use with --columns",
            )

    def _check_not_vanished(self, chunk: Chunk, rows: Rows) -> None:
        """Refuses a row, or a whole matrix, of which the scale leaves nothing."""
        if self._scale is None:
            return
        size = self.width if self._options.matrices else 1
        kept = np.asarray(rows.values.any(axis=1))
        if size == 1 and kept.all():
            return
        for i, is_kept in enumerate(kept.tolist()):
            place = (self.rows - len(kept) + i) % size
            first, any_kept, any_lost = (
                self._vanishing if place else (rows.numbers[i], False, False)
            )
            if not (any_kept := any_kept or is_kept) and not any_lost:
                any_lost = any(self._numbers(chunk.cells[i * self.width : (i + 1) * self.width]))
            self._vanishing = first, any_kept, any_lost
            if place == size - 1 and any_lost and not any_kept:
                what = f"row {first}" if size == 1 else f"the F that starts in row {first}"
                raise InputError(
                    f"{self.name}: --scale {self._scale} rounds every value of {what} to zero; use "
                    "a larger one, or round the values yourself if zeros are meant"
                )

    def _check_row_labels(self, *, rows_will_move: bool) -> None:
        """A matrix whose index lists its columns in another order would be read wrongly."""
        used = sorted(self._choice.used) if rows_will_move else self._choice.used
        names = tuple(self.names[i] for i in used) if self.names else None
        for column in sorted(self._header.labels)[: bool(names)]:
            with self._naming():
                chunks = self._source.chunks(Choice(column, self._choice.used))
                cells = (cell for chunk in chunks for cell in chunk.ids or ())
                labels = tuple(map(as_text, itertools.islice(cells, self.width)))
            try:
                check_same_order(labels, names, ("index", "header"))
            except MismatchError:
                raise MismatchError(
                    f"{self.name}: its index lists its columns' names in another order; give the "
                    "rows and the columns of F the same order"
                ) from None

    def _numbers(self, cells: Any) -> Any:
        return cells if isinstance(cells, np.ndarray) else map(self._numerals.read, cells)

    @override
    def _values(self, chunk: Chunk) -> NDArray[Any]:
        values = chunk.cells
        if isinstance(values, list) and (values := self._numerals.read_plain(values)) is None:
            values = []
            try:
                for value in self._numbers(chunk.cells):
                    values.append(value)
            except CellError as problem:
                raise self._refusal(chunk, len(values), str(problem)) from None
        try:
            if self._options.reals:
                return to_floats(values).reshape(-1, self.width)
            return to_integers(values, (len(values),), self._scale, "").reshape(-1, self.width)
        except EntryError as error:
            fraction = f"is not a whole number; {self._options.if_fraction}"
            problem_text = fraction if error.problem == FRACTION else error.problem
            raise self._refusal(chunk, error.position[0], problem_text) from None

    def blocks(self, rows: int) -> Iterator[tuple[list[str] | None, NDArray[Any]]]:
        """The ids, if there are any, and the numbers of so many rows at a time."""
        return ((block.ids, block.values) for block in self._blocks(rows))


@contextlib.contextmanager
def open_table(
    path: Path | Input, width: int | None, options: Options, names: Sequence[str] | None = None
) -> Iterator[Table]:
    """`width` numbers a row, or with None as many as it has. `names` picks columns, in order."""
    with open_input(path) as given:
        yield Table(given, width, options, names)


class Heading(NamedTuple):
    columns: tuple[str, ...] | None
    width: int


def read_numeric_heading(given: Input, options: Options) -> Heading:
    """As `read_heading`, for a setup, which must not take in a column that cannot be encrypted."""
    selection = Selection(given, Request(options, None, None))
    if selection.width:
        selection.check_no_text_column()
    return Heading(selection.columns, selection.width)


def read_heading(
    path: Path | Input, options: Options, names: Sequence[str] | None = None
) -> Heading:
    """The columns that the options choose, without that of the ids. No cell is checked."""
    with open_input(path) as given:
        selection = Selection(given, Request(options, None, names))
        return Heading(selection.columns, selection.width)
