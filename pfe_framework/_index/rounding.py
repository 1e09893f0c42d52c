"""Real vectors to integers, with scores that stay within known bounds."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._base.aliases import Integers
from .._base.errors import InputError
from .._base.limits import MAX_BOUNDS_WIDTH
from .._base.numbers import check_scale
from .messages import Reach
from .metrics import Metric, Reals, squares

# Rounding adds about n/12 to a squared length, and then seldom this much to the length.
_SLACK = 0.7
_SHRINK = 0.998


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

    @classmethod
    def at_scale(cls, scale: object, centre: Reals, radius: float) -> Self:
        factor = check_scale(scale) or 1
        limit = (math.hypot(factor * radius, math.sqrt(len(centre) / 12)) + _SLACK) ** 2
        if 4 * limit > MAX_BOUNDS_WIDTH // 2:
            raise InputError("at this scale, scores would be too large to find; use a smaller one")
        return cls(factor, centre, radius, int(limit))

    @classmethod
    def for_bits(cls, bits: int, metric: Metric, centre: Reals, radius: float) -> Self | None:
        """The finest one whose scores take so many bits, if there is any."""
        limit = ((1 << bits) - 1) // (4 if metric == "euclidean" else 2)
        if (room := (math.sqrt(limit) - _SLACK) ** 2 - len(centre) / 12) < 1:
            return None
        scale = math.sqrt(room) / radius
        step = 10.0 ** (math.floor(math.log10(scale)) - 1)  # keeps two digits
        return cls.at_scale(float(f"{scale // step * step:.2g}"), centre, radius)

    def reach(self, metric: Metric) -> Reach:
        if metric == "hamming":
            return 0, len(self.centre)
        return (0, 4 * self.limit) if metric == "euclidean" else (-self.limit, self.limit)

    def __call__(self, vectors: Reals) -> Integers:
        scaled = (vectors - self.centre) * self.scale
        lengths = np.sqrt(squares(scaled))
        if (too_long := lengths > 2.0**30).any():
            raise InputError(
                f"vector {too_long.argmax()} is far too long for the sample's scale; make the "
                "indexer from a sample that includes such vectors"
            )
        rounded = np.rint(scaled)
        over = np.flatnonzero(lengths <= self.scale * self.radius * (1 + 1e-9))
        while len(over := over[squares(rounded[over]) > self.limit]):
            scaled[over] *= _SHRINK
            rounded[over] = np.rint(scaled[over])
        integers: Integers = rounded.astype(np.int64)
        return integers
