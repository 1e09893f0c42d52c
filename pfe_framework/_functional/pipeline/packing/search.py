"""A search that packs where that pays, with the very results, misses and errors of a plain one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from typing_extensions import override

from ...._core.aliases import Flags, Integers
from ...._core.groups.logs import cached_table_size, tables_within
from ... import planner
from ...codec import Contents
from ...construction import Linear
from ..search import Outcome, Search
from .digits import linear_parts
from .one_round import PackedRound
from .planner import FEWEST_ITEMS, PackingCosts, Seen, packs_keys

_Advance = Callable[[int], object]
_Place = tuple[int, int]
_Table = TypeVar("_Table", Integers, Flags)


def with_packing(search: Search, rows: int) -> Search:
    """Returns a search that packs, for so many ciphertexts; or the same one, if it cannot."""
    keys, plan = search.keys, search.plan
    if search.pairwise or max(rows, keys._contents.count) < FEWEST_ITEMS or keys._result_shape:
        return search
    linear = linear_parts(search.family, keys.setup.construction)
    if not (linear.key or linear.ciphertext) or search.bounds.low > search.bounds.high:
        return search
    if linear.key and plan.prepare_once and packs_keys(rows, keys._contents.count):
        plan = plan._replace(prepare_once=False, prepare_in_block=True)
    return PackingSearch(
        family=search.family,
        keys=keys,
        like=search.like,
        bounds=search.bounds,
        plan=plan,
        pairwise=False,
        stop_at_miss=search.stop_at_miss,
        linear=linear,
        outlook=search.outlook,
    )


@dataclass(frozen=True, eq=False, repr=False)
class PackingSearch(Search):
    """A search that works in rounds, and guesses each one's digits from the results before it."""

    linear: Linear
    _seen: dict[int | None, Seen] = field(default_factory=dict)
    """Results so far, by a tile's first key, or None for packed keys. Threads may lose some."""

    @override
    def run(self, ciphertexts: Contents, keys: Contents | None, advance: _Advance) -> Outcome:
        keys, count = self.keys._contents, ciphertexts.count
        of_keys = bool(self.linear.key) and packs_keys(count, keys.count)
        items = keys if of_keys else ciphertexts
        linear = self.linear.key if of_keys else self.linear.ciphertext
        is_enough = count > 0 and items.count >= FEWEST_ITEMS
        if not (is_enough and linear and _share_the_rest(items, linear)):
            return super().run(ciphertexts, None, advance)
        shape = count, keys.count
        logs, found = np.empty(shape, np.int64), np.empty(shape, np.bool_)
        # Which miss comes first depends on the tiles of keys, if there are several rows.
        tiled = not of_keys or (self.stop_at_miss and count > 1)
        step = self.plan.keys_in_tile if tiled else keys.count
        for start in range(0, keys.count, step):
            columns = slice(start, start + step)
            some, name = keys[columns], None if of_keys else start
            if self.plan.prepare_in_block and not of_keys:
                parts = planner.prepared(some.parts[0].group, some.parts, "pairing", count)
                some = replace(some, parts=parts)
            sheet = _Sheet(self, some, ciphertexts, self._seen.get(name, Seen()), of_keys=of_keys)
            logs[:, columns], found[:, columns], miss = sheet.fill(advance)
            self._seen[name] = sheet.seen
            if miss:
                return Outcome(logs, found, (miss[0], start + miss[1]))
        return Outcome(logs, found)


def _share_the_rest(items: Contents, linear: Sequence[int]) -> bool:
    """Returns whether all items have the same parts, but for the linear ones."""
    rest = (part for i, part in enumerate(items.parts) if i not in linear)
    return all(part.group.is_identity(part - part[0]).all() for part in rest)


