"""Turns callers' numbers into int64 exactly: nothing is truncated or wrapped."""

import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._core.aliases import Integers, Shape
from .._core.errors import InputError, ShapeError
from .._core.limits import INT64_MAX, INT64_MIN
from . import frames

Scale = int | float | None
"""The factor by which values were multiplied before rounding, or None."""
Position = tuple[int, ...]

_EXACT = 2.0**53  # floats below this hold every integer
_MOST_AXES = 3
_MOST_NULLS_SKIPPED = 100  # in the search for an entry that shows whether a column holds vectors
_PIECE_ENTRIES = 1 << 15  # converted at a time, with about 40 bytes of working memory each
_TOO_LARGE = "is outside int64"
FRACTION = "is not a whole number; give a scale to use fractions"
_NOT_FINITE = "is missing, NaN or infinite"


class EntryError(InputError):
    """An entry that cannot be used, and where it is."""

    def __init__(self, name: str, position: Position, problem: str) -> None:
        super().__init__(name, position, problem)
        self.name, self.position, self.problem = name, position, problem

    def __str__(self) -> str:
        return f"{self.name}{list(self.position)} {self.problem}"


def check_scale(scale: Any) -> Scale:
    """Checks a `scale=` argument. Returns an int if it is whole, and otherwise a float or None."""
    if scale is None:
        return None
    if isinstance(scale, np.generic):
        scale = scale.item()
    is_number = isinstance(scale, numbers.Real | Decimal) and not isinstance(scale, bool)
    if not (is_number and scale == scale and 2.0**-128 <= scale <= 2.0**128):  # noqa: PLR0124
        raise InputError("a scale must be a positive number, from 2^-128 to 2^128")
    if isinstance(scale, int) and float(scale) != scale:
        raise InputError("a scale must be a number that a float holds exactly")
    return int(float(scale)) if float(scale).is_integer() else float(scale)


def to_number(cell: Any, otherwise: Any = None) -> Any:
    """Returns the float for a number or for text that holds one, and `otherwise` for all else."""
    is_number = isinstance(cell, str | numbers.Real | Decimal | np.bool_)
    if not is_number or isinstance(cell, np.timedelta64):
        return otherwise
    try:
        return float(cell)
    except OverflowError:
        return math.inf if cell > 0 else -math.inf
    except ValueError:
        return otherwise


def _entry_shapes(frame: Any, name: str) -> list[Shape]:
    """Returns the shape of one entry of each column, which is empty unless it holds vectors."""
    if frames.is_known_numeric(frame):
        return [()] * frame.shape[1]  # taking a wide frame's columns one by one is slow
    return [shape_of(column, name)[1:] for column in frames.data_columns(frame)]


def column_names(values: Any) -> tuple[str, ...] | None:
    """Returns a data frame's column names, or a pandas vector's labels, if all of them are text."""
    if type(values) in frames.PLAIN_TYPES or frames.holds_rows(values):
        return None
    names: Any = getattr(values, "column_names", getattr(values, "columns", None))
    if frames.is_frame(values) or frames.is_pandas(values):
        names = list(frames.labels_by_place(values).values())
    if names is None or not all(isinstance(name, str) for name in names):
        return None
    if frames.is_frame(values):
        return frames.spread_names(names, _entry_shapes(values, "the table"))
    return tuple(names)


def _frame_shape(rows: int, entry_shapes: list[Shape]) -> Shape:
    """Returns a frame's shape, in which the entries of a column of vectors count as columns."""
    if len(entry_shapes) == 1 and entry_shapes[0]:
        return rows, *entry_shapes[0]
    return rows, sum(shape[0] if shape else 1 for shape in entry_shapes)


