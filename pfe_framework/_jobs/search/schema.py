"""The tables of an index, in each version."""

import sqlite3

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


class Damage(Exception):
    """What is wrong with the file. It leaves a transaction as a `FormatError` with the path."""


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def check(connection: sqlite3.Connection) -> None:
    """Refuses any other schema: another type, order or trigger could change the answers."""
    wanted = STATEMENTS[version_of(connection)]
    query = (
        "SELECT CAST(name AS BLOB), CAST(sql AS BLOB) FROM sqlite_master "
        "WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_stat_'"
    )
    found = {name.decode(): sql.decode() for name, sql in connection.execute(query)}
    for name in sorted(wanted.keys() | found.keys()):
        if name not in found:
            raise Damage(f"no such table or index: {name}")
        if found[name] != wanted.get(name):
            raise Damage(f"its schema has been changed, at {name!r}")


def create(connection: sqlite3.Connection) -> None:
    """Adds the newest version's tables, and keeps a table of packs that is there already."""
    for statement in STATEMENTS[VERSION].values():
        connection.execute(statement.replace("TABLE packs", "TABLE IF NOT EXISTS packs"))
    connection.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