class _Sheet:
    """Some keys on some ciphertexts. Its arrays have a row for each item of the side that it packs.

    Results are counted from the lower bound. One that is known may still be outside the bounds.
    """

    def __init__(
        self, search: PackingSearch, keys: Contents, rows: Contents, seen: Seen, *, of_keys: bool
    ) -> None:
        self._search, self.seen, self._of_keys = search, seen, of_keys
        self._items, self._others = (keys, rows) if of_keys else (rows, keys)
        self._linear = search.linear.key if of_keys else search.linear.ciphertext
        self._work = PackingCosts.of(keys, rows, self._linear, of_keys=of_keys)
        self._width = search.bounds.high - search.bounds.low
        construction = search.keys.setup.construction
        base = construction.log_base(tuple(part[0] for part in keys.parts))
        self._base = construction.G.generator(search.keys._log_group) if base is None else base
        shape = self._items.count, self._others.count
        self._results, self._known = np.zeros(shape, np.int64), np.zeros(shape, np.bool_)

    def fill(self, advance: _Advance) -> Outcome:
        """Returns all results, with the ciphertexts down, whichever side is packed."""
        start = 0
        misses: list[_Place] = []
        while start < self._items.count and not self._includes_first_miss(misses):
            done = self._round(start, advance, misses)
            self.seen = self.seen.after(self._results[done], self._known[done])
            start = done.stop
        found = self._known & ~self._outside(slice(None))
        logs = np.where(found, self._results + self._search.bounds.low, 0)
        return Outcome(self._turned(logs), self._turned(found), min(misses, default=None))

    def _includes_first_miss(self, misses: list[_Place]) -> bool:
        if misses and self._of_keys:  # a later key may still miss on an earlier row
            return min(misses)[0] == 0
        return bool(misses)

    def _turned(self, a: _Table) -> _Table:
        return a.T if self._of_keys else a

    def _outside(self, items: slice) -> Flags:
        results = self._results[items]
        return self._known[items] & ((results < 0) | (results > self._width))

    def _round(self, start: int, advance: _Advance, misses: list[_Place]) -> slice:
        """Decrypts some items from this one on, and says which."""
        work, left = self._work, self._items.count - start
        with tables_within(work.table_bytes):
            size, packing = work.next_round(
                self.seen, left, self._width, cached_table_size(self._base)
            )
        items = self._items[start : start + size]
        if packing is None:
            self._plainly(self._search, items, np.arange(start, start + size), advance, misses)
            return slice(start, start + size)
        packed = PackedRound(self._search, items, self._others, self._linear, work, packing)
        with tables_within(work.table_bytes):
            results, right = packed.run(advance)
        done = slice(start, start + len(results))
        self._results[done], self._known[done] = results, right[:, None]
        if self._search.stop_at_miss:
            outside = np.argwhere(self._turned(self._outside(done)))
            if len(outside):
                misses.append(self._place(outside[0], np.arange(done.start, done.stop)))
        wrong = start + np.flatnonzero(~right)
        if len(wrong):
            retry = replace(self._search, outlook=None)  # these are no fair sample
            self._plainly(retry, self._items.take(wrong), wrong, lambda _: advance(0), misses)
        return done

    def _plainly(
        self,
        search: Search,
        items: Contents,
        places: Integers,
        advance: _Advance,
        misses: list[_Place],
    ) -> None:
        keys, rows = (items, self._others) if self._of_keys else (self._others, items)
        plan = search.plan if self._of_keys else search.plan._replace(prepare_in_block=False)
        plain = replace(search, keys=search.keys._with(keys), plan=plan)
        logs, found, miss = Search.run(plain, rows, None, advance)
        if miss:
            misses.append(self._place(miss, places))
            return
        self._results[places] = self._turned(np.where(found, logs - search.bounds.low, 0))
        self._known[places] = self._turned(found)

    def _place(self, among: _Place | Integers, places: Integers) -> _Place:
        """Returns a result's row and column, from those among the items at these places."""
        row, column = map(int, among)
        return (row, int(places[column])) if self._of_keys else (int(places[row]), column)
