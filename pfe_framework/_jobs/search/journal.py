"""What must be known of an index's files before SQLite opens them.

The layouts are those of https://sqlite.org/fileformat2.html.
"""

import os
from pathlib import Path

_HEADER_BYTES = 100
_CHANGE_COUNTER = slice(24, 28)
_WRITE_VERSION, _WAL = slice(18, 19), b"\2"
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
    except FileNotFoundError:
        return None
    return header if start.startswith(_JOURNAL_MAGIC) and page == _FIRST_PAGE else None


def remove_stale_journal(path: Path) -> None:
    """Removes the journal of a killed change, if a backup has since taken the file's place.

    SQLite would play it back into the backup. Each change raises the header's counter by one, and
    records the header first. So a file's own journal has the file's counter, or one less.
    """
    journal = Path(f"{path}-journal")
    if (before := _header_before_change(journal)) is None:
        return
    changes = int.from_bytes(_header(path)[_CHANGE_COUNTER])
    changes -= int.from_bytes(before[_CHANGE_COUNTER])
    # A live writer could have finished twice meanwhile, but would then have another journal.
    if changes not in (0, 1) and _header_before_change(journal) == before:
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
