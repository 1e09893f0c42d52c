"""Open files, and paths such as /dev/stdout that stand for them."""

import errno
import io
import os
import re
import stat
import tempfile
from typing import IO, Any, BinaryIO, NamedTuple

_MOST_LINKS = 40
_DESCRIPTOR = re.compile(r"(?:/dev|(/proc/[0-9]+)(?:/task/[0-9]+)?)/fd/([0-9]{1,9})")


class Descriptor(NamedTuple):
    number: int
    is_ours: bool


def descriptor_of(path: str) -> Descriptor | None:
    """Returns the descriptor that a path names, or None. `realpath` would go past it."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        folder = os.path.realpath(folder)
        path = os.path.join(folder, name)
        if found := _DESCRIPTOR.fullmatch(path):
            return Descriptor(int(found[2]), found[1] in (None, os.path.realpath("/proc/self")))
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)


def check_descriptor(path: str, *, write: bool) -> None:
    """Refuses a path that names a descriptor of ours that is closed, or open the wrong way."""
    found = descriptor_of(path)
    if found and found.is_ours:
        import fcntl  # only systems with such paths have it

        wrong = os.O_RDONLY if write else os.O_WRONLY
        flags = fcntl.fcntl(found.number, fcntl.F_GETFL) if os.path.exists(path) else wrong
        if flags & os.O_ACCMODE == wrong:
            problem = f"it is not open for {'writing' if write else 'reading'}"
            raise OSError(errno.EBADF, problem, path)


def is_stream(path: str) -> bool:
    """Returns whether a path names a descriptor, pipe or device, which must never be replaced."""
    return descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def open_stream(path: str) -> io.FileIO:
    """Opens a stream so that what it already holds is kept. A folder is refused."""
    check_descriptor(path, write=True)
    found = descriptor_of(path)
    if found and found.is_ours:
        descriptor = os.dup(found.number)  # which shares the position, as a second open would not
    else:
        descriptor = os.open(path, os.O_WRONLY | (os.O_APPEND if found else 0))
    return open(descriptor, "wb", buffering=0)


def status_of(file: IO[Any]) -> os.stat_result | None:
    """Returns the status of what is behind an open file, or None if it has no descriptor."""
    if isinstance(file, tempfile.SpooledTemporaryFile):  # asking would move it to the disk
        return None
    try:
        return os.fstat(file.fileno())
    except (OSError, AttributeError):
        return None


def remaining_bytes(file: BinaryIO) -> int:
    """Returns how much of a seekable file, such as `reading` gives, is still to be read."""
    start = file.tell()
    return file.seek(0, os.SEEK_END) - file.seek(start)


def can_seek(file: IO[Any]) -> bool:
    """Returns whether a file is seekable. On Windows, a pipe says that it is."""
    status = status_of(file)
    return file.seekable() and not (status and stat.S_ISFIFO(status.st_mode))
