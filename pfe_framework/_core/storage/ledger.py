"""The ledger, a record of earlier calls in a SQLite file.

A slot is a keyed hash that names what is recorded. The table `entries` has a set of digests for
each slot, and `lists` has a list of longer records, such as the public weights of earlier keys. If
the ledger cannot be read or written, the call that needs it fails.
"""

import contextlib
import functools
import os
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError, PolicyError
from ..once import once
from .private_files import FOLDER_MODE, create_private
from .sqlite_files import Connection, Damage

MEMORY = ":memory:"
VERSION = 1
APPLICATION_ID = int.from_bytes(b"PFEL")
_PATIENCE = 600.0  # seconds to wait for another process's transaction
_SLOTS_A_QUERY = 500
_SCHEMA = (
    "CREATE TABLE entries (slot BLOB NOT NULL, digest BLOB NOT NULL, PRIMARY KEY (slot, digest)) "
    "WITHOUT ROWID",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)
# A ledger gets this table when it is first used. Releases that do not know it can ignore it.
_LISTS = (
    "CREATE TABLE IF NOT EXISTS lists "
    "(slot BLOB NOT NULL, place INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (slot, place))"
)


class _LedgerLock:
    """Is held in each transaction. A fork waits for it, or its child would find the file locked."""

    def __init__(self) -> None:
        self.lock = threading.RLock()


_shared = _LedgerLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _shared.lock.acquire(),
        after_in_parent=lambda: _shared.lock.release(),
        after_in_child=functools.partial(_LedgerLock.__init__, _shared),
    )


class Entries:
    """The ledger during one transaction. It finds and adds digests, and reads and writes lists."""

    def __init__(self, database: Connection) -> None:
        self._database = database

    def find(self, slots: list[bytes]) -> dict[bytes, set[bytes]]:
        """Returns the digests in each of these slots. An empty slot is left out."""
        found: dict[bytes, set[bytes]] = {}
        for start in range(0, len(slots), _SLOTS_A_QUERY):
            some = slots[start : start + _SLOTS_A_QUERY]
            query = f"SELECT slot, digest FROM entries WHERE slot IN ({','.join('?' * len(some))})"
            for slot, digest in self._database.run(query, *some):
                found.setdefault(slot, set()).add(digest)
        return found

    def add(self, pairs: Iterable[tuple[bytes, bytes]]) -> None:
        """Adds each (slot, digest) that is not there yet."""
        self._database.run_each("INSERT OR IGNORE INTO entries VALUES (?, ?)", sorted(pairs))

    def read_list(self, slot: bytes) -> list[bytes]:
        query = "SELECT record FROM lists WHERE slot = ? ORDER BY place"
        return [record for (record,) in self._database.run(query, slot)]

    def write_list(self, slot: bytes, records: Iterable[bytes]) -> None:
        """Replaces the slot's list."""
        self._database.run("DELETE FROM lists WHERE slot = ?", slot)
        rows = ((slot, place, record) for place, record in enumerate(records))
        self._database.run_each("INSERT INTO lists VALUES (?, ?, ?)", rows)


def _default_path() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    folder = state if state.is_absolute() else Path("~/.local/state")
    return folder / "pfe-framework" / "ledger.sqlite"


