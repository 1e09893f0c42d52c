"""Where the elements of an array lie, and how each kind of view changes that.

A short call makes dozens of arrays, always with the same few shapes. So these functions remember
their answers, and an array pays one look-up for all of its checks and arithmetic.
"""

import functools
import math
import operator
from typing import Any

import numpy as np

from ..aliases import Integers, Shape
from ..errors import ShapeError

MAX_AXES = 4

Layout = tuple[Shape, Shape, int]
"""A shape, its strides, and its number of elements."""

remembered = functools.lru_cache(1024)


@remembered
def dense(shape: Shape) -> Layout:
    """Returns the layout of an array in row order, with no gaps."""
    lengths = tuple(map(operator.index, shape))
    if min(lengths, default=0) < 0:
        raise ShapeError(f"a shape cannot have negative lengths, but this one is {shape}")
    if len(lengths) > MAX_AXES:
        raise ShapeError(f"an array has at most {MAX_AXES} axes, not {len(lengths)}")
    strides = tuple(math.prod(lengths[axis + 1 :]) for axis in range(len(lengths)))
    return lengths, strides, math.prod(lengths)


def as_shape(given: Any) -> Shape:
    """Returns a shape that was given as a tuple, a list or one length."""
    return tuple(given) if isinstance(given, tuple | list) else (given,)


def strided(shape: Shape, strides: Shape) -> Layout:
    shape, _, size = dense(shape)
    return shape, strides, size


@remembered
def common_shape(*shapes: Shape) -> Shape:
    """Returns the shape to which all of these broadcast, by NumPy's rule."""
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, shapes))
        raise ShapeError(
            f"arrays of the shapes {listed} do not go together. Axes are matched from the last, "
            "as in NumPy; to take each element of a with all of b, write a[..., None]"
        ) from None


@remembered
def common_rows(a: Shape, b: Shape) -> Shape:
    """Returns the shape to which two shapes broadcast. Their last axes must be equal."""
    if a[-1] != b[-1]:
        raise ShapeError(
            f"rows of the lengths {a[-1]} and {b[-1]} do not go together. A row runs along the "
            "last axis; to use the columns of a matrix M, write M.T"
        )
    return common_shape(a, b)


@remembered
def repeats(shape: Shape, broadcast: Shape) -> int:
    """Returns how often each element of an array is repeated when it is broadcast."""
    padded = (1,) * (len(broadcast) - len(shape)) + shape
    return math.prod(length for own, length in zip(padded, broadcast, strict=True) if own == 1)


@remembered
def repeated(shape: Shape, strides: Shape, target: Shape) -> Layout:
    """Returns the layout of an array that is broadcast to fill the target shape."""
    if common_shape(target, shape) != target:
        raise ShapeError(f"an array of shape {shape} cannot fill the shape {target}")
    kept = (0 if length == 1 else step for length, step in zip(shape, strides, strict=True))
    return strided(target, (0,) * (len(target) - len(shape)) + tuple(kept))


@remembered
def transposed(shape: Shape, strides: Shape) -> Layout:
    if len(shape) < 2:
        return strided(shape, strides)
    *lead, rows, columns = shape
    *outer, down, across = strides
    return strided((*lead, columns, rows), (*outer, across, down))


def _with_new_axis(shape: Shape, strides: Shape, place: int) -> Layout:
    return strided((*shape[:place], 1, *shape[place:]), (*strides[:place], 0, *strides[place:]))


@remembered
def product(a: Shape, a_strides: Shape, b: Shape, b_strides: Shape) -> tuple[Layout, Layout]:
    """Returns the layouts of the rows of a and the columns of b, whose dot products are a @ b."""
    if not (a and b):
        raise ShapeError("@ takes vectors and matrices; for a single element, write a * b")
    rows, columns = strided(a, a_strides), transposed(b, b_strides)
    if a[-1] != columns[0][-1]:
        raise ShapeError(
            f"a @ b needs the rows of a to be as long as the columns of b, but their shapes are "
            f"{a} and {b}; if b lies the other way round, write a @ b.T"
        )
    if len(a) == 1 or len(b) == 1:
        return rows, columns
    if len(b) > 2:
        columns = _with_new_axis(*columns[:2], -2)
    return _with_new_axis(a, a_strides, -1), columns


@remembered
def moved_last(shape: Shape, strides: Shape, axis: int) -> Layout:
    """Returns the layout in which this axis has become the last."""
    if not -len(shape) <= axis < len(shape):
        raise ShapeError(f"an array of shape {shape} has no axis {axis}; for all, leave it out")
    order = sorted(range(len(shape)), key=lambda other: other == axis % len(shape))
    return strided(tuple(shape[i] for i in order), tuple(strides[i] for i in order))


def positions(shape: Shape, strides: Shape, index: Any) -> Integers:
    """Returns where the elements lie that NumPy would pick with this index, from the offset."""
    total = np.array(np.broadcast_to(np.int64(0), shape)[index])
    for axis, (length, step) in enumerate(zip(shape, strides, strict=True)):
        steps = (np.arange(length) * step).reshape(length, *[1] * (len(shape) - axis - 1))
        total += np.broadcast_to(steps, shape)[index]
    return total


@remembered
def joined(*shapes: Shape) -> tuple[Shape, tuple[tuple[Layout, int], ...]]:
    """Returns the shape of rows that are joined end to end, and each piece's layout and offset."""
    lead = common_shape(*(shape[:-1] for shape in shapes))
    whole, strides, _ = dense((*lead, sum(shape[-1] for shape in shapes)))
    pieces, start = [], 0
    for shape in shapes:
        pieces.append((strided((*lead, shape[-1]), strides), start))
        start += shape[-1]
    return whole, tuple(pieces)
