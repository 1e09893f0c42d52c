"""Immutable arrays of scalars or group elements that live in a backend's memory."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from ..aliases import Shape as Shape
from ..errors import InputError, ShapeError
from . import layouts
from .curves import Kind

if TYPE_CHECKING:
    from .protocol import PairingGroup

_blank = object.__new__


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

    def __reduce__(self) -> NoReturn:
        raise InputError("an array cannot be pickled or copied; use its group's encode and decode")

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
        """Takes integers, slices, None and an ellipsis, and never copies."""
        if index is None:
            return self._view(layouts.strided((1, *self.shape), (0, *self.strides)), self.offset)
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
        layout = layouts.strided((*shape, *self.shape[axis:]), (*strides, *self.strides[axis:]))
        return self._view(layout, offset)

    def broadcast(self, shape: Shape) -> Array:
        """Returns a view that repeats this array to fill the shape."""
        if shape == self.shape:
            return self
        return self._view(layouts.repeated(self.shape, self.strides, shape), self.offset)

    def reshape(self, *shape: int) -> Array:
        """Returns the same elements, in row order, in another shape."""
        if math.prod(shape) != self.size or min(shape, default=0) < 0:
            raise ShapeError(f"an array of shape {self.shape} cannot take the shape {shape}")
        dense = self if self.strides == layouts.dense(self.shape)[1] else self.group.copy(self)
        return dense._view(layouts.dense(shape), dense.offset)

    @property
    def T(self) -> Array:
        """A view with the last two axes swapped."""
        return self._view(layouts.transposed(self.shape, self.strides), self.offset)

    def diagonal(self) -> Array:
        """Returns a view of the diagonal of the last two axes."""
        *outer, down, across = self.strides
        shape = (*self.shape[:-2], min(self.shape[-2:]))
        return self._view(layouts.strided(shape, (*outer, down + across)), self.offset)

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
        rows, columns = layouts.product(self.shape, self.strides, matrix.shape, matrix.strides)
        dots = self.group.dot(self._view(rows, self.offset), matrix._view(columns, matrix.offset))
        return dots._view((dots.shape[:-1], dots.strides[:-1], dots.size), dots.offset)
