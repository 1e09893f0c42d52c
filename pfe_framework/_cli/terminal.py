"""Outputs that reach a terminal, where another party's text must not act as a command."""

import codecs
import contextlib
import io
import os
import re
import stat
import sys
from pathlib import Path
from typing import Any, BinaryIO, cast

from typing_extensions import override

from .._core.errors import InputError
from .._core.printable import printable_lines
from .._core.storage.descriptors import open_stream, status_of
from .files import STANDARD

# In UTF-8: the C0 and C1 controls, except for tabs and the ends of lines.
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]")


def is_terminal(path: Path) -> bool:
    """Returns whether an output, which may be a dash or a name such as /dev/tty, is one."""
    if path == STANDARD:
        return sys.stdout.isatty()
    if not path.is_char_device():
        return False
    with open_stream(str(path)) as device:
        return device.isatty()


class _Escaping(io.BufferedIOBase):
    """Takes UTF-8. `flush` marks the end, and shows any bytes of an unfinished character."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def _show(self, text: str) -> None:
        if not text:
            return
        data = printable_lines(text).encode(sys.stdout.encoding, "backslashreplace")
        with contextlib.ExitStack() as stack:
            terminal = sys.stdout.buffer
            if self._path != STANDARD:
                terminal = stack.enter_context(io.BufferedWriter(open_stream(str(self._path))))
            terminal.write(data)
            terminal.flush()

    @override
    def write(self, data: Any, /) -> int:
        self._show(self._decoder.decode(data))
        return len(data)

    @override
    def flush(self) -> None:
        self._show(self._decoder.decode(b"", final=True))


def escaping(path: Path) -> BinaryIO:
    """Returns a stream that writes to a terminal, and escapes all that is not plain text."""
    return cast(BinaryIO, _Escaping(path))


def check_piped_results(results: BinaryIO) -> None:
    """Refuses CSV with control characters, if standard output is a pipe that starts at a terminal.

    After `| head` they would command the terminal, and after `| sort > file` escapes would be
    wrong ids.
    """
    status = status_of(sys.stdout)
    if not (status and stat.S_ISFIFO(status.st_mode) and os.isatty(2)):
        return
    results.seek(0)
    if any(map(_CONTROL.search, results)):
        raise InputError(
            "an id or a name in the results holds control characters, which the pipe could pass on "
            "to your terminal; write the results to a file with -o, or leave out the pipe"
        )
