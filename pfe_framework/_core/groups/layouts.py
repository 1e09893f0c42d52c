"""Where the elements of an array lie, and how each kind of view changes that.

A short call makes dozens of arrays, always with the same few shapes. So these functions remember
their answers, and an array pays one look-up for all of its checks and arithmetic.
"""

import functools
import math
import operator

import numpy as np

from ..aliases import Shape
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
        raise ShapeError(f"arrays of the shapes {listed} do not go together") from None


@remembered
def common_rows(a: Shape, b: Shape) -> Shape:
    """Returns the shape to which two shapes broadcast. Their last axes must be equal."""
    if a[-1] != b[-1]:
        raise ShapeError(f"rows of the lengths {a[-1]} and {b[-1]} do not go together")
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
    *lead, rows, columns = shape
    *outer, down, across = strides
    return strided((*lead, columns, rows), (*outer, across, down))


@remembered
def product(
    shape: Shape, strides: Shape, matrix: Shape, matrix_strides: Shape
) -> tuple[Layout, Layout]:
    """Returns the layouts of both sides of the dot products in `rows @ matrix`."""
    if len(matrix) != 2 or not shape:
        raise ShapeError(f"@ takes rows and a matrix, not {shape} and {matrix}")
    *lead, length = shape
    *outer, step = strides
    rows = strided((*lead, 1, length), (*outer, 0, step))
    columns = transposed(matrix, matrix_strides)
    both = common_rows(rows[0], columns[0])
    return repeated(*rows[:2], both), repeated(*columns[:2], both)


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
