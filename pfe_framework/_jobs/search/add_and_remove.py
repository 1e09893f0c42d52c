"""One change to an index: rows come and go, and then the loose ones are put into blocks."""

from ..._core.errors import InputError, MismatchError
from ..._core.progress import Progress, reporting
from ..._core.stored import to_bytes
from ..._functional.codec import Contents
from ..._functional.pipeline.streams import check_alike, joined
from ..._inputs.bounds import Bounds, Units
from ..._inputs.column_names import some_names
from .packs import Pack, choose_digits
from .row_format import RowFormat, check_indexer, digits_to_bytes
from .rows_and_queries import Incoming
from .store import UNPARTITIONED, Row, Store, encoded

# Removing a row packs its block again, and a search decodes one more row for each block.
BLOCK_ROWS = 48
_BLOCK_ELEMENTS = 1 << 18


class Change:
    """Adds, removes and packs rows in one transaction. `finish` must follow the other calls."""

    def __init__(self, store: Store, backend: str | None, threads: int) -> None:
        self._store, self._backend, self._threads = store, backend, threads
        self._first = self._next = store.next_row()
        self._rows_before = store.head.count
        self._decoded: dict[int, tuple[Contents, int]] = {}
        """The batch and the position of each new row that came in memory, by the row's number."""
        self._capacity: int | None = None

    def _row_format(self) -> RowFormat:
        return RowFormat.of(self._store.head, self._backend, self._threads)

    def _admit(self, rows: Incoming) -> None:
        """Refuses rows that do not belong here. The first rows set the index's format."""
        head, like = self._store.head, rows.stream.like
        if not head.template:
            head.template = to_bytes(like)
            self._store.lookup.rebuild()
        if rows.capacity is not None:
            self._capacity = max(self._capacity or 0, rows.capacity)
        row_format = self._row_format()
        if row_format.scheme.family.joins:
            raise MismatchError(
                f"an index cannot hold rows of {like.scheme}, which are split among several "
                "owners; use a scheme in which one ciphertext holds a whole row"
            )
        if like.ids is None:
            raise InputError("the rows of an index need ids; encrypt with ids=, or --id-column")
        check_alike(row_format.like, like, ("index's rows", "new ones"))
        check_indexer(head, rows.fingerprint, "the new ones")
        if rows.fingerprint and not (head.indexer or head.digits):
            self._pack(row_format, Bounds(*rows.reach, rows.reach))
        head.indexer = head.indexer or rows.fingerprint

    def add(self, rows: Incoming, *, replace: bool) -> None:
        self._admit(rows)
        store, first = self._store, self._next
        with rows.stream._blocks() as blocks:
            for block in blocks:
                whole = block.encoded()
                for i, name in enumerate(block.ids or ()):
                    self._free_id(name, first, replace=replace)
                    partition = UNPARTITIONED
                    if rows.partitions is not None:
                        partition = int(rows.partitions[self._next - first])
                    store.insert(self._next, name, partition, whole[i : i + 1].data)
                    if rows.in_memory and isinstance(block, Contents):
                        self._decoded[self._next] = block, i
                    self._next += 1

    def _free_id(self, name: str, first_of_batch: int, *, replace: bool) -> None:
        """Deletes the row that has this id, if there is one, or else refuses to."""
        found = self._find(name)
        if found is None:
            return
        stored_name, number = found
        if number >= (first_of_batch if replace else self._first):
            raise InputError(f"the new rows have the id {name!r} more than once")
        if not replace:
            raise InputError(
                f"the index has the id {name!r} already; "
                "to replace its row, pass replace=True, or --replace"
            )
        self._delete(stored_name, number)

    def _find(self, name: str) -> tuple[str, int] | None:
        store = self._store
        return store.mending(lambda: store.find(name)) if store.head.template else None

    def _delete(self, name: str, number: int) -> None:
        self._store.mending(lambda: self._store.lookup.remove(name))
        self._store.delete(number)

    def remove(self, ids: tuple[str, ...]) -> None:
        found = {name: self._find(name) for name in ids}
        missing = [name for name, place in found.items() if place is None]
        # An error shows a damaged id as it reads now, which the look-up does not know.
        damaged = self._store.find_by_reading(missing) if missing else {}
        if unknown := [name for name in missing if name not in damaged]:
            raise InputError(f"the index does not have these ids: {some_names(unknown)}")
        known = dict(filter(None, found.values()))
        for name, number in known.items():
            self._delete(name, number)
        for number in {*damaged.values()} - {*known.values()}:
            self._store.delete(number)
        if damaged:
            self._store.lookup.rebuild()

    def pack(self, bounds: object, *, again: bool) -> None:
        """Packs all rows for these bounds. `again` renews even packs that already suit them."""
        if not self._store.head.template:
            raise InputError(
                "the index has never had rows, so there is nothing to pack; give the bounds when "
                "you add rows"
            )
        row_format = self._row_format()
        scale, degree = row_format.like.scale, row_format.scheme.family.degree
        self._pack(row_format, Units(*[scale] * (degree + 1)).bounds(bounds), again=again)

    def _pack(self, row_format: RowFormat, bounds: Bounds, *, again: bool = False) -> None:
        store, digits = self._store, choose_digits(row_format.scheme, row_format.like, bounds)
        if again or digits != row_format.digits:
            store.head.digits = digits_to_bytes(digits)
            for block in store.blocks():
                store.dissolve(block)

    def _merge(self, loose: dict[int, int], most: int) -> None:
        """Dissolves short blocks into loose rows of about their number, which bounds repacking."""
        for partition in loose:
            for block in self._store.short_blocks(partition, most):
                if block.size <= 2 * loose[partition]:
                    self._store.dissolve(block)
                    loose[partition] += block.size

    def _stored_pack(self, row_format: RowFormat, rows: list[Row]) -> bytes:
        """Returns the pack of a new block, if any. It checks new rows that came as bytes."""
        held = [self._decoded.get(row.number) for row in rows]
        pairs = zip(rows, held, strict=True)
        unchecked = [row for row, found in pairs if not found and row.number >= self._first]
        if not row_format.digits:
            if unchecked:
                row_format.decode(encoded(unchecked))
            return b""
        if all(held):
            singles = [some[i : i + 1] for some, i in filter(None, held)]
            contents = joined(row_format.like._contents, singles)
        else:
            contents = row_format.decode(encoded(rows))
        return Pack.of(contents, row_format.digits).stored()

    def _check_capacity(self, rows: int) -> None:
        if self._capacity is not None and rows > max(self._capacity, self._rows_before):
            raise InputError(
                f"the index would have {rows:,} rows, but their indexer keeps its recall only "
                f"among {self._capacity:,}; start another index, or make the indexer again with a "
                "larger capacity= or --capacity, and encrypt the rows again"
            )

    def finish(self, progress: Progress) -> None:
        """Puts the loose rows into blocks, and saves the head."""
        store = self._store
        if not store.head.template:
            return
        row_format, loose = self._row_format(), store.loose_counts()
        most = max(min(BLOCK_ROWS, _BLOCK_ELEMENTS // row_format.like._contents.width), 1)
        self._check_capacity(store.head.count + sum(loose.values()))
        self._merge(loose, most)
        with reporting(progress, "Indexing", sum(loose.values())) as advance:
            for partition in loose:
                while rows := store.loose_rows(partition, most):
                    store.make_block(partition, rows, self._stored_pack(row_format, rows))
                    advance(len(rows))
        store.save()
