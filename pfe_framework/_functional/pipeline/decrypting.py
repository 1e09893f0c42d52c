"""Decryption."""

import contextlib
import functools
import math
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..._core.errors import MismatchError, ShapeError
from ..._core.groups.batch import MANY_USES
from ..._core.progress import Progress, reporting
from ..._core.stored import to_bytes
from ..._inputs.bounds import Bounds, Units
from .. import planner
from ..batches import Ciphertext, Items, Key, check_pair
from ..binding import Binding, load_own
from ..codec import Block, Encoded, Ids
from . import streams
from .packing.digits import linear_parts
from .packing.search import with_packing
from .pairwise import PairedIds, check_counts
from .results import Errors, Results, check_errors, first_miss, present
from .search import Outcome, Search
from .streams import Stream
from .suggest_bounds import Misses
from .workers import Workers, spread

Pair = tuple[Block, Block | None]
"""Ciphertexts, and their keys if each has its own."""


def _search(
    scheme: Binding, keys: Key, like: Ciphertext, bounds: Bounds, rows: int, *how: bool
) -> Search:
    """For so many ciphertexts in all. `how` is `pairwise` and `stop_at_miss`."""
    plan = planner.plan_decryption(
        scheme.group, keys._contents, like._contents, rows, pairwise=how[0]
    )
    search = Search(scheme.family, keys, like, bounds, plan, *how)
    return with_packing(search, rows).prepared(rows)


def _terms(scheme: Binding, keys: Key, like: Ciphertext, bounds: object) -> tuple[Units, Bounds]:
    check_pair(keys, like)
    units = Units(keys.scale, *[like.scale] * scheme.family.degree)
    return units, units.bounds(bounds)


def decrypt(
    scheme: Binding,
    key: object,
    ciphertext: object,
    bounds: object,
    pairwise: bool,
    errors: Errors,
    progress: Progress,
) -> Any:
    """In memory, where one batch is a single block."""
    keys = scheme.own(key, Key)
    if scheme.family.joins or keys.outputs or isinstance(ciphertext, list | tuple | Stream):
        return Decryption(scheme, keys, ciphertext, bounds, pairwise, errors).whole(progress)
    ciphertexts = scheme.own(ciphertext, Ciphertext)
    check_errors(errors)
    units, limits = _terms(scheme, keys, ciphertexts, bounds)
    m, k = ciphertexts._contents.count, keys._contents.count
    if pairwise:
        check_counts(k, m, keys.is_batch and ciphertexts.is_batch)
        PairedIds().check(keys.ids, ciphertexts.ids)
    shape = [m] * ciphertexts.is_batch + [k] * (keys.is_batch and not pairwise)
    with reporting(progress, "Decrypting", m if pairwise else m * k) as advance:
        search = _search(scheme, keys, ciphertexts, limits, m, bool(pairwise), False)
        own_keys = keys._contents if pairwise else None
        logs, found, _ = outcome = search.run(ciphertexts._contents, own_keys, advance)
    misses = Misses(scheme.family, keys, ciphertexts, units, limits) if errors == "raise" else None
    if misses:
        misses.keep(ciphertexts._contents, own_keys, outcome)
    return present(logs.reshape(shape), found.reshape(shape), units, limits, misses)