def shape_of(values: Any, name: str) -> Shape:
    """Returns the shape that the first entries suggest, without converting anything."""
    shape: list[int] = []
    while len(shape) <= _MOST_AXES:
        if frames.is_sequence(values):
            shape.append(len(values))
            values = values[0] if len(values) else 0
        elif frames.is_frame(values):
            return (*shape, *_frame_shape(len(values), _entry_shapes(values, name)))
        elif frames.is_sparse(values):
            return (*shape, *values.shape)
        elif frames.is_sliced(values):
            shape.append(len(values))
            entries = (piece[0] for piece in islice(frames.pieces(values, 1), _MOST_NULLS_SKIPPED))
            values = next((entry for entry in entries if entry is not None), 0)
        elif getattr(getattr(values, "dtype", None), "char", "") == "O" and np.size(values):
            shape += np.shape(values)
            values = np.asarray(values).flat[0]
        elif hasattr(values, "__array__"):
            return (*shape, *np.shape(values))
        elif shape or isinstance(values, numbers.Number):
            return tuple(shape)
        else:
            raise InputError(
                f"{name} must be a list, an array or a data frame, not {type(values).__name__}"
            )
    raise ShapeError(f"{name} has more than {_MOST_AXES} axes")


def _position(first: Position, index: Sequence[Any]) -> Position:
    """Returns the position of an entry of a piece, given that of the piece's first row."""
    return *first[:-1], first[-1] + int(index[0]), *map(int, index[1:])


