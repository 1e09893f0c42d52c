"""What must be known of an index's files before SQLite opens them.

The layouts are those of https://sqlite.org/fileformat2.html.
"""

import os
import secrets
from pathlib import Path

_HEADER_BYTES = 100
_CHANGE_COUNTER = slice(24, 28)
_SCHEMA_COOKIE = slice(40, 44)
_MOST_SCHEMA_CHANGES = 100  # in one transaction, each of which raises the cookie by one
_WRITE_VERSION = slice(18, 19)
_WAL = b"\2"
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_SECTOR_SIZE = slice(20, 24)
_FIRST_PAGE = (1).to_bytes(4)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES)


def _header_before_change(journal: Path) -> bytes | None:
    """Returns the file's old header, if there is a journal that SQLite would play back."""
    try:
        with journal.open("rb") as file:
            start = file.read(_HEADER_BYTES)
            file.seek(int.from_bytes(start[_SECTOR_SIZE]))
            page, header = file.read(len(_FIRST_PAGE)), file.read(_HEADER_BYTES)
    except (FileNotFoundError, PermissionError):  # which Windows says of one that is being deleted
        return None
    return header if start.startswith(_JOURNAL_MAGIC) and page == _FIRST_PAGE else None


def new_schema_cookie() -> int:
    """Returns a random start for a new file's count of schema changes, which tells files apart."""
    return _MOST_SCHEMA_CHANGES + secrets.randbits(30)


def remove_stale_journal(path: Path) -> None:
    """Removes the journal of a killed change, if another file has since taken the file's place.

    SQLite would play it back into that file. Each change raises the header's counter by one, and
    records the header first. So a file's own journal has the file's counter, or one less, and
    about the same schema cookie.
    """
    journal = Path(f"{path}-journal")
    before = _header_before_change(journal)
    if before is None:
        return
    now = _header(path)
    changes, schema_changes = (
        int.from_bytes(now[field]) - int.from_bytes(before[field])
        for field in (_CHANGE_COUNTER, _SCHEMA_COOKIE)
    )
    is_own = changes in (0, 1) and 0 <= schema_changes <= _MOST_SCHEMA_CHANGES
    # A live writer could have finished twice meanwhile, but would then have another journal.
    if not is_own and _header_before_change(journal) == before:
        journal.unlink(missing_ok=True)


def needs_immutable(path: Path) -> bool:
    """Returns whether this process can read the file only without locks.

    Version 1 has a write-ahead log, whose locks are in two further files. A reader who cannot write
    would fail to make those, or would leave ones that lock the owner out.
    """
    can_write = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if can_write or os.path.exists(f"{path}-wal"):
        return False
    return _header(path)[_WRITE_VERSION] == _WAL
