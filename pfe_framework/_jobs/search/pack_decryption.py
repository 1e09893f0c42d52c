"""Decrypts packs under some keys, and checks the results."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Flags, Integers
from ..._core.groups.arrays import Array
from ..._core.groups.batch import MANY_USES
from ..._core.groups.logs import discrete_logs, expect_logs
from ..._functional.batches import Ciphertext, Key
from ..._functional.binding import Binding
from ..._functional.codec import Contents
from ..._functional.pipeline.packing.digits import Digits
from ..._functional.pipeline.search import Search, Terms
from ..._inputs.bounds import Bounds
from .packs import Pack

_USUAL_WEIGHT = 2  # against each of a block's first results
_FIRST_SPREAD = 1 / 32  # of a digit's range, until results are seen


class PackDecryptor:
    """Decrypts packs for one search. `products` is about how many packed rows it has, if known.

    A log takes time in proportion to its distance from a guess. So earlier results serve as
    guesses for later ones, and show how large a table the rest will repay. That changes no result.
    """

    def __init__(
        self, scheme: Binding, keys: Key, like: Ciphertext, digits: Digits, products: int | None
    ) -> None:
        uses = products or MANY_USES
        terms = Terms(Bounds(*digits.span, digits.span), uses, pairwise=False)
        self._search = Search.of(scheme.family, keys, like, terms).prepared(uses)
        self._group, self._digits = scheme.group, digits
        self._products_left = products or 0
        self._usual: NDArray[np.float64] | None = None
        """Each key's mean result in the last packs, counted from the digits' least."""
        self._expect(len(keys) * digits.radix * _FIRST_SPREAD)

    def decrypt(self, packs: Sequence[Pack]) -> list[Integers | None]:
        """Returns each pack's results under all keys, or None where one outgrows its digit."""
        ends = list(itertools.accumulate((pack.products for pack in packs), initial=0))
        spans = list(itertools.starmap(slice, itertools.pairwise(ends)))
        rows = self._group.empty("g1", (ends[-1], packs[0].width))
        for pack, span in zip(packs, spans, strict=True):
            self._group.fill(rows[span], pack.rows[:-1])
        values, base = self._values(rows)
        near = self._guesses(values, base, ends)
        logs, found = self._logs(values, base, near)

        split = self._digits.split(logs).swapaxes(1, 2)
        results = {
            i: split[span].reshape(-1, logs.shape[1])[: packs[i].count]
            for i, span in enumerate(spans)
            if found[span].all()
        }
        if results and not self._passes([packs[i] for i in results], list(results.values())):
            results = {i: own for i, own in results.items() if self._passes([packs[i]], [own])}
        self._products_left -= len(rows)
        if len(results) == len(packs):
            self._learn(np.concatenate(list(results.values())))
        return [results.get(i) for i in range(len(packs))]

    def _values(self, rows: Array) -> tuple[Array, Array]:
        """Returns the values to take logs of, and their base. A row has its parts end to end."""
        search = self._search
        ends = itertools.accumulate((part.shape[-1] for part in search.like.parts), initial=0)
        parts = tuple(rows[:, start:end] for start, end in itertools.pairwise(ends))
        return search.values(search.keys._contents, Contents(parts, None, None))

    def _logs(self, values: Array, base: Array, near: Integers) -> tuple[Integers, Flags]:
        """Returns the logs, and which were found. Each is sought outwards from its guess `near`."""
        least, most = self._digits.span
        offsets = values - self._group.combine(base[..., None], near[..., None])
        logs, found = discrete_logs(offsets, base, least - int(near.max()), most - int(near.min()))
        logs += near
        found &= (least <= logs) & (logs <= most)
        return np.where(found, logs, near), found

    def _guesses(self, values: Array, base: Array, ends: Sequence[int]) -> Integers:
        """Guesses each log from its block's first, since a block's results tend to be alike."""
        digits, starts = self._digits, list(ends[:-1])

        def logs_of(results: NDArray[np.float64]) -> Integers:
            steps = np.clip(results, 0, digits.radix - 1).astype(np.int64)
            return digits.span[0] + steps * digits.repeated(1)

        def from_low(logs: Integers) -> Integers:
            return digits.split(logs) - digits.low

        usual = self._usual
        if usual is None:
            middle = logs_of(np.full(values.shape[1:], digits.radix / 2))
            usual = from_low(self._logs(values[0], base, middle)[0]).mean(axis=-1)
        firsts = self._group.join(*(values[start : start + 1].T for start in starts)).T
        first_logs, _ = self._logs(firsts, base, np.tile(logs_of(usual), (len(starts), 1)))
        totals = from_low(first_logs).sum(axis=-1) + _USUAL_WEIGHT * usual
        near = logs_of(totals / (digits.count + _USUAL_WEIGHT)).repeat(np.diff(ends), axis=0)
        near[starts] = first_logs
        return near

    def _learn(self, results: Integers) -> None:
        steps = results - self._digits.low
        self._usual = usual = steps.mean(axis=0)
        self._expect(np.abs(steps - usual).mean(axis=0).sum())

    def _expect(self, spread: float) -> None:
        """Builds the table for results that are so far from their guesses, summed over the keys."""
        base = self._group.generator(self._search.keys._log_group)
        expect_logs(base, spread * self._digits.weights[-1] * max(self._products_left, 0))

    def _passes(self, packs: Sequence[Pack], results: Sequence[Integers]) -> bool:
        """Returns whether all these results are right, from one decryption for each key."""
        group = self._group
        sums = group.join(*(pack.rows[-1:].T for pack in packs))
        total = group.combine(sums, np.ones(len(packs), np.int64))
        claimed = np.concatenate([own[p.weighted] for p, own in zip(packs, results, strict=True)])
        marked = group.combine(group.join(*(pack.marks for pack in packs)), claimed.T)
        values, _ = self._values(total[None])
        if values.kind == "gt":
            marked = group.pair((marked[:, None], group.generator("g2")[None]))
        return bool(group.is_identity(values - marked).all())
