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
from .columns import ChosenColumns, TableRequest
from .files import Input, open_input
from .numerals import BadCellError
from .options import Options
from .selection import CheckedTable, Selection
from .source import Chunk

__all__ = ["Input", "Table", "open_input", "open_table", "read_heading", "read_numeric_heading"]


class Table(CheckedTable):
    """Numbers, scaled and rounded, or with `reals` as floats."""

    def __init__(
        self, given: Input, width: int | None, options: Options, names: Sequence[str] | None = None
    ) -> None:
        # These are about the row, or the matrix, that is being checked.
        self._item_start, self._item_is_kept, self._item_has_values = 0, False, False
        super().__init__(given, TableRequest(options, width, names))
        if options.matrices and not self.has_ids and self.names and self._header.index:
            self._check_index_order(self.names, rows_will_move=bool(names))

    def _check_index_order(self, names: list[str], *, rows_will_move: bool) -> None:
        """Refuses a matrix whose index lists its columns in another order."""
        used = sorted(self._chosen.used) if rows_will_move else self._chosen.used
        with self._naming():
            chunks = self._source.chunks(ChosenColumns(min(self._header.index), self._chosen.used))
            cells = (cell for chunk in chunks for cell in chunk.ids or ())
            labels = tuple(map(as_text, itertools.islice(cells, self.width)))
        try:
            check_same_order(labels, tuple(names[i] for i in used), ("index", "header"))
        except MismatchError:
            raise MismatchError(
                f"{self.name}: its index lists its columns' names in another order; give the "
                "rows and the columns of F the same order"
            ) from None

    def _unscaled(self, chunk: Chunk) -> Any:
        if isinstance(chunk.cells, np.ndarray):
            return chunk.cells
        if (plain := self._numerals.read_all(chunk.cells)) is not None:
            return plain
        values = []
        for cell in chunk.cells:
            try:
                values.append(self._numerals.read(cell))
            except BadCellError as problem:
                raise self._refusal(chunk, len(values), str(problem)) from None
        return values

    def _scaled(self, chunk: Chunk, values: Any) -> NDArray[Any]:
        try:
            if self._options.reals:
                return to_floats(values).reshape(-1, self.width)
            return to_integers(values, (len(values),), self._scale, "").reshape(-1, self.width)
        except EntryError as error:
            fraction = f"is not a whole number; {self._options.if_fraction}"
            problem = fraction if error.problem == FRACTION else error.problem
            raise self._refusal(chunk, error.position[0], problem) from None

    @override
    def _values(self, chunk: Chunk) -> NDArray[Any]:
        return self._scaled(chunk, self._unscaled(chunk))

    @override
    def _checked_numbers(self, chunk: Chunk) -> NDArray[Any]:
        """Refuses a row, or a whole matrix, of which the scale leaves nothing."""
        unscaled = self._unscaled(chunk)
        scaled = self._scaled(chunk, unscaled)
        size = self.width if self._options.matrices else 1
        kept = np.asarray(scaled.any(axis=1))
        if self._scale is None or (size == 1 and kept.all()):
            return scaled
        has_values = (np.asarray(unscaled) != 0).reshape(scaled.shape).any(axis=1)
        for i, number in enumerate(chunk.row_numbers):
            if (self.rows + i) % size == 0:
                self._item_start, self._item_is_kept, self._item_has_values = number, False, False
            self._item_is_kept |= bool(kept[i])
            self._item_has_values |= bool(has_values[i])
            if (self.rows + i + 1) % size == 0 and self._item_has_values and not self._item_is_kept:
                what = "row" if size == 1 else "the F that starts in row"
                raise InputError(
                    f"--scale {self._scale} rounds every value of {what} {self._item_start} to "
                    "zero; use a larger one, or round the values yourself if zeros are meant"
                )
        return scaled

    def blocks(self, rows: int) -> Iterator[tuple[list[str] | None, NDArray[Any]]]:
        """Yields the ids, if there are any, and the numbers of so many rows at a time."""
        return ((block.ids, block.values) for block in self._blocks(rows))


@contextlib.contextmanager
def open_table(
    path: Path | Input, width: int | None, options: Options, names: Sequence[str] | None = None
) -> Iterator[Table]:
    """Opens a table of `width` numbers a row, or of any width. `names` picks columns, in order."""
    with open_input(path) as given:
        yield Table(given, width, options, names)


class Heading(NamedTuple):
    columns: tuple[str, ...] | None
    width: int


def read_heading(given: Input, options: Options, names: Sequence[str] | None = None) -> Heading:
    """Returns the columns that the options choose, without that of the ids. No cell is checked."""
    selection = Selection(given, TableRequest(options, None, names))
    return Heading(selection.columns, selection.width)


def read_numeric_heading(given: Input, options: Options) -> Heading:
    """Returns the columns for a setup, which must not take in one that cannot be encrypted."""
    selection = Selection(given, TableRequest(options))
    if selection.width:
        selection.check_columns_hold_numbers()
    return Heading(selection.columns, selection.width)
