"""Batches too large to hold."""

import contextlib
import copy
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Generic

import numpy as np
from typing_extensions import override

from ..._core.errors import InputError, MismatchError
from ..._core.progress import Progress, reporting
from ..._core.storage.atomic import File, writing
from ..._core.storage.segments import SEGMENT_BYTES, Passphrase, Reader, Writer
from ..._core.stored import start_file
from ..._inputs.column_names import check_same_columns
from ..batches import Items, check_same_setup
from ..binding import Batch, Binding
from ..codec import Block, Contents, cut, empty_parts, read_blocks
from ..description import check_rows_encoder, check_same_encoder

Blocks = Generator[Block, None, None]


class Stream(Generic[Batch]):
    """Keys or ciphertexts that are produced a block at a time, so that they need not fit in memory.

    A stream does its work as you consume it, and can be consumed only once. Iterate over it to get
    batches, or call `save` or `whole`, or pass it to `stream.decrypt` or `Index.add`.
    """

    def __init__(
        self, _like: Batch, _count: int | None, _is_batch: bool, _blocks: Callable[[int], Blocks]
    ) -> None:
        self.like = _like._empty()
        """An empty batch, with the setup, the scale and the columns of all."""
        self.count = _count
        """How many items there are, if that is known ahead."""
        self.is_batch = _is_batch
        self._sources = [_blocks]

    def __repr__(self) -> str:
        return f"<stream of {self.like.scheme} {self.like.kind}s>"

    def _blocks(self, rows: int | None = None) -> contextlib.closing[Blocks]:
        """Returns the blocks, once. None of them is empty, and most have `rows` items."""
        if not self._sources:
            raise InputError("this stream has been used already; make or open it again")
        rows = rows or SEGMENT_BYTES // self.like._contents.item_bytes + 1
        return contextlib.closing(self._sources.pop()(rows))

    def _named(self, encoder: bytes | None) -> "Stream[Batch]":
        """Returns a stream in this one's place, which names this encoder if it has none."""
        named = copy.copy(self)
        named.like = self.like._named(encoder)
        return named

    def __iter__(self) -> Iterator[Batch]:
        with self._blocks() as blocks:
            for block in blocks:
                yield self.like._with(block.decoded(self.like._contents))

    def _write_items(self, writer: Writer) -> None:
        count = 0
        with self._blocks() as blocks:
            for block in blocks:
                block.encoded().write(writer)
                count += block.count
        writer.finish(count)

    def save(
        self, path: File, *, passphrase: Passphrase = None, overwrite: bool | None = None
    ) -> None:
        """Writes the whole stream to one file, with the same options and result as `pfe.save`.

        If a block fails, no file is left behind.
        """
        with writing(path, secret=self.like.secret, overwrite=overwrite) as file:
            writer = start_file(replace(self.like, is_batch=self.is_batch), file, passphrase)
            writer.write(self.like._shared())
            self._write_items(writer)

    def whole(self, progress: Progress = None) -> Batch:
        """Reads the whole stream into memory, and returns it as one batch."""
        like = self.like._contents
        with self._blocks() as blocks:
            source: Iterable[Block] = blocks
            count = self.count
            if count is None:
                source = list(blocks)
                count = sum(block.count for block in source)
            with reporting(progress, "Loading", count) as advance:
                contents = _assemble(like, count, source, advance)
        return self.like._with(contents, is_batch=self.is_batch)


def _assemble(
    like: Contents, count: int, blocks: Iterable[Block], advance: Callable[[int], object]
) -> Contents:
    group, clear = like.parts[0].group, like.clear
    ids: list[str] = []
    parts = empty_parts(group, [(part.kind, part.shape[-1]) for part in like.parts], count)
    if clear is not None:
        clear = replace(clear, weights=np.empty((count, *clear.weights.shape[1:]), np.int64))
    start = 0
    for block in blocks:
        some = block.decoded(like)
        rows = slice(start, start + block.count)
        start = rows.stop
        for part, filling in zip(parts, some.parts, strict=True):
            group.fill(part[rows], filling)
        if clear is not None and some.clear is not None:
            clear.weights[rows] = some.clear.weights
        ids += some.ids or ()
        advance(some.count)
    return Contents(parts, clear, None if like.ids is None else tuple(ids))


def joined(like: Contents, blocks: Sequence[Block]) -> Contents:
    """Returns the blocks end to end, in the memory of the backend that holds `like`."""
    return _assemble(like, sum(block.count for block in blocks), blocks, int)


def of_file(scheme: Binding, reader: Reader, cls: type[Batch]) -> Stream[Batch]:
    like = scheme._read_empty(reader, cls)

    def blocks(rows: int) -> Blocks:
        yield from read_blocks(reader, like._contents, rows)

    return Stream(like, reader.count, like.is_batch, blocks)


