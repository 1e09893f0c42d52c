"""Some keys against some blocks. Packs go first, and the blocks that they fail on go plainly."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Integers
from ..._functional.batches import Ciphertext, Key
from ..._functional.binding import load_own
from ..._functional.codec import Contents
from ..._functional.pipeline.decrypting import Decryption, anonymous
from ..._functional.pipeline.packing.digits import Digits
from ..._functional.pipeline.results import Errors, first_miss
from ..._functional.pipeline.streams import Blocks, Stream, joined
from ..._functional.pipeline.workers import Workers, spread
from ..._inputs.bounds import Bounds, Units
from .cache import Cache
from .opening import Opener
from .packs import Pack, StoredPacks, count_points
from .snapshot import Snapshot
from .store import Block
from .template import Template

Ids = tuple[str, ...]
Scores = tuple[Ids, NDArray[Any]]
"""Rows, and their results in the caller's units, which are masked if they miss the bounds."""
Named = list[tuple[Block, Ids]]
Opened = Generator[tuple[Named, list[Integers | None]], None, None]
"""Some blocks at a time, and the results of those whose packs passed."""

_ROWS_A_LANE = 384
_MOST_ROWS = 12_288  # at a time
_ELEMENTS_AT_A_TIME = 1 << 20
_ID_BYTES = 80  # beyond its text


def _on_worker(
    keys: bytes, like: bytes, digits: Digits, backend: str | None, threads: int
) -> Callable[[StoredPacks], list[Integers | None]]:
    scheme, held = load_own(keys, Key, backend, threads)
    _, empty = load_own(like, Ciphertext, backend, threads)
    opener = Opener(scheme, held, empty, digits, None)
    return lambda sent: opener.open(Pack.decoded(sent, empty._contents, digits))


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One search of an index."""

    snapshot: Snapshot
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

    def _room_for(self, block: Block, ids: Ids, digits: Digits) -> int:
        """The size of the block's pack if the cache can hold it, or else 0."""
        like = self.template.like._contents
        points = count_points(block.size, like.width, digits)
        size = self._size(points * like.item_bytes // like.width, ids)
        return size if self.cache.make_room(size, self.needed, digits) else 0

    def _read(self, blocks: Sequence[Block]) -> tuple[Named, StoredPacks]:
        named, stored = [], []
        for block in blocks:
            rows, pack = self.snapshot.read(block)
            named.append((block, rows.ids or ()))
            stored.append((block.size, pack))
        return named, stored

    def _packs(self, blocks: Sequence[Block], digits: Digits) -> dict[Block, tuple[Ids, Pack]]:
        """If the file has no packs, only those that there is room to keep."""
        cache, template = self.cache, self.template
        held = {block: got for block in blocks if (got := cache.get((block.checksum, digits)))}
        missing = [block for block in blocks if block not in held]
        if template.digits:
            named, stored = self._read(missing)
            packs = Pack.decoded(stored, template.like._contents, digits)
            for (block, ids), pack in zip(named, packs, strict=True):
                held[block] = ids, pack
                if size := self._room_for(block, ids, digits):
                    cache.put((block.checksum, digits), held[block], size)
            return held
        for block in missing:
            rows, _ = self.snapshot.read(block)
            if size := self._room_for(block, ids := rows.ids or (), digits):
                held[block] = ids, Pack.of(template.decode(rows), digits)
                cache.put((block.checksum, digits), held[block], size)
        return held

    def _rounds(self, blocks: Sequence[Block]) -> Iterator[list[Block]]:
        """The first are small, so that packs which do not suit the keys cost little."""
        lanes = self.template.scheme.group.lanes if self.workers is None else self.workers.threads
        width = self.template.like._contents.width
        most = min(_ROWS_A_LANE * lanes, _MOST_ROWS, _ELEMENTS_AT_A_TIME // width)
        some, rows, wanted = [], 0, max(block.size for block in blocks)
        for block in blocks:
            some.append(block)
            if (rows := rows + block.size) >= wanted:
                yield some
                some, rows, wanted = [], 0, min(4 * wanted, most)
        if some:
            yield some

    def _here(self, keys: Key, blocks: Sequence[Block], digits: Digits) -> Opened:
        products = sum(-(-block.size // digits.count) for block in blocks) + 1
        scheme, like = self.template.scheme, self.template.like
        opener = functools.cache(lambda: Opener(scheme, keys, like, digits, products))
        for some in self._rounds(blocks):
            if held := self._packs(some, digits):
                results = opener().open([pack for _, pack in held.values()])
                yield [(block, ids) for block, (ids, _) in held.items()], results

    def _elsewhere(
        self, keys: Key, blocks: Sequence[Block], digits: Digits, workers: Workers
    ) -> Opened:
        """Ids stay here."""
        job = anonymous(keys), anonymous(self.template.like), digits
        build = functools.partial(_on_worker, *job, workers.backend, workers.threads)
        return spread(workers, build, map(self._read, self._rounds(blocks)))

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
            rows, _ = self.snapshot.read(block)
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
                    yield from (self.snapshot.read(block)[0] for block in some)

        rows = Stream(like, sum(block.size for block in blocks), True, source)
        job = Decryption(self.template.scheme, keys, rows, self.bounds.shown, False, self.errors)
        with contextlib.closing(job.results(None, self.workers)) as done:
            for results in done:
                yield results.ids or (), results.values
