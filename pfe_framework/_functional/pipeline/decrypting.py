"""Decryption: of one batch in memory, or of a stream of blocks."""

import contextlib
import functools
import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..._core.errors import ShapeError
from ..._core.groups.batch import MANY_USES
from ..._core.progress import Progress, reporting
from ..._core.stored import to_bytes
from ..._inputs.bounds import Units
from .. import planner
from ..batches import Ciphertext, Items, Key, check_pair
from ..binding import Binding, load_own
from ..codec import Block, Encoded, Ids
from ..family import SomeFamily
from . import streams
from .gathering import gathering_for, is_several
from .packing.digits import linear_parts
from .packing.search import with_packing
from .pairwise import PairedIds, check_counts
from .results import Errors, Results, check_errors, first_miss, present
from .search import Outcome, Search, Terms
from .streams import Stream
from .suggest_bounds import Misses
from .workers import Workers, spread

Pair = tuple[Block, Block | None]
"""Ciphertexts, and their keys if each has its own."""


def _fastest_search(scheme: Binding, keys: Key, like: Ciphertext, terms: Terms) -> Search:
    plain = Search.of(scheme.family, keys, like, terms)
    return with_packing(plain, terms.rows).prepared(terms.rows)


def _units(scheme: Binding, keys: Key, like: Ciphertext) -> Units:
    """Checks that keys and ciphertexts belong together, and returns the units of their results."""
    check_pair(keys, like)
    return Units(keys.scale, *[like.scale] * scheme.family.degree)


def _row_shape(keys: Key, *, pairwise: bool) -> tuple[int, ...]:
    """Returns the shape of one ciphertext's results."""
    if keys.is_batch and not pairwise:
        return keys._contents.count, *keys._result_shape
    return keys._result_shape


def decrypt(
    scheme: Binding,
    key: object,
    ciphertext: object,
    bounds: object,
    pairwise: bool,
    errors: Errors,
    progress: Progress,
) -> Any:
    """Returns all results. One batch in memory is a single block, and needs no stream."""
    keys = scheme.own(key, Key)
    if isinstance(ciphertext, Stream) or is_several(ciphertext):
        return Decryption(scheme, keys, ciphertext, bounds, pairwise, errors).whole(progress)
    check_errors(errors)
    rows = gathering_for(scheme, masking=errors == "mask").one_batch(keys, ciphertext)
    units = _units(scheme, keys, rows)
    limits = units.bounds(bounds, of_model=keys.encoded_by is not None)
    count = rows._contents.count
    own_keys = None
    if pairwise:
        check_counts(keys._contents.count, count, keys.is_batch and rows.is_batch)
        PairedIds().check(keys.ids, rows.ids)
        own_keys = keys._contents
    shape = _row_shape(keys, pairwise=pairwise)
    if rows.is_batch:
        shape = count, *shape

    with reporting(progress, "Decrypting", math.prod(shape)) as advance:
        search = _fastest_search(scheme, keys, rows, Terms(limits, count, bool(pairwise)))
        outcome = search.run(rows._contents, own_keys, advance)
    misses = None
    if errors == "raise":
        misses = Misses(scheme.family, keys, rows, units, limits)
        misses.keep(rows._contents, own_keys, outcome)
    return present(outcome.logs.reshape(shape), outcome.found.reshape(shape), units, limits, misses)