class NoCiphertexts(MismatchError):
    """Without a first batch, the scale and the shape of the results are not known."""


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
        self._scheme, self._errors = scheme, errors
        keys = streams.of_one(scheme, key, Key)
        whole = functools.partial(_whole_keys, scheme, key, keys)
        held = whole() if scheme.family.joins else None
        self._joined: tuple[Key, Ciphertext] | None = None
        self.rows = rows = self._gather(keys.like if held is None else held, ciphertexts)
        self.units, self.bounds = _terms(scheme, keys.like, rows.like, bounds)
        self._own_keys, self._paired_ids = None, PairedIds()
        if pairwise:
            check_counts(keys.count, rows.count, keys.is_batch and rows.is_batch)
            self._own_keys = keys if held is None else streams.of_one(scheme, held, Key)
        self.keys = keys.like if pairwise else whole() if held is None else held
        """All of them, unless each row has its own."""
        count, outputs = self.keys._contents.count, self.keys.outputs
        self._axes = [count] * (keys.is_batch and not pairwise) + ([outputs] if outputs else [])
        self.width = math.prod(self._axes)
        """How many results a row has."""
        terms = scheme.family, self.keys, rows.like, self.units, self.bounds
        self._misses = Misses(*terms) if errors == "raise" else None

    @property
    def names(self) -> list[str]:
        """One for each of a row's results."""
        keys, outputs = self.keys, self.keys.outputs
        names = ["result"]
        if self._own_keys is None:
            names = list(keys.ids or (f"key_{i}" for i in range(keys._contents.count)))
        if not outputs:
            return names
        named = keys.columns or self.rows.like.columns
        columns = named if named and len(named) == outputs else None
        each = list(columns or (f"column_{j}" for j in range(outputs)))
        return each if len(names) == 1 else [f"{key}_{one}" for key in names for one in each]

    def _gather(self, keys: Key, given: object) -> Stream[Ciphertext]:
        """One stream of all the ciphertexts. The keys are whole if the family joins."""
        scheme, joins = self._scheme, self._scheme.family.joins
        is_one = isinstance(given, Items | Stream | str | bytes) or not isinstance(given, Iterable)
        sources = given if isinstance(given, Iterable) and not is_one else [given]
        if not joins and is_one:
            return streams.of_one(scheme, given, Ciphertext)
        if not joins:
            if stream := streams.of_several(scheme, sources, Ciphertext, keys):
                return stream
        elif batches := [self._joinable(keys, source, i) for i, source in enumerate(sources)]:
            joined = scheme.family.join(keys, batches, masking=self._errors == "mask")
            self._joined = keys, joined
            return streams.of_one(scheme, joined, Ciphertext)
        raise NoCiphertexts("there is no batch of ciphertexts to decrypt")

    def _joinable(self, keys: Key, source: object, place: int) -> Ciphertext:
        """A batch that is in memory is not copied."""
        scheme = self._scheme
        with streams.blaming(place):
            stream = streams.of_one(scheme, source, Ciphertext)
            scheme.family.check_joinable(keys, stream.like)
        return stream.whole() if isinstance(source, Stream) else scheme.own(source, Ciphertext)

    def _pairs(self, size: int) -> Generator[Pair, None, None]:
        with self.rows._blocks(size) as rows:
            if self._own_keys is None:
                yield from ((block, None) for block in rows)
                return
            with self._own_keys._blocks(size) as keys:
                for block, own in _side_by_side(rows, keys):
                    self._paired_ids.check(own.ids, block.ids)
                    yield block, own

    def _noted(self, pair: Pair, outcome: Outcome) -> tuple[Ids, Outcome]:
        if self._misses:
            self._misses.keep(*pair, outcome)
        return _ids(pair), outcome

    def _outcomes(
        self, progress: Progress, workers: Workers | None, *, stop_at_miss: bool
    ) -> Generator[tuple[Ids, Outcome], None, None]:
        scheme, keys, like = self._scheme, self.keys, self.rows.like
        pairwise, count = self._own_keys is not None, self.rows.count
        lanes = scheme.group.lanes if workers is None else workers.threads
        packs = not pairwise and bool(
            linear_parts(scheme.family, keys.setup.construction).ciphertext
        )
        size = planner.rows_to_decrypt(
            scheme.group, keys._contents, like._contents, lanes, pairwise=pairwise, packs=packs
        )
        terms = self.bounds, MANY_USES if count is None else count, pairwise, stop_at_miss
        with (
            reporting(progress, "Decrypting", (count or 0) * self.width) as advance,
            contextlib.closing(self._pairs(size)) as pairs,
        ):
            if workers is None:
                search = _search(scheme, keys, like, *terms)
                yield from (self._noted(pair, _run(search, pair, advance)) for pair in pairs)
                return
            # Names stay here, and so do ids unless they are part of the encryption.
            sent = anonymous(keys), anonymous(like)
            build = functools.partial(_on_worker, *sent, terms, workers.backend, workers.threads)
            tasks = ((pair, _task(pair, scheme.family.binds_ids)) for pair in pairs)
            with contextlib.closing(spread(workers, build, tasks)) as outcomes:
                for pair, outcome in outcomes:
                    advance(0 if outcome.miss else outcome.logs.size)
                    yield self._noted(pair, outcome)

    def results(
        self, progress: Progress, workers: Workers | None = None
    ) -> Generator[Results, None, None]:
        """Block by block. Unless misses are masked, the first one ends it.

        Pairs of unlike ids give results only at the end, when no id can turn up on the other side.
        """
        start, misses = 0, self._misses
        held: list[Results] = []
        with contextlib.closing(
            self._outcomes(progress, workers, stop_at_miss=misses is not None)
        ) as blocks:
            for ids, (logs, found, miss) in blocks:
                if miss and misses:
                    row, column = miss[0], miss[1] if self._axes else None
                    name, advice = ids[row] if ids else None, misses.advice(None)
                    raise first_miss(start + row, column, name, self.bounds, advice)
                shape = len(logs), *self._axes
                logs, found = logs.reshape(shape), found.reshape(shape)
                results = Results(start, ids, present(logs, found, self.units, self.bounds, misses))
                start += len(logs)
                if self._paired_ids.first_unlike:
                    held.append(results)
                else:
                    yield results
        yield from held

    def count_absent(self) -> int:
        """Returns how many of the masked results lack a client's row. The others are misses."""
        if self._joined is None:
            return 0
        scheme, (keys, rows), pairwise = self._scheme, self._joined, self._own_keys is not None
        plan = planner.plan_decryption(
            scheme.group, keys._contents, rows._contents, rows._contents.count, pairwise=pairwise
        )
        search = Search(scheme.family, keys, rows, self.bounds, plan, pairwise, False)
        return search.count_absent(rows._contents, keys._contents if pairwise else None)

    def whole(self, progress: Progress, workers: Workers | None = None) -> Any:
        """What `decrypt` gives, or raises, for the whole batch."""
        none = np.empty((0, self.width), np.int64), np.empty((0, self.width), np.bool_)
        with contextlib.closing(self._outcomes(progress, workers, stop_at_miss=False)) as blocks:
            done = [none, *((outcome.logs, outcome.found) for _, outcome in blocks)]
        logs, found = (np.concatenate(arrays) for arrays in zip(*done, strict=True))
        shape = [len(logs)] * self.rows.is_batch + self._axes
        logs, found = logs.reshape(shape), found.reshape(shape)
        return present(logs, found, self.units, self.bounds, self._misses)


