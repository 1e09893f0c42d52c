"""The SQLite file of an index: its transactions, and their errors.

A connection lasts one transaction, so that none is shared by threads or outlives a call. The file
has a rollback journal, and no write-ahead log: all that is committed is then in the one file, and a
reader needs no right to write.
"""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from ..._core.errors import FormatError, InputError
from ..._core.storage.sqlite_files import Connection, Damage, NotADatabase
from . import journal, schema
from .schema import APPLICATION_ID, VERSION
from .transactions import Transaction, registered

_PATIENCE = 3600.0  # seconds to wait for another process's change
# A change holds so many pages in memory. A larger one must lock searches out until it ends. Some
# releases of SQLite, such as 3.40, take a multiple of 256 to mean that there is no limit.
_HELD_PAGES = (1 << 14) + 1


class Changed(Exception):
    """The file changed under a call that held no lock on it. The call must start again."""


def is_index(path: Path) -> bool:
    """Returns whether a file's first bytes mark it as an index. A pipe is not read."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(72)[68:] == APPLICATION_ID


class Database:
    """An index's file. With `create`, a missing or empty one becomes an index."""

    def __init__(self, path: object, *, create: bool) -> None:
        name = os.fsdecode(path) if isinstance(path, str | os.PathLike) else ""
        if name in ("", "-", ":memory:") or "\0" in name:
            raise InputError("an index needs the path of a file")
        self.name, self.path = name, Path(os.path.realpath(name))
        if create and not self.path.exists():
            self.path.touch()
        with self._connect(is_reader=True) as (connection, _):
            is_new = self._check_identity(connection, may_be_new=create)
        if is_new:
            with self.writing(may_create=True):
                pass

    def _examine(self) -> bool:
        journal.remove_stale_journal(self.path)
        return journal.needs_immutable(self.path)

    @contextlib.contextmanager
    def _connect(self, *, is_reader: bool) -> Iterator[tuple[Connection, Transaction]]:
        if not self.path.is_file():
            os.stat(self.name)  # which raises if it is missing
            raise InputError(f"{self.name} is not a regular file, so it cannot be an index")
        with registered(self.path, self._examine) as own:
            if own.is_immutable and not is_reader:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self.name)
            patience = 0 if own.is_nested else _PATIENCE  # a thread must not wait for itself
            connection = Connection(self.path, self.name, patience, immutable=own.is_immutable)
            try:
                yield connection, own
            except NotADatabase:
                raise FormatError(f"{self.name} is not an index, or is damaged") from None
            except Damage as error:
                raise self.damaged(error) from None
            except TimeoutError as error:
                if own.is_nested:
                    error.strerror = (
                        "the index is locked by the call within which this one was made"
                    )
                raise
            finally:
                connection.close()

    def damaged(self, error: Damage) -> FormatError:
        return FormatError(f"the index {self.name} is damaged: {error}")

    def _check_identity(self, connection: Connection, *, may_be_new: bool) -> bool:
        """Refuses all but an index of a known version. Returns True for an allowed empty file."""
        identity = connection.identity()
        if identity is None:
            if may_be_new and self.path.stat().st_size != 1:  # SQLite takes one byte for none
                return True
            raise FormatError(f"{self.name} is not an index: it is empty, or cut short")
        application, version = identity
        if application != int.from_bytes(APPLICATION_ID):
            raise FormatError(f"{self.name} is some other database, and not an index")
        if version not in schema.STATEMENTS:
            raise FormatError(
                f"the index {self.name} has schema version {version}, and this release reads up to "
                f"version {VERSION}; upgrade pfe-framework, unless the file is damaged"
            )
        return False

    def _time_and_size(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection]:
        """Gives the file as it is now. No change is committed until the block ends.

        A reader of version 1 who cannot write has no lock, and gets `Changed` after any change.
        """
        before = self._time_and_size()
        with self._connect(is_reader=True) as (connection, own):
            try:
                connection.run("BEGIN")
                self._check_identity(connection, may_be_new=False)
                schema.check(connection)
                yield connection
            finally:
                if own.is_immutable and self._time_and_size() != before:
                    raise Changed

    @contextlib.contextmanager
    def writing(self, *, may_create: bool = False) -> Iterator[Connection]:
        """Gives the file for a change, which is committed only if the block ends well."""
        with self._connect(is_reader=False) as (connection, _):
            self._check_identity(connection, may_be_new=may_create)
            connection.run("PRAGMA journal_mode = DELETE")
            connection.run("PRAGMA secure_delete = ON")
            connection.run(f"PRAGMA cache_spill = {_HELD_PAGES}")
            connection.begin_writing("IMMEDIATE")
            if self._check_identity(connection, may_be_new=may_create):
                schema.create(connection)
                connection.run(f"PRAGMA schema_version = {journal.new_schema_cookie()}")
            schema.check(connection)
            # This puts the file's header first in the journal, where `journal` looks for it.
            connection.run(f"PRAGMA user_version = {schema.version_of(connection)}")
            yield connection
            connection.run("COMMIT")
