"""A caller's table in any of its forms, and which of its columns are an encoder's."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Integers
from ..._core.errors import InputError, MismatchError, ShapeError
from ..._inputs import frames
from ..._inputs.column_names import fold, some_names
from ..._inputs.numbers import column_names, to_reals
from .layout import Layout

NUMERIC = "biuf"


def _array(values: Any) -> NDArray[Any]:
    """Of numbers if it can be, and else of the cells as they are. A masked cell is missing."""
    if isinstance(values, np.ma.MaskedArray):
        cells = np.array(_array(values.data), np.float64 if values.dtype.kind == "f" else object)
        cells[np.ma.getmaskarray(values)] = np.nan
        return cells
    if frames.is_sliced(values):
        values = next((piece for _, piece in frames.pieces(values, len(values) or 1)), [])
    try:
        array = np.asarray(values)
    except ValueError:  # it is ragged
        return np.fromiter(values, object)
    if array.dtype.kind in "mM":  # as objects, these might pass for whole numbers
        return np.fromiter(array.flat, object).reshape(array.shape)
    return array if array.dtype.kind in NUMERIC else np.asarray(values, object)


def _is_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not np.iterable(value)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows as they were given. Nothing is copied until it is read, or ever written to."""

    argument: str
    """Its name in messages."""
    source: Any
    """An array or a sparse matrix; or a list of columns."""
    names: tuple[str, ...] | None
    count: int
    width: int
    is_batch: bool = True

    @classmethod
    def of(cls, given: Any, argument: str) -> Self:
        if frames.is_sparse(given):
            matrix = given.reshape(-1, given.shape[-1]).tocsr()
            return cls(argument, matrix, None, matrix.shape[0], matrix.shape[1], given.ndim == 2)
        if (named := frames.frame_columns(given)) is not None:
            columns = [column for _, column in named]
            if len(columns) == 1 and not all(map(_is_cell, _array(columns[0][:1]))):
                return cls.of(to_reals(given, argument), argument)  # a column of vectors
            names = tuple(name for name, _ in named if isinstance(name, str))
            is_named = len(names) == len(columns)
            return cls(argument, columns, names if is_named else None, len(given), len(columns))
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
        return cls(argument, rows, column_names(given), len(rows), rows.shape[1], array.ndim == 2)

    @classmethod
    def _of_mapping(cls, given: Mapping[Hashable, Any], argument: str) -> Self:
        """By name or by position, with a column or a single cell for each."""
        names = tuple(key for key in given if isinstance(key, str))
        if not names and set(given) == set(range(len(given))):
            columns = [given[position] for position in range(len(given))]
        elif len(names) == len(given):
            columns = list(given.values())
        else:
            raise InputError(f"the keys of {argument} must be names, or all positions from 0")
        if columns and all(map(_is_cell, columns)):
            return cls(argument, [[c] for c in columns], names or None, 1, len(columns), False)
        lengths = {len(c) if hasattr(c, "__len__") and not _is_cell(c) else -1 for c in columns}
        if len(lengths) != 1 or -1 in lengths:
            raise ShapeError(f"{argument} must have columns, all of one length")
        return cls(argument, columns, names or None, lengths.pop(), len(columns))

    @property
    def is_matrix(self) -> bool:
        """Whether it is one array of numbers, dense or sparse."""
        return not isinstance(self.source, list) and self.source.dtype.kind in NUMERIC

    def rows(self, rows: slice) -> NDArray[Any]:
        """Of a matrix."""
        block = self.source[rows]
        return np.asarray(block.toarray() if hasattr(block, "toarray") else block)

    def is_nested(self, at: int) -> bool:
        """Whether a column holds lists or records, and not cells."""
        return isinstance(self.source, list) and _array(self.source[at]).ndim != 1

    def column(self, at: int) -> NDArray[Any]:
        """Of any table but a sparse one."""
        cells = _array(self.source[at] if isinstance(self.source, list) else self.source[:, at])
        if cells.ndim != 1:
            raise ShapeError(f"column {at} of {self.argument} must have one cell for each row")
        return cells

    def find(self, wanted: Sequence[str]) -> list[int | None]:
        """The positions of these names. Letter case and spaces count only if it has the name."""
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        taken = set(wanted)
        for at, name in enumerate(self.names or ()):
            exact.setdefault(name, []).append(at)
            if name not in taken:
                loose.setdefault(fold(name), []).append(at)
        found = [exact.get(name) or loose.pop(fold(name), []) for name in wanted]
        if twice := [name for name, places in zip(wanted, found, strict=True) if len(places) > 1]:
            raise MismatchError(f"{self.argument} has several columns named {some_names(twice)}")
        return [places[0] if places else None for places in found]

    def positions(self, layout: Layout) -> Integers:
        """Those of the layout's inputs: by name if both have names, and else as fitted."""
        columns = layout.columns
        if columns is not None and self.names == columns:
            return np.arange(self.width)
        if columns is None or self.names is None:
            if self.width != layout.width:
                shape = (self.count, self.width) if self.is_batch else (self.width,)
                raise ShapeError(
                    f"{self.argument} must have the shape (m, {layout.width}), not {shape}"
                )
            return layout.positions
        found = self.find(columns)
        if lacking := [name for name, at in zip(columns, found, strict=True) if at is None]:
            which = "column" if len(lacking) == 1 else "columns"
            raise MismatchError(f"{self.argument} lacks the {which} {some_names(lacking)}")
        return np.array(found, np.int64)
