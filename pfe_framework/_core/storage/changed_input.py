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
    """Returns when a file on a disk was last written, and when it last changed in any way."""
    status = status_of(file)
    if status and stat.S_ISREG(status.st_mode):
        return status.st_mtime_ns, status.st_ctime_ns
    return ()


def _is_fresh(moment: int) -> bool:
    """Returns whether a write just now could leave a file with this time."""
    return abs(time.time_ns() - moment) < (_FINE_TICK if moment % _SECOND else _COARSE_TICK)


def _checksum(file: BinaryIO, start: int, size: int) -> int:
    position, checksum = file.tell(), 0
    file.seek(start)
    for done in range(0, size, _READ_AT_ONCE):
        checksum = zlib.crc32(file.read(min(size - done, _READ_AT_ONCE)), checksum)
    file.seek(position)
    return checksum


def change_error(change: str) -> InputError:
    return InputError(
        f"the input {change} while it was being read; try again when nothing is writing to it"
    )


class FileState:
    """The state of an open file from its position on, by which a later change is noticed."""

    def __init__(self, file: BinaryIO) -> None:
        self._times = _times(file)
        self._start = file.tell()
        self.size = remaining_bytes(file)
        self._checksum = None
        if any(map(_is_fresh, self._times)):
            self._checksum = _checksum(file, self._start, self.size)

    def check(self, file: BinaryIO) -> None:
        """Raises `InputError` if the file has changed. It must have been read to its end."""
        read = file.tell() - self._start
        size = read + remaining_bytes(file)
        if min(read, size) < self.size:
            raise change_error("shrank")
        if max(read, size) > self.size:
            raise change_error("grew")
        if _times(file) != self._times or (
            self._checksum is not None and self._checksum != _checksum(file, self._start, size)
        ):
            raise change_error("changed")


@contextlib.contextmanager
def unchanged(file: BinaryIO) -> Iterator[int]:
    """A context manager that checks that a file does not change while you read the rest of it.

    It gives the number of bytes left to read. At the end it raises `InputError` if the file shrank,
    grew or was written to. As in tar, a new name or mode counts too. Put it inside `writing`, so
    that nothing is written in that case.
    """
    state = FileState(file)
    yield state.size
    state.check(file)
