"""`pfe.Index`: the server's side of encrypted search."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ..._core.aliases import Integers
from ..._core.errors import InputError, OutOfRangeError, option
from ..._core.groups.logs import tables_within
from ..._core.limits import whole_number
from ..._core.progress import Progress, reporting
from ..._core.protocols import DecryptionKey
from ..._core.registry.backends import thread_count
from ..._core.registry.discovery import registry
from ..._core.storage.atomic import PathLike
from ..._core.storage.sqlite_files import Damage
from ..._functional import planner
from ..._functional.batches import Ciphertext, Key, check_pair
from ..._functional.pipeline.packing.digits import Digits
from ..._functional.pipeline.results import Errors, FirstMiss, check_errors
from ..._functional.pipeline.streams import Stream
from ..._functional.pipeline.workers import Workers
from ..._functional.ranking import Ranking
from ..._inputs.bounds import Bounds, Units
from ..._inputs.ids import is_one_id, spell_all
from .add_and_remove import Change
from .cache import Cache
from .database import Changed, Database
from .hits import Hits
from .packs import choose_digits
from .row_format import RowFormat, check_indexer
from .rows_and_queries import IndexRows, Query, incoming, to_query
from .scan import Scan
from .snapshot import Snapshot
from .store import UNPARTITIONED, RowBlock, Store
from .version_1 import open_store, upgraded_store

MEMORY = 256 << 20
_LEAST_TABLE_BYTES = 8 << 20
_MOST_KEYS = 64  # at a time

Addable = Ciphertext | IndexRows | Stream[Ciphertext]
Answer = TypeVar("Answer")


class _SearchRequest(NamedTuple):
    query: Query
    k: int
    smallest: bool
    bounds: object
    errors: Errors
    progress: Progress
    workers: Workers | None


class Index:
    """The server's side of encrypted search: stores encrypted rows, and ranks them for a query.

    An index is one SQLite file, and holds no secret. The server does learn the ids, and every score
    that it computes. Each change is one transaction, and a search sees the file as it was at one
    moment.

    Threads and processes may share a file, and a reader needs no right to write. Writers take
    turns. A writer also waits for a search that has more rows to read than fit in a quarter of its
    memory, and searches wait for a change of over 64 MiB. A call waits for up to an hour. A fork
    waits for up to a minute, until no other thread is using the file. A child that was forked in
    the middle of a call cannot use that index.

    `len(index)` counts the rows, `id in index` tests for one, and iterating gives the ids in sorted
    order. Use the index in a `with` statement, or call `close`.

    Args:
        path: The index's file. Keep it on a local disk.
        backend: The backend that computes the scores, as for `scheme`.
        threads: The number of threads to use. The default is all cores.
        memory: The most bytes to keep between searches. A quarter of this, or at least 8 MiB, is
            for the look-up table that finds scores. The rest caches rows, and rows that do not fit
            are read again for each search.
        create: Whether to create the file if it does not exist.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        backend: str | None = None,
        threads: int | None = None,
        memory: int = MEMORY,
        create: bool = True,
    ) -> None:
        if backend is not None:
            registry().backend(backend)
        self._backend, self._threads = backend, thread_count(threads)
        memory = whole_number(memory, "memory", 0)
        self._cache = Cache(memory - memory // 4)
        self._table_bytes = max(memory // 4, _LEAST_TABLE_BYTES)
        self._database = Database(path, create=create)
        self._closed = False
        self._digits: Digits | None = None
        """The digits of the packs in the cache, for a file that has none."""

    def __repr__(self) -> str:
        return f"<index {self._database.name}{', closed' if self._closed else ''}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise InputError("an open index cannot be pickled or copied; open its path again")

    def close(self) -> None:
        """Frees the cached rows. Nothing needs saving, since every change is on disk already."""
        self._closed = True
        self._cache.keep_only(())

    def _opened(self) -> Database:
        if self._closed:
            raise InputError(f"the index {self._database.name} is closed")
        return self._database

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Store]:
        with self._opened().reading() as connection:
            yield open_store(connection)

    def _ask(self, question: Callable[[Store], Answer]) -> Answer:
        """Returns the answer from one transaction, and asks again if the file changed under it."""
        while True:
            with contextlib.suppress(Changed), self._reading() as store:
                return question(store)

    @contextlib.contextmanager
    def _changing(self, progress: Progress) -> Iterator[Change]:
        with self._opened().writing() as connection:
            change = Change(upgraded_store(connection), self._backend, self._threads)
            yield change
            change.finish(progress)

    def __len__(self) -> int:
        return self._ask(lambda store: store.head.count)

    def __contains__(self, name: object) -> bool:
        names = spell_all(name) if is_one_id(name) else ()
        return self._ask(lambda store: store.head.count > 0 and any(map(store.find, names)))

    def __iter__(self) -> Iterator[str]:
        """Iterates over the ids, in sorted order."""
        return iter(sorted(self._ask(Store.ids)))

    def add(
        self,
        ciphertexts: Addable | Iterable[Addable],
        *,
        replace: bool = False,
        partitions: Any = None,
        bounds: tuple[float, float] | None = None,
        progress: Progress = None,
    ) -> None:
        """Adds encrypted rows. If any row is refused, none is added.

        Args:
            ciphertexts: The rows from `Indexer.encrypt`, a batch of ciphertexts, a stream, or a
                list of these. Every row needs an id. All rows of an index must have the same setup,
                scale and column names.
            replace: Replace a row whose id is already in the index, instead of refusing it.
            partitions: For one plain batch, the number of each row's partition. An indexer's rows
                already have this.
            bounds: For plain ciphertexts, the scores to expect, as for `pack`. An indexer's rows
                already have this.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            InputError: A row has no id, or its id is taken; or the index would have more rows than
                their indexer's `capacity`.
            MismatchError: The rows do not belong with those already in the index.
        """
        with self._changing(progress) as change:
            for rows in incoming(ciphertexts, partitions):
                with rows.naming():
                    change.add(rows, replace=bool(replace))
            if bounds is not None:
                change.pack(bounds, again=False)

    def remove(self, ids: Iterable[str | int] | str | int, *, progress: Progress = None) -> None:
        """Removes the rows with these ids. If any id is missing, it raises and removes none."""
        names = spell_all(ids)
        with self._changing(progress) as change:
            change.remove(names)

    def pack(self, bounds: tuple[float, float] | None, *, progress: Progress = None) -> None:
        """Speeds up searches, by also storing the rows packed two to four in one ciphertext.

        Rows that are added later are packed too. An indexer's rows are packed without this call.

        Args:
            bounds: The lowest and the highest score to expect from a key with the same scale as the
                rows. A score outside them is still correct, but takes longer. None, or bounds that
                are too wide to help, remove the packed rows.
            progress: `True` draws a progress bar. A function is called with (done, total).
        """
        with self._changing(progress) as change:
            change.pack(bounds, again=True)

    def search(
        self,
        key: DecryptionKey | Query,
        k: int = 10,
        *,
        bounds: tuple[float, float] | None = None,
        smallest: bool | None = None,
        partitions: Any = None,
        errors: Errors = "raise",
        progress: Progress = None,
        workers: Workers | None = None,
    ) -> Hits:
        """Scores the rows against a query, and returns the best k.

        Args:
            key: A query from `Indexer.query`, which brings its own `bounds`, `smallest` and
                `partitions`. It may also be a plain key or a batch of keys, whose scores are the
                results of `decrypt`.
            k: How many rows to return for each query.
            bounds: The lowest and the highest score to look for, as for `decrypt`.
            smallest: Rank the smallest scores first, as for distances.
            partitions: The numbers of the partitions to search: one list for all keys, or a list
                for each key. Rows that are in no partition are always searched.
            errors: With "mask", a row whose score is outside the bounds is left out.
            progress: `True` draws a progress bar. A function is called with (done, total).
            workers: A `dask.Cluster` on which to compute the scores.

        Returns:
            The ids and scores, best first. Equal scores are ordered by id.

        Raises:
            MismatchError: The query was made with another master key or indexer than the rows.
            OutOfRangeError: A score is outside the bounds.
            FormatError: A stored row is damaged.
        """
        k, query = whole_number(k, "k"), to_query(key, partitions)
        check_errors(errors)
        least_first = query.smallest if smallest is None else bool(smallest)
        job = _SearchRequest(query, k, least_first, bounds, errors, progress, workers)
        room = self._table_bytes
        while True:
            try:
                with tables_within(self._table_bytes):
                    hits = self._search(job, room)
            except Changed:
                room = -1  # so that the next try keeps its transaction
            except Damage as error:  # found in what was read ahead
                raise self._database.damaged(error) from None
            else:
                return hits if query.key.is_batch else hits[0]

    def _search(self, job: _SearchRequest, room: int) -> Hits:
        """Searches once. Changes go on meanwhile, if the uncached blocks fit in `room` bytes."""
        query = job.query
        rankings = [Ranking[str](job.k, smallest=job.smallest) for _ in range(query._count)]
        with contextlib.ExitStack() as transaction:
            store = transaction.enter_context(self._reading())
            row_format, scales = None, []
            if store.head.template:
                row_format = RowFormat.of(store.head, self._backend, self._threads)
                scales = [row_format.like.scale] * row_format.scheme.family.degree
            units = Units(query.key.scale, *scales)
            limits = units.bounds(query._bounds(units) if job.bounds is None else job.bounds)
            if row_format:
                keys, blocks = _own_keys(store, row_format, query), store.blocks()
                plan = _plan(row_format, keys, query.partitions, blocks)
                self._cache.keep_only({block.checksum for block in blocks})
                reached = {block for _, some in plan for block in some}
                digits = row_format.digits
                if not (digits or job.workers):
                    digits = self._cached_digits(row_format, limits)
                unread = [
                    b for b in reached if job.workers or (b.checksum, digits) not in self._cache
                ]
                snapshot = Snapshot(store, self._reading)
                # With its share of a pack, a row takes less than three times its own bytes.
                if 3 * row_format.like._contents.item_bytes * sum(b.size for b in unread) <= room:
                    snapshot.read_ahead(sorted(unread))
                    transaction.close()
                scan = Scan(
                    snapshot=snapshot,
                    row_format=row_format,
                    cache=self._cache,
                    needed=frozenset(block.checksum for block in reached),
                    digits=digits,
                    units=units,
                    bounds=limits,
                    errors=job.errors,
                    workers=job.workers,
                )
                _rank(scan, keys, plan, rankings, job.progress)
        dtype = np.dtype(np.float64 if units.scaled else np.int64)
        return Hits._of([ranking.best() for ranking in rankings], dtype)

    def _cached_digits(self, row_format: RowFormat, bounds: Bounds) -> Digits | None:
        """Returns how to pack rows in the cache. Packs for earlier bounds serve any within them."""
        held = self._digits
        if not (held and held.low <= bounds.low and bounds.high < held.low + held.radix):
            self._digits = choose_digits(row_format.scheme, row_format.like, bounds) or held
        return self._digits


Plan = list[tuple[slice, list[RowBlock]]]
"""The steps of a search: some of the keys, and the blocks that they reach."""


def _own_keys(store: Store, row_format: RowFormat, query: Query) -> Key:
    """Returns the query's keys as a batch on the index's backend, if they suit the rows."""
    keys = row_format.scheme.own(query.key, Key)
    check_pair(keys, row_format.like)
    check_indexer(store.head, query.fingerprint, "the query comes")
    return keys._with(keys._contents)


def _plan(
    row_format: RowFormat, keys: Key, partitions: Integers | None, blocks: list[RowBlock]
) -> Plan:
    count = len(keys)
    if partitions is None:
        group, like = row_format.scheme.group, row_format.like._contents
        fit = planner.plan_decryption(group, keys._contents, like, 2, pairwise=False).keys_in_tile
        step = min(fit, _MOST_KEYS)
        return [(slice(start, start + step), blocks) for start in range(0, count, step)]
    by_partition: defaultdict[int, list[RowBlock]] = defaultdict(list)
    for block in blocks:
        by_partition[block.partition].append(block)
    probed = ({UNPARTITIONED, *own} for own in partitions.tolist())
    return [
        (slice(i, i + 1), sorted(block for number in own for block in by_partition[number]))
        for i, own in enumerate(probed)
    ]


def _rank(
    scan: Scan, keys: Key, plan: Plan, rankings: list[Ranking[str]], progress: Progress
) -> None:
    total = sum(len(rankings[some]) * block.size for some, blocks in plan for block in blocks)
    with reporting(progress, "Searching", total) as advance:
        for some, blocks in plan:
            try:
                with contextlib.closing(scan.scores(keys[some], blocks)) as scored:
                    for ids, scores in scored:
                        for ranking, own in zip(rankings[some], scores.T, strict=True):
                            ranking.offer(ids, own)
                        advance(scores.size)
            except FirstMiss as miss:
                which = f" under key {some.start + miss.column}" if len(keys) > 1 else ""
                advice = ". " + miss.advice if miss.advice else ""
                raise OutOfRangeError(
                    f"the score of the row {miss.id!r}{which} is not within the bounds "
                    f"{list(miss.bounds)}; widen them, or leave such rows out with "
                    + option('errors="mask"', "--allow-misses")
                    + advice,
                    miss.bounds,
                ) from None