def of_one(scheme: Binding, source: object, cls: type[Batch]) -> Stream[Batch]:
    """Checks a batch or a stream, and returns it as a stream on this scheme's backend."""
    if isinstance(source, Stream):
        if not isinstance(source.like, cls):
            raise MismatchError(
                f"expected a {cls.kind}, not a {source.like.kind} of {source.like.scheme}"
            )

        def taken(rows: int) -> Blocks:
            with source._blocks(rows) as blocks:
                for block in blocks:
                    yield from cut(block, rows)

        return Stream(scheme.own(source.like, cls), source.count, source.is_batch, taken)
    return InMemory(scheme.own(source, cls))


class InMemory(Stream[Batch]):
    """A batch as a stream. `whole` gives the batch itself, which may be prepared, at any time."""

    def __init__(self, batch: Batch) -> None:
        def blocks(rows: int) -> Blocks:
            yield from cut(batch._contents, rows)

        super().__init__(batch, batch._contents.count, batch.is_batch, blocks)
        self._batch = batch

    @override
    def whole(self, progress: Progress = None) -> Batch:
        return self._batch


def check_alike(first: Items, later: Items, owners: tuple[str, str] | None = None) -> None:
    """Refuses a batch that cannot continue another."""
    owners = owners or (f"first {first.kind}s", "later ones")
    check_same_setup(first, later, owners)
    check_same_encoder(first.encoded_by, later.encoded_by, owners)
    check_same_columns(first.columns, later.columns, owners)
    a, b = (
        {**items.header_fields(), "columns": items.columns is None, "factors": items._shared()}
        for items in (first, later)
    )
    if names := sorted(name for name in {*a, *b} - {"batch"} if a.get(name) != b.get(name)):
        raise MismatchError(
            f"the {owners[0]} and the {owners[1]} differ in their {' and '.join(names)}"
        )


@contextlib.contextmanager
def blaming(*places: int) -> Iterator[None]:
    """Says which of a list's objects a `MismatchError` is about."""
    try:
        yield
    except MismatchError as error:
        error.inputs = places
        raise


def _check_follows(first: Items, later: Items, place: int) -> None:
    with blaming(0, place):
        check_alike(first, later)


def concatenate(batches: Iterable[Batch]) -> Batch:
    """Joins keys, or ciphertexts, into one batch.

    Args:
        batches: Batches or single items. They must have the same setup, scale, column names and
            encoder. Either all of them have ids, or none.

    Returns:
        A batch of all the items in order, on the backend of the first.

    Raises:
        MismatchError: The batches do not belong together.
    """
    if isinstance(batches, Items | str | bytes) or not isinstance(batches, Iterable):
        raise InputError(f"concatenate takes a list of batches, not {type(batches).__name__}")
    if not (listed := list(batches)):
        raise InputError("there is no batch to concatenate")
    first = listed[0]
    for place, batch in enumerate(listed):
        if not isinstance(batch, Items) or batch.kind != first.kind:
            given = repr(batch) if isinstance(batch, Items) else type(batch).__name__
            raise MismatchError(
                f"concatenate takes keys alone or ciphertexts alone, but item {place} is {given}"
            )
        _check_follows(first._empty(), batch._empty(), place)
    return first._with(joined(first._contents, [batch._contents for batch in listed]))


def of_several(
    scheme: Binding, sources: Iterable[object], cls: type[Batch], keys: Items
) -> Stream[Batch] | None:
    """Returns one stream of all batches or streams for these keys, or None if there are none.

    A list is checked at once. Any other iterable is read only as far as is needed. If the keys
    expect no encoder, batches may name none, but those that do must name the same one.
    """
    streams = (of_one(scheme, source, cls) for source in sources)
    if (first := next(streams, None)) is None:
        return None

    unnamed = first.like._described(encoded_by=None)
    named: tuple[bytes, int] | None = None

    def checked(stream: Stream[Batch], place: int) -> Stream[Batch]:
        nonlocal named
        like = stream.like
        _check_follows(unnamed, like._described(encoded_by=None), place)
        with blaming(place):
            check_rows_encoder(keys.encoded_by, like.encoded_by)
        if like.encoded_by:
            named = named or (like.encoded_by, place)
            fingerprint, first_place = named
            with blaming(first_place, place):
                owners = f"first {like.kind}s", f"{like.kind}s"
                check_same_encoder(fingerprint, like.encoded_by, owners)
        return stream

    checked(first, 0)
    rest: Iterable[Stream[Batch]] = map(checked, streams, itertools.count(1))
    count = None
    if isinstance(sources, Sequence):
        rest = list(rest)
        counts = [stream.count for stream in (first, *rest)]
        count = None if None in counts else sum(filter(None, counts))

    def blocks(rows: int) -> Blocks:
        for stream in itertools.chain([first], rest):
            with stream._blocks(rows) as some:
                yield from some

    return Stream(first.like, count, True, blocks)
