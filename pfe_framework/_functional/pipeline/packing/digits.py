"""Several results as the digits of one discrete log.

Where decryption is linear, C₀ + R·C₁ + R²·C₂ decrypts to r₀ + R·r₁ + R²·r₂. A result that overflows
its digit changes its neighbour with no sign of that, so whoever splits a log must check the digits.
"""

from dataclasses import dataclass

import numpy as np

from ...._core.aliases import Integers
from ...._core.groups.arrays import Array
from ...construction import Construction, Linear
from ...family import SomeFamily

MOST_DIGITS = 4
_STORED_WIDTH = 1 << 40  # the logs that a table within the memory cap finds faster than a product


def linear_parts(family: SomeFamily, construction: Construction[object]) -> Linear:
    """Returns the parts that may be packed. A class that replaces `decrypt` inherits none."""
    cls = next(c for c in type(construction).__mro__ if {"linear", "decrypt"} & vars(c).keys())
    linear = vars(cls).get("linear")
    if construction.base_varies or not (family.rows_stand_alone and isinstance(linear, Linear)):
        return Linear()
    return linear if family.hides_functions else Linear(ciphertext=linear.ciphertext)


def rows_pack(family: SomeFamily, construction: Construction[object]) -> bool:
    """Returns whether any ciphertexts of one setup may be packed together, whole."""
    parts = range(len(construction.sizes.ciphertext))
    return set(linear_parts(family, construction).ciphertext) == set(parts)


@dataclass(frozen=True)
class Digits:
    """So many results to a log, each of them from `low` to `low + radix - 1`."""

    low: int
    radix: int
    count: int

    @property
    def weights(self) -> Integers:
        return self.radix ** np.arange(self.count, dtype=np.int64)

    def repeated(self, result: int) -> int:
        """Returns the log whose every digit is this result."""
        return result * int(self.weights.sum())

    @property
    def span(self) -> tuple[int, int]:
        """The least log, and the greatest."""
        return self.repeated(self.low), self.repeated(self.low + self.radix - 1)

    def pack(self, part: Array) -> Array:
        """Packs each `count` rows as one, lowest digit first. A short group repeats its last."""
        group, weights = part.group, self.weights
        rows, length = part.shape
        whole, rest = divmod(rows, self.count)
        out = group.empty(part.kind, (whole + bool(rest), length))
        down, across = part.strides
        shape, strides = (whole, length, self.count), (self.count * down, across, down)
        groups = Array(group, part.kind, part.buffer, shape, strides, part.offset)
        group.fill(out[:whole], self._weighted(groups))
        if rest:
            weights[rest - 1] = weights[rest - 1 :].sum()
            group.fill(out[whole], group.combine(part[-rest:].T, weights[:rest]))
        return out

    def _weighted(self, groups: Array) -> Array:
        """Adds up digits along the last axis. Doubling whole arrays shares their inversions."""
        if self.radix.bit_count() > 1:
            return groups.group.combine(groups, self.weights)
        total = groups[..., -1]
        for digit in reversed(range(self.count - 1)):
            for _ in range(self.radix.bit_length() - 1):
                total = total + total
            total = total + groups[..., digit]
        return total

    def split(self, logs: Integers) -> Integers:
        """Returns the results in logs that are within `span`, along a new last axis."""
        return (logs[..., None] - self.span[0]) // self.weights % self.radix + self.low


def digits_for_bounds(low: int, high: int) -> Digits | None:
    """Returns the most digits that hold any result in the bounds, for rows packed ahead."""
    choices = (Digits(low, high - low + 1, count) for count in range(MOST_DIGITS, 1, -1))
    fitting = (d for d in choices if 1 < d.radix**d.count <= _STORED_WIDTH)
    return next((d for d in fitting if max(map(abs, d.span)) < 1 << 62), None)
