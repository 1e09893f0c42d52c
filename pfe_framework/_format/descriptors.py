"""Paths such as /dev/stdout, which stand for something that a process has open."""

import contextlib
import errno
import os
import re
import stat
from typing import BinaryIO, NamedTuple

_MOST_LINKS = 40
_DESCRIPTOR = re.compile(r"(?:/dev|(/proc/[0-9]+)(?:/task/[0-9]+)?)/fd/([0-9]{1,9})")


class Descriptor(NamedTuple):
    number: int
    is_ours: bool


def descriptor_of(path: str) -> Descriptor | None:
    """The descriptor that a path names. `realpath` would go past it, to the file behind it."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        path = os.path.join(folder := os.path.realpath(folder), name)
        if found := _DESCRIPTOR.fullmatch(path):
            return Descriptor(int(found[2]), found[1] in (None, os.path.realpath("/proc/self")))
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)


def check_descriptor(path: str, *, write: bool) -> None:
    """Refuses a path that names a descriptor of ours that is closed, or open the wrong way."""
    if (found := descriptor_of(path)) and found.is_ours:
        import fcntl  # only systems with such paths have it

        wrong = os.O_RDONLY if write else os.O_WRONLY
        flags = fcntl.fcntl(found.number, fcntl.F_GETFL) if os.path.exists(path) else wrong
        if flags & os.O_ACCMODE == wrong:
            problem = f"it is not open for {'writing' if write else 'reading'}"
            raise OSError(errno.EBADF, problem, path)


def is_stream(path: str) -> bool:
    """Whether a path is to be written to, and never replaced: a descriptor, pipe or device."""
    return descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def open_stream(path: str, *, secret: bool) -> BinaryIO:
    """Opens a stream so that what it already holds is kept. A folder is refused."""
    check_descriptor(path, write=True)
    if (found := descriptor_of(path)) and found.is_ours:
        descriptor = os.dup(found.number)  # which shares the position, as a second open would not
    else:
        descriptor = os.open(path, os.O_WRONLY | (os.O_APPEND if found else 0))
    if secret:
        make_private(descriptor)
    return open(descriptor, "wb", buffering=0)


def make_private(descriptor: int) -> None:
    """Gives mode 0600 to an empty file, such as a shell makes for `>`, where that is allowed."""
    with contextlib.suppress(OSError, AttributeError):
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            os.fchmod(descriptor, 0o600)