class _IntegerConverter:
    """Fills an array from a caller's values, a piece at a time.

    `at` is the position of some values in the whole input, and `first` that of a piece's first row.
    """

    def __init__(self, name: str, scale: Scale) -> None:
        self.name, self.scale = name, scale

    def fill(self, out: NDArray[Any], values: Any, at: Position) -> None:
        is_plain = type(values) in (list, tuple) or (type(values) is np.ndarray and values.ndim)
        if is_plain and len(values) == len(out) and out.size <= _PIECE_ENTRIES:
            self._piece(out, values, (*at, 0))
        elif values is None:
            self._missing_row(out, at)
        elif frames.is_frame(values):
            self._frame(out, values, at)
        else:
            found = (frames.row_count(values), *out.shape[1:]) if frames.is_nested(values) else ()
            self._check_shape(out, found, at)
            step = max(_PIECE_ENTRIES // max(math.prod(out.shape[1:]), 1), 1)
            for i, piece in enumerate(frames.pieces(values, step)):
                self._piece(out[i * step : (i + 1) * step], piece, (*at, i * step))

    def _missing_row(self, out: NDArray[Any], at: Position) -> None:
        raise EntryError(self.name, at, _NOT_FINITE)

    def _check_shape(self, out: NDArray[Any], shape: Shape, at: Position) -> None:
        if shape != out.shape:
            raise ShapeError(
                f"{self.name} has ragged rows: {self.name}{list(at)} should have the shape "
                f"{out.shape}, but has {shape}"
            )

    def _frame(self, out: NDArray[Any], frame: Any, at: Position) -> None:
        """Converts a frame column by column, since each has its own type."""
        shapes = _entry_shapes(frame, self.name)
        self._check_shape(out, _frame_shape(len(frame), shapes), at)
        start = 0
        for column, shape in zip(frames.data_columns(frame), shapes, strict=True):
            try:
                self.fill(out[:, start : start + shape[0]] if shape else out[:, start], column, at)
            except EntryError as error:
                row = error.position[: len(at) + 1]
                inner, *rest = error.position[len(at) + 1 :] or (0,)
                raise EntryError(self.name, (*row, start + inner, *rest), error.problem) from None
            start += shape[0] if shape else 1

    def _piece(self, out: NDArray[Any], piece: Any, first: Position) -> None:
        if isinstance(piece, np.ndarray):
            if np.ma.is_masked(piece):
                index = np.argwhere(np.ma.getmask(piece))[0].tolist()
                raise EntryError(self.name, _position(first, index), "is masked")
            piece = np.asarray(piece)
            if piece.dtype.kind not in "biufO":
                raise InputError(f"{self.name} must hold real numbers, not the type {piece.dtype}")
            if piece.dtype != object and piece.shape == out.shape and out.size <= _PIECE_ENTRIES:
                self._store(out, piece, first)
                return
        if out.ndim > 1:
            for i, row in enumerate(piece):
                self.fill(out[i], row, (*first[:-1], first[-1] + i))
            return
        types = set(map(type, piece))
        if types == {float}:
            self._store(out, np.array(piece, np.float64), first)
        elif types == {int} and min(piece) >= INT64_MIN and max(piece) <= INT64_MAX:
            self._store(out, np.array(piece, np.int64), first)
        else:
            for i, value in enumerate(piece):
                out[i] = self._number(value, (*first[:-1], first[-1] + i))

    def _store(self, out: NDArray[Any], values: NDArray[Any], first: Position) -> None:
        kind = values.dtype.kind
        if kind != "f" and self.scale is None and (kind != "u" or (values <= INT64_MAX).all()):
            out[...] = values
            return
        with np.errstate(over="ignore", invalid="ignore"):
            floats = values.astype(np.float64)
            products = floats * float(self.scale or 1)
            rounded = np.rint(products)
            easy = (np.abs(floats) < _EXACT) & (np.abs(products) < _EXACT) & (floats == values)
        if self.scale is None:
            easy &= rounded == products
        out[...] = np.where(easy, rounded, 0)
        for flat in np.flatnonzero(~easy):
            index = np.unravel_index(flat, out.shape)
            out[index] = self._number(values[index], _position(first, index))

    def _real(self, value: Any, at: Position) -> Any:
        if value is np.ma.masked:
            raise EntryError(self.name, at, "is masked")
        if frames.is_nested(value):
            raise ShapeError(f"{self.name} has ragged rows: {self.name}{list(at)} is not a number")
        if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in frames.NUMERIC:
            value = value.item()
        if not hasattr(value, "as_integer_ratio"):
            problem = f"is not a real number, but of the type {type(value).__name__}"
            raise EntryError(self.name, at, _NOT_FINITE if frames.is_null(value) else problem)
        return value

    def _number(self, value: Any, at: Position) -> float:
        product = self._scaled(self._real(value, at), at)
        whole = round(product)  # ties go to even
        if self.scale is None and whole != product:
            raise EntryError(self.name, at, FRACTION)
        if not INT64_MIN <= whole <= INT64_MAX:
            raise EntryError(self.name, at, _TOO_LARGE + (" once scaled" if self.scale else ""))
        return whole

    def _scaled(self, value: Any, at: Position) -> float | Fraction:
        """Returns value·scale as users would compute it in floats, unless that loses digits."""
        scale = self.scale or 1
        if isinstance(value, Decimal) and value.is_finite() and value:
            if value.adjusted() > 100:
                raise EntryError(self.name, at, _TOO_LARGE)
            if value.adjusted() < -100:  # rounds to zero at any scale, and is slow to make exact
                return math.ulp(0)
        if isinstance(value, int | float) and abs(value) < _EXACT:
            product = float(value) * float(scale)
            if abs(product) < _EXACT:
                return product
        try:
            return Fraction(*value.as_integer_ratio()) * Fraction(scale)
        except (ValueError, OverflowError):
            raise EntryError(self.name, at, _NOT_FINITE) from None


class _RealConverter(_IntegerConverter):
    @override
    def _missing_row(self, out: NDArray[Any], at: Position) -> None:
        out[...] = math.nan

    @override
    def _store(self, out: NDArray[Any], values: NDArray[Any], first: Position) -> None:
        with np.errstate(over="ignore"):
            out[...] = values

    @override
    def _number(self, value: Any, at: Position) -> float:
        if frames.is_null(value):
            return math.nan
        return float(to_number(self._real(value, at), math.nan))


def to_reals(values: Any, name: str) -> NDArray[np.float64]:
    """Returns a new array of floats, from whatever `to_integers` takes. A null becomes NaN."""
    out = np.empty(shape_of(values, name))
    if not out.ndim:
        raise ShapeError(f"{name} must be a list, an array or a data frame, not one number")
    _RealConverter(name, None).fill(out, values, ())
    return out


def to_integers(values: Any, shape: Shape, scale: Scale, name: str) -> Integers:
    """Returns a new array of the values, scaled and rounded. `shape` comes from `shape_of`.

    Beyond that array it takes a few MiB, however large the input is.
    """
    out = np.empty(shape, np.int64)
    _IntegerConverter(name, scale).fill(out, values, ())
    return out


def to_floats(values: Sequence[Any] | NDArray[Any]) -> NDArray[np.float64]:
    """Returns a table's numbers as floats, and refuses any that is not finite or is too large."""
    with np.errstate(over="ignore"):
        floats = np.array(values, np.float64)
    is_usable = abs(floats) < 1e300
    if not is_usable.all():
        raise EntryError("", (int(is_usable.argmin()),), f"{_NOT_FINITE}, or too large")
    return floats
