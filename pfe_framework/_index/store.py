"""What an index's tables hold, during one transaction. Nothing is given out unchecked.

Rows are in blocks, each of one partition. A block never changes: it is dissolved, and its rows go
into new ones. A row's checksum covers its id, a block's covers its rows and its pack, and the
head's covers the list of blocks.
"""

import hashlib
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .._base.ids import accent_forms
from .._functional.codec import Encoded
from .database import Damage

UNPARTITIONED = -1


def _digest(pieces: Iterable[bytes]) -> bytes:
    state = hashlib.sha256()
    for piece in pieces:
        state.update(len(piece).to_bytes(8))
        state.update(piece)
    return state.digest()


def _blobs(*columns: str) -> str:
    """Damage may have changed a value's type."""
    return ", ".join(f"CAST(ifnull({column}, '') AS BLOB)" for column in columns)


def _loose(partition: int) -> int:
    """Stands for the block of rows that wait for one. It is negative, and its own inverse."""
    return -2 - partition


class Block(NamedTuple):
    number: int
    partition: int
    size: int
    checksum: bytes


class Row(NamedTuple):
    number: int
    id: str
    checksum: bytes
    data: bytes


def encoded(rows: list[Row]) -> Encoded:
    return Encoded(len(rows), tuple(row.id for row in rows), b"".join(row.data for row in rows))


@dataclass
class Head:
    template: bytes = b""
    """A file of no ciphertexts, with the setup, the scale and the columns of all."""
    indexer: bytes = b""
    digits: bytes = b""


class Store:
    """Reads the head and the list of blocks at once. `save` must follow any change."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = run = connection.execute
        listed = run(f"SELECT number, partition, count, {_blobs('checksum')} FROM blocks")
        self.blocks = {block.number: block for block in map(Block._make, listed)}
        heads = run(f"SELECT {_blobs('template', 'indexer', 'digits', 'checksum')} FROM head")
        found = heads.fetchall()
        self.head = Head(*found[0][:3]) if found else Head()
        unused = not (found or self.blocks or run("SELECT 1 FROM rows").fetchone())
        if not unused and [head[3] for head in found] != [self._checksum()]:
            raise Damage("its list of blocks fails its checksum")
        self._next_block = max(self.blocks, default=0) + 1

    def _checksum(self) -> bytes:
        pieces = [self.head.template, self.head.indexer, self.head.digits]
        for _, block in sorted(self.blocks.items()):
            pieces += [f"{block.number} {block.partition} {block.size}".encode(), block.checksum]
        return _digest(pieces)

    def save(self) -> None:
        self._run("DELETE FROM head")
        values = self.head.template, self.head.indexer, self.head.digits, self._checksum()
        self._run("INSERT INTO head VALUES (?, ?, ?, ?)", values)

    def _rows(self, block: int, most: int = -1) -> list[Row]:
        query = f"SELECT number, {_blobs('id', 'checksum', 'data')} FROM rows WHERE block = ?"
        rows, found = [], self._run(f"{query} ORDER BY number LIMIT ?", (block, most))
        for number, name, checksum, data in found.fetchall():
            rows.append(Row(number, name.decode(errors="replace"), checksum, data))
            if _digest([name, data]) != checksum:
                raise Damage(f"the row {rows[-1].id!r} fails its checksum; remove or replace it")
        return rows

    def read(self, block: Block) -> tuple[Encoded, bytes]:
        """Its rows, and its pack, which is empty if it has none."""
        rows, query = self._rows(block.number), f"SELECT {_blobs('points')} FROM packs"
        found = self._run(f"{query} WHERE block = ?", (block.number,)).fetchone()
        pack = found[0] if found else b""
        if _digest([*(row.checksum for row in rows), pack]) != block.checksum:
            self._check_size(block, len(rows))
            raise Damage(f"the block with the row {rows[0].id!r} fails its checksum; pack it again")
        return encoded(rows), pack

    def _check_size(self, block: Block, rows: int) -> None:
        if rows != block.size:
            raise Damage(f"block {block.number} has {rows} rows, and should have {block.size}")

    def ids(self) -> list[str]:
        return [name for block in self.blocks.values() for name in self.read(block)[0].ids or ()]

    def check(self) -> None:
        """Reads all of the file."""
        self.ids()
        (verdict,) = self._run("PRAGMA integrity_check(1)").fetchone()
        if verdict != b"ok":
            raise Damage(" ".join(verdict.decode(errors="replace").split()))

    def find(self, name: str) -> tuple[int, int] | None:
        """The number of the row with this id, and of its block.

        A stored id keeps the form of its accents, so the others are tried after the one given.
        """
        for form in accent_forms(name):
            query = "SELECT number, block FROM rows WHERE id = ?"
            if found := self._run(query, (form,)).fetchone():
                return found[0], found[1]
        return None

    def next_row(self) -> int:
        return int(self._run("SELECT ifnull(max(number), 0) + 1 FROM rows").fetchone()[0])

    def insert(self, number: int, name: str, partition: int, data: bytes) -> None:
        """As a loose row."""
        values = number, name, _loose(partition), _digest([name.encode(), data]), data
        self._run("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", values)

    def delete(self, number: int, block: int) -> None:
        """The rest of its block become loose."""
        if block in self.blocks:
            self.dissolve(self.blocks[block])
        self._run("DELETE FROM rows WHERE number = ?", (number,))

    def dissolve(self, block: Block) -> None:
        values = _loose(block.partition), block.number
        self._check_size(
            block, self._run("UPDATE rows SET block = ? WHERE block = ?", values).rowcount
        )
        self._run("DELETE FROM blocks WHERE number = ?", (block.number,))
        self._run("DELETE FROM packs WHERE block = ?", (block.number,))
        del self.blocks[block.number]

    def loose_counts(self) -> dict[int, int]:
        """By partition."""
        found = self._run("SELECT block, count(*) FROM rows WHERE block < 0 GROUP BY block")
        return {_loose(block): count for block, count in found}

    def loose_rows(self, partition: int, most: int) -> list[Row]:
        return self._rows(_loose(partition), most)

    def make_block(self, partition: int, rows: list[Row], pack: bytes) -> None:
        number, self._next_block = self._next_block, self._next_block + 1
        checksum = _digest([*(row.checksum for row in rows), pack])
        block = self.blocks[number] = Block(number, partition, len(rows), checksum)
        self._run("INSERT INTO blocks VALUES (?, ?, ?, ?)", block)
        if pack:
            self._run("INSERT INTO packs VALUES (?, ?)", (number, pack))
        for row in rows:
            self._run("UPDATE rows SET block = ? WHERE number = ?", (number, row.number))
