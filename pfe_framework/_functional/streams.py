"""Batches too large to hold, as blocks of encoded items that any process can work on."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from .._algebra.protocol import Flags, Integers
from .._base.bounds import Bounds
from .._base.limits import PREPARED_POINTS
from .._base.once import once_property
from .._base.progress import Progress
from .._format.blocks import Passphrase, Writer
from . import decryption
from .codec import ItemReader
from .objects import Block, Ciphertext, Items, Key

_BLOCK_BYTES = 16 << 20
_BLOCK_WORK = 1 << 13  # elements to pair, for each thread: about a second

Outcome = tuple[Integers, Flags]


@dataclass(frozen=True)
class Stream:
    """A batch in a file or in memory. `blocks(rows)` can be called once."""

    template: Items
    count: int
    blocks: Callable[[int], Iterator[Block]]

    @classmethod
    def of(cls, source: Items | ItemReader) -> "Stream":
        if isinstance(source, ItemReader):
            return cls(source.template, source.count, source.blocks)
        return cls(source._template(), source._count, source._blocks)


def write_items(
    file: BinaryIO, template: Items, blocks: Iterable[Block], passphrase: Passphrase = None
) -> None:
    """The file of one batch, with the template's labels."""
    writer, count = Writer(file, template.header_fields(), passphrase), 0
    template.write_body(writer)
    for block in blocks:
        block.write(writer)
        count += block.count
    writer.finish(count)


@dataclass(frozen=True)
class Decryption:
    """Decrypts blocks of ciphertexts, with keys that it prepares once.

    If it is pairwise, `keys` is a template, and each block comes with a block of keys.
    """

    keys: Key
    template: Ciphertext
    bounds: Bounds
    pairwise: bool
    uses: int

    @once_property
    def ready(self) -> Key:
        points = sum(part.size for part in self.keys._parts if part.kind == "g2")
        # More than fit are prepared a tile at a time, in each block.
        return self.keys if points > PREPARED_POINTS else decryption.prepared(self.keys, self.uses)

    def rows(self, threads: int) -> int:
        """How many ciphertexts a block should have."""
        keys = 1 if self.pairwise else max(self.keys._count, 1)
        work = decryption.work_elements(self.keys, self.template) * keys
        least = decryption.ROWS_FOR_LONG_KEYS if work > PREPARED_POINTS else 1
        size = self.template._item_bytes + self.keys._item_bytes * self.pairwise + 16 * keys
        return max(min(max(_BLOCK_WORK * threads // work, least), _BLOCK_BYTES // size), 1)

    def run(self, block: Block, key_block: Block | None, progress: Progress = None) -> Outcome:
        keys = self.ready if key_block is None else self.keys._decode(key_block)
        ciphertexts = self.template._decode(block)
        return decryption.search(keys, ciphertexts, self.bounds, self.pairwise, progress)


def plan(
    keys: Stream | Key, ciphertexts: Stream, bounds: Any, threads: int
) -> tuple[Decryption, Iterator[tuple[Block, Block | None]]]:
    """Checks the two sides, and pairs their blocks. Keys that come as a stream go pairwise."""
    pairwise = isinstance(keys, Stream)
    held: Any = keys.template if isinstance(keys, Stream) else replace(keys, is_batch=True)
    template: Any = ciphertexts.template
    decryption.check_pair(held, template)
    limits = decryption.units_of(held, template).bounds(bounds)
    job = Decryption(held, template, limits, pairwise, ciphertexts.count)
    blocks = ciphertexts.blocks(rows := job.rows(threads))
    if isinstance(keys, Stream):
        decryption.check_pairwise(keys.count, ciphertexts.count)
        return job, zip(blocks, keys.blocks(rows), strict=True)
    return job, zip(blocks, itertools.repeat(None), strict=False)
