"""What an index's tables hold, during one transaction. Nothing is given out unchecked.

Rows are in blocks, each of one partition. A block never changes: it is dissolved, and its rows go
into new ones. A row's checksum covers its id, and a block's covers its rows and its pack. A block's
seal covers its entry in the list. The head has the XOR of all seals, which a change can update.
"""

from collections.abc import Callable, Collection
from dataclasses import astuple, dataclass
from typing import NamedTuple, TypeVar

from ..._core.storage.sqlite_files import Connection, Damage
from ..._functional.codec import Encoded
from ..._inputs.ids import accent_forms
from .lookup import Lookup, LookupDamage
from .schema import VERSION, blobs, digest

UNPARTITIONED = -1
BAD_LIST = "its list of blocks fails its checksum"

Answer = TypeVar("Answer")


def _loose(partition: int) -> int:
    """Returns the negative block number of a partition's loose rows, and likewise the reverse."""
    return -2 - partition


class RowBlock(NamedTuple):
    """An entry in the list of blocks."""

    number: int
    partition: int
    size: int
    checksum: bytes

    def seal(self) -> bytes:
        return digest([f"{self.number} {self.partition} {self.size}".encode(), self.checksum])


class Row(NamedTuple):
    number: int
    id: str
    checksum: bytes
    data: bytes


def encoded(rows: list[Row]) -> Encoded:
    return Encoded(len(rows), tuple(row.id for row in rows), b"".join(row.data for row in rows))


@dataclass
class Head:
    """The one row of the table `head`."""

    template: bytes = b""
    """A file of no ciphertexts, with the setup, the scale and the columns of all."""
    indexer: bytes = b""
    digits: bytes = b""
    count: int = 0
    """The number of rows that are in blocks."""
    seals: bytes = bytes(32)

    def checksum(self) -> bytes:
        return digest([self.template, self.indexer, self.digits, b"%a" % self.count, self.seals])


def _xor(first: bytes, second: bytes) -> bytes:
    return (int.from_bytes(first) ^ int.from_bytes(second)).to_bytes(32)


