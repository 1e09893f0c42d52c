"""Standard input, output and error, when one of them is closed, full or gone."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from typing import Any, NoReturn


class _Closed(io.RawIOBase):
    """Stands for a closed stream, and says so when it is used."""

    def __init__(self, name: str) -> None:
        self.name = name

    def readable(self) -> bool:
        return True

    writable = readable

    def _fail(self, _: Any, /) -> NoReturn:
        raise OSError(errno.EBADF, f"{self.name} is closed")

    readinto = write = _fail


class _Notes(io.FileIO):
    """Standard error. A note that cannot be shown is no reason to lose the work."""

    def write(self, data: Any, /) -> int:
        with contextlib.suppress(OSError):
            return super().write(data) or len(data)
        return len(data)


def _reserve_closed_descriptors() -> None:
    """Keeps the next file opened, perhaps a key's, from taking a closed stream's number.

    Each is opened the wrong way round, so that using it still fails.
    """
    for number, flags in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(number)
        except OSError:
            os.open(os.devnull, flags)  # takes the lowest free number, which is this one


def _text(raw: Any, encoding: str | None = None) -> io.TextIOWrapper:
    return io.TextIOWrapper(raw, encoding or "utf-8", "backslashreplace", write_through=True)


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and report that in its own words.
        null = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null, sys.stdout.fileno())
        os.close(null)
        raise


@contextlib.contextmanager
def standard_streams() -> Iterator[None]:
    """Makes all three safe to use, for good. Output that cannot be written is an `OSError`."""
    _reserve_closed_descriptors()
    sys.stdin = sys.stdin or _text(_Closed("standard input"))
    sys.stdout = sys.stdout or _text(_Closed("standard output"))
    # A Windows console takes only Python's own stream, and would garble UTF-8 from any other.
    is_console = sys.platform == "win32" and os.isatty(2)
    if sys.stderr is None or (sys.stderr is sys.__stderr__ and not is_console):
        sys.stderr = _text(_Notes(2, "w", closefd=False), getattr(sys.stderr, "encoding", None))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the locale cannot show
    try:
        yield
    finally:
        _flush_output()
