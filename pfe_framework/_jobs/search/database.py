"""The SQLite file of an index: its transactions, and their errors.

A connection lasts one transaction, so that none is shared by threads or outlives a call. The file
has a rollback journal, and no write-ahead log: all that is committed is then in the one file, and a
reader needs no right to write.
"""

import contextlib
import errno
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from ..._core.errors import FormatError, InputError
from . import journal, schema
from .schema import APPLICATION_ID, VERSION, Damage
from .transactions import Open, transaction

_PATIENCE = 3600.0  # seconds to wait for another process's change
_RETRY = 0.25  # SQLite waits so long at a time, and Ctrl-C is handled in between
_HELD_PAGES = 1 << 14  # of a change, in memory; a larger one must lock searches out until it ends
_OF_THE_SYSTEM = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_BUSY: errno.ETIMEDOUT,
    sqlite3.SQLITE_PROTOCOL: errno.EIO,
    sqlite3.SQLITE_READONLY: errno.EACCES,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_PERM: errno.EACCES,
}


class Changed(Exception):
    """The file changed under a call that held no lock on it. The call must start again."""


def is_index(path: Path) -> bool:
    """By its first bytes. A pipe is never one, and is not read."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(72)[68:] == APPLICATION_ID


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _patiently(connection: sqlite3.Connection, statement: str, own: Open) -> None:
    """Waits for other users of the file, unless this thread is itself one of them."""
    deadline = time.monotonic() + (0 if own.is_nested else _PATIENCE)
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
        with self._connect(is_reader=True) as (connection, own):
            is_new = self._is_new(connection, own, may_be=create)
        if is_new:
            with self.writing(may_create=True):
                pass

    def _look(self) -> bool:
        journal.remove_stale_journal(self.path)
        return journal.needs_immutable(self.path)

    @contextlib.contextmanager
    def _connect(self, *, is_reader: bool) -> Iterator[tuple[sqlite3.Connection, Open]]:
        if not self.path.is_file():
            os.stat(self.name)
            raise InputError(f"{self.name} is not a regular file, so it cannot be an index")
        with transaction(self.path, self._look) as own:
            is_immutable = is_reader and own.is_immutable
            if own.is_immutable and not is_reader:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self.name)
            uri = f"{self.path.as_uri()}?{'immutable=1' if is_immutable else 'mode=rw'}"
            try:
                opened = sqlite3.connect(uri, timeout=_RETRY, isolation_level=None, uri=True)
                with contextlib.closing(opened) as connection:  # which undoes the uncommitted
                    connection.text_factory = bytes
                    connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync is not enough
                    yield connection, own
            except (sqlite3.Error, Damage, UnicodeDecodeError) as error:
                raise self._translated(error, own) from None

    def _translated(self, error: Exception, own: Open) -> Exception:
        code = _code(error) if isinstance(error, sqlite3.Error) else 0
        if code == sqlite3.SQLITE_BUSY and own.is_nested:
            problem = "the index is locked by the call within which this one was made"
            return OSError(errno.ETIMEDOUT, problem, self.name)
        if code in _OF_THE_SYSTEM:
            return OSError(_OF_THE_SYSTEM[code], str(error), self.name)
        if code == sqlite3.SQLITE_NOTADB:
            return FormatError(f"{self.name} is not an index, or is damaged")
        return self.damaged(error)

    def damaged(self, error: Exception) -> FormatError:
        return FormatError(f"the index {self.name} is damaged: {error}")

    def _is_new(self, connection: sqlite3.Connection, own: Open, *, may_be: bool) -> bool:
        """Refuses all but an index of a known version, and if it may be new, an empty file."""
        if not connection.in_transaction:
            connection.execute("BEGIN")
        _patiently(connection, "SELECT count(*) FROM sqlite_master", own)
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
        if version not in schema.STATEMENTS:
            raise FormatError(
                f"the index {self.name} has schema version {version}, and this release reads up to "
                f"version {VERSION}; upgrade pfe-framework, unless the file is damaged"
            )
        return False

    def _state(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The file as it is now. No change is committed until the block ends.

        A reader of version 1 who cannot write has no lock, and gets `Changed` if there is one.
        """
        before = self._state()
        with self._connect(is_reader=True) as (connection, own):
            try:
                self._is_new(connection, own, may_be=False)
                schema.check(connection)
                yield connection
            finally:
                if own.is_immutable and self._state() != before:
                    raise Changed

    @contextlib.contextmanager
    def writing(self, *, may_create: bool = False) -> Iterator[sqlite3.Connection]:
        """If the block ends well, its change is on the disk; or else none of it is."""
        with self._connect(is_reader=False) as (connection, own):
            self._is_new(connection, own, may_be=may_create)
            connection.rollback()
            for setting in (
                "journal_mode = DELETE",
                "synchronous = EXTRA",
                "secure_delete = ON",
                f"cache_spill = {_HELD_PAGES}",
            ):
                _patiently(connection, f"PRAGMA {setting}", own)
            _patiently(connection, "BEGIN IMMEDIATE", own)
            if self._is_new(connection, own, may_be=may_create):
                schema.create(connection)
            schema.check(connection)
            # This puts the file's header first in the journal, where `journal` looks for it.
            connection.execute(f"PRAGMA user_version = {schema.version_of(connection)}")
            yield connection
            _patiently(connection, "COMMIT", own)
