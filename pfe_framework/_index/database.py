"""The SQLite file of an index: its schema, its transactions and their errors.

A connection lasts one transaction, so that none is shared by threads or outlives a call.
"""

import contextlib
import errno
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from .._base.errors import FormatError, InputError

VERSION = 1
APPLICATION_ID = b"PFEI"
_PATIENCE = 3600.0  # seconds to wait for another process's change
_RETRY = 0.25  # SQLite waits so long at a time, and Ctrl-C is handled in between
_SCHEMA = (
    "CREATE TABLE head (template BLOB NOT NULL, indexer BLOB NOT NULL, digits BLOB NOT NULL, "
    "checksum BLOB NOT NULL)",
    "CREATE TABLE blocks (number INTEGER PRIMARY KEY, partition INTEGER NOT NULL, "
    "count INTEGER NOT NULL, checksum BLOB NOT NULL)",
    "CREATE TABLE packs (block INTEGER PRIMARY KEY, points BLOB NOT NULL)",
    "CREATE TABLE rows (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, "
    "block INTEGER NOT NULL, checksum BLOB NOT NULL, data BLOB NOT NULL)",
    "CREATE INDEX rows_by_block ON rows (block)",
    f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}",
    f"PRAGMA user_version = {VERSION}",
)
_OF_THE_SYSTEM = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_BUSY: errno.ETIMEDOUT,
    sqlite3.SQLITE_PROTOCOL: errno.EIO,
    sqlite3.SQLITE_READONLY: errno.EACCES,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_PERM: errno.EACCES,
}


class Damage(Exception):
    """What is wrong with the file. It leaves a transaction as a `FormatError` with the path."""


def is_index(path: Path) -> bool:
    """By its first bytes. A pipe is never one, and is not read."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(72)[68:] == APPLICATION_ID


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _patiently(connection: sqlite3.Connection, statement: str) -> None:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.Error as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(_RETRY / 25)  # for some locks, SQLite does not wait at all


class Database:
    """An index's file. With `create`, a missing or empty one becomes an index."""

    def __init__(self, path: object, *, create: bool) -> None:
        name = os.fsdecode(path) if isinstance(path, str | os.PathLike) else ""
        if name in ("", "-", ":memory:") or "\0" in name:
            raise InputError("an index needs the path of a file")
        self.name, self.path = name, Path(os.path.realpath(name))
        if create and not self.path.exists():
            self.path.touch()
        with self._snapshot() as connection:
            is_new = self._is_new(connection, may_be=create)
        if is_new:
            with self.writing(may_create=True):
                pass

    @contextlib.contextmanager
    def _connect(self, options: str) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            os.stat(self.name)
            raise InputError(f"{self.name} is not a regular file, so it cannot be an index")
        try:
            uri = f"{self.path.as_uri()}?{options}"
            opened = sqlite3.connect(uri, timeout=_RETRY, isolation_level=None, uri=True)
            with contextlib.closing(opened) as connection:  # which undoes what was not committed
                connection.text_factory = bytes
                # For macOS. A reader needs it too: the last to close moves the log into the file.
                connection.execute("PRAGMA fullfsync = ON")
                yield connection
        except (sqlite3.Error, Damage, UnicodeDecodeError) as error:
            code = _code(error) if isinstance(error, sqlite3.Error) else 0
            if code in _OF_THE_SYSTEM:
                raise OSError(_OF_THE_SYSTEM[code], str(error), self.name) from None
            if code == sqlite3.SQLITE_NOTADB:
                raise FormatError(f"{self.name} is not an index, or is damaged") from None
            raise FormatError(f"the index {self.name} is damaged: {error}") from None

    def _is_new(self, connection: sqlite3.Connection, *, may_be: bool) -> bool:
        """Refuses all but an index of this version, and if it may be new, an empty file."""
        _patiently(connection, "SELECT count(*) FROM sqlite_master")
        owner, version, tables = connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (owner or version or tables):
            if may_be and self.path.stat().st_size != 1:  # SQLite takes one byte for none
                return True
            raise FormatError(f"{self.name} is not an index: it is empty, or cut short")
        if owner != int.from_bytes(APPLICATION_ID):
            raise FormatError(f"{self.name} is some other database, and not an index")
        if version != VERSION:
            raise FormatError(
                f"the index {self.name} has schema version {version}, and this release reads "
                f"version {VERSION}; upgrade pfe-framework, unless the file is damaged"
            )
        return False

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[sqlite3.Connection]:
        # SQLite's locks are in files beside the index. Without them, the checksums still tell of
        # a change that is made meanwhile.
        can_lock = os.access(self.path.parent, os.W_OK) or os.path.exists(f"{self.path}-wal")
        with self._connect("mode=rw" if can_lock else "immutable=1") as connection:
            connection.execute("BEGIN")
            yield connection

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The file as it is now, whatever is changed meanwhile."""
        with self._snapshot() as connection:
            self._is_new(connection, may_be=False)
            yield connection

    @contextlib.contextmanager
    def writing(self, *, may_create: bool = False) -> Iterator[sqlite3.Connection]:
        """If the block ends well, its change is on the disk; or else none of it is."""
        with self._connect("mode=rw") as connection:
            self._is_new(connection, may_be=may_create)
            for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
                _patiently(connection, f"PRAGMA {setting}")
            _patiently(connection, "BEGIN IMMEDIATE")
            for statement in _SCHEMA if self._is_new(connection, may_be=may_create) else ():
                connection.execute(statement)
            yield connection
            connection.commit()
