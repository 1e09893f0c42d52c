"""A caller's table in any of its forms, and which of its columns are an encoder's."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Integers
from ..._core.errors import InputError, MismatchError, ShapeError
from ..._inputs import frames
from ..._inputs.column_names import some_names
from ..._inputs.frames import NUMERIC
from ..._inputs.match_columns import Picker, match_names
from ..._inputs.numbers import column_names, to_reals
from .layout import RowLayout


def _array(values: Any) -> NDArray[Any]:
    """Returns an array of numbers if it can, and else of cells. A masked cell becomes NaN."""
    if isinstance(values, np.ma.MaskedArray):
        cells = np.array(_array(values.data), np.float64 if values.dtype.kind == "f" else object)
        cells[np.ma.getmaskarray(values)] = np.nan
        return cells
    if frames.is_sliced(values):
        values = frames.to_plain(values)
    try:
        array = np.asarray(values)
    except ValueError:  # it is ragged
        return np.fromiter(values, object)
    if array.dtype.kind in "mM":  # as objects, these might pass for whole numbers
        return np.fromiter(array.flat, object).reshape(array.shape)
    return array if array.dtype.kind in NUMERIC else np.asarray(values, object)


def _is_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not np.iterable(value)


def _row_labels(given: Any, argument: str) -> tuple[Hashable, ...]:
    """Returns the labels that a row has, or that all rows of a list share."""
    rows = given if frames.holds_rows(given) else [given]
    if set(map(type, rows)).issubset(frames.PLAIN_TYPES):
        return ()
    kinds = {tuple(frames.labels_by_place(row).values()) for row in rows}
    kinds = {() if labels == tuple(range(len(labels))) else labels for labels in kinds}
    if len(kinds) > 1:
        raise MismatchError(f"the rows of {argument} have different labels; give them as one table")
    return kinds.pop() or column_names(given) or ()


@dataclass(frozen=True, eq=False, repr=False)
class GivenTable:
    """A caller's rows as they were given. Nothing is copied until it is read, or written to."""

    argument: str
    """The table's name in messages."""
    source: Any
    """An array or a sparse matrix; or a list of columns."""
    labels: tuple[Hashable, ...]
    """The label of each column, or none."""
    count: int
    width: int
    is_batch: bool = True

    @classmethod
    def of(cls, given: Any, argument: str) -> Self:
        if frames.is_sparse(given):
            matrix = given.reshape(-1, given.shape[-1]).tocsr()
            return cls(argument, matrix, (), matrix.shape[0], matrix.shape[1], given.ndim == 2)
        if frames.is_frame(given):
            columns = frames.data_columns(given)
            if len(columns) == 1 and not all(map(_is_cell, _array(columns[0][:1]))):
                return cls.of(to_reals(given, argument), argument)  # a column of vectors
            labels = tuple(frames.labels_by_place(given).values())
            return cls(argument, columns, labels, len(given), len(columns))
        if fields := getattr(getattr(given, "dtype", None), "names", None):
            given = {name: given[name] for name in fields}
        if isinstance(given, list | tuple) and given and all(isinstance(r, Mapping) for r in given):
            keys = dict.fromkeys(key for record in given for key in record)
            given = {key: [record.get(key) for record in given] for key in keys}
        if isinstance(given, Mapping):
            return cls._of_mapping(given, argument)
        array = _array(given)
        if not array.ndim:
            raise InputError(f"{argument} must be a table or one row, not {type(given).__name__}")
        if array.ndim == 1 and array.dtype == object and not all(map(_is_cell, array)):
            array = to_reals(given, argument)
        if array.ndim > 2:
            raise ShapeError(f"{argument} must be one row, or rows of one length")
        rows = np.atleast_2d(array)
        labels = _row_labels(given, argument)
        return cls(argument, rows, labels, len(rows), rows.shape[1], array.ndim == 2)

    @classmethod
    def _of_mapping(cls, given: Mapping[Hashable, Any], argument: str) -> Self:
        """Reads a mapping from names or positions to columns, or to the cells of one row."""
        names = tuple(key for key in given if isinstance(key, str))
        if not names and set(given) == set(range(len(given))):
            columns = [given[position] for position in range(len(given))]
        elif len(names) == len(given):
            columns = list(given.values())
        else:
            raise InputError(f"the keys of {argument} must be names, or all positions from 0")
        if columns and all(map(_is_cell, columns)):
            return cls(argument, [[c] for c in columns], names, 1, len(columns), is_batch=False)
        lengths = {len(c) if hasattr(c, "__len__") and not _is_cell(c) else -1 for c in columns}
        if len(lengths) != 1 or -1 in lengths:
            raise ShapeError(f"{argument} must have columns, all of one length")
        return cls(argument, columns, names, lengths.pop(), len(columns))

    @property
    def names(self) -> tuple[str, ...] | None:
        """The labels, if all of them are text."""
        names = tuple(label for label in self.labels if isinstance(label, str))
        return names if names and len(names) == len(self.labels) else None

    @property
    def is_matrix(self) -> bool:
        """Whether the table is one array of numbers, dense or sparse."""
        return not isinstance(self.source, list) and self.source.dtype.kind in NUMERIC

    def rows(self, rows: slice) -> NDArray[Any]:
        """Returns these rows of a table that is a matrix."""
        return np.asarray(frames.to_plain(self.source[rows]))

    def is_nested(self, at: int) -> bool:
        """Whether a column holds lists or records, and not cells."""
        return isinstance(self.source, list) and _array(self.source[at]).ndim != 1

    def column(self, at: int) -> NDArray[Any]:
        """Returns one column of a table that is not sparse."""
        cells = _array(self.source[at] if isinstance(self.source, list) else self.source[:, at])
        if cells.ndim != 1:
            raise ShapeError(f"column {at} of {self.argument} must have one cell for each row")
        return cells

    def find(self, wanted: tuple[str, ...] | None) -> list[int | None] | None:
        """Returns the position of each of these names, or None if the table goes by position."""
        texts = list(map(str, self.labels))
        if wanted and texts and (self.names or Picker(wanted).goes_by_name(self.labels, texts)):
            return match_names(wanted, texts, self.argument)
        return None

    def positions(self, layout: RowLayout) -> Integers:
        """Returns where the layout's inputs are: by name if both have names, and else as fitted."""
        columns = layout.columns or ()
        if columns and self.labels == columns:
            return np.arange(self.width)
        if (found := self.find(columns)) is None:
            if self.width != layout.width:
                shape = (self.count, self.width) if self.is_batch else (self.width,)
                raise ShapeError(
                    f"{self.argument} must have the shape (m, {layout.width}), not {shape}"
                )
            return layout.positions
        if lacking := [name for name, at in zip(columns, found, strict=True) if at is None]:
            which = "column" if len(lacking) == 1 else "columns"
            raise MismatchError(f"{self.argument} lacks the {which} {some_names(lacking)}")
        return np.array(found, np.int64)
