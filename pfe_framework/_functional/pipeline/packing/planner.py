"""Whether to pack, and into which digits: a guess from the results so far, and from the costs.

An item is a ciphertext or a key, whichever is packed, and it meets all of the "others". A line is
the items that share a pairing product. Times are in the microseconds of `Costs`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...._core.aliases import Flags, Integers
from ...._core.groups.costs import TIMES_G1, Costs, costs_of
from ...._core.groups.logs import largest_table
from ...._core.groups.protocol import PairingGroup
from ...codec import Contents
from .digits import MOST_DIGITS, Digits

FEWEST_ITEMS = 12
"""Fewer cannot repay a sample and a check."""
MOST_UNFIT = 4
"""A round ends once so many lines have no log, and the next one guesses again."""
_MOST_BITS = 46  # of a packed log
_MARGIN = 0.9  # the share of the plain time that packing must beat
_SAMPLE_ITEMS, _SAMPLE_RESULTS, _REMEMBERED = 4, 8, 512
_ROUND_ITEMS, _ROUND_GROWTH, _ROUND_TIME = 48, 8, 8e6
_CALLS_A_ROUND = 4
_TABLE_BYTES, _TABLE_BYTES_A_PAIR = 16 << 20, 128 << 10
_FIXED_SUMS = 200  # that a sum with weights of 64 bits takes, however short


def packs_keys(rows: int, keys: int) -> bool:
    """Returns whether to pack the keys. Ciphertexts cost less to pack, unless they are few."""
    return rows < min(keys, 2 * FEWEST_ITEMS)


@dataclass(frozen=True)
class Seen:
    """The recent items' least and greatest results, which are infinite for an item with a miss."""

    count: int = 0
    """How many items there have been so far."""
    ends: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))

    def after(self, results: Integers, known: Flags) -> "Seen":
        ends = np.stack([results.min(axis=1), results.max(axis=1)], axis=1).astype(np.float64)
        ends[~known.all(axis=1)] = -np.inf, np.inf
        return Seen(self.count + len(ends), np.concatenate([self.ends, ends])[-_REMEMBERED:])


class Packing(NamedTuple):
    """The digits hold the results less `centre`, from where the search for their logs starts."""

    centre: int
    digits: Digits


