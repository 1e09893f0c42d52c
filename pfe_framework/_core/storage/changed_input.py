"""Notices a file that changes while it is being read."""

import contextlib
import stat
import time
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from ..errors import InputError
from .descriptors import remaining_bytes, status_of

_SECOND = 10**9
# How long a file's times may stand still: a tick of the kernel, or up to 2 s if they are whole.
_FINE_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND
_READ_AT_ONCE = 1 << 20


def _times(file: BinaryIO) -> tuple[int, ...]:
    """When a file on a disk was last written, and last changed in any way."""
    status = status_of(file)
    if status and stat.S_ISREG(status.st_mode):
        return status.st_mtime_ns, status.st_ctime_ns
    return ()


def _is_fresh(moment: int) -> bool:
    """Whether a write just now could leave a file with this time."""
    return abs(time.time_ns() - moment) < (_FINE_TICK if moment % _SECOND else _COARSE_TICK)


def _checksum(file: BinaryIO, start: int, size: int) -> int:
    position, checksum = file.tell(), 0
    file.seek(start)
    for done in range(0, size, _READ_AT_ONCE):
        checksum = zlib.crc32(file.read(min(size - done, _READ_AT_ONCE)), checksum)
    file.seek(position)
    return checksum


@contextlib.contextmanager
def unchanged(file: BinaryIO) -> Iterator[int]:
    """A context manager that checks that a file does not change while you read the rest of it.

    It gives the number of bytes left to read. At the end it raises `InputError` if the file shrank,
    grew or was written to. As in tar, a new name or mode counts too. Put it inside `writing`, so
    that nothing is written in that case.
    """
    times, start, size = _times(file), file.tell(), remaining_bytes(file)
    checksum = _checksum(file, start, size) if any(map(_is_fresh, times)) else None
    yield size
    read = file.tell() - start
    now = read + remaining_bytes(file)
    if min(read, now) < size:
        problem = "shrank"
    elif max(read, now) > size:
        problem = "grew"
    elif _times(file) != times or (
        checksum is not None and checksum != _checksum(file, start, size)
    ):
        problem = "changed"
    else:
        return
    raise InputError(
        f"the input {problem} while it was being read; try again when nothing is writing to it"
    )
