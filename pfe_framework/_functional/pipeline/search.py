"""One block of ciphertexts against the keys: tiles, and their discrete logs."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..._core.aliases import Flags, Integers
from ..._core.errors import FormatError, PluginError
from ..._core.groups.arrays import Array
from ..._core.groups.batch import MANY_USES
from ..._core.groups.layouts import common_shape
from ..._core.groups.logs import discrete_logs
from ..._inputs.bounds import Bounds
from .. import planner
from ..batches import Ciphertext, Key
from ..codec import Contents
from ..family import SomeFamily, Tile
from ..forms import Clear
from .outlook import FIRST_SAMPLE, Outlook

_Index = tuple[slice, None] | None


class Outcome(NamedTuple):
    """Results in integer units, with a row for each ciphertext, and which of them were found."""

    logs: Integers
    found: Flags
    miss: tuple[int, int] | None = None
    """Where a search that ends at its first miss has ended. The arrays then mean nothing."""


class Terms(NamedTuple):
    """What a search needs to know beside its keys and the shape of its ciphertexts."""

    bounds: Bounds
    rows: int
    """How many ciphertexts there are in all."""
    pairwise: bool
    stop_at_miss: bool = False
    is_shared: bool = False
    """Whether other processes take some of the ciphertexts."""


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """All that decrypting a block needs. If it is pairwise, each block brings its own keys."""

    family: SomeFamily
    keys: Key
    like: Ciphertext
    bounds: Bounds
    plan: planner.DecryptionPlan
    pairwise: bool
    stop_at_miss: bool
    outlook: Outlook | None = field(default=None, kw_only=True)
    """None unless this process meets a known number of results, whose logs share a table."""

    @staticmethod
    def of(family: SomeFamily, keys: Key, like: Ciphertext, terms: Terms) -> "Search":
        """Plans a search that does not pack."""
        group, pairwise = keys.setup.construction.G, terms.pairwise
        plan = planner.plan_decryption(
            group, keys._contents, like._contents, terms.rows, pairwise=pairwise
        )
        search = Search(family, keys, like, terms.bounds, plan, pairwise, terms.stop_at_miss)
        if terms.is_shared or terms.rows == MANY_USES or keys.setup.construction.base_varies:
            return search
        results = terms.rows * keys._results_each * (1 if pairwise else keys._contents.count)
        start = min(max(terms.bounds.low, 0), terms.bounds.high)
        return replace(search, outlook=Outlook(results, start))

    def prepared(self, rows: int) -> "Search":
        """Returns the search with its keys prepared for so many ciphertexts, if that pays."""
        return replace(self, keys=self.keys._prepared(rows)) if self.plan.prepare_once else self

    def run(
        self, ciphertexts: Contents, keys: Contents | None, advance: Callable[[int], object]
    ) -> Outcome:
        each = self.keys._results_each
        shape = ciphertexts.count, each * (1 if self.pairwise else self.keys._contents.count)
        logs, found = np.empty(shape, np.int64), np.empty(shape, np.bool_)
        for rows, across, some, index in self._tiles(ciphertexts.count, keys):
            columns = slice(each * across.start, each * across.stop)
            tile = self._tile(some, index, ciphertexts, rows)
            values, base = self._values(tile)
            outcome = self._logs(tile, values, base)
            logs[rows, columns], found[rows, columns], miss = outcome
            if miss:
                return Outcome(logs, found, (rows.start + miss[0], columns.start + miss[1]))
            advance(outcome.logs.size)
        return Outcome(logs, found)

    def _tiles(
        self, count: int, own_keys: Contents | None
    ) -> Iterator[tuple[slice, slice, Contents, _Index]]:
        """Yields each tile's rows, columns and keys, and the index that lays the keys out."""
        plan, keys, group = self.plan, self.keys._contents, self.keys.setup.construction.G
        if own_keys is not None:
            for rows in planner.tiles(group, count, plan.elements):
                yield rows, slice(0, 1), own_keys, (rows, None)
            return
        total = keys.count
        for start in range(0, total if count else 0, plan.keys_in_tile):
            columns = slice(start, start + plan.keys_in_tile)
            some = keys if plan.keys_in_tile >= total else keys[columns]
            if plan.prepare_in_block and count > 1:
                some = replace(some, parts=planner.prepared(group, some.parts, "pairing", count))
            for rows in planner.tiles(group, count, plan.elements * some.count, plan.least_rows):
                yield rows, columns, some, None

    def count_absent(self, ciphertexts: Contents, own_keys: Contents | None) -> int:
        """Returns how many results the family calls absent."""
        total = 0
        for rows, _, keys, index in self._tiles(ciphertexts.count, own_keys):
            absent = self.family.absent(self._tile(keys, index, ciphertexts, rows))
            total += 0 if absent is None else int(absent.sum())
        return total * self.keys._results_each

    def values(self, keys: Contents, ciphertexts: Contents) -> tuple[Array, Array]:
        """Returns what one tile decrypts to, with the ciphertexts down; and the logs' base."""
        return self._values(self._tile(keys, None, ciphertexts, slice(None)))

    def _tile(
        self, keys: Contents, index: _Index, ciphertexts: Contents, rows: slice
    ) -> Tile[Clear]:
        ids = self.family.bound_ids(ciphertexts.ids)
        return Tile(
            tuple(part[index] for part in keys.parts),
            tuple(part[rows, None] for part in ciphertexts.parts),
            None if keys.clear is None else keys.clear[index],
            ids[rows] if ids else None,
            self.like.description.attributes,
            self.keys.setup,
        )

    def _values(self, tile: Tile[Clear]) -> tuple[Array, Array]:
        construction = self.keys.setup.construction
        group = construction.G
        made = self.family.decrypt(construction, tile)
        if not isinstance(made, tuple):
            raise PluginError(f"the decrypt of {construction.name} must return Logarithm(value)")
        values, base = made
        lead = common_shape(tile.key[0].shape[:-1], tile.ciphertext[0].shape[:-1])
        count = math.prod(lead) * self.keys._results_each
        if values.shape[: len(lead)] != lead or values.size != count:
            raise PluginError(
                f"the decrypt of {construction.name} gave a value of the shape {values.shape}, "
                f"not {lead}. Parts have axes for the ciphertexts and the keys before their own, "
                "so index them as in a[..., 0]"
            )
        if base is None:
            base = group.generator(values.kind)
        elif group.is_identity(base).any():
            raise FormatError(
                "a key or a ciphertext is not valid: "
                "it makes the base of the discrete log the identity"
            )
        return values, base

    def _logs(self, tile: Tile[Clear], values: Array, base: Array) -> Outcome:
        group = self.keys.setup.construction.G
        if len(values.shape) > 2:  # each key gives several results
            shape = len(values), values.size // len(values)
            base = base.broadcast(values.shape).reshape(*shape) if base.shape else base
            values = values.reshape(*shape)
        if self.stop_at_miss:  # each miss costs a search of all the bounds
            return self._logs_in_runs(values, base, planner.searches(values))
        if (absent := self.family.absent(tile)) is not None:
            # So that these do not miss, they become the first value searched.
            absent = absent.repeat(self.keys._results_each, axis=-1)
            first = min(max(self.bounds.low, 0), self.bounds.high)
            weights = np.stack([~absent, absent * first], axis=-1)
            values = group.combine(group.join(values[..., None], base[..., None]), weights)
            logs, found = self._search(values, base)
            return Outcome(logs, found & ~absent)
        is_long = values.size > 4 * FIRST_SAMPLE
        if is_long and self.outlook and self.outlook.is_blind and not base.shape:
            runs = slice(0, FIRST_SAMPLE), slice(FIRST_SAMPLE, values.size)
            return self._logs_in_runs(values, base, runs)
        return Outcome(*self._search(values, base))

    def _logs_in_runs(self, values: Array, base: Array, runs: Iterable[slice]) -> Outcome:
        """Searches the values in row order. With `stop_at_miss`, no run follows a miss."""
        shape = values.shape
        logs, found = np.empty(values.size, np.int64), np.empty(values.size, np.bool_)
        values = values.reshape(values.size)
        if base.shape:
            base = base.reshape() if base.size == 1 else base.broadcast(shape).reshape(values.size)
        miss = None
        for run in runs:
            logs[run], found[run] = self._search(values[run], base[run] if base.shape else base)
            if self.stop_at_miss and not found[run].all():
                miss = divmod(run.start + int(found[run].argmin()), shape[-1])
                break
        return Outcome(logs.reshape(shape), found.reshape(shape), miss)

    def _search(self, values: Array, base: Array) -> tuple[Integers, Flags]:
        reused = not self.keys.setup.construction.base_varies
        logs, found = discrete_logs(values, base, self.bounds.low, self.bounds.high, reused=reused)
        if self.outlook and not base.shape:
            self.outlook.after(logs.size, logs[found], base)
        return logs, found