@dataclass(frozen=True)
class PackingCosts:
    """The times of decrypting some items against the others."""

    group: PairingGroup
    costs: Costs
    others: int
    pairs: int
    """How many pairs a product has."""
    extra: float
    """The time that a product takes beside its pairs."""
    points: float
    """The size of an item's linear parts, counted as points of G1."""
    of_keys: bool
    prepared: bool

    @classmethod
    def of(
        cls, keys: Contents, rows: Contents, linear: Sequence[int], *, of_keys: bool
    ) -> "PackingCosts":
        group = rows.parts[0].group
        items, others = (keys, rows) if of_keys else (rows, keys)
        costs = costs_of(group)
        paired = [part for part in (*keys.parts, *rows.parts) if part.kind == "g2"]
        scalars = sum(part.shape[-1] for part in keys.parts if part.kind == "scalar")
        extra = scalars * costs.multiple + 4 * costs.sum * keys.clear_width
        if paired or "g1" not in group.log_kinds:
            extra += costs.product
        return cls(
            group,
            costs,
            others.count,
            sum(part.shape[-1] for part in paired),
            extra,
            sum(TIMES_G1[items.parts[i].kind] * items.parts[i].shape[-1] for i in linear),
            of_keys,
            all(part.tables is not None for part in paired),
        )

    @property
    def table_bytes(self) -> int:
        """The most that packing may give the table of logs, so that memory stays flat."""
        return max(_TABLE_BYTES, _TABLE_BYTES_A_PAIR * self.pairs)

    def _products(self, count: float, *, packed: bool) -> float:
        """Returns the time for so many items or lines. Packed keys are new, and unprepared."""
        costs, uses = self.costs, self.others if self.of_keys else count
        pair = min(costs.fresh_pair, costs.prepared_pair + costs.prepare / uses)
        if self.prepared and not (packed and self.of_keys):
            pair = costs.prepared_pair
        return count * self.others * (self.pairs * pair + self.extra)

    def plain(self, items: float) -> float:
        return self._products(items, packed=False)

    def check(self, items: float) -> float:
        costs = self.costs
        sums = self.points * (_FIXED_SUMS * costs.sum + items * costs.weighted)
        return sums + self._products(1, packed=True) + self.others * costs.product + 2 * costs.call

    def _packed(self, items: int, count: int, bits: int) -> float:
        """Returns the time for all but the logs, if every result fits."""
        lines = math.ceil(items / count)
        packing = lines * self.points * (count - 1) * (bits + 1) * self.costs.sum
        calls = _CALLS_A_ROUND * self.costs.call
        return packing + self._products(lines, packed=True) + self.check(items - lines) + calls

    def _logs(self, distance: float, table: int) -> float:
        """Returns the time for logs whose sizes add up to `distance`, with a table that grows."""
        size = max(min(math.sqrt(distance), largest_table(self.group)), table, 1)
        steps = distance / size * (1 if size <= table else 2)
        return steps * self.costs.giant_step + 1.5 * max(size - table, 0) * self.costs.table_entry

    def next_round(
        self, seen: Seen, left: int, width: int, table: int
    ) -> tuple[int, Packing | None]:
        """Returns how many items to take, and how. Rounds start with a sample, and then grow.

        The bounds are 0 and `width`, and the table of logs has `table` entries.
        """
        if left < FEWEST_ITEMS or self._packed(left, MOST_DIGITS, 1) > _MARGIN * self.plain(left):
            return left, None
        if not seen.count:
            sample = max(_SAMPLE_RESULTS, self.group.lanes) // self.others
            return min(max(sample, _SAMPLE_ITEMS), left), None
        size = self._size(_ROUND_GROWTH * seen.count, left)
        if packing := self.choose(seen, size, left, width, table):
            return size, packing
        return self._size(seen.count, left), None

    def _size(self, wanted: int, left: int) -> int:
        """Returns the size of a round that repays its check and calls, and ends within moments."""
        each = self.plain(left) / left
        least = max(_ROUND_ITEMS, 10 * _CALLS_A_ROUND * self.costs.call / each)
        size = max(min(wanted, _ROUND_TIME * self.group.lanes / each), least)
        return left if left < 2 * size else int(size) // 12 * 12  # whole lines of 2, 3 or 4

    def choose(self, seen: Seen, items: int, left: int, width: int, table: int) -> Packing | None:
        """Returns the fastest digits for a round of so many items, if any beat not packing."""
        found = seen.ends[np.isfinite(seen.ends[:, 0])]
        if not len(found):
            return None
        middles = np.sort(found.mean(axis=1))
        centre = min(max(int(middles[len(middles) // 2]), 0), width)
        reaches = np.abs(seen.ends - centre).max(axis=1) + 1
        outside = float(np.mean((seen.ends[:, 0] < 0) | (seen.ends[:, 1] > width)))
        # A larger table serves later rounds and blocks too, of which there may be as many again.
        share = items / (left + seen.count)
        best, least = None, _MARGIN * self.plain(items)
        for bits in range(max(int(reaches.min()).bit_length(), 1), _MOST_BITS // 2 + 1):
            half, covers = 1 << (bits - 1), width < 1 << bits
            risk = outside if covers else _risk(reaches, half)
            # The floor keeps a search of the whole span within reach, should the results change.
            typical = max(float(np.minimum(reaches, 2 * half).mean()), half / 16)
            for count in range(2, min(MOST_DIGITS, _MOST_BITS // bits) + 1):
                lines, failing = items / count, 1 - (1 - risk) ** count
                distance = (
                    lines * (self.others * typical + failing * half) * (2 * half) ** (count - 1)
                )
                time = self._packed(items, count, bits) + share * self._logs(
                    distance / share, table
                )
                time += failing * (self.plain(items) + 3 * lines * self.check(4 * count))
                if time < least:
                    low = -centre if covers else -half
                    best, least = Packing(centre, Digits(low, 2 * half, count)), time
            if covers:
                break
        return best


def _risk(reaches: NDArray[np.float64], half: int) -> float:
    """Returns the chance that an item has a result as far from the centre as `half`.

    A history that is short, or that came near, leaves room for a surprise.
    """
    fitting = reaches[reaches <= half]
    surprise = 2 * (fitting.max(initial=0) / half) ** 5
    return float((len(reaches) - len(fitting) + surprise) / (len(reaches) + 2))
