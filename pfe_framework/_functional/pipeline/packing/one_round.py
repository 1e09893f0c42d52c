"""One round of packed decryption: several results from each product, and the check of them."""

import collections
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...._core.aliases import Flags, Integers
from ...._core.groups.arrays import Array
from ...._core.groups.logs import discrete_logs
from ...._core.groups.tiling import tiling_of
from ...._core.randomness import SystemRng
from ... import planner
from ...codec import Contents
from ..search import Search
from .planner import MOST_UNFIT, Packing, Work


@dataclass(frozen=True, eq=False, repr=False)
class Round:
    """Keys or ciphertexts to pack, against all of the others. Arrays have a row for each item.

    Results are counted from the lower bound, so that none near an end of int64 can wrap around.
    """

    search: Search
    items: Contents
    others: Contents
    linear: Sequence[int]
    """The items' parts to pack. They all have the same other parts."""
    work: Work
    packing: Packing

    def run(self, advance: Callable[[int], object]) -> tuple[Integers, Flags]:
        """Returns the results of the first items or of all, and which items' are right."""
        results, fit = self._guess(advance)
        right = _Check(self, results, fit).passed()
        return results, right.repeat(self.packing.digits.count)[: len(results)]

    def values(self, rows: slice, combine: Callable[[Array], Array]) -> tuple[Array, Array]:
        """Returns what combinations of these items decrypt to, and the base of its logs."""
        parts = self.items[rows].parts
        made = {i: combine(parts[i]) for i in self.linear}
        count = len(made[self.linear[0]])
        items = Contents(tuple(made.get(i, p[:count]) for i, p in enumerate(parts)), None, None)
        if not self.work.of_keys:
            return self.search.values(self.others, items)
        values, base = self.search.values(items, self.others)
        return values.T, base[(0,) * len(base.shape)]

    def _guess(self, advance: Callable[[int], object]) -> tuple[Integers, Flags]:
        """Returns unchecked results, and which lines had all their logs. Trouble ends it early."""
        search, group = self.search, self.work.group
        centre, digits = self.packing
        total, each, others = self.items.count, digits.count, self.others.count
        lines, width = -(-total // each), search.bounds.high - search.bounds.low
        results, fit = np.empty((lines * each, others), np.int64), np.empty(lines, np.bool_)
        elements = search.plan.elements * others
        end = unfit = 0
        least = min(search.plan.least_rows, 2 * tiling_of(group).most_elements // elements or 1)
        for some in planner.tiles(group, lines, elements, least):
            rows, end = slice(each * some.start, each * some.stop), some.stop
            values, base = self.values(rows, digits.pack)
            shift = _times(_times(base, search.bounds.low + centre), digits.repeated(1))
            logs, found = discrete_logs(values - shift, base, *digits.span)
            results[rows] = new = digits.split(logs).swapaxes(1, 2).reshape(-1, others) + centre
            fit[some] = found.all(axis=1)
            unfit += int(np.count_nonzero(~fit[some]))
            advance((min(rows.stop, total) - rows.start) * others)
            may_miss = unfit or new.min() < 0 or new.max() > width
            if unfit >= MOST_UNFIT or (may_miss and search.stop_at_miss):
                break
        return results[: min(each * end, total)], fit[:end]


def _times(a: Array, factor: int) -> Array:
    return a.group.combine(a[..., None], np.array([factor], np.int64))


def random_weights(count: int) -> Integers:
    """Draws uniform int64s, after the items are fixed. They are never shown."""
    return np.frombuffer(SystemRng().read(8 * count), np.int64).copy()


class _Check:
    """Tests that Σ ρᵢ·itemᵢ decrypts to Σ ρᵢ·resultᵢ, against each of the others in turn.

    The group's order is a prime above 2⁶⁴, so if result i is wrong, then whatever the other weights
    are, at most one value of ρᵢ passes. Each test thus errs with a chance of at most 2⁻⁶⁴. A line's
    top digit needs no weight: its log is exact, so that digit is right if the lower ones are.
    """

    def __init__(self, of: Round, results: Integers, fit: Flags) -> None:
        self._round, self._results, self._fit = of, results, fit
        self._each = each = of.packing.digits.count
        self._weights = random_weights(len(results))
        self._weights[each - 1 :: each] = 0
        self._weights[~fit.repeat(each)[: len(results)]] = 0

    def _residue(self, lines: range) -> Array:
        """Returns the identity for each of the others, if these lines' results are right."""
        rows = slice(self._each * lines.start, min(self._each * lines.stop, len(self._results)))
        group, weights = self._round.work.group, self._weights[rows]
        values, base = self._round.values(rows, lambda part: group.combine(part.T, weights)[None])
        low = group.scalars(self._round.search.bounds.low)
        return values - base * group.combine(group.scalars(self._results[rows]).T + low, weights)

    def passed(self) -> Flags:
        """Returns which lines are right. A run that fails is halved, while that pays."""
        work, right, lines = self._round.work, np.zeros_like(self._fit), range(len(self._fit))
        budget = work.plain(len(self._results)) / 2
        waiting = collections.deque([(lines, self._residue(lines))] if self._fit.any() else [])
        while waiting:
            lines, residue = waiting.popleft()
            if work.group.is_identity(residue).all():
                right[lines.start : lines.stop] = True
            elif half := len(lines) // 2:
                cost = work.check(half * (self._each - 1))
                if cost < min(budget, work.plain(half * self._each)):
                    budget -= cost
                    first = self._residue(lines[:half])
                    waiting += (lines[:half], first), (lines[half:], residue - first)
        return right & self._fit
