"""Rows of cells from each kind of file. A source can be read many times, and never all at once."""

import codecs
import csv
import io
import itertools
import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from .._base.errors import Error, InputError
from .._base.extras import require
from .._format.segments import MAGIC
from .numerals import is_number
from .options import Options

Row = tuple[int, Sequence[Any]]  # its number, from 1, and its cells

_CELLS_AT_ONCE = 1 << 16
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class Source:
    rows: Callable[[], Iterator[Row]]
    laid_out: bool = False
    """Whether a person may have laid it out, with a title, a header row and blank rows."""
    names: list[str] | None = None
    delimiter: str | None = None
    width: int = 0


class _View(io.RawIOBase):
    """The same file with a position of its own, so that two passes can overlap."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _lines(file: BinaryIO, encoding: str) -> Iterator[str]:
    with io.TextIOWrapper(io.BufferedReader(_View(file)), encoding, newline="") as text:
        for line in text:
            if "\0" in line:
                raise UnicodeError
            yield line.rstrip("\x1a")  # DOS's end of file


def _encoding(file: BinaryIO, start: bytes, given: str | None) -> str:
    candidates = [name for mark, name in _MARKS.items() if start.startswith(mark)][:1]
    if given and not candidates:
        candidates = [given]
    elif not candidates and start.count(0) > len(start) / 5:
        candidates = ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    for encoding in candidates or ["utf-8", "cp1252"]:
        try:
            if all(True for _ in _lines(file, encoding)):
                return encoding
        except UnicodeError:
            continue
        except LookupError:
            raise InputError(f"there is no text encoding {encoding!r}") from None
    raise InputError(
        "it is not CSV, TSV, .npy, Parquet or .xlsx: it holds NUL bytes, or is not UTF-8, UTF-16 "
        "or Windows-1252; for text in another encoding, give --encoding"
    )


def _split(lines: Iterator[str], delimiter: str, *, strict: bool = True) -> Any:
    if delimiter == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    else:  # the reader allows spaces before a quoted cell, but not after one
        padded = re.compile(f'(?<=[0-9]") +(?={re.escape(delimiter)}|[\r\n]|$)')
        lines = (padded.sub("", line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(sample: list[str], decimal: str | None) -> str:
    """The one that makes the largest share of the cells numbers. Spaces are the last resort."""

    def score(delimiter: str) -> float:
        try:
            rows = [row for row in _split(iter(sample), delimiter, strict=False) if row]
        except csv.Error:
            return -1
        if not rows or max(Counter(map(len, rows)).items(), key=lambda e: e[::-1])[0] < 2:
            return -1
        cells = [cell for row in rows for cell in row[:1000] if cell.strip()]
        return sum(map(is_number, cells)) / max(len(cells), 1)

    # Decimal commas can be between commas only if they are quoted.
    commas = decimal != "," or any('"' in line for line in sample)
    scores = {delimiter: score(delimiter) for delimiter in "\t;|" + "," * commas}
    best = max(scores, key=scores.__getitem__)  # the earlier wins a tie
    if scores[best] <= 0 < score(" "):
        return " "
    return best if scores[best] >= 0 else "," if commas else "\t"


def text_source(file: BinaryIO, start: bytes, options: Options) -> Source:
    encoding = _encoding(file, start, options.encoding)
    sample = list(itertools.islice(_lines(file, encoding), 50))
    hint = sample[0].strip('"\r\n') if sample else ""
    has_hint = len(hint) == 5 and hint.lower().startswith("sep=")  # Excel's way to name it
    delimiter = options.delimiter or (hint[4] if has_hint else _delimiter(sample, options.decimal))
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError("a delimiter is one character, and not a quote")

    def rows() -> Iterator[Row]:
        lines, line = itertools.islice(_lines(file, encoding), has_hint, None), 1 + has_hint
        reader = _split(lines, delimiter)
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1 + has_hint
        except csv.Error as error:
            raise InputError(f"row {line} has a stray or unclosed quote ({error})") from None

    return Source(rows, laid_out=True, delimiter=delimiter)


def npy_source(file: BinaryIO, width: int | None, matrices: bool) -> Source:
    read_header = {1: np.lib.format.read_array_header_1_0, 2: np.lib.format.read_array_header_2_0}
    shape, fortran, dtype = read_header[min(np.lib.format.read_magic(file)[0], 2)](file)
    offset = file.tell()
    if dtype.kind not in "biuf" or not 1 <= len(shape) <= 2 + matrices:
        raise InputError(
            f"it must hold real numbers on 1 to {2 + matrices} axes, not {dtype} of shape {shape}"
        )
    if file.seek(0, io.SEEK_END) < offset + math.prod(shape) * dtype.itemsize:
        raise InputError(f"it is cut short, for an array of shape {shape}")
    width = width or shape[-1]
    if len(shape) == 3 and shape[1:] != (width, width):
        raise InputError(f"on three axes it must have the shape (k, {width}, {width}), not {shape}")
    if len(shape) == 1:
        shape = (shape[0], 1) if width == 1 else (1, shape[0])
    if shape[-1] != width:
        raise InputError(f"it has {shape[-1]} columns, but {width} are needed")

    def rows() -> Iterator[Sequence[Any]]:
        step = max(_CELLS_AT_ONCE // math.prod(shape[1:]), 1)
        for first in range(0, shape[0], step):  # mapped anew each time, so that memory stays flat
            array = np.memmap(file, dtype, "r", offset, shape, "F" if fortran else "C")
            yield from (row.tolist() for row in array[first : first + step].reshape(-1, width))

    return Source(lambda: enumerate(rows(), 1), width=width)


def parquet_source(file: BinaryIO) -> Source:
    parquet = require("pyarrow.parquet", "tables", "reading Parquet")
    table = parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
    names = table.schema_arrow.names

    def rows() -> Iterator[Sequence[Any]]:
        for batch in table.iter_batches(max(_CELLS_AT_ONCE // len(names), 1), use_threads=False):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    return Source(lambda: enumerate(rows(), 1), names=names)


def _shown_value(cell: Any) -> Any:
    """An id such as 007 is often a number whose format adds the zeros."""
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    if type(cell.value) is float and abs(cell.value) >= 2**53:
        return repr(cell.value)  # the digits that the file has, not those of the nearest float
    return cell.value


def xlsx_source(file: BinaryIO, name: str | None) -> Source:
    openpyxl = require("openpyxl", "tables", "reading .xlsx")
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it skips
    sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some writers give wrong ones, which would hide cells
    if name is None:
        visible = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        chosen = [s for s in visible if any(c is not None for row in s.values for c in row)]
    else:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    if len(chosen) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise InputError(f"it has the sheets {titles}; choose one with data, by --sheet")
    rows = chosen[0].iter_rows
    return Source(lambda: enumerate(([*map(_shown_value, r)] for r in rows()), 1), laid_out=True)


def _guarded(kind: str, make: Callable[[], Source]) -> Source:
    """Other people's readers have errors of many types for a damaged file."""

    def attempt(step: Callable[[], Any]) -> Any:
        try:
            return step()
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"it is not a valid {kind} file ({type(error).__name__})") from None

    def rows() -> Iterator[Row]:
        iterator = attempt(source.rows)
        return iter(lambda: attempt(lambda: next(iterator, None)), None)

    source: Source = attempt(make)
    return Source(rows, source.laid_out, source.names, width=source.width)


def open_source(file: BinaryIO, width: int | None, options: Options) -> Source:
    """Goes by the file's first bytes, not by its name."""
    file.seek(0)
    start = file.read(1024)
    file.seek(0)
    if start.startswith(b"\x93NUMPY"):
        return _guarded(".npy", lambda: npy_source(file, width, options.matrices))
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable():
        return _guarded("Parquet", lambda: parquet_source(file))
    if start.startswith(b"PK\3\4"):
        return _guarded(".xlsx", lambda: xlsx_source(file, options.sheet))
    for signature, what in (
        (MAGIC, "a pfe file, where a table is needed"),
        (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel file; save it as .xlsx or CSV"),
        (b"\x1f\x8b", "compressed; unpack it, or pipe it in from gunzip -c"),
    ):
        if start.startswith(signature):
            raise InputError(f"it is {what}")
    return text_source(file, start, options)
