"""One change to an index: rows come and go, and then the loose ones are put into blocks."""

from ..._core.errors import InputError, MismatchError
from ..._core.progress import Progress, reporting
from ..._core.stored import to_bytes
from ..._functional.codec import Contents
from ..._functional.pipeline.streams import check_alike, joined
from ..._inputs.bounds import Bounds, Units
from ..._inputs.column_names import some_names
from .messages import Incoming
from .packs import Pack, choose_digits
from .store import UNPARTITIONED, Row, Store, encoded
from .template import Template, check_indexer, digits_to_bytes

# Removing a row packs its block again, and a search decodes one more row for each block.
BLOCK_ROWS = 48
_BLOCK_ELEMENTS = 1 << 18


class Change:
    """`finish` must follow the other calls."""

    def __init__(self, store: Store, backend: str | None, threads: int) -> None:
        self._store, self._place = store, (backend, threads)
        self._first = self._next = store.next_row()
        self._decoded: dict[int, tuple[Contents, int]] = {}
        """The new rows that came in memory, by number."""
        self._capacity: int | None = None

    def _template(self) -> Template:
        return Template.of(self._store.head, *self._place)

    def _admit(self, rows: Incoming) -> None:
        head, like = self._store.head, rows.stream.like
        if not head.template:
            head.template = to_bytes(like)
            self._store.lookup.rebuild()
        if rows.capacity is not None:
            self._capacity = max(self._capacity or 0, rows.capacity)
        template = self._template()
        if template.scheme.family.joins:
            raise MismatchError(
                f"an index cannot hold rows of {like.scheme}, which are split among several "
                "owners; use a scheme in which one ciphertext holds a whole row"
            )
        if like.ids is None:
            raise InputError("the rows of an index need ids; encrypt with ids=, or --id-column")
        check_alike(template.like, like, ("index's rows", "new ones"))
        check_indexer(head, rows.fingerprint, "the new ones")
        if rows.fingerprint and not (head.indexer or head.digits):
            self._pack(template, Bounds(*rows.reach, rows.reach))
        head.indexer = head.indexer or rows.fingerprint

    def add(self, rows: Incoming, *, replace: bool) -> None:
        self._admit(rows)
        store, first = self._store, self._next
        with rows.stream._blocks() as blocks:
            for block in blocks:
                whole = block.encoded()
                for i, name in enumerate(block.ids or ()):
                    if found := self._find(name):
                        if found[1] >= (first if replace else self._first):
                            raise InputError(f"the new rows have the id {name!r} more than once")
                        if not replace:
                            raise InputError(
                                f"the index has the id {name!r} already; "
                                "to replace its row, pass replace=True, or --replace"
                            )
                        self._delete(*found)
                    partition = UNPARTITIONED
                    if rows.partitions is not None:
                        partition = int(rows.partitions[self._next - first])
                    store.insert(self._next, name, partition, whole[i : i + 1].data)
                    if rows.in_memory and isinstance(block, Contents):
                        self._decoded[self._next] = block, i
                    self._next += 1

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
        damaged = self._store.find_by_reading(missing[0]) if len(missing) == 1 else None
        if missing and damaged is None:
            raise InputError(f"the index does not have these ids: {some_names(missing)}")
        for place in dict.fromkeys(filter(None, found.values())):
            self._delete(*place)
        if damaged is not None:
            self._store.delete(damaged)
            self._store.lookup.rebuild()

    def pack(self, bounds: object, *, again: bool) -> None:
        """`again` renews even packs that suit these bounds."""
        if not self._store.head.template:
            raise InputError(
                "the index has never had rows, so there is nothing to pack; give the bounds when "
                "you add rows"
            )
        template = self._template()
        scale, degree = template.like.scale, template.scheme.family.degree
        self._pack(template, Units(*[scale] * (degree + 1)).bounds(bounds), again=again)

    def _pack(self, template: Template, bounds: Bounds, *, again: bool = False) -> None:
        store, digits = self._store, choose_digits(template.scheme, template.like, bounds)
        if again or digits != template.digits:
            store.head.digits = digits_to_bytes(digits)
            for block in store.blocks():
                store.dissolve(block)

    def _merge(self, loose: dict[int, int], most: int) -> None:
        """Short blocks join loose rows of about their number, so each row is packed a few times."""
        for partition in loose:
            for block in self._store.short_blocks(partition, most):
                if block.size <= 2 * loose[partition]:
                    self._store.dissolve(block)
                    loose[partition] += block.size

    def _stored_pack(self, template: Template, rows: list[Row]) -> bytes:
        """New rows that came as bytes are checked here, even if they are not packed."""
        held = [self._decoded.get(row.number) for row in rows]
        pairs = zip(rows, held, strict=True)
        unchecked = [row for row, found in pairs if not found and row.number >= self._first]
        if not template.digits:
            if unchecked:
                template.decode(encoded(unchecked))
            return b""
        if all(held):
            singles = [some[i : i + 1] for some, i in filter(None, held)]
            contents = joined(template.like._contents, singles)
        else:
            contents = template.decode(encoded(rows))
        return Pack.of(contents, template.digits).stored()

    def _check_capacity(self, rows: int) -> None:
        if self._capacity is not None and rows > self._capacity:
            raise InputError(
                f"the index would have {rows:,} rows, but their indexer keeps its recall only "
                f"among {self._capacity:,}; start another index, or make the indexer again with a "
                "larger capacity= or --capacity, and encrypt the rows again"
            )

    def finish(self, progress: Progress) -> None:
        store = self._store
        if not store.head.template:
            return
        template, loose = self._template(), store.loose_counts()
        most = max(min(BLOCK_ROWS, _BLOCK_ELEMENTS // template.like._contents.width), 1)
        self._check_capacity(store.head.count + sum(loose.values()))
        self._merge(loose, most)
        with reporting(progress, "Indexing", sum(loose.values())) as advance:
            for partition in loose:
                while rows := store.loose_rows(partition, most):
                    store.make_block(partition, rows, self._stored_pack(template, rows))
                    advance(len(rows))
        store.save()
