"""Users' numbers to int64, exactly: nothing is truncated or wrapped."""

import contextlib
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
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


def _entry_shapes(values: Any, name: str) -> list[Shape]:
    """For each column of a data frame, the shape of one entry: empty, unless it holds vectors."""
    if hasattr(values, "iloc") and all(kind.kind in "biuf" for kind in values.dtypes):
        return [()] * values.shape[1]  # taking a wide frame's columns one by one is slow
    return [shape_of(column, name)[1:] for _, column in frames.frame_columns(values) or ()]


def column_names(values: Any) -> tuple[str, ...] | None:
    """A data frame's column names, or a pandas vector's labels, if all of them are text."""
    if type(values) is np.ndarray:
        return None
    if hasattr(values, "iloc"):
        is_vector = values.ndim == 1 and not any(map(_is_nested, values.iloc[:1]))
        names = values.index if is_vector else values.columns if values.ndim == 2 else None
    elif (columns := frames.frame_columns(values)) is not None:
        names = [name for name, _ in columns]
    else:
        names = getattr(values, "column_names", getattr(values, "columns", None))
    if names is None or not all(isinstance(name, str) for name in names):
        return None
    if frames.is_frame(values):
        return frames.spread_names(names, _entry_shapes(values, "the table"))
    return tuple(names)


def _is_sequence(values: Any) -> bool:
    return isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray)


