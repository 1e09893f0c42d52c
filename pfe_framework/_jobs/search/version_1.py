"""Reads an index of version 1, and turns it into one of the newest version."""

from typing_extensions import override

from ..._core.once import once_property
from ..._core.storage.sqlite_files import Connection, Damage
from . import schema
from .schema import blobs, digest
from .store import BAD_LIST, Head, RowBlock, Store


class Version1(Store):
    """A store that only reads. One checksum covers its head and blocks, and none its look-up."""

    version = 1

    @override
    def _read_head(self) -> Head:
        columns = blobs("template", "indexer", "digits", "checksum")
        found = self._run(f"SELECT {columns} FROM head")
        if not found and self._is_unused():
            return Head()
        pieces = list(found[0][:3]) if found else []
        for block in self._listed:
            pieces += [f"{block.number} {block.partition} {block.size}".encode(), block.checksum]
        if [head[3] for head in found] != [digest(pieces)]:
            raise Damage(BAD_LIST)
        template, indexer, digits, _ = found[0]
        return Head(template, indexer, digits, sum(block.size for block in self._listed))

    @once_property
    def _listed(self) -> list[RowBlock]:
        columns = f"number, partition, count, {blobs('checksum')}"
        return list(map(RowBlock._make, self._run(f"SELECT {columns} FROM blocks ORDER BY number")))

    @override
    def blocks(self) -> list[RowBlock]:
        return self._listed

    @override
    def block(self, number: int) -> RowBlock | None:
        return self._by_number.get(number)

    @once_property
    def _by_number(self) -> dict[int, RowBlock]:
        return {block.number: block for block in self._listed}

    @override
    def _find(self, name: str) -> int | None:
        return self.find_by_reading([name]).get(name)

    @override
    def _check_lookup(self) -> None:
        """Does nothing, since SQLite's own check covers the look-up of version 1."""


def open_store(connection: Connection) -> Store:
    """Returns the store for reading a file of any version."""
    return Version1(connection) if schema.version_of(connection) == 1 else Store(connection)


def upgraded_store(connection: Connection) -> Store:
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
        connection.run(statement)
    schema.create(connection)
    store = Store(connection)
    connection.run("INSERT INTO rows SELECT * FROM old_rows")
    connection.run("DROP TABLE old_rows")
    if head.template:
        store.head = Head(head.template, head.indexer, head.digits)
        for block in blocks:
            store.list_block(block)
        store.lookup.rebuild()
    return store
