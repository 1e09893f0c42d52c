"""Immutable arrays of scalars or group elements that live in a backend's memory."""

from __future__ import annotations

import itertools
import math
import numbers
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..aliases import Flags
from ..aliases import Shape as Shape
from ..errors import InputError, MismatchError, ShapeError
from . import layouts
from .curves import KINDS, Kind

if TYPE_CHECKING:
    from .protocol import PairingGroup

Operand: TypeAlias = "Array | int | np.integer[Any] | NDArray[Any] | Sequence[Any]"
"""An array, or integers that stand for scalars: one, a list of them, or a NumPy array."""

_PLAIN_INDICES = int, slice, type(None), type(...), np.integer
_blank = object.__new__


class Array:
    """Up to four axes of elements of one kind. It indexes and broadcasts as a NumPy array does.

    All groups are written additively: `a + b`, `-a`, and `s * a` for scalars `s`. Scalars also have
    `/` and `**`, and integers stand for scalars. `@` multiplies vectors and matrices, of scalars
    with anything, or of G1 with G2 by pairing. `==` gives a NumPy boolean for each element.

    Only the backend reads `buffer` and `tables`. Element (i, j, ...) is number
    `offset + i·strides[0] + j·strides[1] + ...` of both.
    """

    __slots__ = ("buffer", "group", "kind", "offset", "shape", "size", "strides", "tables")
    __array_ufunc__ = None

    def __init__(
        self,
        group: PairingGroup,
        kind: Kind,
        buffer: Any,
        shape: Shape,
        strides: Shape | None = None,
        offset: int = 0,
        tables: Any = None,
    ) -> None:
        self.group = group
        self.kind = kind
        self.buffer = buffer
        self.shape, self.strides, self.size = layouts.dense(shape)
        if strides is not None:
            self.strides = strides
        self.offset = offset
        self.tables = tables

    def __repr__(self) -> str:
        return f"<{self.kind} array of shape {self.shape} on {self.group.name}>"

    def __array_function__(self, function: Any, *_: Any) -> NoReturn:
        raise TypeError(
            f"numpy.{function.__name__} does not take a group's arrays; use their own operators "
            "and methods, such as a.sum(), a[[1, 0]], G.join(a, b) and G.stack([a, b])"
        )

    def __reduce__(self) -> NoReturn:
        raise InputError("an array cannot be pickled or copied; use pfe.dumps and pfe.loads")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an array has no truth value; write a == b or a == 0, with .all() for several elements"
        )

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single element has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def _view(self, layout: layouts.Layout, offset: int) -> Array:
        """Returns a view with a layout that is already checked, in half the time of `__init__`."""
        view = _blank(Array)
        view.group = self.group
        view.kind = self.kind
        view.buffer = self.buffer
        view.shape, view.strides, view.size = layout
        view.offset = offset
        view.tables = self.tables
        return view

    def __getitem__(self, index: Any) -> Array:
        """Takes what NumPy takes. Only a list or a mask copies. An index is public."""
        if index is None:
            return self._view(layouts.strided((1, *self.shape), (0, *self.strides)), self.offset)
        entries = index if isinstance(index, tuple) else (index,)
        for entry in entries:
            if not isinstance(entry, _PLAIN_INDICES) or type(entry) is bool:
                return self._gather(entries)
        spare = len(self.shape) - len(entries) + entries.count(None) + entries.count(...)
        if spare < 0:
            raise IndexError(f"too many indices for an array of shape {self.shape}")
        shape: list[int] = []
        strides: list[int] = []
        axis, offset = 0, self.offset
        for entry in entries:
            if entry is None:
                shape.append(1)
                strides.append(0)
            elif entry is ...:
                shape += self.shape[axis : axis + spare]
                strides += self.strides[axis : axis + spare]
                axis, spare = axis + spare, 0
            else:
                stride, choices = self.strides[axis], range(self.shape[axis])
                if isinstance(entry, slice):
                    chosen = choices[entry]
                    shape.append(len(chosen))
                    strides.append(stride * chosen.step if len(chosen) > 1 else 0)
                    offset += stride * chosen.start if chosen else 0
                else:
                    offset += stride * choices[operator.index(entry)]
                axis += 1
        layout = layouts.strided((*shape, *self.shape[axis:]), (*strides, *self.strides[axis:]))
        return self._view(layout, offset)

    def _gather(self, entries: tuple[Any, ...]) -> Array:
        if any(isinstance(entry, Array) for entry in entries):
            raise IndexError("an index is made of integers; for scalars s, write a[s.tolist()]")
        places = self.offset + layouts.positions(self.shape, self.strides, entries)
        out, flat = self.group.empty(self.kind, places.shape), places.ravel()
        starts = np.flatnonzero(np.diff(flat, prepend=-2) != 1).tolist()
        for start, end in itertools.pairwise([*starts, out.size]):  # a run of neighbours at a time
            run = (end - start,), (1,), end - start
            self.group.fill(out._view(run, start), self._view(run, int(flat[start])))
        return out

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise TypeError("an array cannot be changed; build a new one with G.stack or G.join")

    def broadcast(self, shape: Shape) -> Array:
        """Returns a view that repeats this array to fill the shape."""
        if shape == self.shape:
            return self
        return self._view(layouts.repeated(self.shape, self.strides, shape), self.offset)

    def reshape(self, *lengths: int | Shape) -> Array:
        """Returns the same elements, in row order, in another shape. One length may be -1."""
        shape = layouts.as_shape(lengths[0] if len(lengths) == 1 else lengths)
        if shape.count(-1) == 1 and (rest := -math.prod(shape)) > 0 and self.size % rest == 0:
            shape = tuple(self.size // rest if length == -1 else length for length in shape)
        if layouts.dense(shape)[2] != self.size:
            raise ShapeError(f"an array of shape {self.shape} cannot take the shape {shape}")
        dense = self if self.strides == layouts.dense(self.shape)[1] else self.group.copy(self)
        return dense._view(layouts.dense(shape), dense.offset)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def T(self) -> Array:
        """A view with the last two axes swapped."""
        return self._view(layouts.transposed(self.shape, self.strides), self.offset)

    def diagonal(self) -> Array:
        """Returns a view of the diagonal of the last two axes."""
        if len(self.shape) < 2:
            raise ShapeError(f"only a matrix has a diagonal, and this has the shape {self.shape}")
        *outer, down, across = self.strides
        shape = (*self.shape[:-2], min(self.shape[-2:]))
        return self._view(layouts.strided(shape, (*outer, down + across)), self.offset)

    def _need_scalars(self, what: str, otherwise: str) -> None:
        if self.kind != "scalar":
            raise MismatchError(f"{what} is for scalars, not elements of {self.kind}; {otherwise}")

    def tolist(self) -> Any:
        """Returns scalars as integers below the group order, in nested lists. `int` takes one."""
        self._need_scalars("an integer value", "write G.encode(a) for their bytes")
        data = self.group.encode(self)
        values = [int.from_bytes(data[i : i + 32]) for i in range(0, len(data), 32)]
        return np.array(values, dtype=object).reshape(self.shape).tolist()

    def __int__(self) -> int:
        if self.size != 1:
            raise ShapeError(f"int takes one scalar, not {self.size}; write s.tolist()")
        return int(self.reshape().tolist())

    def sum(self, axis: int | None = None) -> Array:
        """Adds up along an axis, which is dropped. By default, it adds up all the elements."""
        rows = self._rows_along(axis)
        if not rows.shape[-1]:
            return self.group.combine(rows, np.empty(0, np.int64))
        return rows._fold(self.group.add)

    def prod(self, axis: int | None = None) -> Array:
        """Multiplies scalars along an axis, as `sum` adds them."""
        self._need_scalars("prod", "groups are written additively, so write a.sum()")
        rows = self._rows_along(axis)
        return rows._fold(self.group.multiply) if rows.shape[-1] else rows.sum(-1) + 1

    def _rows_along(self, axis: int | None) -> Array:
        if axis is None:
            return self.reshape(self.size)
        if not isinstance(axis, int | np.integer):
            raise InputError("axis takes one integer; for two axes, write a.sum(0).sum(0)")
        return self._view(layouts.moved_last(self.shape, self.strides, axis), self.offset)

    def _fold(self, operation: Callable[[Array, Array], Array]) -> Array:
        """Reduces each row by halves. Unlike `combine`, this takes elements that are secret."""
        a = self
        while (length := a.shape[-1]) > 1:
            half = length // 2
            halved = operation(a[..., :half], a[..., half : 2 * half])
            a = self.group.join(halved, a[..., -1:]) if length % 2 else halved
        return a[..., 0]

    def _scalars(self, other: Operand) -> Array:
        """Returns an array as it is, and integers as scalars."""
        return other if isinstance(other, Array) else self.group.scalars(other)

    def _like(self, other: Operand) -> Array:
        """As `_scalars`, but beside elements of a group, the integer 0 is that group's zero."""
        if isinstance(other, Array):
            return other
        if self.kind != "scalar" and isinstance(other, int | np.integer) and other == 0:
            return self.group.empty(self.kind, (0,)).sum()
        return self.group.scalars(other)

    def __eq__(self, other: Any) -> Flags:  # type: ignore[override]
        if not _is_operand(other):
            return NotImplemented
        return self.group.is_identity(self - self.group.adopt(self._like(other)))[()]

    def __ne__(self, other: object) -> Flags:  # type: ignore[override]
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else ~equal

    def __add__(self, other: Operand) -> Array:
        return self.group.add(self, self._like(other))

    def __radd__(self, other: Operand) -> Array:
        return self + other

    def __sub__(self, other: Operand) -> Array:
        return self.group.add(self, self.group.negate(self._like(other)))

    def __rsub__(self, other: Operand) -> Array:
        return -self + other

    def __neg__(self) -> Array:
        return self.group.negate(self)

    def __mul__(self, other: Operand) -> Array:
        other = self._scalars(other)
        if self.kind == "scalar":
            return self.group.multiply(other, self)
        return self.group.multiply(self, other)

    def __rmul__(self, other: Operand) -> Array:
        return self * other

    def __truediv__(self, other: Operand) -> Array:
        divisor = self._scalars(other)
        divisor._need_scalars("a divisor", "groups are written additively, so write a - b")
        return self * self.group.invert(divisor)

    def __rtruediv__(self, other: Operand) -> Array:
        return self._scalars(other) / self

    def __pow__(self, exponents: Operand) -> Array:
        """Raises scalars to integers, which are public."""
        self._need_scalars("**", "groups are written additively, so for a paper's gˢ write s * g")
        if isinstance(exponents, Array):
            raise MismatchError("an exponent is a plain integer; write s ** int(t)")
        k: Any = integers(exponents)
        one = self.group.scalars(1).broadcast(layouts.common_shape(self.shape, k.shape))
        base, power = self, one
        if np.any(k < 0):
            base = _choose(k < 0, 1 / _choose(k < 0, self, one), self)
        k = abs(k)
        while np.any(k != 0):
            power = power * _choose(k & 1, base, one)
            base, k = base * base, k >> 1
        return power

    def __matmul__(self, other: Operand) -> Array:
        if not _is_operand(other):
            return NotImplemented  # it may be a `Basis`
        G, other = self.group, self._scalars(other)
        rows, columns = layouts.product(self.shape, self.strides, other.shape, other.strides)
        a, b = self._view(rows, self.offset), other._view(columns, other.offset)
        if KINDS.index(a.kind) > KINDS.index(b.kind):
            a, b = b, a
        if a.kind != "scalar":
            return G.pair((a, b))
        dots = G.dot(a, b)
        return dots._view((dots.shape[:-1], dots.strides[:-1], dots.size), dots.offset)

    def __rmatmul__(self, other: Operand) -> Array:
        return self._scalars(other) @ self


def _is_operand(given: object) -> bool:
    """Fractions count, so that `scalars` refuses them where == would just say False."""
    return isinstance(given, Array | numbers.Number | np.bool_ | np.ndarray | list | tuple | range)


def integers(values: Any) -> NDArray[Any]:
    """Returns Python's integers in a NumPy array, or refuses what is not whole numbers."""
    given = np.array(values, dtype=object)
    for number in given.flat:
        if isinstance(number, int | np.integer | np.bool_):
            continue
        if isinstance(number, Array):
            advice = "to put arrays together, write G.stack([a, b]) or G.join(a, b)"
        elif isinstance(number, numbers.Real):
            advice = "for a fraction, write G.scalars(1) / 2"
        else:
            advice = f"this is, or holds, a {type(number).__name__}"
        raise InputError(f"scalars are made from integers, in rows of one length; {advice}")
    return np.array([int(number) for number in given.flat], dtype=object).reshape(given.shape)


def _choose(flags: Any, a: Array, b: Array) -> Array:
    """Returns the scalars of a where a flag is set, and elsewhere those of b."""
    return b + (a - b) * np.array(flags, np.int64)
