"""The tables of an index, in each version, and how their values are read and checksummed."""

import hashlib
from collections.abc import Iterable

from ..._core.storage.sqlite_files import Connection, Damage

VERSION = 2
APPLICATION_ID = b"PFEI"

_PACKS = "CREATE TABLE packs (block INTEGER PRIMARY KEY, points BLOB NOT NULL)"
_ROWS_BY_BLOCK = "CREATE INDEX rows_by_block ON rows (block)"
STATEMENTS = {
    1: {
        "head": "CREATE TABLE head (template BLOB NOT NULL, indexer BLOB NOT NULL, "
        "digits BLOB NOT NULL, checksum BLOB NOT NULL)",
        "blocks": "CREATE TABLE blocks (number INTEGER PRIMARY KEY, partition INTEGER NOT NULL, "
        "count INTEGER NOT NULL, checksum BLOB NOT NULL)",
        "packs": _PACKS,
        "rows": "CREATE TABLE rows (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, "
        "block INTEGER NOT NULL, checksum BLOB NOT NULL, data BLOB NOT NULL)",
        "rows_by_block": _ROWS_BY_BLOCK,
    },
    2: {
        "head": "CREATE TABLE head (template BLOB NOT NULL, indexer BLOB NOT NULL, "
        "digits BLOB NOT NULL, count INTEGER NOT NULL, seals BLOB NOT NULL, "
        "checksum BLOB NOT NULL)",
        "blocks": "CREATE TABLE blocks (number INTEGER PRIMARY KEY, partition INTEGER NOT NULL, "
        "count INTEGER NOT NULL, checksum BLOB NOT NULL, seal BLOB NOT NULL)",
        "blocks_by_size": "CREATE INDEX blocks_by_size ON blocks (partition, count)",
        "packs": _PACKS,
        "rows": "CREATE TABLE rows (number INTEGER PRIMARY KEY, id TEXT NOT NULL, "
        "block INTEGER NOT NULL, checksum BLOB NOT NULL, data BLOB NOT NULL)",
        "rows_by_block": _ROWS_BY_BLOCK,
        "links": "CREATE TABLE links (key BLOB PRIMARY KEY, next BLOB NOT NULL, "
        "row INTEGER NOT NULL, checksum BLOB NOT NULL) WITHOUT ROWID",
    },
}


def digest(pieces: Iterable[bytes]) -> bytes:
    """Returns the SHA-256 of the pieces, each after its length."""
    state = hashlib.sha256()
    for piece in pieces:
        state.update(len(piece).to_bytes(8))
        state.update(piece)
    return state.digest()


def blobs(*columns: str) -> str:
    """Returns SQL that gives these columns as bytes, since damage may have changed their type."""
    return ", ".join(f"CAST(ifnull({column}, '') AS BLOB)" for column in columns)


def version_of(connection: Connection) -> int:
    return int(connection.value("PRAGMA user_version"))


def check(connection: Connection) -> None:
    """Refuses any other schema: another type, order or trigger could change the answers."""
    wanted = STATEMENTS[version_of(connection)]
    query = (
        "SELECT CAST(name AS BLOB), CAST(sql AS BLOB) FROM sqlite_master "
        "WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_stat_'"
    )
    found = {
        name.decode(errors="replace"): sql.decode(errors="replace")
        for name, sql in connection.run(query)
    }
    for name in sorted(wanted.keys() | found.keys()):
        if name not in found:
            raise Damage(f"no such table or index: {name}")
        if found[name] != wanted.get(name):
            raise Damage(f"its schema has been changed, at {name!r}")


def create(connection: Connection) -> None:
    """Adds the newest version's tables, and keeps a table of packs that is there already."""
    for statement in STATEMENTS[VERSION].values():
        connection.run(statement.replace("TABLE packs", "TABLE IF NOT EXISTS packs"))
    connection.run(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
    connection.run(f"PRAGMA user_version = {VERSION}")
