"""Scores blocks under some keys: from their packs, or row by row where a pack fails."""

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
from .pack_decryption import PackDecryptor
from .packs import Pack, StoredPacks, count_points
from .row_format import RowFormat
from .snapshot import Snapshot
from .store import RowBlock

Ids = tuple[str, ...]
Scores = tuple[Ids, NDArray[Any]]
"""Some rows' ids, and their results in the caller's units, masked if they miss the bounds."""
Named = list[tuple[RowBlock, Ids]]
Decrypted = Generator[tuple[Named, list[Integers | None]], None, None]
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
    decryptor = PackDecryptor(scheme, held, empty, digits, None)
    return lambda sent: decryptor.decrypt(Pack.decoded(sent, empty._contents, digits))


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One search of an index."""

    snapshot: Snapshot
    row_format: RowFormat
    cache: Cache
    needed: frozenset[bytes]
    """The checksums of the blocks that any of its keys reaches."""
    digits: Digits | None
    """The digits of the file's packs, or else of packs that are made for the cache."""
    units: Units
    bounds: Bounds
    errors: Errors
    workers: Workers | None

    def scores(self, keys: Key, blocks: Sequence[RowBlock]) -> Generator[Scores, None, None]:
        """Yields each row's scores once. The keys must be few enough to share a tile."""
        left = {block.number: block for block in blocks}
        if self.digits and blocks:
            with contextlib.closing(self._packed(keys, blocks, self.digits)) as decrypted:
                for block, ids, results in decrypted:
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
        """Returns the bytes that a block takes in memory, where a point has both coordinates."""
        return 2 * encoded_bytes + sum(4 * len(name) + _ID_BYTES for name in ids)

    def _room_for(self, block: RowBlock, ids: Ids, digits: Digits) -> int:
        """Makes room in the cache for a block's pack. Returns its size, or 0 if it cannot fit."""
        like = self.row_format.like._contents
        points = count_points(block.size, like.width, digits)
        size = self._size(points * like.item_bytes // like.width, ids)
        return size if self.cache.make_room(size, self.needed, digits) else 0

    def _read(self, blocks: Sequence[RowBlock]) -> tuple[Named, StoredPacks]:
        named, stored = [], []
        for block in blocks:
            rows, pack = self.snapshot.read(block)
            named.append((block, rows.ids or ()))
            stored.append((block.size, pack))
        return named, stored

    def _packs(
        self, blocks: Sequence[RowBlock], digits: Digits
    ) -> dict[RowBlock, tuple[Ids, Pack]]:
        """Returns the blocks' ids and packs. For a file with no packs, it makes those that fit."""
        cache, row_format = self.cache, self.row_format
        cached = {block: cache.get((block.checksum, digits)) for block in blocks}
        held = {block: entry for block, entry in cached.items() if entry}
        missing = [block for block in blocks if block not in held]
        if row_format.digits:
            named, stored = self._read(missing)
            packs = Pack.decoded(stored, row_format.like._contents, digits)
            for (block, ids), pack in zip(named, packs, strict=True):
                held[block] = ids, pack
                if size := self._room_for(block, ids, digits):
                    cache.put((block.checksum, digits), held[block], size)
            return held
        for block in missing:
            rows, _ = self.snapshot.read(block)
            ids = rows.ids or ()
            if size := self._room_for(block, ids, digits):
                held[block] = ids, Pack.of(row_format.decode(rows), digits)
                cache.put((block.checksum, digits), held[block], size)
        return held

    def _rounds(self, blocks: Sequence[RowBlock]) -> Iterator[list[RowBlock]]:
        """Yields the blocks in growing groups, so that packs which fail cost little."""
        lanes = self.row_format.scheme.group.lanes if self.workers is None else self.workers.threads
        width = self.row_format.like._contents.width
        most = min(_ROWS_A_LANE * lanes, _MOST_ROWS, _ELEMENTS_AT_A_TIME // width)
        some, rows = [], 0
        wanted = max(block.size for block in blocks)
        for block in blocks:
            some.append(block)
            rows += block.size
            if rows >= wanted:
                yield some
                some, rows = [], 0
                wanted = min(4 * wanted, most)
        if some:
            yield some

    def _decrypt_here(self, keys: Key, blocks: Sequence[RowBlock], digits: Digits) -> Decrypted:
        products = sum(-(-block.size // digits.count) for block in blocks) + 1
        scheme, like = self.row_format.scheme, self.row_format.like
        decryptor = functools.cache(lambda: PackDecryptor(scheme, keys, like, digits, products))
        for some in self._rounds(blocks):
            if held := self._packs(some, digits):
                results = decryptor().decrypt([pack for _, pack in held.values()])
                yield [(block, ids) for block, (ids, _) in held.items()], results

    def _decrypt_on_workers(
        self, keys: Key, blocks: Sequence[RowBlock], digits: Digits, workers: Workers
    ) -> Decrypted:
        """Decrypts the packs on workers, which are sent no ids."""
        build = functools.partial(
            _on_worker,
            keys=anonymous(keys),
            like=anonymous(self.row_format.like),
            digits=digits,
            backend=workers.backend,
            threads=workers.threads,
        )
        return spread(workers, build, map(self._read, self._rounds(blocks)))

    def _packed(
        self, keys: Key, blocks: Sequence[RowBlock], digits: Digits
    ) -> Generator[tuple[RowBlock, Ids, Integers], None, None]:
        """Yields the blocks whose packs give checked results, until most packs have failed."""
        if self.workers is None:
            rounds = self._decrypt_here(keys, blocks, digits)
        else:
            rounds = self._decrypt_on_workers(keys, blocks, digits, self.workers)
        balance = 1
        with contextlib.closing(rounds):
            for some, outcomes in rounds:
                for (block, ids), results in zip(some, outcomes, strict=True):
                    balance += -1 if results is None else 1
                    if results is not None:
                        yield block, ids, results
                if balance < 0:
                    return

    def _rows(self, block: RowBlock) -> Contents:
        name = block.checksum, None
        held: Contents | None = self.cache.get(name)
        if held is None:
            rows, _ = self.snapshot.read(block)
            held = self.row_format.decode(rows)
            size = self._size(len(rows.data), rows.ids or ())
            self.cache.make_room(size, self.needed, self.digits)
            self.cache.put(name, held, size)
        return held

    def _plain(self, keys: Key, blocks: Sequence[RowBlock]) -> Iterator[Scores]:
        """Yields the scores of rows that are decrypted one by one, as `decrypt` does."""
        like = self.row_format.like

        def source(_: int) -> Blocks:
            for some in self._rounds(blocks):
                if self.workers is None:
                    yield joined(like._contents, [self._rows(block) for block in some])
                else:  # they decode for themselves
                    yield from (self.snapshot.read(block)[0] for block in some)

        rows = Stream(like, sum(block.size for block in blocks), True, source)
        job = Decryption(
            self.row_format.scheme,
            keys,
            rows,
            self.bounds.shown,
            pairwise=False,
            errors=self.errors,
        )
        with contextlib.closing(job.results(None, self.workers)) as done:
            for results in done:
                yield results.ids or (), results.values
