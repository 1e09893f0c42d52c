"""Users' numbers to int64, exactly: nothing is truncated or wrapped."""

import math
import numbers
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .aliases import Integers, Shape
from .errors import InputError, ShapeError
from .limits import INT64_MAX, INT64_MIN

Scale = int | float | None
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
    """A scale as objects remember it: an int if it is whole, and otherwise a float."""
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


def _frame_columns(values: Any) -> list[Any] | None:
    """The columns of a pandas, Polars or Arrow table, each in its own type."""
    if hasattr(values, "iloc") and values.ndim == 2:
        return [values.iloc[:, i] for i in range(values.shape[1])]
    if hasattr(values, "get_columns"):
        return list(values.get_columns())
    if hasattr(values, "column_names"):
        return list(values.columns)
    return None


def column_names(values: Any) -> tuple[str, ...] | None:
    """A data frame's column names, or a pandas vector's labels, if all of them are text."""
    if type(values) is np.ndarray:
        return None
    if hasattr(values, "iloc"):
        is_vector = values.ndim == 1 and not any(map(_is_nested, values.iloc[:1]))
        names = values.index if is_vector else values.columns if values.ndim == 2 else None
    else:
        names = getattr(values, "column_names", getattr(values, "columns", None))
    if names is None or not all(isinstance(name, str) for name in names):
        return None
    return tuple(names)


def _is_sequence(values: Any) -> bool:
    return isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray)


def _is_column(values: Any) -> bool:
    """Whether it is a Polars or Arrow column, which NumPy would copy to learn its shape."""
    return hasattr(values, "__array__") and hasattr(values, "slice") and hasattr(values, "is_null")


def _is_nested(values: Any) -> bool:
    if _is_sequence(values) or _is_column(values):
        return True
    return hasattr(values, "__array__") and bool(np.ndim(values))


def in_pieces(out: Integers, fill: Callable[[slice], object], depth: int = 0) -> None:
    """Calls `fill` on slices of `out`'s first axis that are small enough to convert at once.

    An `EntryError` counts from its slice's start, at this place in its position, and is corrected.
    """
    step = max(_PIECE_ENTRIES // max(math.prod(out.shape[1:]), 1), 1)
    for start in range(0, len(out), step):
        try:
            fill(slice(start, start + step))
        except EntryError as error:
            position = list(error.position)
            position[depth] += start
            raise EntryError(error.name, tuple(position), error.problem) from None


def shape_of(values: Any, name: str) -> Shape:
    """The shape that the first entries suggest, found without converting anything."""
    shape: list[int] = []
    while len(shape) <= _MOST_AXES:
        if getattr(getattr(values, "dtype", None), "char", "") == "O" and np.size(values):
            shape += np.shape(values)
            values = np.asarray(values).flat[0]
        elif _is_column(values):
            return (*shape, len(values))
        elif hasattr(values, "__array__"):
            return (*shape, *np.shape(values))
        elif _is_sequence(values):
            shape.append(len(values))
            values = values[0] if values else 0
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

    def nested(self, out: Integers, values: Any, at: Position) -> None:
        """Fills `out` from the part of the input that is at this position."""
        if (columns := _frame_columns(values)) is not None:
            self._expect(out, tuple(values.shape), at)
            for j, column in enumerate(columns):
                try:
                    self.nested(out[:, j], column, at)
                except EntryError as error:
                    raise EntryError(self.name, (*error.position, j), error.problem) from None
            return
        if not _is_nested(values):
            self._expect(out, (), at)
        if out.size > _PIECE_ENTRIES and self._split(out, values, at):
            return
        if hasattr(values, "__array__"):
            if isinstance(values, np.ma.MaskedArray):
                self._refuse(np.ma.getmaskarray(values), at, "is masked")
            values = np.asarray(values)
            if values.dtype != object:
                self._array(out, values, at)
                return
        if len(values) != len(out):
            self._expect(out, (len(values), *out.shape[1:]), at)
        if out.ndim > 1:
            for i, row in enumerate(values):
                self.nested(out[i], row, (*at, i))
        else:
            self._row(out, values, at)

    def _split(self, out: Integers, values: Any, at: Position) -> bool:
        """Fills a large `out` piece by piece, unless `nested` will take it row by row anyway."""
        if out.ndim == 1 and (hasattr(values, "iloc") or _is_column(values)):
            self._expect(out, (len(values),), at)
            rows = getattr(values, "iloc", values)
            in_pieces(out, lambda s: self.nested(out[s], rows[s], at), len(at))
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

    def _expect(self, out: Integers, shape: Shape, at: Position) -> None:
        if shape != out.shape:
            raise ShapeError(
                f"{self.name} has ragged rows: {self.name}{list(at)} should have the shape "
                f"{out.shape}, but has {shape}"
            )

    def _refuse(self, bad: NDArray[np.bool_], at: Position, problem: str) -> None:
        if bad.any():
            index = np.unravel_index(bad.argmax(), bad.shape)
            raise EntryError(self.name, (*at, *map(int, index)), problem)

    def _row(self, out: Integers, values: Any, at: Position) -> None:
        types = set(map(type, values))
        if types == {float}:
            self._array(out, np.array(values, np.float64), at)
        elif types == {int} and min(values) >= INT64_MIN and max(values) <= INT64_MAX:
            self._array(out, np.array(values, np.int64), at)
        else:
            for i, value in enumerate(values):
                out[i] = self._number(value, (*at, i))

    def _array(self, out: Integers, values: NDArray[Any], at: Position) -> None:
        self._expect(out, values.shape, at)
        kind = values.dtype.kind
        if kind not in "biuf":
            raise InputError(f"{self.name} must hold real numbers, not the type {values.dtype}")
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

    def _number(self, value: Any, at: Position) -> int:
        if value is np.ma.masked:
            raise EntryError(self.name, at, "is masked")
        if _is_nested(value):
            raise ShapeError(f"{self.name} has ragged rows: {self.name}{list(at)} is not a number")
        if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biuf":
            value = value.item()
        if not hasattr(value, "as_integer_ratio"):
            problem = f"is not a real number, but of the type {type(value).__name__}"
            raise EntryError(self.name, at, _NOT_FINITE if value is None else problem)
        product = self._scaled(value, at)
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


def to_integers(values: Any, shape: Shape, scale: Scale, name: str) -> Integers:
    """A new array of the values, scaled and rounded. `shape` comes from `shape_of`.

    Beyond that array it takes a few MiB, however large the input is.
    """
    out = np.empty(shape, np.int64)
    _Converter(name, scale).nested(out, values, ())
    return out


def to_floats(values: Sequence[Any]) -> NDArray[np.float64]:
    """Of numbers that were read from a table."""
    for i, value in enumerate(values):
        if value != value or not -1e300 < value < 1e300:  # noqa: PLR0124
            raise EntryError("", (i,), f"{_NOT_FINITE}, or too large")
    return np.array(values, np.float64)
