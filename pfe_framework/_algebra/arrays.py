"""Immutable arrays of scalars or group elements that live in a backend's memory."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from .._base.aliases import Shape as Shape
from .._base.errors import InputError, ShapeError
from .curves import Kind

if TYPE_CHECKING:
    from .protocol import PairingGroup

MAX_AXES = 4


@functools.lru_cache(1024)
def dense_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for length in reversed(shape):
        strides.append(step)
        step *= length
    return tuple(reversed(strides))


@functools.lru_cache(1024)
def common_shape(*shapes: Shape) -> Shape:
    """The shape to which all of these broadcast, by NumPy's rule."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape == result:
            continue
        short, long = sorted((shape, result), key=len)
        lengths = list(long)
        for axis, length in enumerate(short, len(long) - len(short)):
            if lengths[axis] == 1:
                lengths[axis] = length
            elif length not in (1, lengths[axis]):
                raise ShapeError(f"arrays of the shapes {result} and {shape} do not go together")
        result = tuple(lengths)
    return result


@functools.lru_cache(1024)
def _repeating_strides(shape: Shape, strides: Shape, target: Shape) -> Shape:
    if common_shape(target, shape) != target:
        raise ShapeError(f"an array of shape {shape} cannot fill the shape {target}")
    kept = (0 if length == 1 else step for length, step in zip(shape, strides, strict=True))
    return (0,) * (len(target) - len(shape)) + tuple(kept)


class Array:
    """Up to four axes of elements of one kind. It indexes and broadcasts as a NumPy array does.

    All groups are written additively: `a + b`, `-a`, and `s * a` for scalars `s`. `v @ M` is the
    product of rows of scalars with a matrix of scalars.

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
        if len(shape) > MAX_AXES:
            raise ShapeError(f"an array has at most {MAX_AXES} axes, not {len(shape)}")
        self.group = group
        self.kind = kind
        self.buffer = buffer
        self.shape = shape
        self.size = math.prod(shape)
        self.strides = dense_strides(shape) if strides is None else strides
        self.offset = offset
        self.tables = tables

    def __repr__(self) -> str:
        return f"<{self.kind} array of shape {self.shape} on {self.group.name}>"

    def __reduce__(self) -> NoReturn:
        raise InputError("an array cannot be pickled or copied; use its group's encode and decode")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single element has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def _view(self, shape: Shape, strides: Shape, offset: int) -> Array:
        return Array(self.group, self.kind, self.buffer, shape, strides, offset, self.tables)

    def __getitem__(self, index: Any) -> Array:
        """Takes integers, slices, None and an ellipsis, and never copies."""
        entries = index if isinstance(index, tuple) else (index,)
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
        return self._view((*shape, *self.shape[axis:]), (*strides, *self.strides[axis:]), offset)

    def broadcast(self, shape: Shape) -> Array:
        """A view that repeats this array to fill the shape."""
        if shape == self.shape:
            return self
        return self._view(shape, _repeating_strides(self.shape, self.strides, shape), self.offset)

    def reshape(self, *shape: int) -> Array:
        """The same elements, in row order, in another shape."""
        if math.prod(shape) != self.size or min(shape, default=0) < 0:
            raise ShapeError(f"an array of shape {self.shape} cannot take the shape {shape}")
        dense = self if self.strides == dense_strides(self.shape) else self.group.copy(self)
        return dense._view(shape, dense_strides(shape), dense.offset)

    @property
    def T(self) -> Array:
        """The last two axes, swapped."""
        *lead, rows, columns = self.shape
        *outer, down, across = self.strides
        return self._view((*lead, columns, rows), (*outer, across, down), self.offset)

    def diagonal(self) -> Array:
        """The diagonal of the last two axes."""
        *outer, down, across = self.strides
        shape = (*self.shape[:-2], min(self.shape[-2:]))
        return self._view(shape, (*outer, down + across), self.offset)

    def __add__(self, other: Array) -> Array:
        return self.group.add(self, other)

    def __sub__(self, other: Array) -> Array:
        return self.group.add(self, self.group.negate(other))

    def __neg__(self) -> Array:
        return self.group.negate(self)

    def __mul__(self, other: Array) -> Array:
        if self.kind == "scalar":
            return self.group.multiply(other, self)
        return self.group.multiply(self, other)

    def __matmul__(self, matrix: Array) -> Array:
        if not isinstance(matrix, Array):
            return NotImplemented
        if len(matrix.shape) != 2 or not self.shape:
            raise ShapeError(f"@ takes rows and a matrix, not {self.shape} and {matrix.shape}")
        (*lead, length), (*outer, step) = self.shape, self.strides
        rows = self._view((*lead, 1, length), (*outer, 0, step), self.offset)
        return self.group.dot(rows, matrix.T).reshape(*lead, matrix.shape[1])
