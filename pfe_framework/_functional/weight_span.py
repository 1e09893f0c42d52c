"""The span of keys' public weights: all the functions whose results follow from those keys.

Exact elimination would be slow, so it is done modulo one of the 50 million primes of 31 bits, which
a secret chooses. With k weight vectors, an answer about a given column is wrong only if that prime
divides one determinant of about 80k bits, which has a chance below k in 10 million.
"""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._core.aliases import Integers

_BITS = 31
_HALF = 16  # residues are multiplied in halves, so that sums of products are exact as floats
_TERMS = 1 << 20  # at most so many products are added at once


def _prime(secret: bytes) -> int:
    divisors = np.arange(2, math.isqrt(1 << _BITS) + 1)
    while True:
        secret = hashlib.sha256(secret).digest()
        candidate = int.from_bytes(secret) % (1 << _BITS) | (1 << (_BITS - 1)) | 1
        if (candidate % divisors).all():
            return candidate


def _halves(residues: Integers) -> tuple[np.ndarray, np.ndarray]:
    return (residues >> _HALF).astype(np.float64), (residues % (1 << _HALF)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Span:
    """All combinations of some rows of weights, modulo a prime."""

    prime: int
    basis: Integers
    """Each row starts with a 1, its pivot, in a column where all other rows have 0."""

    @classmethod
    def read(cls, records: Iterable[bytes], secret: bytes, width: int) -> Self:
        """Returns the span with these `records`, or an empty one. `secret` chooses the prime."""
        basis = np.frombuffer(b"".join(records), ">u4").astype(np.int64)
        return cls(_prime(secret), basis.reshape(-1, width))

    def records(self) -> list[bytes]:
        """Returns what a ledger stores."""
        return [row.astype(">u4").tobytes() for row in self.basis]

    @property
    def pivots(self) -> Integers:
        """The column of each row's pivot."""
        return np.asarray((self.basis != 0).argmax(axis=1))

    def product(self, left: Integers, right: Integers) -> Integers:
        """Returns the product of two matrices, modulo the prime."""
        p, total = self.prime, np.zeros((len(left), right.shape[1]), np.int64)
        for start in range(0, len(right), _TERMS):
            a_high, a_low = _halves(left[:, start : start + _TERMS] % p)
            b_high, b_low = _halves(right[start : start + _TERMS] % p)
            part = (a_high @ b_high).astype(np.int64) % p
            part = ((part << _HALF) + (a_high @ b_low + a_low @ b_high).astype(np.int64)) % p
            total += ((part << _HALF) + (a_low @ b_low).astype(np.int64)) % p
        return total % p

    def _without_pivots(self, rows: Integers) -> Integers:
        """Subtracts from each row the member of this span that clears the pivots' columns."""
        return (rows - self.product(rows[:, self.pivots], self.basis)) % self.prime

    def of(self, rows: Integers) -> Self:
        """Returns the span of these rows alone, under the same prime."""
        rows = rows % self.prime
        rows = rows[rows.any(axis=1)]
        if len(rows) > 1:
            half = len(rows) // 2
            return self.of(rows[:half]).extended(rows[half:])
        if len(rows) == 1:
            first = int(rows[rows != 0][0])
            rows = rows * pow(first, -1, self.prime) % self.prime
        return replace(self, basis=rows)

    def extended(self, rows: Integers) -> Self:
        """Returns the span of this one and these rows."""
        if len(self.basis) == self.basis.shape[1]:
            return self
        new = self.of(self._without_pivots(rows % self.prime))
        return replace(self, basis=np.vstack([new._without_pivots(self.basis), new.basis]))

    def lone_columns(self) -> set[int]:
        """Returns the columns for which some member has a weight there and nowhere else."""
        return set(self.pivots[np.count_nonzero(self.basis, axis=1) == 1].tolist())

    def has_member_within(self, columns: slice) -> bool:
        """Returns whether some member other than zero has weights in these columns only."""
        pivots = self.pivots
        own = self.basis[(columns.start <= pivots) & (pivots < columns.stop)]
        return len(self.of(np.delete(own, columns, axis=1)).basis) < len(own)
