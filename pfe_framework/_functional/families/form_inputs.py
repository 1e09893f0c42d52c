"""Quadratic forms, from the argument of `keygen` and from files."""

import numpy as np

from ..._core.aliases import Integers
from ..._core.errors import InputError, ShapeError
from ..._core.limits import MAX_LENGTH, MAX_ROWS
from ..._core.storage.header import unpack_integers
from ..._core.storage.segments import Reader
from ..._inputs.label_order import check_factors, check_square
from ..._inputs.numbers import FRACTION, EntryError, Scale, shape_of, to_integers
from ..forms import DenseForm, FactoredForm, Form, LowRank


def check_dense(n: int, way_out: str = "pfe.LowRank") -> None:
    if n > MAX_ROWS:
        raise InputError(
            f"a dense F has at most {MAX_ROWS:,} rows, not {n:,}; give its factors, with {way_out}"
        )


def check_rank(rank: int) -> None:
    if not 1 <= rank <= MAX_LENGTH:
        raise InputError(f"a low-rank form has from 1 to {MAX_LENGTH:,} rows in P, not {rank:,}")


def to_form(function: object, n: int, scale: Scale) -> tuple[Form, bool]:
    """Checks `keygen`'s argument. Gives a batch of forms, and whether the argument was a batch."""
    if isinstance(function, LowRank):
        return _factored(function, n, scale)
    check_dense(n)
    shape = shape_of(function, "F")
    if shape[-2:] != (n, n) or len(shape) > 3:
        raise ShapeError(f"F must have the shape ({n}, {n}) or (k, {n}, {n}), not {shape}")
    weights = to_integers(function, shape, scale, "F").reshape(-1, n, n)
    check_square(function)
    return DenseForm(weights), len(shape) == 3


def _factored(function: LowRank, n: int, scale: Scale) -> tuple[Form, bool]:
    shape, d_shape = shape_of(function.P, "P"), shape_of(function.D, "D")
    if len(shape) != 2 or shape[1] != n:
        raise ShapeError(f"P must have the shape (rank, {n}), not {shape}")
    rank = shape[0]
    check_rank(rank)
    if d_shape[-1:] != (rank,) or len(d_shape) > 2:
        raise ShapeError(f"D must have the shape ({rank},) or (k, {rank}), not {d_shape}")
    if function.Q is not None and (q_shape := shape_of(function.Q, "Q")) != shape:
        raise ShapeError(f"Q must have P's shape, {shape}, not {q_shape}")
    p = _factor(function.P, shape, "P")
    q = p if function.Q is None else _factor(function.Q, shape, "Q")
    weights = to_integers(function.D, d_shape, scale, "D").reshape(-1, rank)
    check_factors(function.P, function.D, function.Q)
    return FactoredForm(weights, p, p if np.array_equal(p, q) else q), len(d_shape) == 2


def _factor(values: object, shape: tuple[int, ...], name: str) -> Integers:
    try:
        return to_integers(values, shape, None, name)
    except EntryError as error:
        if error.problem != FRACTION:
            raise
        problem = "is not a whole number; a scale applies to D alone, so round it first"
        raise EntryError(name, error.position, problem) from None


def read_form(reader: Reader, n: int) -> Form:
    """Returns an empty batch of the forms of a file's keys."""
    header = reader.header
    if "rank" not in header:
        check_dense(n)
        return DenseForm(np.empty((0, n, n), np.int64))
    rank = header.integer("rank")
    check_rank(rank)
    p = q = unpack_integers(reader.read(8 * rank * n), rank, n)
    if header.flag("two-sided"):
        q = unpack_integers(reader.read(8 * rank * n), rank, n)
    return FactoredForm(np.empty((0, rank), np.int64), p, q)