class Ledger:
    """The file that records earlier calls. It is not touched until a rule needs it."""

    def __init__(self, path: Path | None) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"<ledger {self.path or MEMORY}>"

    def _unusable(self, problem: str) -> PolicyError:
        return PolicyError(
            f"nothing was made, since the ledger {self.path} {problem}. The ledger records what "
            "each key has encrypted and approved. Repair it, or set PFE_LEDGER to a new file, "
            "enrol any client's key there, and from then on use only new scopes"
        )

    def _connect(self) -> contextlib.AbstractContextManager[Connection]:
        """Returns a connection for one transaction, so that none crosses a fork."""
        assert self.path is not None
        if not self.path.is_absolute():
            raise self._unusable("needs a home folder, and this user has none")
        self.path.parent.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        if not self.path.exists():
            with contextlib.suppress(FileExistsError):  # another process was quicker
                os.close(create_private(Path(os.path.realpath(self.path))))
        if not self.path.is_file():  # a device might take what is written, and forget it
            raise self._unusable("is not a regular file")
        return contextlib.closing(Connection(self.path, str(self.path), _PATIENCE))

    def _check_length(self, database: Connection) -> None:
        """Refuses a file that is cut short, since SQLite reads the lost end of a page as zeros."""
        if self.path is None:
            return
        length = database.value("PRAGMA page_count") * database.value("PRAGMA page_size")
        if 0 < self.path.stat().st_size < length:
            raise self._unusable("is damaged (it has been cut short)")

    def _check_schema(self, database: Connection) -> None:
        application, version = database.identity() or (None, None)
        if application is None:
            for statement in _SCHEMA:
                database.run(statement)
        elif application != APPLICATION_ID:
            raise self._unusable("is some other database")
        elif version != VERSION:
            raise self._unusable(
                f"has version {version}, and this release reads {VERSION}; upgrade pfe-framework"
            )
        database.run(_LISTS)

    @contextlib.contextmanager
    def transaction(self, *, keep: bool = True) -> Iterator[Entries]:
        """Gives the ledger's `Entries`, and excludes all other users.

        What the block adds is stored only if it ends well and `keep` is true.
        """
        try:
            with _shared.lock, self._connect() as database:
                try:
                    database.begin_writing("EXCLUSIVE")
                    self._check_length(database)
                    self._check_schema(database)
                    yield Entries(database)
                    if keep:
                        database.run("COMMIT")
                finally:
                    database.rollback()
        except OSError as error:
            raise self._unusable(f"cannot be used ({error.strerror or error})") from None
        except Damage as error:
            raise self._unusable(f"is damaged, and cannot be used ({error})") from None


_Rows = Iterable[tuple[bytes | int, ...]]
_in_memory = weakref.WeakValueDictionary[str, "MemoryLedger"]()


class MemoryLedger(Ledger):
    """A ledger for tests. Its pickle is the same ledger in this process, and a copy elsewhere."""

    def __init__(self, name: str, entries: _Rows = (), lists: _Rows = ()) -> None:
        super().__init__(None)
        self._name = name
        _in_memory[name] = self
        self._database = Connection(None, MEMORY, _PATIENCE)
        weakref.finalize(self, self._database.close)
        with self.transaction():
            self._database.run_each("INSERT INTO entries VALUES (?, ?)", entries)
            self._database.run_each("INSERT INTO lists VALUES (?, ?, ?)", lists)

    def _connect(self) -> contextlib.AbstractContextManager[Connection]:
        return contextlib.nullcontext(self._database)

    def __reduce__(self) -> tuple[object, ...]:
        with _shared.lock:
            entries = self._database.run("SELECT * FROM entries")
            lists = self._database.run("SELECT * FROM lists")
        return _revived, (self._name, entries, lists)


def _revived(name: str, *tables: _Rows) -> MemoryLedger:
    with _shared.lock:
        return _in_memory.get(name) or MemoryLedger(name, *tables)


@once
def _memory_of_process() -> MemoryLedger:
    return MemoryLedger(uuid.uuid4().hex)


def choose_ledger(given: object) -> Ledger:
    """Returns the ledger that `ledger=` names, or else `PFE_LEDGER`, or else the user's own."""
    if isinstance(given, Ledger):
        return given
    if given is None and os.environ.get("PFE_LEDGER") == MEMORY:
        return _memory_of_process()
    if given is None:
        given = os.environ.get("PFE_LEDGER") or _default_path()
    name = os.fsdecode(given) if isinstance(given, str | os.PathLike) else ""
    if not name or "\0" in name:
        raise InputError(f'ledger must be the path of a file, or "{MEMORY}" in tests')
    if name == MEMORY:
        return MemoryLedger(uuid.uuid4().hex)
    path = Path(os.path.expanduser(name))
    is_homeless = path.parts[:1] == ("~",)  # such a ledger is refused when it is first used
    return Ledger(path if is_homeless else path.absolute())
