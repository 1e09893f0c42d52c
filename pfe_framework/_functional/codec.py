"""The contents of a batch, in a backend's memory and as the bytes of a file."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._core.aliases import Integers
from .._core.groups.arrays import Array
from .._core.groups.protocol import PairingGroup
from .._core.storage.header import pack_integers, pack_text, unpack_integers, unpack_text
from .._core.storage.segments import Reader, Writer
from .construction import Parts, PartSizes
from .forms import Clear

Ids = tuple[str, ...] | None


@dataclass(frozen=True, repr=False)
class Encoded:
    """Some items as a file has them, with their ids apart. Any process can take them."""

    count: int
    ids: Ids
    data: bytes

    def __getitem__(self, rows: slice) -> "Encoded":
        start, stop, _ = rows.indices(self.count)
        size = len(self.data) // self.count
        ids = None if self.ids is None else self.ids[rows]
        return Encoded(stop - start, ids, self.data[start * size : stop * size])

    def encoded(self) -> "Encoded":
        return self

    def decoded(self, like: "Contents") -> "Contents":
        """Decodes the items, and checks every element."""
        clear, start = like.clear, like.clear_bytes
        rows = np.frombuffer(self.data, np.uint8).reshape(self.count, like.item_bytes)
        if clear is not None:
            shape = self.count, *clear.weights.shape[1:]
            clear = replace(clear, weights=unpack_integers(rows[:, :start].tobytes(), *shape))
        group = like.parts[0].group
        parts: list[Array] = []
        # Neighbouring parts of one kind go together, since points are checked faster in bulk.
        for kind, alike in itertools.groupby(like.parts, lambda part: part.kind):
            cuts = list(itertools.accumulate((part.shape[-1] for part in alike), initial=0))
            end = start + cuts[-1] * group.curve.encoded_size(kind)
            decoded = group.decode(kind, rows[:, start:end].tobytes(), (self.count, cuts[-1]))
            parts += (decoded[:, left:right] for left, right in itertools.pairwise(cuts))
            start = end
        return Contents(tuple(parts), clear, self.ids)

    def write(self, writer: Writer) -> None:
        if self.ids is None:
            writer.write(self.data)
            return
        if self.count == 1:
            writer.write(pack_text(self.ids[0]))
            writer.write(self.data)
            return
        size = len(self.data) // self.count
        rows = (self.data[i : i + size] for i in range(0, len(self.data), size))
        named = zip(self.ids, rows, strict=True)
        writer.write(b"".join(pack_text(name) + row for name, row in named))


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """What differs from item to item: a row of each part, any clear function, and any id."""

    parts: Parts
    clear: Clear | None
    ids: Ids

    @property
    def count(self) -> int:
        return self.parts[0].shape[0]

    @property
    def width(self) -> int:
        """How many elements one item has."""
        return sum(part.shape[-1] for part in self.parts)

    @property
    def clear_width(self) -> int:
        return 0 if self.clear is None else int(self.clear.weights.shape[-1])

    @property
    def clear_bytes(self) -> int:
        return 0 if self.clear is None else 8 * math.prod(self.clear.weights.shape[1:])

    @property
    def item_bytes(self) -> int:
        """The size of one item in a file, without its id."""
        sizes = (part.shape[-1] * part.group.curve.encoded_size(part.kind) for part in self.parts)
        return self.clear_bytes + sum(sizes)

    def __getitem__(self, rows: slice) -> "Contents":
        return Contents(
            tuple(part[rows] for part in self.parts),
            None if self.clear is None else self.clear[rows],
            None if self.ids is None else self.ids[rows],
        )

    def take(self, rows: Integers) -> "Contents":
        """Returns a copy of the items at these positions, none of which is negative."""
        group = self.parts[0].group
        parts = tuple(group.empty(part.kind, (len(rows), part.shape[-1])) for part in self.parts)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        for start, end in itertools.pairwise([*starts, len(rows)]):  # a run of rows at a time
            for out, part in zip(parts, self.parts, strict=True):
                group.fill(out[start:end], part[rows[start] : rows[end - 1] + 1])
        return Contents(
            parts,
            None if self.clear is None else self.clear[rows],
            None if self.ids is None else tuple(self.ids[i] for i in rows.tolist()),
        )

    def encoded(self) -> Encoded:
        fields = [part.group.encode(part) for part in self.parts]
        if self.clear is not None:
            fields.insert(0, pack_integers(self.clear.weights))
        if self.count == 1:  # it may be a dense F, which is too large to copy lightly
            return Encoded(1, self.ids, b"".join(fields))
        columns = [np.frombuffer(field, np.uint8).reshape(self.count, -1) for field in fields]
        return Encoded(self.count, self.ids, np.hstack(columns).tobytes())

    def decoded(self, like: "Contents") -> "Contents":
        """Returns the items in the memory of the backend that holds `like`."""
        group = like.parts[0].group
        return replace(self, parts=tuple(map(group.adopt, self.parts)))


Block = Contents | Encoded
"""One or more items of a stream, which are encoded or decoded only if someone needs that."""


def empty_parts(group: PairingGroup, sizes: PartSizes, count: int) -> Parts:
    return tuple(group.empty(kind, (count, length)) for kind, length in sizes)


def cut(block: Block, rows: int) -> Iterator[Block]:
    """Yields at most so many items at a time."""
    return (block[start : start + rows] for start in range(0, block.count, rows))


def read_blocks(reader: Reader, like: Contents, rows: int) -> Iterator[Encoded]:
    """Yields a file's items, so many at a time, and then checks its end."""
    read, size = reader.read, like.item_bytes
    for start in range(0, reader.count, rows):
        count = min(rows, reader.count - start)
        if like.ids is None:
            yield Encoded(count, None, read(count * size))
            continue
        items = [(unpack_text(read(int.from_bytes(read(4)))), read(size)) for _ in range(count)]
        ids, data = zip(*items, strict=True)
        yield Encoded(count, ids, b"".join(data))
    reader.finish(reader.count)


def encodings(parts: Parts) -> dict[str, list[bytes]]:
    """Returns each element's bytes by kind, item after item. "scalar" is there only if used."""
    group = parts[0].group
    out: dict[str, list[bytes]] = {"g1": [], "g2": [], "gt": []}
    for kind in dict.fromkeys(part.kind for part in parts):
        data = group.encode(group.join(*(part for part in parts if part.kind == kind)))
        size = group.curve.encoded_size(kind)
        out[kind] = [data[i : i + size] for i in range(0, len(data), size)]
    return out
