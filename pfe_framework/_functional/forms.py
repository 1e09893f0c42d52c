"""The functions that keys may carry in the clear: vectors, and dense or factored forms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

from typing_extensions import override

from .._core.groups.arrays import Array
from .._core.groups.batch import Term
from .._core.groups.protocol import Integers
from .._core.storage.header import Value, pack_integers


@dataclass(frozen=True, eq=False, repr=False)
class LowRank:
    """A quadratic function given by its factors, to pass to `keygen` in place of the matrix F.

    It stands for F = Pᵀ·diag(d)·Q, with one key for each row d of D. With Q left out, the result
    for x is the sum of `d[j] * (P[j] @ x) ** 2`. F is never multiplied out, which is much faster
    when the rank r is far below the length n. A `scale` applies to D only.
    """

    P: Any
    """Whole numbers, of shape (r, n)."""
    D: Any
    """Shape (r,) for one key, or (k, r) for a batch of k keys."""
    Q: Any = None
    """Whole numbers, of shape (r, n). The default is P."""


@dataclass(frozen=True, eq=False, repr=False)
class Sum:
    """The function that adds several clients' rows, column by column.

    Pass it as `y` to "mcfe" or "dmcfe". The clients that it adds must have the same width.
    """

    weights: Any = None
    """One multiplier for each client. The default is all ones. A zero leaves a client out."""


@dataclass(frozen=True, eq=False, repr=False)
class Clear:
    """The small public integers that each key of a batch carries."""

    weights: Integers
    """What differs from key to key. The leading axes are the keys'."""

    def __getitem__(self, index: Any) -> Self:
        return replace(self, weights=self.weights[index])

    def header_fields(self) -> dict[str, Value]:
        """Returns what a reader must know to find the shape of `weights`, and of `shared`."""
        return {}

    def shared(self) -> bytes:
        """Returns what all keys of the batch have in common, which starts their file's body."""
        return b""


class Vector(Clear):
    """One vector y for each key, as public integers. It is no `Array`: write `y.dot(a)`."""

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
    @override
    def left(self, v: Array) -> Array:
        return _times(v, self.weights.swapaxes(-1, -2))

    @override
    def right(self, v: Array) -> Array:
        return _times(v, self.weights)

    @override
    def pair(self, through: list[Term], plain: list[Term]) -> Array:
        return through[0][0].group.pair(*((self.left(p), q) for p, q in through), *plain)


@dataclass(frozen=True, eq=False, repr=False)
class FactoredForm(Form):
    """`weights` holds each key's d."""

    P: Integers
    Q: Integers

    @override
    def header_fields(self) -> dict[str, Value]:
        return {"rank": len(self.P), "two-sided": None if self.Q is self.P else b""}

    @override
    def shared(self) -> bytes:
        factors = [self.P] if self.Q is self.P else [self.P, self.Q]
        return b"".join(map(pack_integers, factors))

    def _weighted(self, v: Array) -> Array:
        return v.group.combine(v[..., None], self.weights[..., None])

    @override
    def left(self, v: Array) -> Array:
        return _times(self._weighted(_times(v, self.P)), self.Q.T)

    @override
    def right(self, v: Array) -> Array:
        return _times(self._weighted(_times(v, self.Q)), self.P.T)

    @override
    def pair(self, through: list[Term], plain: list[Term]) -> Array:
        group = through[0][0].group
        projected = [(_times(p, self.P), _times(q, self.Q)) for p, q in through]
        if self.weights.shape[-2] <= 2:
            # For so few keys, a product each costs less than a final exponentiation a rank.
            return group.pair(*((self._weighted(p), q) for p, q in projected), *plain)
        shared = group.pair(*((p[..., None], q[..., None]) for p, q in projected))
        total = group.combine(shared, self.weights)
        return total + group.pair(*plain) if plain else total