def _is_null(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType"  # pandas.NA


def _is_nested(values: Any) -> bool:
    if _is_sequence(values) or frames.is_frame(values) or frames.is_sliced(values):
        return True
    return hasattr(values, "__array__") and bool(np.ndim(values))


@contextlib.contextmanager
def _counting_from(start: int, depth: int) -> Iterator[None]:
    """Corrects an `EntryError` that counts from a slice's start, at this place in its position."""
    try:
        yield
    except EntryError as error:
        position = list(error.position)
        position[depth] += start
        raise EntryError(error.name, tuple(position), error.problem) from None


def _rows_at_once(out: NDArray[Any]) -> int:
    return max(_PIECE_ENTRIES // max(math.prod(out.shape[1:]), 1), 1)


def in_pieces(out: NDArray[Any], fill: Callable[[slice], object], depth: int = 0) -> None:
    """Calls `fill` on slices of `out`'s first axis that are small enough to convert at once.

    An `EntryError` counts from its slice's start, at this place in its position, and is corrected.
    """
    step = _rows_at_once(out)
    for start in range(0, len(out), step):
        with _counting_from(start, depth):
            fill(slice(start, start + step))


def _frame_shape(values: Any, name: str) -> Shape:
    """The entries of a column of vectors count as columns."""
    shapes = _entry_shapes(values, name)
    if len(shapes) == 1 and shapes[0]:
        return len(values), *shapes[0]
    return len(values), sum(shape[0] if shape else 1 for shape in shapes)


def shape_of(values: Any, name: str) -> Shape:
    """The shape that the first entries suggest, found without converting anything."""
    shape: list[int] = []
    while len(shape) <= _MOST_AXES:
        if _is_sequence(values):
            shape.append(len(values))
            values = values[0] if len(values) else 0
        elif frames.is_frame(values):
            return (*shape, *_frame_shape(values, name))
        elif frames.is_sparse(values):
            return (*shape, *values.shape)
        elif frames.is_sliced(values):
            shape.append(len(values))
            values = frames.first_entry(values)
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


class _Converter:
    def __init__(self, name: str, scale: Scale) -> None:
        self.name, self.scale = name, scale

    def nested(self, out: NDArray[Any], values: Any, at: Position) -> None:
        """Fills `out` from the part of the input that is at this position."""
        if type(values) not in (list, tuple, np.ndarray):
            if frames.is_frame(values):
                return self._frame(out, values, at)
            if frames.is_sliced(values):
                return self._sliced(out, values, at)
            if values is None:
                return self._missing(out, at)
            if not _is_nested(values):
                self._expect(out, (), at)
        if out.size > _PIECE_ENTRIES and self._split(out, values, at):
            return None
        if hasattr(values, "__array__"):
            if isinstance(values, np.ma.MaskedArray):
                self._refuse(np.ma.getmaskarray(values), at, "is masked")
            values = np.asarray(values)
            if values.dtype != object or not values.ndim:
                return self._array(out, values, at)
        if len(values) != len(out):
            self._expect(out, (len(values), *out.shape[1:]), at)
        if out.ndim == 1:
            return self._row(out, values, at)
        for i, row in enumerate(values):
            self.nested(out[i], row, (*at, i))
        return None

    def _missing(self, out: NDArray[Any], at: Position) -> None:
        """For a null in the place of a whole row."""
        raise EntryError(self.name, at, _NOT_FINITE)

    def _frame(self, out: NDArray[Any], values: Any, at: Position) -> None:
        """Column by column, since each has its own type."""
        self._expect(out, _frame_shape(values, self.name), at)
        columns, start = frames.frame_columns(values) or (), 0
        for (_, column), shape in zip(columns, _entry_shapes(values, self.name), strict=True):
            place = slice(start, start + shape[0]) if shape else start
            try:
                self.nested(out[:, place], column, at)
            except EntryError as error:
                row, (inner, *rest) = (
                    error.position[: len(at) + 1],
                    error.position[len(at) + 1 :] or (0,),
                )
                raise EntryError(self.name, (*row, start + inner, *rest), error.problem) from None
            start += shape[0] if shape else 1

    def _sliced(self, out: NDArray[Any], values: Any, at: Position) -> None:
        rows = values.shape[0] if frames.is_sparse(values) else len(values)
        self._expect(out, (rows, *out.shape[1:]), at)
        for start, piece in frames.pieces(values, _rows_at_once(out)):
            part = out[start : start + len(piece)]
            if out.ndim == 1 or getattr(piece, "shape", None) == part.shape:
                with _counting_from(start, len(at)):
                    self.nested(part, piece, at)
            else:
                for i, row in enumerate(piece, start):
                    self.nested(out[i], row, (*at, i))

    def _split(self, out: NDArray[Any], values: Any, at: Position) -> bool:
        """Fills a large `out` piece by piece, unless `nested` will take it row by row anyway."""
        if out.ndim == 1 and hasattr(values, "iloc"):
            self._expect(out, (len(values),), at)
            in_pieces(out, lambda s: self.nested(out[s], values.iloc[s], at), len(at))
            return True
        if not hasattr(values, "__array__"):
            if out.ndim == 1:
                self._expect(out, (len(values),), at)
                rest = iter(values)
                in_pieces(
                    out, lambda s: self._row(out[s], [*islice(rest, _PIECE_ENTRIES)], at), len(at)
                )
            return out.ndim == 1
        array = np.asarray(values)
        if isinstance(values, np.ma.MaskedArray):
            array = np.ma.MaskedArray(array, np.ma.getmask(values))
        if array.dtype == object and array.ndim < out.ndim:  # it holds rows
            return False
        self._expect(out, array.shape, at)
        if out.size // len(out) > _PIECE_ENTRIES:
            for i, row in enumerate(array):
                self.nested(out[i], row, (*at, i))
        else:
            in_pieces(out, lambda s: self.nested(out[s], array[s], at), len(at))
        return True

    def _expect(self, out: NDArray[Any], shape: Shape, at: Position) -> None:
        if shape != out.shape:
            raise ShapeError(
                f"{self.name} has ragged rows: {self.name}{list(at)} should have the shape "
                f"{out.shape}, but has {shape}"
            )

    def _refuse(self, bad: NDArray[np.bool_], at: Position, problem: str) -> None:
        if bad.any():
            index = np.unravel_index(bad.argmax(), bad.shape)
            raise EntryError(self.name, (*at, *map(int, index)), problem)

    def _row(self, out: NDArray[Any], values: Any, at: Position) -> None:
        types = set(map(type, values))
        if types == {float}:
            self._array(out, np.array(values, np.float64), at)
        elif types == {int} and min(values) >= INT64_MIN and max(values) <= INT64_MAX:
            self._array(out, np.array(values, np.int64), at)
        else:
            for i, value in enumerate(values):
                out[i] = self._number(value, (*at, i))

    def _array(self, out: NDArray[Any], values: NDArray[Any], at: Position) -> None:
        self._expect(out, values.shape, at)
        if values.dtype.kind not in "biuf":
            raise InputError(f"{self.name} must hold real numbers, not the type {values.dtype}")
        self._store(out, values, at)

    def _store(self, out: NDArray[Any], values: NDArray[Any], at: Position) -> None:
        kind = values.dtype.kind
        if kind != "f" and self.scale is None:
            if kind == "u":
                self._refuse(values > INT64_MAX, at, _TOO_LARGE)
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
            index = tuple(map(int, np.unravel_index(flat, out.shape)))
            out[index] = self._number(values[index], (*at, *index))

    def _real(self, value: Any, at: Position) -> Any:
        if value is np.ma.masked:
            raise EntryError(self.name, at, "is masked")
        if _is_nested(value):
            raise ShapeError(f"{self.name} has ragged rows: {self.name}{list(at)} is not a number")
        if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biuf":
            value = value.item()
        if not hasattr(value, "as_integer_ratio"):
            problem = f"is not a real number, but of the type {type(value).__name__}"
            raise EntryError(self.name, at, _NOT_FINITE if _is_null(value) else problem)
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
        """value·scale: in floats, as users would compute it, unless that loses whole digits."""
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


class _RealConverter(_Converter):
    @override
    def _missing(self, out: NDArray[Any], at: Position) -> None:
        out[...] = math.nan

    @override
    def _store(self, out: NDArray[Any], values: NDArray[Any], at: Position) -> None:
        with np.errstate(over="ignore"):
            out[...] = values

    @override
    def _number(self, value: Any, at: Position) -> float:
        try:
            return math.nan if _is_null(value) else float(self._real(value, at))
        except OverflowError:
            return math.inf if value > 0 else -math.inf


def to_reals(values: Any, name: str) -> NDArray[np.float64]:
    """A new array of floats, from whatever `to_integers` takes. A null becomes NaN."""
    out = np.empty(shape_of(values, name))
    if not out.ndim:
        raise ShapeError(f"{name} must be a list, an array or a data frame, not one number")
    _RealConverter(name, None).nested(out, values, ())
    return out


def to_integers(values: Any, shape: Shape, scale: Scale, name: str) -> Integers:
    """A new array of the values, scaled and rounded. `shape` comes from `shape_of`.

    Beyond that array it takes a few MiB, however large the input is.
    """
    out = np.empty(shape, np.int64)
    _Converter(name, scale).nested(out, values, ())
    return out


def to_floats(values: Sequence[Any] | NDArray[Any]) -> NDArray[np.float64]:
    """Of numbers that were read from a table."""
    with np.errstate(over="ignore"):
        floats = np.array(values, np.float64)
    for i in np.flatnonzero(~(abs(floats) < 1e300))[:1]:
        raise EntryError("", (int(i),), f"{_NOT_FINITE}, or too large")
    return floats
