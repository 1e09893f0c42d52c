"""The cells of a spreadsheet or a data frame, for a plugin that finds its own table in them.

web/src/sheets/ reads text and workbooks in the same way, for the page of a survey.
"""

import csv
import functools
import io
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._core.errors import InputError
from .._core.extras import require
from .._inputs import frames
from .cells import Broken, as_text
from .csv_files import text_encoding
from .files import File, open_input
from .source import as_damage
from .xlsx_files import SheetPage, visible_sheets

MAX_BYTES = 64 << 20
MAX_LINE = 1 << 20
_LONG_LINE = re.compile(rf"^[^\n]{{{MAX_LINE + 1}}}", re.MULTILINE)
_DELIMITER_HINT = re.compile(r'"?sep=([^\n"])"?\n', re.IGNORECASE)  # which Excel does not show
_SAVE_AS = "save it as .xlsx or CSV"

Cell = str | float | Broken


class GridRow(NamedTuple):
    """One row of a `Grid`."""

    number: int
    """As a spreadsheet numbers it. A data frame's rows count from 0, and its names are row -1."""
    cells: Mapping[int, Cell]
    """Text, a float or a `BrokenCell`, by column. Empty cells are left out."""
    width: int = 0
    """In a text file, how many cells it has, with the empty ones."""
    is_hidden: bool = False
    """Whether its sheet hides it."""


class Grid(NamedTuple):
    """One way to see a table as rows: a sheet, text that is cut at a delimiter, or a data frame."""

    rows: Callable[[], Iterator[GridRow]]
    """Returns the rows, from the top."""
    sheet: str | None = None
    """The name of a sheet."""
    delimiter: str | None = None
    """The character between the cells of text."""
    most_rows: int | None = None
    """A bound on the number of rows, if one is known without reading them."""


def _cell(value: Any) -> Cell:
    if isinstance(value, str | Broken):
        return value
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, np.timedelta64):
        number = float(str(value) if isinstance(value, int | np.floating) else value)
        return "" if math.isnan(number) else number
    return "" if type(value).__name__ in ("NAType", "NaTType") else as_text(value)


def _filled(cells: Iterable[tuple[int, Cell]]) -> dict[int, Cell]:
    return {i: cell for i, cell in cells if not isinstance(cell, str) or cell.strip()}


def _text_rows(text: str, delimiter: str) -> Iterator[GridRow]:
    mark, number = re.escape(delimiter), 0
    text = re.sub(rf'(?<![^{mark}\n]) +(?=")|(?<=") +(?![^{mark}\n])', "", text)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
        for number, cells in enumerate(reader, 1):
            yield GridRow(number, _filled(enumerate(cells)), len(cells))
    except csv.Error:
        raise InputError(
            f"row {number + 1} has a stray or unclosed quotation mark; remove it"
        ) from None


def _text_grids(file: File) -> list[Grid]:
    encoding = text_encoding(file, None, most_mess=math.inf)
    text = file.read(0, file.size).decode(encoding, "replace")
    if "\0" in text:
        raise InputError(f"it is neither a workbook nor text, since it holds NUL bytes; {_SAVE_AS}")
    if not text.strip():
        raise InputError("it is empty")
    text = re.sub("\r\n?", "\n", text).removesuffix("\x1a")
    if _LONG_LINE.search(text):
        raise InputError(f"a line has over {MAX_LINE:,} characters, which is the limit")
    delimiters = "\t;,|"
    if hint := _DELIMITER_HINT.match(text):
        text, delimiters = text[hint.end() :], hint[1]
    lines = text.count("\n") + 1
    return [
        Grid(functools.partial(_text_rows, text, mark), delimiter=mark, most_rows=lines)
        for mark in delimiters
    ]


def _sheet_rows(page: SheetPage) -> Iterator[GridRow]:
    for number, values, is_hidden in page.shown_rows():
        cells = _filled((column, _cell(value)) for column, value in sorted(values.items()))
        yield GridRow(number, cells, is_hidden=is_hidden)


def _values(column: Any) -> Sequence[Any]:
    """Returns a column's values. A short float stays one, so that it keeps its short digits."""
    kind = str(getattr(column, "dtype", getattr(column, "type", ""))).lower()
    if kind in ("float32", "float", "float[pyarrow]"):
        return list(np.asarray(column, np.float32))
    return column.to_pylist() if hasattr(column, "to_pylist") else list(column)


def _frame_grid(names: Iterable[object], columns: Iterable[Any]) -> Grid:
    header = _filled(enumerate(map(_cell, names)))
    listed = list(columns)
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in listed):
        raise InputError("each column of a table must be a list or an array")
    if len(set(map(len, listed))) > 1:
        raise InputError("the columns of a table must all have one length")
    values = list(map(_values, listed))

    def rows() -> Iterator[GridRow]:
        yield GridRow(-1, header)
        for number, row in enumerate(zip(*values, strict=True)):
            yield GridRow(number, _filled(enumerate(map(_cell, row))))

    return Grid(rows, most_rows=max(map(len, values), default=0) + 1)


def _file_grids(data: bytes) -> list[Grid]:
    file = File(io.BytesIO(data), "the table")
    if data.startswith(b"PK\3\4"):
        pages = visible_sheets(file).items()
        return [Grid(functools.partial(_sheet_rows, page), sheet=name) for name, page in pages]
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"it is an old .xls workbook, or has a password; {_SAVE_AS}, without one")
    if data.startswith(b"PAR1"):
        parquet = require("pyarrow.parquet", "tables", "reading Parquet")
        with as_damage("Parquet"):
            return read_grids(parquet.ParquetFile(io.BytesIO(data)).read())
    return _text_grids(file)


def read_grids(table: object) -> list[Grid]:
    """Returns a grid for each visible sheet, or for each delimiter that a text file may have.

    `table` is the path of a CSV, .xlsx or Parquet file of up to 64 MiB, a data frame, or a
    dictionary of columns. A date is given as text, and so is a percentage, such as `12.5%`.
    """
    if isinstance(table, Mapping):
        return [_frame_grid(table.keys(), table.values())]
    if frames.is_frame(table):
        return [_frame_grid(frames.labels_by_place(table).values(), frames.data_columns(table))]
    if not isinstance(table, str | os.PathLike):
        raise InputError(f"a table must be a data frame or a path, not {type(table).__name__}")
    if Path(table).is_dir():
        raise InputError("it is a folder; give one file")
    with open_input(Path(table)) as file:
        assert isinstance(file, File)
        if file.size > MAX_BYTES:
            raise InputError(
                f"it has over {MAX_BYTES >> 20} MiB, which is the limit; delete the columns that "
                "are not needed"
            )
        data = file.read(0, file.size)
        file.check_unchanged()
    return _file_grids(data)
