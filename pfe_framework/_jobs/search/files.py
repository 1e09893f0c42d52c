"""Reads the files of indexers, and of their rows and queries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._api.storage import stream_of
from ..._core.aliases import Integers
from ..._core.errors import FormatError
from ..._core.limits import MAX_BOUNDS_WIDTH, MAX_LENGTH
from ..._core.progress import Progress
from ..._core.storage.header import Header, pack_header, show_fields, unpack_integers
from ..._core.storage.segments import Reader
from ..._functional.batches import Ciphertext, Key
from ..._functional.binding import Batch
from ..._functional.pipeline.streams import Stream
from ..._functional.setups import damaged
from ..._inputs.numbers import check_scale
from . import FORMAT
from .fitting import Promise
from .indexer import FINGERPRINT_BYTES, Indexer
from .metrics import METRICS
from .rounding import Rounding
from .rows_and_queries import MOST_PARTITIONS, REVISION, Incoming, IndexRows, Query, Reach

_INDEXER_FIELDS = ("metric", "dimensions", "partitions", "probes", "capacity")


def _capacity(header: Header) -> int | None:
    return header.integer("capacity") if "capacity" in header else None


def _read_indexer(reader: Reader) -> Indexer:
    header = reader.header
    header.allow(
        (*_INDEXER_FIELDS, "columns", "scale", "limit", "recall", "target", "sample", "exact")
    )
    metric = next((known for known in METRICS if known == header.text("metric")), None)
    if metric is None:
        raise FormatError("the indexer's metric is not known here; upgrade pfe-framework")
    n, scale, limit = header.integer("dimensions"), header.real("scale"), header.integer("limit")
    count, probes = (header.integer(f) if f in header else 0 for f in ("partitions", "probes"))
    columns = header.texts("columns") if "columns" in header else None
    values = np.frombuffer(reader.read(8 * (1 + n * (1 + count))), ">f8").astype(np.float64)
    reader.finish(1)
    if not (
        0 < n <= MAX_LENGTH
        and 2.0**-128 <= scale <= 2.0**128
        and limit <= MAX_BOUNDS_WIDTH // 8
        and min(count, 1) <= probes <= count
        and (columns is None or len(columns) == n)
        and (abs(values) <= 1e110).all()
    ):
        raise damaged("its indexer is not valid")
    recall, promise = header.real("recall"), None
    is_exact = metric != "cosine" and scale == recall == 1  # as version 0.2 had it
    if "target" in header:
        promise = Promise(header.real("target"), _capacity(header), header.integer("sample"))
        is_exact = header.flag("exact")
        if not 0 <= promise.recall <= 1:
            raise damaged("its indexer is not valid")
    centre, radius = values[1 : n + 1], float(values[0])
    rounding = Rounding(check_scale(scale) or 1, centre, radius, limit, is_exact=is_exact)
    centres = values[n + 1 :].reshape(count, n)
    return Indexer(metric, recall, probes or None, columns, rounding, centres, promise)


def _inner(header: Header) -> Header:
    """Returns the header of the batch that follows in the same body, under the same passphrase."""
    inner = Header(header.raw("holds"))
    salt = header.raw("salt") if "salt" in header else None
    return Header(pack_header({**{name: inner.raw(name) for name in inner}, "salt": salt}))


@dataclass
class SearchFormat:
    """Takes a scheme's place, for `load` and `pfe inspect`."""

    curve: str
    backend: str | None
    threads: int | None
    name = FORMAT
    revision = REVISION

    def _open(
        self, reader: Reader, cls: type[Batch], *fields: str
    ) -> tuple[Stream[Batch], Integers | None, bytes, Reach]:
        header, partitions = reader.header, None
        header.allow(("holds", "indexer", "reach", "partitions", *fields))
        low, high = unpack_integers(header.raw("reach", 16), 2).tolist()
        if not -MAX_BOUNDS_WIDTH // 2 <= low <= high <= MAX_BOUNDS_WIDTH // 2:
            raise damaged("its bounds are not valid")
        if "partitions" in header:
            each = header.integer("partitions")
            if not 0 < each < MOST_PARTITIONS or (cls is Ciphertext and each != 1):
                raise damaged("its partitions are not valid")
            partitions = unpack_integers(reader.read(8 * reader.count * each), reader.count, each)
            if not ((partitions >= 0) & (partitions < MOST_PARTITIONS)).all():
                raise damaged("its partitions are not valid")
        reader.header = _inner(header)
        _, stream = stream_of(reader, cls, self.backend, self.threads)
        return stream, partitions, header.raw("indexer", FINGERPRINT_BYTES), (low, high)

    def incoming(self, reader: Reader) -> Incoming:
        """Of a file of rows, which is read as they are used."""
        capacity = _capacity(reader.header)
        stream, partitions, fingerprint, reach = self._open(reader, Ciphertext, "capacity")
        homes = None if partitions is None else partitions[:, 0]
        return Incoming(stream, homes, fingerprint, reach, capacity)

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        header = reader.header
        if (kind := header.text("kind")) == Indexer.kind:
            return _read_indexer(reader)
        if kind == IndexRows.kind:
            return self.incoming(reader).whole(progress)
        if kind != Query.kind:
            raise FormatError(f"an index has no files of the kind {kind[:40]!r}")
        keys, partitions, fingerprint, reach = self._open(reader, Key, "smallest")
        return Query(keys.whole(progress), partitions, header.flag("smallest"), fingerprint, reach)

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        if header.text("kind") == Indexer.kind:
            yield from show_fields(header, _INDEXER_FIELDS)
            yield from ((name, f"{header.real(name):.4g}") for name in ("scale", "recall"))
            return
        inner = _inner(header)
        yield "under", f"{inner.text('scheme')}, n={inner.integer('n')}"
        yield "setup", inner.raw("setup").hex()
        yield "indexer", header.raw("indexer").hex()
        if "partitions" in header:
            yield "partitions", f"{header.integer('partitions')} each"