class Store:
    """The tables of an index. It reads the head at once, and `save` must follow any change."""

    version = VERSION

    def __init__(self, connection: Connection) -> None:
        self._run, self._value = connection.run, connection.value
        self.lookup = Lookup(connection)
        self.head = self._read_head()

    def _is_unused(self) -> bool:
        return not any(self._run(f"SELECT 1 FROM {table} LIMIT 1") for table in ("blocks", "rows"))

    def _read_head(self) -> Head:
        columns = f"{blobs('template', 'indexer', 'digits')}, count, {blobs('seals', 'checksum')}"
        found = self._run(f"SELECT {columns} FROM head")
        if not found and self._is_unused():
            return Head()
        head = Head(*found[0][:-1]) if len(found) == 1 else None
        if head is None or head.checksum() != found[0][-1]:
            raise Damage(BAD_LIST)
        return head

    def save(self) -> None:
        self._run("DELETE FROM head")
        values = *astuple(self.head), self.head.checksum()
        self._run("INSERT INTO head VALUES (?, ?, ?, ?, ?, ?)", *values)

    def _blocks_where(self, condition: str, *values: int) -> list[RowBlock]:
        columns = f"number, partition, count, {blobs('checksum', 'seal')}"
        blocks = []
        for *fields, seal in self._run(f"SELECT {columns} FROM blocks WHERE {condition}", *values):
            blocks.append(RowBlock(*fields))
            if blocks[-1].seal() != seal:
                raise Damage(BAD_LIST)
        return blocks

    def blocks(self) -> list[RowBlock]:
        """Returns all blocks, in order."""
        blocks, seals = self._blocks_where("true ORDER BY number"), bytes(32)
        for block in blocks:
            seals = _xor(seals, block.seal())
        if seals != self.head.seals:
            raise Damage(BAD_LIST)
        return blocks

    def block(self, number: int) -> RowBlock | None:
        return next(iter(self._blocks_where("number = ?", number)), None)

    def short_blocks(self, partition: int, most: int) -> list[RowBlock]:
        """Returns a partition's blocks that have fewer than `most` rows, the shortest first."""
        return self._blocks_where("partition = ? AND count < ? ORDER BY count", partition, most)

    def _rows(self, block: int, most: int = -1) -> list[Row]:
        query = f"SELECT number, {blobs('id', 'checksum', 'data')} FROM rows WHERE block = ?"
        rows, damaged = [], []
        for number, name, checksum, data in self._run(
            f"{query} ORDER BY number LIMIT ?", block, most
        ):
            rows.append(Row(number, name.decode(errors="replace"), checksum, data))
            if digest([name, data]) != checksum:
                damaged.append(rows[-1].id)
        if len(damaged) > 1:  # none of them can go alone, since the rest are then packed again
            raise Damage(
                f"the rows {', '.join(map(repr, damaged))} fail their checksums; remove or replace "
                "them in one call"
            )
        if damaged:
            raise Damage(f"the row {damaged[0]!r} fails its checksum; remove or replace it")
        return rows

    def read(self, block: RowBlock) -> tuple[Encoded, bytes]:
        """Returns a block's rows, and its pack, which is empty if it has none."""
        rows = self._rows(block.number)
        pack = (
            self._value(f"SELECT {blobs('points')} FROM packs WHERE block = ?", block.number) or b""
        )
        if digest([*(row.checksum for row in rows), pack]) != block.checksum:
            self._check_size(block, len(rows))
            raise Damage(f"the block with the row {rows[0].id!r} fails its checksum; pack it again")
        return encoded(rows), pack

    def _check_size(self, block: RowBlock, rows: int) -> None:
        if rows != block.size:
            raise Damage(f"block {block.number} has {rows} rows, and should have {block.size}")

    def ids(self) -> list[str]:
        return [name for block in self.blocks() for name in self.read(block)[0].ids or ()]

    def _check_lookup(self) -> None:
        self.lookup.check()

    def check(self) -> None:
        """Reads all of the file, and raises `Damage` if any of it is wrong."""
        self.ids()
        self._check_lookup()
        verdict = self._value("PRAGMA integrity_check(1)")
        if verdict != b"ok":
            raise Damage(" ".join(verdict.decode(errors="replace").split()))

    def _find(self, name: str) -> int | None:
        return self.lookup.find(name)

    def find(self, name: str) -> tuple[str, int] | None:
        """Returns this id with its accents as they are stored, and its row's number."""
        for form in accent_forms(name):
            number = self._find(form)
            if number is not None:
                return form, number
        return None

    def find_by_reading(self, names: Collection[str]) -> dict[str, int]:
        """Reads every id, and returns the number of each row whose id, even damaged, reads so."""
        found = self._run(f"SELECT {blobs('id')}, number FROM rows NOT INDEXED")
        numbers = {stored.decode(errors="replace"): number for stored, number in found}
        return {name: numbers[name] for name in names if name in numbers}

    def mending(self, step: Callable[[], Answer]) -> Answer:
        """Takes a step of a change. If the look-up is damaged, that is first made again."""
        try:
            return step()
        except LookupDamage:
            self.lookup.rebuild()
            return step()

    def next_row(self) -> int:
        return int(self._value("SELECT ifnull(max(number), 0) + 1 FROM rows"))

    def insert(self, number: int, name: str, partition: int, data: bytes) -> None:
        """Inserts a loose row, which is one that waits for a block."""
        self.mending(lambda: self.lookup.add(name, number))
        values = number, name, _loose(partition), digest([name.encode(), data]), data
        self._run("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", *values)

    def _block_of(self, number: int) -> int:
        """Returns the number of a row's block, or 0, which no block has, if the row is missing."""
        return self._value("SELECT CAST(block AS INTEGER) FROM rows WHERE number = ?", number) or 0

    def delete(self, number: int) -> None:
        """Deletes a row, but not its id in the look-up. The rest of its block become loose."""
        if block := self.block(self._block_of(number)):
            self.dissolve(block)
        if self._block_of(number) >= 0:
            raise Damage(f"row {number} is not in the block that should have it")
        self._run("DELETE FROM rows WHERE number = ?", number)

    def dissolve(self, block: RowBlock) -> None:
        """Deletes a block and its pack, and makes its rows loose."""
        self._run(
            "UPDATE rows SET block = ? WHERE block = ?", _loose(block.partition), block.number
        )
        self._check_size(block, self._value("SELECT changes()"))
        self._run("DELETE FROM blocks WHERE number = ?", block.number)
        self._run("DELETE FROM packs WHERE block = ?", block.number)
        self.head.count -= block.size
        self.head.seals = _xor(self.head.seals, block.seal())

    def loose_counts(self) -> dict[int, int]:
        """Returns the number of loose rows in each partition that has any."""
        found = self._run("SELECT block, count(*) FROM rows WHERE block < 0 GROUP BY block")
        return {_loose(block): count for block, count in found}

    def loose_rows(self, partition: int, most: int) -> list[Row]:
        return self._rows(_loose(partition), most)

    def list_block(self, block: RowBlock) -> None:
        self._run("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", *block, block.seal())
        self.head.count += block.size
        self.head.seals = _xor(self.head.seals, block.seal())

    def make_block(self, partition: int, rows: list[Row], pack: bytes) -> None:
        number = self._value("SELECT ifnull(max(number), 0) + 1 FROM blocks")
        checksum = digest([*(row.checksum for row in rows), pack])
        self.list_block(RowBlock(number, partition, len(rows), checksum))
        if pack:
            self._run("INSERT INTO packs VALUES (?, ?)", number, pack)
        for row in rows:
            self._run("UPDATE rows SET block = ? WHERE number = ?", number, row.number)
