"""Recognises the files that cannot be made again, so that no output takes their place."""

import errno
import os
import re
from typing import BinaryIO

from ..errors import FormatError
from .header import IRREPLACEABLE, IRREPLACEABLE_KINDS, pack_text
from .segments import MAGIC, SEGMENT_BYTES, Reader, end_of_first

_START_BYTES = 4096
_PEM_SECRET = re.compile(rb"(?m)^-----BEGIN [A-Z ]*PRIVATE KEY-----")


def _is_secret_key(file: BinaryIO, start: int, end: int | None) -> bool:
    """Returns whether the object at this position is a secret key, even if it is damaged."""
    file.seek(start)
    try:
        header = Reader(file, end=end).header
        return IRREPLACEABLE in header or header.text("kind") in IRREPLACEABLE_KINDS
    except FormatError:
        file.seek(start)
        data = file.read(SEGMENT_BYTES)
        return any(pack_text(mark) in data for mark in (IRREPLACEABLE, *IRREPLACEABLE_KINDS))


def _holds_secret_key(file: BinaryIO, start: int | None) -> bool:
    """Returns whether any of the objects that were saved to this file is a secret key."""
    while start is not None:
        file.seek(start)
        end = end_of_first(file)
        if _is_secret_key(file, start, end):
            return True
        start = end
    return False


def _start_of(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_START_BYTES)


def irreplaceable_content(path: str) -> str | None:
    """Returns what a file of ours holds that cannot be made again, or None for any other file."""
    start = _start_of(path)
    # SQLite keeps an application's mark at byte 68. Ours start with PFE.
    if start.startswith(b"SQLite format 3\0") and start[68:71] == b"PFE":
        return "an index or a ledger"
    if MAGIC in start:  # in a pickle, it does not come first
        with open(path, "rb") as file:
            if _holds_secret_key(file, start.index(MAGIC)):
                return "a master key, a secret key or an indexer"
    return None


def keep_irreplaceable(path: str) -> None:
    """The guard of Python's writers. It also keeps the PEM and OpenSSH keys of other tools."""
    content = irreplaceable_content(path)
    if content is None and _PEM_SECRET.search(_start_of(path)):
        content = "a private key"
    if content:
        raise FileExistsError(
            errno.EEXIST,
            f"The file holds {content}, which cannot be made again; choose another path, or pass "
            "overwrite=True",
            path,
        )