class Decryption:
    """Keys against a stream of ciphertexts. Making one checks all that can be checked ahead."""

    def __init__(
        self,
        scheme: Binding,
        key: object,
        ciphertexts: object,
        bounds: object,
        pairwise: bool,
        errors: Errors,
    ) -> None:
        check_errors(errors)
        self._scheme = scheme
        self._pairwise = bool(pairwise)
        self._paired_ids = PairedIds()
        gathering = gathering_for(scheme, masking=errors == "mask")
        self.gathered = gathering.gather(streams.of_one(scheme, key, Key), ciphertexts)
        keys, self.rows = self.gathered.keys, self.gathered.rows
        self.units = _units(scheme, keys.like, self.rows.like)
        self.bounds = self.units.bounds(bounds, of_model=keys.like.encoded_by is not None)
        if pairwise:
            check_counts(keys.count, self.rows.count, keys.is_batch and self.rows.is_batch)
        self.keys = keys.like if pairwise else keys.whole()
        """All keys; or an empty batch like them, if each row has its own."""
        self._row_shape = _row_shape(self.keys, pairwise=self._pairwise)
        self.width = math.prod(self._row_shape)
        """How many results a row has."""
        self._misses = None
        if errors == "raise":
            self._misses = Misses(scheme.family, self.keys, self.rows.like, self.units, self.bounds)

    @property
    def names(self) -> list[str]:
        """The name of each of a row's results."""
        keys = self.keys
        if self._pairwise:
            names = ["result"]
        else:
            names = list(keys.ids or (f"key_{i}" for i in range(keys._contents.count)))
        return keys._result_names(names, self.rows.like.columns)

    def _pairs(self, size: int) -> Generator[Pair, None, None]:
        with self.rows._blocks(size) as rows:
            if not self._pairwise:
                yield from ((block, None) for block in rows)
                return
            with self.gathered.keys._blocks(size) as keys:
                for block, own_keys in _in_step(rows, keys):
                    self._paired_ids.check(own_keys.ids, block.ids)
                    yield block, own_keys

    def _block_size(self, workers: Workers | None) -> int:
        group, keys = self._scheme.group, self.keys
        linear = linear_parts(self._scheme.family, keys.setup.construction)
        return planner.rows_to_decrypt(
            group,
            keys._contents,
            self.rows.like._contents,
            group.lanes if workers is None else workers.threads,
            pairwise=self._pairwise,
            packs=bool(linear.ciphertext) and not self._pairwise,
        )

    def _noting_misses(self, pair: Pair, outcome: Outcome) -> tuple[Ids, Outcome]:
        rows, own_keys = pair
        if self._misses:
            self._misses.keep(rows, own_keys, outcome)
        if rows.ids is None and own_keys is not None:
            return own_keys.ids, outcome
        return rows.ids, outcome

    def _outcomes(
        self, progress: Progress, workers: Workers | None, *, stop_at_miss: bool
    ) -> Generator[tuple[Ids, Outcome], None, None]:
        scheme, like, count = self._scheme, self.rows.like, self.rows.count
        terms = Terms(
            self.bounds, MANY_USES if count is None else count, self._pairwise, stop_at_miss
        )
        with (
            reporting(progress, "Decrypting", (count or 0) * self.width) as advance,
            contextlib.closing(self._pairs(self._block_size(workers))) as pairs,
        ):
            if workers is None:
                search = _fastest_search(scheme, self.keys, like, terms)
                for pair in pairs:
                    yield self._noting_misses(pair, _run(search, pair, advance))
                return
            build = functools.partial(
                _on_worker,
                anonymous(self.keys),
                anonymous(like),
                terms._replace(is_shared=True),
                workers.backend,
                workers.threads,
            )
            tasks = ((pair, _task(pair, scheme.family)) for pair in pairs)
            with contextlib.closing(spread(workers, build, tasks)) as outcomes:
                for pair, outcome in outcomes:
                    advance(0 if outcome.miss else outcome.logs.size)
                    yield self._noting_misses(pair, outcome)

    def results(
        self, progress: Progress, workers: Workers | None = None
    ) -> Generator[Results, None, None]:
        """Yields the results block by block. Unless misses are masked, the first one ends it.

        Pairs of unlike ids give results only at the end, when no id can turn up on the other side.
        """
        start, misses = 0, self._misses
        held: list[Results] = []
        blocks = self._outcomes(progress, workers, stop_at_miss=misses is not None)
        with contextlib.closing(blocks):
            for ids, (logs, found, miss) in blocks:
                if miss and misses:
                    row, column = miss
                    raise first_miss(
                        start + row,
                        column if self._row_shape else None,
                        ids[row] if ids else None,
                        self.bounds,
                        misses.advice(None),
                    )
                shape = len(logs), *self._row_shape
                logs, found = logs.reshape(shape), found.reshape(shape)
                results = Results(start, ids, present(logs, found, self.units, self.bounds, misses))
                start += len(logs)
                if self._paired_ids.first_unlike:
                    held.append(results)
                else:
                    yield results
        yield from held

    def count_absent(self) -> int:
        """Returns how many results the family has masked as absent. The others are misses."""
        rows = self.gathered.with_gaps
        if rows is None:
            return 0
        keys = self.gathered.keys.whole()
        terms = Terms(self.bounds, rows._contents.count, self._pairwise)
        own_keys = keys._contents if self._pairwise else None
        search = Search.of(self._scheme.family, keys, rows, terms)
        return search.count_absent(rows._contents, own_keys)

    def whole(self, progress: Progress, workers: Workers | None = None) -> Any:
        """Returns what `decrypt` gives for the whole batch, or raises as it does."""
        all_logs = [np.empty((0, self.width), np.int64)]
        all_found = [np.empty((0, self.width), np.bool_)]
        with contextlib.closing(self._outcomes(progress, workers, stop_at_miss=False)) as blocks:
            for _, outcome in blocks:
                all_logs.append(outcome.logs)
                all_found.append(outcome.found)
        logs, found = np.concatenate(all_logs), np.concatenate(all_found)
        shape = (len(logs), *self._row_shape) if self.rows.is_batch else self._row_shape
        logs, found = logs.reshape(shape), found.reshape(shape)
        return present(logs, found, self.units, self.bounds, self._misses)


def _in_step(rows: Iterator[Block], keys: Iterator[Block]) -> Iterator[tuple[Block, Block]]:
    """Yields pairs of blocks of one length, wherever each stream is cut."""
    a, b = next(rows, None), next(keys, None)
    while a is not None and b is not None:
        count = min(a.count, b.count)
        yield a[:count], b[:count]
        a = a[count:] if count < a.count else next(rows, None)
        b = b[count:] if count < b.count else next(keys, None)
    if a is not b:
        fewer = "ciphertexts" if a is None else "keys"
        raise ShapeError(f"pairwise needs as many keys as ciphertexts, but the {fewer} ended first")


def _run(search: Search, pair: Pair, advance: Callable[[int], object] = int) -> Outcome:
    rows, keys = pair
    own_keys = None if keys is None else keys.decoded(search.keys._contents)
    return search.run(rows.decoded(search.like._contents), own_keys, advance)


def anonymous(items: Items) -> bytes:
    """Returns a batch's bytes for a worker, without its ids and column names."""
    contents = replace(items._contents, ids=None)
    return to_bytes(replace(items._described(columns=None), _contents=contents))


def _task(pair: Pair, family: SomeFamily) -> tuple[Encoded, Encoded | None]:
    """Returns a pair as a worker gets it: with no ids but those that enter the encryption."""
    rows, keys = pair
    sent = replace(rows.encoded(), ids=family.bound_ids(rows.ids))
    return sent, None if keys is None else replace(keys.encoded(), ids=None)


def _on_worker(
    keys: bytes, like: bytes, terms: Terms, backend: str | None, threads: int
) -> Callable[[Pair], Outcome]:
    scheme, held = load_own(keys, Key, backend, threads)
    _, empty = load_own(like, Ciphertext, backend, threads)
    return functools.partial(_run, _fastest_search(scheme, held, empty, terms))
