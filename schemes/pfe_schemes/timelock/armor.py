"""age's text form: strict PEM, with LF or CRLF, and some blank space before and after."""

import binascii
import codecs
import io
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, cast

import numpy as np

from pfe_framework import FormatError

BEGIN, END = b"-----BEGIN AGE ENCRYPTED FILE-----", b"-----END AGE ENCRYPTED FILE-----"
_COLUMNS, _LINE_BYTES = 64, 48
_BLANK = b" \t\r\n"
_MOST_BLANK = 1024
_MOST_MESSAGE = 1 << 20
_READ_AT_ONCE = 1 << 17


def _lines(data: bytes) -> bytes:
    """Returns padded base64, in lines that are full but for the last."""
    text = binascii.b2a_base64(data, newline=False)
    count, rest = divmod(len(text), _COLUMNS)
    rows = np.full((count, _COLUMNS + 1), ord("\n"), np.uint8)
    rows[:, :-1] = np.frombuffer(text, np.uint8, count * _COLUMNS).reshape(count, _COLUMNS)
    return rows.tobytes() + (text[-rest:] + b"\n" if rest else b"")


def wrap(pieces: Iterable[bytes]) -> Iterator[bytes]:
    yield BEGIN + b"\n"
    pending = b""
    for piece in pieces:
        pending += piece
        whole = len(pending) - len(pending) % _LINE_BYTES
        yield _lines(pending[:whole])
        pending = pending[whole:]
    yield _lines(pending) + END + b"\n"


def _as_utf8(file: BinaryIO) -> BinaryIO:
    """Returns a seekable file from its start, as UTF-8. Windows PowerShell saves it as UTF-16."""
    file.seek(0)
    mark = file.read(2)
    file.seek(0)
    if mark not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return file
    blocks = iter(lambda: file.read(_READ_AT_ONCE), b"")
    return _file_of(text.encode() for text in codecs.iterdecode(blocks, "utf-16", "replace"))


def is_in(file: BinaryIO) -> bool:
    """Returns whether a seekable file has a BEGIN line, at its start or further down."""
    return BEGIN in _as_utf8(file).read(_MOST_MESSAGE)


def _amid_text(problem: str) -> FormatError:
    return FormatError(
        f"the armour stands inside other text: {problem}; keep only the lines from BEGIN to END, "
        "with no indent or quoting marks"
    )


def _damaged(problem: str) -> FormatError:
    return FormatError(f"the file's armour is damaged or cut short: {problem}; copy it again")


def _unwrap(file: BinaryIO) -> Iterator[bytes]:
    if file.readline(2) not in (b"\n", b"\r\n"):
        raise _damaged("its BEGIN line does not end after the dashes")
    has_ended = False
    dash = tail = b""
    while not dash:
        block = file.read(_READ_AT_ONCE) + file.readline(_COLUMNS + 2)
        if not block:
            raise _damaged("it has no END line")
        text, dash, tail = block.partition(b"-")
        text = text.replace(b"\r\n", b"\n")
        try:
            data = binascii.a2b_base64(text)
        except binascii.Error:
            data = b""
        # The decoder forgives much. Only one text is right for the data, so compare with that.
        if _lines(data) != text or (has_ended and text):
            raise _damaged(f"it is not base64 in lines of {_COLUMNS} characters")
        has_ended = len(data) % _LINE_BYTES > 0
        yield data
    tail = dash + tail + file.read(len(END) + _MOST_BLANK + 1)
    if not tail.startswith(END):
        raise _damaged("it has no END line")
    if tail.rstrip(_BLANK) != END or len(tail) > len(END) + _MOST_BLANK:
        raise _amid_text("something follows its END line")


class _Pieces(io.RawIOBase):
    """A file whose bytes come from an iterator."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._pieces, b""))
        return self._current.readinto(buffer)


def _file_of(pieces: Iterator[bytes]) -> BinaryIO:
    return cast(BinaryIO, io.BufferedReader(_Pieces(pieces)))


def unwrap(file: BinaryIO) -> BinaryIO:
    """Returns the bytes within a seekable file. They end only once the END line is found."""
    before, found, _ = _as_utf8(file).read(_MOST_BLANK + len(BEGIN)).partition(BEGIN)
    if not found or before.removeprefix(codecs.BOM_UTF8).strip(_BLANK):
        raise _amid_text("something comes before its BEGIN line")
    text = _as_utf8(file)
    text.read(len(before) + len(BEGIN))
    return _file_of(_unwrap(text))
