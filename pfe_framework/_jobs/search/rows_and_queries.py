"""What an owner sends to an index: rows and queries, each a batch with a few facts in the clear."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import BinaryIO, ClassVar, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from ..._core.aliases import Integers
from ..._core.errors import InputError, MismatchError, ShapeError
from ..._core.limits import MAX_BOUNDS_WIDTH
from ..._core.progress import Progress
from ..._core.storage.header import Value, pack_header, pack_integers
from ..._core.storage.segments import Writer
from ..._core.stored import Stored
from ..._functional.batches import Ciphertext, Items, Key
from ..._functional.pipeline.streams import InMemory, Stream
from ..._inputs.bounds import DEFAULT_REACH, Units
from ..._inputs.column_names import is_integer
from ..._inputs.numbers import EntryError, shape_of, to_integers
from ..._inputs.selection import positions, positions_of
from . import FORMAT

REVISION = 1
"""These stand in a header where other files name their scheme."""
MOST_PARTITIONS = 1 << 31

Reach = tuple[int, int]
"""The least score to expect and the greatest, in integer units."""


def _fields(kind: str, batch: Items, fingerprint: bytes, reach: Reach) -> dict[str, Value]:
    return {
        "scheme": FORMAT,
        "revision": REVISION,
        "curve": batch.curve,
        "kind": kind,
        "holds": pack_header(batch.header_fields()),
        "indexer": fingerprint,
        "reach": pack_integers(np.array(reach)),
    }


@dataclass(frozen=True, eq=False, repr=False)
class IndexRows(Stored):
    """Encrypted vectors from `Indexer.encrypt`, to send to the server for `Index.add`.

    Like a batch, it has a `len` and can be indexed. Store it with `save`.
    """

    ciphertexts: Ciphertext
    """The encrypted vectors, with their ids."""
    partitions: Integers | None
    """The number of each row's partition, or None. These are stored unencrypted."""
    fingerprint: bytes
    """The fingerprint of the indexer that made the rows."""
    _reach: Reach
    _capacity: int | None = None
    """The most rows of an index among which these keep their indexer's recall."""
    kind: ClassVar[str] = "index-batch"

    @override
    def __repr__(self) -> str:
        return f"<index rows: {self.ciphertexts!r}>"

    def __len__(self) -> int:
        return self.ciphertexts._contents.count

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: SupportsIndex | slice | ArrayLike) -> Self:
        """Returns the rows at a position, a slice, a list of positions or a mask of booleans."""
        if isinstance(index, slice):
            return self._take(np.arange(len(self))[index])
        return self._take(positions([index] if is_integer(index) else index, len(self)))

    def select(self, ids: Iterable[str | int] | str | int) -> Self:
        """Returns the rows with these ids, in this order. A missing or ambiguous id is an error."""
        return self._take(positions_of(ids, self.ciphertexts.ids))

    def _take(self, rows: Integers) -> Self:
        chosen = self.ciphertexts._with(self.ciphertexts._contents.take(rows))
        homes = None if self.partitions is None else self.partitions[rows]
        return replace(self, ciphertexts=chosen, partitions=homes)

    @property
    @override
    def backend(self) -> str:
        return self.ciphertexts.backend

    @override
    def header_fields(self) -> dict[str, Value]:
        fields = _fields(self.kind, self.ciphertexts, self.fingerprint, self._reach)
        partitions = None if self.partitions is None else 1
        return fields | {"partitions": partitions, "capacity": self._capacity}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(b"" if self.partitions is None else pack_integers(self.partitions))
        return self.ciphertexts.write_body(writer)


@dataclass(frozen=True, eq=False, repr=False)
class Query(Stored):
    """An encrypted query from `Indexer.query`, to send to the server for `Index.search`.

    It may hold a batch of queries. Store it with `save`.
    """

    key: Key
    """The key, or the batch of keys, that scores the rows."""
    partitions: Integers | None
    """The partitions to search for each key, or None for all. These are stored unencrypted."""
    smallest: bool
    """Whether the best scores are the smallest."""
    fingerprint: bytes
    """The fingerprint of the indexer that made the query."""
    _reach: Reach
    kind: ClassVar[str] = "query"
    secret = True

    @override
    def __repr__(self) -> str:
        return f"<query: {self.key!r}>"

    @property
    @override
    def backend(self) -> str:
        return self.key.backend

    @property
    def _count(self) -> int:
        return self.key._contents.count

    def _bounds(self, units: Units) -> tuple[float, float]:
        """Returns the default bounds, which hold for the longest row that an indexer accepts."""
        reach = MAX_BOUNDS_WIDTH // 2 if self.fingerprint else DEFAULT_REACH
        return units.number(-reach), units.number(reach)

    @override
    def header_fields(self) -> dict[str, Value]:
        return _fields(self.kind, self.key, self.fingerprint, self._reach) | {
            "partitions": None if self.partitions is None else int(self.partitions.shape[1]),
            "smallest": b"" if self.smallest else None,
        }

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(b"" if self.partitions is None else pack_integers(self.partitions))
        return self.key.write_body(writer)


