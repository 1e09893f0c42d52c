"""A connection to a SQLite file that syncs its commits, waits its turn, and raises plain errors."""

import errno
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

_RETRY = 0.25  # SQLite waits so many seconds at a time, and Ctrl-C is handled in between
_ERRNOS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_BUSY: errno.ETIMEDOUT,
    sqlite3.SQLITE_PROTOCOL: errno.EIO,
    sqlite3.SQLITE_READONLY: errno.EACCES,
    sqlite3.SQLITE_CANTOPEN: errno.EACCES,
    sqlite3.SQLITE_PERM: errno.EACCES,
}
_UNFINISHED = "a change was interrupted; to undo it, open the file as a user who may write it"


class Damage(Exception):
    """The file's content is wrong. Whoever opened the file turns this into a public error."""


class NotADatabase(Damage):
    """The file does not start as a SQLite file does."""


def _uri_of(path: Path) -> str:
    """Quotes all of a path. In `as_uri`, a share's server is a host, which SQLite refuses."""
    return "file:" + quote(os.fsencode(path), safe="")


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Connection:
    """Runs statements on a file, or in memory if `path` is None. Text comes back as bytes.

    A statement waits up to `patience` seconds for a lock. A fault of the system raises an
    `OSError` that names the file as `name`, and any other fault raises `Damage`. An `immutable`
    connection takes no locks, and can only read.
    """

    def __init__(
        self, path: Path | None, name: str, patience: float, *, immutable: bool = False
    ) -> None:
        self._name, self._patience = name, patience
        mode = "immutable=1" if immutable else "mode=rw"
        uri = ":memory:" if path is None else f"{_uri_of(path)}?{mode}"
        try:
            self._sqlite = sqlite3.connect(
                uri, timeout=_RETRY, isolation_level=None, check_same_thread=False, uri=True
            )
        except sqlite3.Error as error:
            raise self._translated(error) from None
        self._sqlite.text_factory = bytes
        self.run("PRAGMA fullfsync = ON")  # on macOS, fsync is not enough

    def _translated(self, error: Exception) -> Exception:
        code = _primary_code(error)
        if code not in _ERRNOS:
            return NotADatabase(error) if code == sqlite3.SQLITE_NOTADB else Damage(error)
        must_undo = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_ROLLBACK
        return OSError(_ERRNOS[code], _UNFINISHED if must_undo else str(error), self._name)

    def run(self, statement: str, *values: object) -> list[Any]:
        """Runs a statement with these values for its question marks, and returns all its rows."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                return self._sqlite.execute(statement, values).fetchall()
            except (sqlite3.Error, UnicodeDecodeError) as error:  # its message may quote damage
                if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._translated(error) from None
            time.sleep(_RETRY / 25)  # for some locks, SQLite does not wait at all

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Runs a statement once for each row of values, in a transaction that has its lock."""
        try:
            self._sqlite.executemany(statement, rows)
        except sqlite3.Error as error:
            raise self._translated(error) from None

    def value(self, statement: str, *values: object) -> Any:
        """Returns the first value that a statement gives, or None if it gives no row."""
        rows = self.run(statement, *values)
        return rows[0][0] if rows else None

    def identity(self) -> tuple[int, int] | None:
        """Returns the file's application id and version, or None if it holds nothing yet."""
        [(application, version, tables)] = self.run(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        return (application, version) if application or version or tables else None

    def begin_writing(self, lock: str) -> None:
        """Begins an "IMMEDIATE" or "EXCLUSIVE" transaction, whose commit survives a power cut."""
        self.run("PRAGMA synchronous = EXTRA")
        self.run(f"BEGIN {lock}")

    def rollback(self) -> None:
        """Undoes the open transaction, if there is one."""
        if self._sqlite.in_transaction:
            self.run("ROLLBACK")

    def close(self) -> None:
        """Closes the connection, which undoes whatever is not committed."""
        self._sqlite.close()