def _whole_keys(scheme: Binding, given: object, keys: Stream[Key]) -> Key:
    """Keys that are in memory stay as they are, since they may be prepared."""
    return scheme.own(given, Key) if isinstance(given, Key) else keys.whole()


def _side_by_side(rows: Iterator[Block], keys: Iterator[Block]) -> Iterator[tuple[Block, Block]]:
    """Blocks of one length, wherever each stream is cut."""
    a, b = next(rows, None), next(keys, None)
    while a is not None and b is not None:
        count = min(a.count, b.count)
        yield a[:count], b[:count]
        a = a[count:] if count < a.count else next(rows, None)
        b = b[count:] if count < b.count else next(keys, None)
    if a is not b:
        fewer = "ciphertexts" if a is None else "keys"
        raise ShapeError(f"pairwise needs as many keys as ciphertexts, but the {fewer} ended first")


def _ids(pair: Pair) -> Ids:
    rows, keys = pair
    return keys.ids if rows.ids is None and keys is not None else rows.ids


def _run(search: Search, pair: Pair, advance: Callable[[int], object] = int) -> Outcome:
    rows, keys = pair
    own_keys = None if keys is None else keys.decoded(search.keys._contents)
    return search.run(rows.decoded(search.like._contents), own_keys, advance)


def anonymous(items: Items) -> bytes:
    contents, description = (
        replace(items._contents, ids=None),
        replace(items.description, columns=None),
    )
    return to_bytes(replace(items, description=description, _contents=contents))


def _task(pair: Pair, with_ids: bool) -> tuple[Encoded, Encoded | None]:
    rows, keys = pair
    sent = replace(rows.encoded(), ids=rows.ids if with_ids else None)
    return sent, None if keys is None else replace(keys.encoded(), ids=None)


def _on_worker(
    keys: bytes,
    like: bytes,
    terms: tuple[Bounds, int, bool, bool],
    backend: str | None,
    threads: int,
) -> Callable[[Pair], Outcome]:
    scheme, held = load_own(keys, Key, backend, threads)
    _, empty = load_own(like, Ciphertext, backend, threads)
    return functools.partial(_run, _search(scheme, held, empty, *terms))
