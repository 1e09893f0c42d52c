"""The functions that keys of public-key schemes carry: vectors, and dense or factored matrices."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._algebra.arrays import Array
from .._algebra.batch import Term
from .._algebra.protocol import Integers
from .._base.errors import InputError, ShapeError
from .._base.limits import MAX_LENGTH, MAX_ROWS
from .._base.numbers import FRACTION, EntryError, Scale, shape_of, to_integers


@dataclass(frozen=True, eq=False, repr=False)
class LowRank:
    """The forms F = Pᵀ·diag(d)·Q, one for each row d of D. Q defaults to P.

    A key carries the factors, and F is never multiplied out. A scale applies to D alone.
    """

    P: Any
    D: Any
    Q: Any = None


@dataclass(frozen=True, eq=False, repr=False)
class Clear:
    """The small public integers that each key of a batch carries."""

    weights: Integers
    """What differs from key to key. The leading axes are the keys'."""

    def __getitem__(self, index: Any) -> Self:
        return replace(self, weights=self.weights[index])


class Vector(Clear):
    """One vector y for each key."""

    def dot(self, a: Array) -> Array:
        """Σ yᵢ·aᵢ, as a row of length 1."""
        return a.group.combine(a, self.weights)[..., None]


class Form(Clear, ABC):
    """One n × n matrix F for each key."""

    @abstractmethod
    def left(self, v: Array) -> Array:
        """v·F."""

    @abstractmethod
    def right(self, v: Array) -> Array:
        """v·Fᵀ."""

    @abstractmethod
    def pair(self, through: list[Term], plain: list[Term]) -> Array:
        """Σ ⟨P·F, Q⟩ over the terms `through`, plus Σ ⟨P, Q⟩ over the `plain` ones."""


def _times(v: Array, matrix: Integers) -> Array:
    """v·matrixᵀ."""
    return v.group.combine(v[..., None, :], matrix)


class DenseForm(Form):
    def left(self, v: Array) -> Array:
        return _times(v, self.weights.swapaxes(-1, -2))

    def right(self, v: Array) -> Array:
        return _times(v, self.weights)

    def pair(self, through: list[Term], plain: list[Term]) -> Array:
        return through[0][0].group.pair(*((self.left(p), q) for p, q in through), *plain)


@dataclass(frozen=True, eq=False, repr=False)
class FactoredForm(Form):
    """`weights` holds each key's d."""

    P: Integers
    Q: Integers

    def _weighted(self, v: Array) -> Array:
        return v.group.combine(v[..., None], self.weights[..., None])

    def left(self, v: Array) -> Array:
        return _times(self._weighted(_times(v, self.P)), self.Q.T)

    def right(self, v: Array) -> Array:
        return _times(self._weighted(_times(v, self.Q)), self.P.T)

    def pair(self, through: list[Term], plain: list[Term]) -> Array:
        group = through[0][0].group
        projected = [(_times(p, self.P), _times(q, self.Q)) for p, q in through]
        if self.weights.shape[-2] <= 2:
            # For so few keys, a product each costs less than a final exponentiation a rank.
            return group.pair(*((self._weighted(p), q) for p, q in projected), *plain)
        shared = group.pair(*((p[..., None], q[..., None]) for p, q in projected))
        total = group.combine(shared, self.weights)
        return total + group.pair(*plain) if plain else total


def check_dense(n: int, way_out: str = "pfe.LowRank") -> None:
    if n > MAX_ROWS:
        raise InputError(
            f"a dense F has at most {MAX_ROWS:,} rows, not {n:,}; give its factors, with {way_out}"
        )


def check_rank(rank: int) -> None:
    if not 1 <= rank <= MAX_LENGTH:
        raise InputError(f"a low-rank form has from 1 to {MAX_LENGTH:,} rows in P, not {rank:,}")


def to_form(function: Any, n: int, scale: Scale) -> tuple[Form, bool]:
    """Checks `keygen`'s argument. Gives a batch of forms, and whether the argument was a batch."""
    if isinstance(function, LowRank):
        return _factored(function, n, scale)
    check_dense(n)
    shape = shape_of(function, "F")
    if shape[-2:] != (n, n) or len(shape) > 3:
        raise ShapeError(f"F must have the shape ({n}, {n}) or (k, {n}, {n}), not {shape}")
    return DenseForm(to_integers(function, shape, scale, "F").reshape(-1, n, n)), len(shape) == 3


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
    return FactoredForm(weights, p, p if np.array_equal(p, q) else q), len(d_shape) == 2


def _factor(values: Any, shape: tuple[int, ...], name: str) -> Integers:
    try:
        return to_integers(values, shape, None, name)
    except EntryError as error:
        if error.problem != FRACTION:
            raise
        problem = "is not a whole number; a scale applies to D alone, so round it first"
        raise EntryError(name, error.position, problem) from None
