"""Some keys against some blocks. Packs go first, and the blocks that they fail on go plainly."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._algebra.batch import MANY_USES
from .._base.aliases import Integers
from .._base.bounds import Bounds, Units
from .._functional import planner
from .._functional.batches import Ciphertext, Key
from .._functional.binding import Binding, load_own
from .._functional.codec import Contents
from .._functional.digits import Digits
from .._functional.pipeline.decrypting import Decryption, anonymous
from .._functional.pipeline.results import Errors, first_miss
from .._functional.pipeline.search import Search
from .._functional.pipeline.streams import Blocks, Stream, joined
from .._functional.pipeline.workers import Workers, spread
from .cache import Cache
from .packs import Pack, count_points, open_packs
from .store import Block, Store
from .template import Template

Ids = tuple[str, ...]
Scores = tuple[Ids, NDArray[Any]]
"""Rows, and their results in the caller's units, which are masked if they miss the bounds."""
Sent = list[tuple[int, bytes]]

_BLOCKS_A_LANE = 8
_MOST_BLOCKS = 256  # at a time
_ELEMENTS_AT_A_TIME = 1 << 20
_ID_BYTES = 80  # beyond its text


def _search(scheme: Binding, keys: Key, like: Ciphertext, digits: Digits, rows: int) -> Search:
    plan = planner.plan_decryption(
        scheme.group, keys._contents, like._contents, rows, pairwise=False
    )
    bounds = Bounds(*digits.span, digits.span)
    return Search(scheme.family, keys, like, bounds, plan, False, False).prepared(rows)


