"""Real vectors to integers, with scores that stay within known bounds."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ..._core.aliases import Integers
from ..._core.errors import InputError
from ..._core.limits import MAX_BOUNDS_WIDTH
from ..._inputs.numbers import check_scale
from .metrics import Metric, Reals, squares
from .rows_and_queries import Reach

# Rounding adds about n/12 to a squared length, and then seldom this much to the length.
_SLACK = 0.7
_SHRINK = 0.998
_MOST_SHORTENING = 0.25  # in integers, at each step, so that it does no more harm than rounding
_LONGEST = 64  # times the sample's radius; the search for a far longer row's score takes too long
_LEAST_RADIUS = 1024
_QUERY_LENGTH = 2.0**15  # the most, in integers, to which a query is stretched
_QUICK_SCORES = 2**34
_MOST_FINER = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Rounding:
    """Takes `centre` away, scales and rounds.

    A vector then has a squared length of at most `limit`, unless it was further than `radius` from
    the centre. The few that rounding would take over the limit are shortened a little first.
    """

    scale: float
    centre: Reals
    radius: float
    limit: int
    is_exact: bool = field(default=False, kw_only=True)
    """Whether it is for whole numbers, which it leaves as they are."""

    @classmethod
    def at_scale(
        cls, scale: object, centre: Reals, radius: float, *, is_exact: bool = False
    ) -> Self:
        factor = check_scale(scale) or 1
        limit = (math.hypot(factor * radius, math.sqrt(len(centre) / 12)) + _SLACK) ** 2
        if 4 * limit > MAX_BOUNDS_WIDTH // 2:
            raise InputError("at this scale, scores would be too large to find; use a smaller one")
        return cls(factor, centre, radius, int(limit), is_exact=is_exact)

    @classmethod
    def for_bits(cls, bits: int, metric: Metric, centre: Reals, radius: float) -> Self | None:
        """Returns the finest rounding whose scores take so many bits, or None if there is none."""
        limit = ((1 << bits) - 1) // (4 if metric == "euclidean" else 2)
        room = (math.sqrt(limit) - _SLACK) ** 2 - len(centre) / 12
        if room < 1:
            return None
        scale = math.sqrt(room) / radius
        step = 10.0 ** (math.floor(math.log10(scale)) - 1)  # keeps two digits
        return cls.at_scale(float(f"{scale // step * step:.2g}"), centre, radius)

    def reach(self, metric: Metric) -> Reach:
        if metric == "hamming":
            return 0, len(self.centre)
        return (0, 4 * self.limit) if metric == "euclidean" else (-self.limit, self.limit)

    @property
    def _longest(self) -> float:
        """The greatest length of a vector in integers, so that every score can be found."""
        usual = _LONGEST * max(math.sqrt(self.limit), _LEAST_RADIUS)
        return min(usual, math.sqrt(MAX_BOUNDS_WIDTH / 2) / 2)

    def _scaled(self, vectors: Reals) -> Reals:
        scaled = (vectors - self.centre) * self.scale
        too_long = squares(scaled) > self._longest**2
        if too_long.any():
            raise InputError(
                f"vector {too_long.argmax()} is far too long for the sample's scale; make the "
                "indexer from a sample that includes such vectors"
            )
        return scaled

    def stretch(self, queries: Reals) -> Reals:
        """Returns the power of two that makes each query nearly as long as the longest row."""
        wanted = _QUERY_LENGTH if self.is_exact else self.scale * self.radius
        lengths = np.sqrt(squares(queries)) * self.scale
        ratios = wanted * (1 + 1e-9) / np.where(lengths > 0, lengths, wanted)
        return np.asarray(2.0 ** np.floor(np.log2(ratios)))

    def _dot_queries(self, vectors: Reals) -> tuple[Integers, float]:
        """Rounds queries at the scale that the shortest needs, since length changes no ranking."""
        present = vectors[vectors.any(axis=1)]
        factor = float(self.stretch(present).max()) if len(present) else 1.0
        scaled = vectors * self.scale * factor
        if (squares(scaled) > (MAX_BOUNDS_WIDTH / 2 / self._longest) ** 2).any():
            raise InputError(
                "the queries differ so much in length that no one scale suits them all; scale them "
                "to like lengths, or make a query of each"
            )
        return np.rint(scaled).astype(np.int64), factor

    def of_queries(self, vectors: Reals, metric: Metric) -> tuple[Integers, float]:
        """Returns the queries' integers, and how many times the rows' scale they have."""
        is_whole = self.is_exact and np.array_equal(vectors, np.rint(vectors))
        if metric == "dot" and not (is_whole and (squares(vectors) <= self._longest**2).all()):
            return self._dot_queries(vectors)
        if is_whole or not self.is_exact:
            return self(vectors), 1
        finer = _MOST_FINER
        while finer > 10 and 4 * self.limit * finer > _QUICK_SCORES:
            finer //= 10
        return np.rint(self._scaled(vectors) * finer).astype(np.int64), finer

    def __call__(self, vectors: Reals) -> Integers:
        scaled = self._scaled(vectors)
        lengths = np.sqrt(squares(scaled))
        rounded = np.rint(scaled)
        is_within_radius = lengths <= self.scale * self.radius * (1 + 1e-9)
        over = np.flatnonzero(is_within_radius & (squares(rounded) > self.limit))
        while len(over):
            scaled[over] *= np.maximum(_SHRINK, 1 - _MOST_SHORTENING / lengths[over, None])
            rounded[over] = np.rint(scaled[over])
            over = over[squares(rounded[over]) > self.limit]
        integers: Integers = rounded.astype(np.int64)
        return integers
