"""Reads an index of version 1, and turns it into one of the newest version."""

import sqlite3

from typing_extensions import override

from ..._core.once import once_property
from . import schema
from .checksums import blobs, digest
from .schema import Damage
from .store import Block, Head, Store


class Version1(Store):
    """For reading. One checksum covers the head and all blocks, and none covers the look-up."""

    version = 1

    @override
    def _read_head(self) -> Head:
        columns = blobs("template", "indexer", "digits", "checksum")
        found = self._run(f"SELECT {columns} FROM head").fetchall()
        if not found and self._is_unused():
            return Head()
        pieces = list(found[0][:3]) if found else []
        for block in self._listed:
            pieces += [f"{block.number} {block.partition} {block.size}".encode(), block.checksum]
        if [head[3] for head in found] != [digest(pieces)]:
            raise Damage("its list of blocks fails its checksum")
        template, indexer, digits, _ = found[0]
        return Head(template, indexer, digits, sum(block.size for block in self._listed))

    @once_property
    def _listed(self) -> list[Block]:
        columns = f"number, partition, count, {blobs('checksum')}"
        return list(map(Block._make, self._run(f"SELECT {columns} FROM blocks ORDER BY number")))

    @override
    def blocks(self) -> list[Block]:
        return self._listed

    @override
    def block(self, number: int) -> Block | None:
        return self._by_number.get(number)

    @once_property
    def _by_number(self) -> dict[int, Block]:
        return {block.number: block for block in self._listed}

    @override
    def _find(self, name: str) -> int | None:
        return self.find_by_reading(name)

    @override
    def _check_lookup(self) -> None:
        """SQLite's own check covers it."""


def open_store(connection: sqlite3.Connection) -> Store:
    """Returns the store for reading a file of any version."""
    return Version1(connection) if schema.version_of(connection) == 1 else Store(connection)


def upgraded_store(connection: sqlite3.Connection) -> Store:
    """Returns the store for a change, whose transaction then also holds any upgrade."""
    if schema.version_of(connection) == schema.VERSION:
        return Store(connection)
    old = Version1(connection)
    head, blocks = old.head, old.blocks()
    for statement in (
        "DROP TABLE head",
        "DROP TABLE blocks",
        "DROP INDEX rows_by_block",
        "ALTER TABLE rows RENAME TO old_rows",
    ):
        connection.execute(statement)
    schema.create(connection)
    store = Store(connection)
    connection.execute("INSERT INTO rows SELECT * FROM old_rows")
    connection.execute("DROP TABLE old_rows")
    if head.template:
        store.head = Head(head.template, head.indexer, head.digits)
        for block in blocks:
            store.list_block(block)
        store.lookup.rebuild()
    return store
