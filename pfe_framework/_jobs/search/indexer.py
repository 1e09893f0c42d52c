"""`pfe.Indexer`: the owner's side of an index."""

import hashlib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from ..._core.aliases import Integers
from ..._core.errors import InputError, MismatchError, PolicyError, option
from ..._core.limits import MAX_LENGTH, whole_number
from ..._core.once import once_property
from ..._core.progress import Progress
from ..._core.protocols import Scheme
from ..._core.storage.header import Value
from ..._core.storage.segments import Writer
from ..._core.stored import Stored, to_bytes
from ..._functional.binding import Binding, functional
from ..._functional.pipeline.inputs import Rows
from ..._functional.pipeline.making import Encryption, KeyGeneration
from ..._functional.setup_keys import MasterKey, PublicKey
from ..._inputs.bounds import Units
from ..._inputs.column_names import check_same_columns
from ..._inputs.label_order import check_given_names
from ..._inputs.numbers import Scale, column_names
from . import FORMAT, fitting
from .metrics import METRICS, Metric, Reals, as_keys, as_rows, is_distance, to_reals
from .partitions import homes_of, probed_by
from .rounding import Rounding
from .rows_and_queries import REVISION, Incoming, IndexRows, Query

FINGERPRINT_BYTES = 16


@dataclass(frozen=True, eq=False, repr=False)
class Indexer(Stored):
    """The data owner's side of encrypted search: turns vectors into encrypted rows and queries.

    Make one with `from_sample`, store it with `save`, and use the same one for all rows and queries
    of an `Index`. Do not give it to the server, since it holds averages of the sample's vectors.

    ```python
    indexer = pfe.Indexer.from_sample(vectors, "cosine")
    ipfe = pfe.scheme("opt")
    master = ipfe.setup(indexer.n)
    rows = indexer.encrypt(ipfe, master, vectors, ids=ids)
    query = indexer.query(ipfe, master, vectors[0])
    ```
    """

    metric: Metric
    """How vectors are compared: "cosine", "dot", "euclidean" or "hamming"."""
    recall: float
    """An estimate of the share of a query's 10 nearest neighbours that a search finds."""
    probes: int | None
    """How many partitions a query searches by default, or None if there are no partitions."""
    columns: tuple[str, ...] | None
    """The sample's column names, or None."""
    _rounding: Rounding
    _centres: Reals
    _promise: fitting.Promise | None
    """What searches must achieve, or None if the indexer's file does not say."""
    kind: ClassVar[str] = "indexer"
    secret = irreplaceable = True

    @classmethod
    def from_sample(
        cls,
        sample: Any,
        metric: Metric = "cosine",
        *,
        partitions: int | None = None,
        scale: float | None = None,
        recall: float | None = None,
        capacity: int | None = None,
    ) -> Self:
        """Makes an indexer, and chooses how to round vectors that are like the sample's.

        Bits are never rounded, and nor are small integers under "dot" and "euclidean". A query has
        a precision of its own, so it may have fractions where the rows have none. The recall is
        estimated from the sample, with a margin that is wider for a small one.

        Args:
            sample: A table of typical vectors, one in each row. Give all your vectors if you can.
            metric: "cosine" or "dot", where the largest score is best; or "euclidean" (the squared
                distance) or "hamming" (for vectors of 0 and 1), where the smallest is best.
            partitions: Cluster the vectors into this many groups, so that a query searches only a
                few. This is faster, but shows the server which rows are alike. It needs the
                `search` extra.
            scale: Multiply the vectors by this before rounding. The default is the smallest scale
                that reaches `recall`, since small integers are searched faster.
            recall: The share of a query's 10 true nearest neighbours that a search must find. It
                decides the scale and `probes`. The default is 0.9; or with `scale`, whatever that
                gives on the sample.
            capacity: The most rows among which the recall must hold. The default is 100,000, or
                twice the sample if that is more, or else as many as the finest scale suits.

        Raises:
            InputError: The sample is not a table of numbers that suit the metric, or no scale
                reaches the recall.
        """
        if not isinstance(metric, str) or metric not in METRICS:
            raise InputError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
        if recall is not None and not (
            isinstance(recall, numbers.Real | float) and 0 < recall <= 1
        ):
            raise InputError("recall must be a number above 0, and at most 1")
        rows, is_batch = to_reals(sample, "sample", metric, None)
        if not (is_batch and len(rows) and rows.shape[1] <= MAX_LENGTH):
            raise InputError("a sample is a table of one or more rows, with at most 2^20 columns")
        if partitions is not None:
            partitions = whole_number(partitions, "partitions")
        fit = fitting.fit(
            rows,
            metric,
            scale=scale,
            recall=None if recall is None else float(recall),
            capacity=None if capacity is None else whole_number(capacity, "capacity"),
            partition_count=partitions,
        )
        columns = column_names(sample)
        return cls(metric, fit.recall, fit.probes, columns, fit.rounding, fit.centres, fit.promise)

    @override
    def __repr__(self) -> str:
        parts = f", {self.probes} of {self.partitions} partitions" if self.probes else ""
        scale = f", scale={self.scale}" if self.scale else ""
        return f"<indexer, {self.metric}, n={self.n}{scale}, recall {self.recall:.2f}{parts}>"

    @property
    def dimensions(self) -> int:
        """The length of your vectors."""
        return len(self._rounding.centre)

    @property
    def n(self) -> int:
        """The length to give to `setup`. For a distance, it is `dimensions` plus one or two."""
        return self.dimensions + {"euclidean": 2, "hamming": 1}.get(self.metric, 0)

    @property
    def scale(self) -> Scale:
        """The factor by which vectors are multiplied before rounding, or None for "hamming"."""
        return None if self.metric == "hamming" else self._rounding.scale

    @property
    def bounds(self) -> tuple[float, float]:
        """The range of scores between vectors that are no longer than the sample's."""
        units, (low, high) = Units(self.scale, self.scale), self._rounding.reach(self.metric)
        return units.number(low), units.number(high)

    @property
    def partitions(self) -> int | None:
        """The number of partitions, or None."""
        return len(self._centres) or None

    @property
    def capacity(self) -> int | None:
        """The most rows for which the recall holds, or None if there is no such limit."""
        return None if self._promise is None else self._promise.capacity

    @once_property
    def fingerprint(self) -> bytes:
        """Identifies this indexer, so that an index can refuse another one's rows and queries."""
        return hashlib.sha256(to_bytes(self)).digest()[:FINGERPRINT_BYTES]

    def _reals(self, vectors: Any) -> tuple[Reals, bool]:
        check_same_columns(self.columns, column_names(vectors), ("sample", "vectors"))
        return to_reals(vectors, "vectors", self.metric, self.dimensions)

    def integers(self, vectors: Any) -> Integers:
        """Returns the unencrypted integers for these rows, and refuses rows unlike the sample."""
        rows, is_batch = self._reals(vectors)
        integers = self._rounded(rows)
        return integers if is_batch else integers[0]

    @property
    def _fit(self) -> fitting.Fit:
        return fitting.Fit(self._rounding, self._centres, self.probes, self.recall, self._promise)

    @once_property
    def _recent(self) -> fitting.RecentRows:
        return fitting.RecentRows(self.metric, self._fit)

    def _rounded(self, rows: Reals) -> Integers:
        integers = self._rounding(rows)
        fitting.check_rows(rows, self.metric, self._fit)
        return integers

    def _capacity_with(self, rows: Rows) -> int | None:
        """Returns the capacity, raised to the size of a table that has passed its own check."""
        if self.capacity is None:
            return None
        return max(self.capacity, len(np.atleast_2d(np.asarray(rows.values[0]))))

    def _scheme(self, scheme: object, key: object, vectors: Any) -> Binding:
        own = functional(scheme)
        if own.family.degree != 1 or own.family.joins:
            raise MismatchError(f"an indexer needs an inner-product scheme, not {own.name}")
        if isinstance(key, MasterKey | PublicKey) and key.n != self.n:
            raise MismatchError(f"this indexer needs a setup with n = {self.n}, not {key.n}")
        if isinstance(key, MasterKey | PublicKey) and key.columns:  # the integers go by position
            names = key.columns[: self.dimensions]
            check_same_columns(names, self.columns, ("setup", "sample"))
            check_same_columns(names, column_names(vectors), ("setup", "vectors"))
        return own

    def _rows(self, vectors: Any, ids: Any) -> tuple[Rows, Integers | None]:
        """Returns the checked rows to encrypt, and their partitions."""
        if ids is None:
            raise InputError("the rows of an index need ids")
        reals, is_batch = self._reals(vectors)
        rows = as_rows(self._rounded(reals), self.metric)
        self._recent.add(reals)
        homes = homes_of(reals, self._centres) if self.partitions else None
        return Rows(rows if is_batch else rows[0], ids=ids, scaled=True), homes

    def encrypt(
        self,
        scheme: Scheme,
        key: MasterKey | PublicKey,
        vectors: Any,
        *,
        ids: Iterable[str | int] | str | int,
        progress: Progress = None,
    ) -> IndexRows:
        """Encrypts vectors, for the server to pass to `Index.add`.

        Args:
            scheme: An inner-product scheme that hides its keys' weights, such as "opt".
            key: The master key from `scheme.setup(indexer.n)`, or its public key if it has one.
            vectors: One vector, or a table with one in each row.
            ids: An id for each vector. The server can read them.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            MismatchError: The scheme is not for inner products, or the setup's length is not `n`.
            InputError: The vectors are so unlike the sample that searches would miss the recall.
                To tell, the indexer keeps up to 2,000 recent ones in memory, but not in its file.
                Or a vector is far longer than the sample's: at the default scales, 64 times.
        """
        job = Encryption.of(self._scheme(scheme, key, vectors), key, self.scale)
        rows, homes = self._rows(vectors, ids)
        check_given_names([vectors], None, ids)
        made = job.whole(rows, None, None, progress)
        reach = self._rounding.reach(self.metric)
        return IndexRows(made, homes, self.fingerprint, reach, self._capacity_with(rows))

    def _stream(
        self, scheme: Scheme, key: object, vectors: Any, ids: Any, progress: Progress
    ) -> Incoming:
        """Encrypts as `encrypt` does, but as a stream, for more ciphertexts than fit in memory."""
        job = Encryption.of(self._scheme(scheme, key, vectors), key, self.scale)
        rows, homes = self._rows(vectors, ids)
        stream = job.stream(rows, None, None, None, progress, None)
        reach = self._rounding.reach(self.metric)
        return Incoming(stream, homes, self.fingerprint, reach, self._capacity_with(rows))

    def query(
        self,
        scheme: Scheme,
        master: MasterKey,
        vectors: Any,
        *,
        probes: int | None = None,
        ids: Iterable[str | int] | None = None,
        allow_disclosure: bool = False,
        progress: Progress = None,
    ) -> Query:
        """Encrypts a query, for the server to pass to `Index.search`.

        The scores will be cosines, dot products, squared distances or counts of differing bits,
        according to the metric.

        Args:
            scheme: The scheme that encrypted the rows.
            master: The master key of the rows' setup.
            vectors: One vector, or a table of them for a batch of queries.
            probes: How many partitions to search. More partitions find more neighbours, but take
                longer.
            ids: A name for each query. The server can read them.
            allow_disclosure: Make the query even under a scheme whose keys show their weights. The
                server can then read it, and from enough queries work out the rows.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            MismatchError: The scheme is not for inner products, or the setup's length is not `n`.
            PolicyError: The scheme's keys show their weights.
        """
        own = self._scheme(scheme, master, vectors)
        if not (own.family.hides_functions or allow_disclosure is True):
            raise PolicyError(
                f"keys of {own.name} show their weights, so the server could read this query, and "
                "from enough queries the rows. Use a scheme that hides them. If the server may "
                "know all that, pass " + option("allow_disclosure=True")
            )
        reals, is_batch = self._reals(vectors)
        probed = None
        if probes is not None and not self.partitions:
            raise InputError("this indexer has no partitions to probe")
        count = self.probes if probes is None else whole_number(probes, "probes")
        if count and count < len(self._centres):
            probed = probed_by(reals, self._centres, count, self.metric)
            probed.sort(axis=1)  # their order would tell the server more
        check_given_names([vectors], None, ids)
        integers, finer = self._rounding.of_queries(reals, self.metric)
        keys = as_keys(integers, self.metric, int(finer))
        job = KeyGeneration.of(own, master, None if self.scale is None else self.scale * finer)
        rows = Rows(keys if is_batch else keys[0], ids=ids, scaled=True)
        key = job.whole(rows, None, None, progress)
        reach = self._rounding.reach(self.metric)
        return Query(key, probed, is_distance(self.metric), self.fingerprint, reach)

    @override
    def header_fields(self) -> dict[str, Value]:
        promise = self._promise
        return {
            "scheme": FORMAT,
            "revision": REVISION,
            "curve": "none",
            "kind": self.kind,
            "metric": self.metric,
            "dimensions": self.dimensions,
            "columns": self.columns,
            "scale": float(self._rounding.scale),
            "limit": self._rounding.limit,
            "recall": self.recall,
            "partitions": self.partitions,
            "probes": self.probes,
            "target": float(promise.recall) if promise else None,
            "capacity": self.capacity,
            "sample": promise.sample_rows if promise else None,
            "exact": b"" if promise and self._rounding.is_exact else None,
        }

    @override
    def write_body(self, writer: Writer) -> int:
        for values in (np.array(self._rounding.radius), self._rounding.centre, self._centres):
            writer.write(values.astype(">f8").tobytes())
        return 1