def _on_worker(
    keys: bytes, like: bytes, digits: Digits, backend: str | None, threads: int
) -> Callable[[Sent], list[Integers | None]]:
    scheme, held = load_own(keys, Key, backend, threads)
    _, empty = load_own(like, Ciphertext, backend, threads)
    search = _search(scheme, held, empty, digits, MANY_USES)
    return lambda sent: open_packs(
        search, [Pack.decoded(stored, count, empty._contents, digits) for count, stored in sent]
    )


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One search of an index, within one transaction."""

    store: Store
    template: Template
    cache: Cache
    needed: frozenset[bytes]
    """The checksums of the blocks that any of its keys reaches."""
    digits: Digits | None
    """Those of the file's packs, or else of packs that are made for the cache."""
    units: Units
    bounds: Bounds
    errors: Errors
    workers: Workers | None

    def scores(self, keys: Key, blocks: Sequence[Block]) -> Generator[Scores, None, None]:
        """Of each row once. The keys are few enough to share a tile."""
        left = {block.number: block for block in blocks}
        if self.digits and blocks:
            with contextlib.closing(self._packed(keys, blocks, self.digits)) as opened:
                for block, ids, results in opened:
                    del left[block.number]
                    yield ids, self._within_bounds(ids, results)
        if left:
            yield from self._plain(keys, list(left.values()))

    def _within_bounds(self, ids: Ids, results: Integers) -> NDArray[Any]:
        missed = (results < self.bounds.low) | (results > self.bounds.high)
        if missed.any() and self.errors == "raise":
            row, column = np.argwhere(missed)[0].tolist()
            raise first_miss(row, column, ids[row], self.bounds)
        return np.ma.MaskedArray(self.units.numbers(results), missed)

    def _size(self, encoded_bytes: int, ids: Ids) -> int:
        """In memory, where a point has both of its coordinates."""
        return 2 * encoded_bytes + sum(4 * len(name) + _ID_BYTES for name in ids)

    def _pack(self, block: Block, digits: Digits) -> tuple[Ids, Pack] | None:
        """None if the file has no packs, and there is no room to keep one."""
        name, like = (block.checksum, digits), self.template.like._contents
        held: tuple[Ids, Pack] | None = self.cache.get(name)
        if held:
            return held
        rows, stored = self.store.read(block)
        ids, point_bytes = rows.ids or (), like.item_bytes // like.width
        size = self._size(count_points(block.size, like.width, digits) * point_bytes, ids)
        has_room = self.cache.make_room(size, self.needed, digits)
        if self.template.digits:
            held = ids, Pack.decoded(stored, block.size, like, digits)
        elif has_room:
            held = ids, Pack.of(self.template.decode(rows), digits)
        else:
            return None
        self.cache.put(name, held, size)
        return held

    def _rounds(self, blocks: Sequence[Block]) -> Iterator[list[Block]]:
        """The first are small, so that packs which do not suit the keys cost little."""
        lanes = self.template.scheme.group.lanes if self.workers is None else self.workers.threads
        elements = max(block.size for block in blocks) * self.template.like._contents.width
        most = min(_BLOCKS_A_LANE * lanes, _MOST_BLOCKS, _ELEMENTS_AT_A_TIME // elements + 1)
        rest, size = iter(blocks), 1
        while some := list(itertools.islice(rest, size)):
            yield some
            size = min(4 * size, most)

    def _here(
        self, keys: Key, blocks: Sequence[Block], digits: Digits
    ) -> Generator[tuple[list[tuple[Block, Ids]], list[Integers | None]], None, None]:
        products = sum(-(-block.size // digits.count) for block in blocks) + 1
        template = self.template
        search = functools.cache(
            lambda: _search(template.scheme, keys, template.like, digits, products)
        )
        for some in self._rounds(blocks):
            if held := {block: got for block in some if (got := self._pack(block, digits))}:
                results = open_packs(search(), [pack for _, pack in held.values()])
                yield [(block, ids) for block, (ids, _) in held.items()], results

    def _elsewhere(
        self, keys: Key, blocks: Sequence[Block], digits: Digits, workers: Workers
    ) -> Generator[tuple[list[tuple[Block, Ids]], list[Integers | None]], None, None]:
        """Ids stay here."""

        def task(some: list[Block]) -> tuple[list[tuple[Block, Ids]], Sent]:
            kept, sent = [], []
            for block in some:
                rows, stored = self.store.read(block)
                kept.append((block, rows.ids or ()))
                sent.append((block.size, stored))
            return kept, sent

        job = anonymous(keys), anonymous(self.template.like), digits
        build = functools.partial(_on_worker, *job, workers.backend, workers.threads)
        return spread(workers, build, map(task, self._rounds(blocks)))

    def _packed(
        self, keys: Key, blocks: Sequence[Block], digits: Digits
    ) -> Generator[tuple[Block, Ids, Integers], None, None]:
        """The blocks whose packs give checked results. It gives up once most have failed."""
        if self.workers is None:
            rounds = self._here(keys, blocks, digits)
        else:
            rounds = self._elsewhere(keys, blocks, digits, self.workers)
        balance = 1
        with contextlib.closing(rounds):
            for some, outcomes in rounds:
                for (block, ids), results in zip(some, outcomes, strict=True):
                    balance += -1 if results is None else 1
                    if results is not None:
                        yield block, ids, results
                if balance < 0:
                    return

    def _rows(self, block: Block) -> Contents:
        held: Contents | None = self.cache.get(name := (block.checksum, None))
        if held is None:
            rows, _ = self.store.read(block)
            held, size = self.template.decode(rows), self._size(len(rows.data), rows.ids or ())
            self.cache.make_room(size, self.needed, self.digits)
            self.cache.put(name, held, size)
        return held

    def _plain(self, keys: Key, blocks: Sequence[Block]) -> Iterator[Scores]:
        """As `decrypt` would do it."""
        like = self.template.like

        def source(_: int) -> Blocks:
            for some in self._rounds(blocks):
                if self.workers is None:
                    yield joined(like._contents, [self._rows(block) for block in some])
                else:  # they decode for themselves
                    yield from (self.store.read(block)[0] for block in some)

        rows = Stream(like, sum(block.size for block in blocks), True, source)
        job = Decryption(self.template.scheme, keys, rows, self.bounds.shown, False, self.errors)
        with contextlib.closing(job.results(None, self.workers)) as done:
            for results in done:
                yield results.ids or (), results.values