class Incoming(NamedTuple):
    """Rows on their way to an index, which may be too many to hold."""

    stream: Stream[Ciphertext]
    partitions: Integers | None = None
    fingerprint: bytes = b""
    reach: Reach = (0, 0)
    capacity: int | None = None
    in_memory: bool = False
    naming: Callable[[], AbstractContextManager[None]] = nullcontext
    """A context that adds the name of the rows' file to an error."""

    def _with(self, ciphertexts: Ciphertext) -> IndexRows:
        return IndexRows(ciphertexts, self.partitions, self.fingerprint, self.reach, self.capacity)

    def whole(self, progress: Progress = None) -> IndexRows:
        return self._with(self.stream.whole(progress))

    def write(self, file: BinaryIO) -> None:
        """Writes the rows as they come, in the file that `pfe.save` would make of them all."""
        empty = self._with(replace(self.stream.like, is_batch=self.stream.is_batch))
        writer = Writer(file, empty.header_fields())
        empty.write_body(writer)
        self.stream._write_items(writer)


def _partition_numbers(given: object) -> Integers:
    listed = given if np.iterable(given) else [given]
    rule = InputError("partitions are whole numbers from 0, and stay below 2^31")
    try:
        numbers = to_integers(listed, shape_of(listed, "partitions"), None, "partitions")
    except EntryError:
        raise rule from None
    if numbers.size and not 0 <= numbers.min() <= numbers.max() < MOST_PARTITIONS:
        raise rule
    return numbers


def _as_incoming(rows: object) -> Incoming:
    if isinstance(rows, Incoming):
        return rows
    if isinstance(rows, IndexRows):
        return Incoming(
            InMemory(rows.ciphertexts),
            partitions=rows.partitions,
            fingerprint=rows.fingerprint,
            reach=rows._reach,
            capacity=rows._capacity,
            in_memory=True,
        )
    if isinstance(rows, Ciphertext):
        return Incoming(InMemory(rows), in_memory=True)
    if isinstance(rows, Stream) and isinstance(rows.like, Ciphertext):
        return Incoming(rows)
    given = repr(rows) if isinstance(rows, Stored | Stream) else type(rows).__name__
    raise MismatchError(f"an index takes ciphertexts, not {given}")


def incoming(given: object, partitions: object) -> Iterator[Incoming]:
    """Returns the batches that the arguments of `Index.add` stand for."""
    is_one = isinstance(given, Stored | Stream | Incoming | str | bytes)
    if isinstance(given, Iterable) and not is_one and partitions is None:
        is_held = isinstance(given, list | tuple)
        return (
            one._replace(in_memory=one.in_memory and is_held) for one in map(_as_incoming, given)
        )
    if partitions is None:
        return iter([_as_incoming(given)])
    rows = _as_incoming(given) if isinstance(given, Ciphertext | Stream) else None
    if rows is None or rows.stream.count is None:
        raise InputError(
            "partitions= can only be used with one plain batch, or with a stream that has a count"
        )
    numbers = _partition_numbers(partitions)
    if numbers.shape != (rows.stream.count,):
        raise ShapeError(
            f"partitions must have the shape ({rows.stream.count},), with a number for each row, "
            f"not {numbers.shape}"
        )
    return iter([rows._replace(partitions=numbers)])


def to_query(key: object, partitions: object) -> Query:
    """Returns the query that the arguments of `Index.search` stand for."""
    if not isinstance(key, Key | Query):
        given = repr(key) if isinstance(key, Stored) else type(key).__name__
        raise MismatchError(f"a search takes a key or a query, not {given}")
    query = (
        key
        if isinstance(key, Query)
        else Query(key, partitions=None, smallest=False, fingerprint=b"", _reach=(0, 0))
    )
    if partitions is None:
        return query
    numbers = _partition_numbers(partitions)
    if numbers.shape[:-1] not in ((), (query._count,)):
        raise ShapeError(
            f"partitions must be one list, or one for each of the {query._count} keys, "
            f"not of the shape {numbers.shape}"
        )
    return replace(query, partitions=np.broadcast_to(numbers, (query._count, numbers.shape[-1])))
