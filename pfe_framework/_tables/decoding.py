"""A file's bytes as text, some whole lines at a time."""

import codecs
import io
from collections.abc import Iterator

from .._core.errors import InputError
from .files import File
from .limits import MAX_ROW_CHARACTERS

_CHARACTERS_AT_ONCE = 1 << 15
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_GUESS = "cp1252"
_NO_TABLE = (
    "it is not CSV, TSV, .npy, Parquet, Arrow or .xlsx: it holds NUL bytes, or is not UTF-8, "
    "UTF-16 or Windows-1252; for text in another encoding, give --encoding"
)


def _candidates(start: bytes, given: str | None) -> list[tuple[str, str]]:
    """Encodings to try, and what to do with bytes that do not fit. They may be in unused cells."""
    for mark, name in _MARKS.items():
        if start.startswith(mark):
            return [(name, "surrogateescape" if mark == codecs.BOM_UTF8 else "strict")]
    if given:
        return [(given, "strict")]
    if start.count(0) > len(start) / 5 and b"\0\0\0\0" not in start:
        is_little = start[1::2].count(0) > start[::2].count(0)
        return [("utf-16-le" if is_little else "utf-16-be", "strict")]
    return [("utf-8", "strict"), (_GUESS, "surrogateescape")]


def mended(cell: str) -> str:
    """A cell that is valid UTF-8, in a file that is not. Files that were joined have those."""
    try:
        return cell if cell.isascii() else cell.encode(_GUESS, "surrogateescape").decode()
    except UnicodeError:
        return cell


class Decoded:
    """Making one reads the whole file, to find its encoding and check the lengths of its lines."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self._file = file
        for self._encoding, self._errors in _candidates(file.read(0, 1024), encoding):
            try:
                self._survey()
                break
            except UnicodeError:
                continue
            except LookupError:
                raise InputError(f"there is no text encoding {encoding!r}") from None
        else:
            raise InputError(f"it is not {encoding} text throughout" if encoding else _NO_TABLE)
        self.is_guess = (self._encoding, self._errors) == (_GUESS, "surrogateescape")

    def _survey(self) -> None:
        self.has_quotes = self.has_nuls = False
        for i, block in enumerate(self.blocks()):
            if "\0" in block:
                if not i and ("\0" in block.partition("\n")[0] or self._encoding == _GUESS):
                    raise UnicodeError
                self.has_nuls = True
            self.has_quotes |= '"' in block

    def blocks(self) -> Iterator[str]:
        with io.TextIOWrapper(self._file.view(), self._encoding, self._errors, "") as text:
            while block := text.read(_CHARACTERS_AT_ONCE):
                if len(rest := text.readline(MAX_ROW_CHARACTERS)) == MAX_ROW_CHARACTERS:
                    raise InputError(
                        f"a line has over {MAX_ROW_CHARACTERS:,} characters, which is the limit"
                    )
                yield (block + rest).rstrip("\x1a")  # DOS's end of file

    def lines(self) -> Iterator[list[str]]:
        """With their ends."""
        for block in self.blocks():
            data = block.splitlines(keepends=True)
            ends = block.count("\n") + block.count("\r") - block.count("\r\n")
            # splitlines is quick, but also cuts at form feeds and the like.
            is_right = len(data) == ends + (not block.endswith(("\n", "\r")))
            yield data if is_right else io.StringIO(block, newline="").readlines()
