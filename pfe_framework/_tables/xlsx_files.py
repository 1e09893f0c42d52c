"""Workbooks, read with the parts of openpyxl's read-only mode.

`load_workbook` is not used, because it fails on some valid styles, does not show which rows are
hidden, and cannot tell a formula that has no value from an empty cell.
"""

import functools
import itertools
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from typing_extensions import override

from .._core.errors import InputError
from .._core.extras import require
from .._core.once import once, once_property
from .._inputs.column_names import some_names
from .cells import Broken
from .columns import TableRequest
from .files import File
from .limits import CELLS_AT_ONCE
from .numerals import is_numeric
from .options import Options, RowKind
from .source import HiddenCells, Row, as_damage

_MAX_ROWS = _MAX_TEXTS = 1 << 24
_MAX_TAGS = 1 << 19  # in one row, or one text
_MAX_TEXT_BYTES, _MAX_SMALL_PART_BYTES = 1 << 30, 1 << 26
_UNPACKING_RATIO, _UNPACKING_ALLOWANCE = 200, 1 << 24
_ROWS_JUDGED = 1000

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_TRUE = "1", "true"
_LOCAL_DATE_FORMATS = (*range(27, 37), *range(50, 59), *range(71, 82))  # East Asian and Thai
_LITERALS = re.compile(r'"[^"]*"|[\\_].')  # in a number format
_UNCALCULATED = Broken(
    "is a formula that has not been calculated; open the workbook in Excel or LibreOffice, "
    "calculate it and save it"
)
_ONLY_ZEROS = Broken(
    "is a formula that may not have been calculated, since every formula in the sheet gives 0; "
    "calculate the workbook, or save the sheet as CSV"
)


@once
def _openpyxl(module: str) -> Any:
    return require(f"openpyxl.{module}", "tables", "reading .xlsx")


class _Archive(zipfile.ZipFile):
    """A zip file that refuses to unpack too much. `read` is for the parts that are held whole."""

    def check_size(self, name: str, most: int) -> None:
        if self.getinfo(name).file_size > most:
            raise InputError(f"its texts or styles take over {most >> 20} MiB, which is the limit")

    @override
    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        self.check_size(name, _MAX_SMALL_PART_BYTES)
        return super().read(name)

    @override
    def open(self, name: Any, *args: Any, **options: Any) -> IO[bytes]:
        part = self.getinfo(name)
        if part.file_size > _UNPACKING_ALLOWANCE + _UNPACKING_RATIO * part.compress_size:
            raise InputError(
                f"a part of it unpacks to over {_UNPACKING_RATIO} times its size, which is the "
                "limit; save it as CSV or Parquet"
            )
        return super().open(name)

    def children(self, name: str, parent_tag: str) -> Iterator[Element]:
        """Yields the children of one element of a large part, and holds one at a time."""
        parent, tags = None, 0
        with self.open(name) as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    parent = element if element.tag == parent_tag else parent
                    if (tags := tags + 1) > _MAX_TAGS:
                        raise InputError(f"a row has over {_MAX_TAGS:,} tags, which is the limit")
                elif element is parent:
                    break
                elif parent is not None and element is parent[0]:
                    yield element
                    del parent[0]
                    tags = 0
            while stream.read(1 << 20):  # the checksum is compared at the end
                pass


class _Workbook:
    """What the sheets of a workbook share: their list, texts, number formats and calendar."""

    def __init__(self, file: File) -> None:
        reader = _openpyxl("reader.excel").ExcelReader(file.view(), True, keep_links=False)
        self.archive = reader.archive = _Archive(file.view())
        names = [name for name in reader.valid_files if name.endswith("workbook.xml")]
        book = self._part(names[0]) if names else Element("")
        if book.tag != _MAIN + "workbook":
            raise InputError(
                "it is a zip file, but not an .xlsx workbook; unpack it, or save it as an ordinary "
                ".xlsx file (not Strict Open XML), .npy or CSV"
            )
        reader.read_manifest()
        reader.read_workbook()
        links = reader.parser.find_sheets()
        self.sheets = [(s, link.target) for s, link in links if link.Type.endswith("worksheet")]
        self.epoch = reader.wb.epoch
        texts = reader.package.find(_openpyxl("xml.constants").SHARED_STRINGS)
        self.texts = self._read_texts(texts.PartName[1:]) if texts else []
        codes = self._read_formats() if "xl/styles.xml" in reader.valid_files else {}
        is_date = functools.cache(_openpyxl("styles.numbers").is_date_format)
        # These formats change what a number means: dates, and 000.
        self.formats = {i: c for i, c in codes.items() if set(c) == {"0"} or is_date(c)}
        self.percent_styles = {i for i, c in codes.items() if "%" in _LITERALS.sub("", c)}
        # openpyxl's own record of this is true even if the file does not say so.
        found = book.find(_MAIN + "calcPr")
        flags = {} if found is None else found.attrib
        self.awaits_calculation = (
            flags.get("fullCalcOnLoad") in _TRUE
            or flags.get("calcCompleted", "1") not in _TRUE
            or (flags.get("calcMode") == "manual" and flags.get("calcOnSave", "1") not in _TRUE)
        )

    def _part(self, name: str) -> Element:
        return fromstring(self.archive.read(name))

    def _read_texts(self, name: str) -> list[str]:
        self.archive.check_size(name, _MAX_TEXT_BYTES)
        elements = itertools.islice(self.archive.children(name, _MAIN + "sst"), _MAX_TEXTS + 1)
        texts = [_openpyxl("cell.text").Text.from_tree(element).content for element in elements]
        if len(texts) > _MAX_TEXTS:
            raise InputError(f"it has over {_MAX_TEXTS:,} texts, which is the limit")
        return texts

    def _read_formats(self) -> dict[int, str]:
        """Returns the number format of each style."""
        numbers, styles = _openpyxl("styles.numbers"), self._part("xl/styles.xml")
        codes = dict.fromkeys(_LOCAL_DATE_FORMATS, "yyyy") | numbers.BUILTIN_FORMATS
        for custom in styles.iterfind("{*}numFmts/*"):
            codes[int(custom.attrib["numFmtId"])] = custom.get("formatCode", "")[:1024]
        used = (int(style.get("numFmtId") or 0) for style in styles.iterfind("{*}cellXfs/*"))
        return {i: codes[key] for i, key in enumerate(used) if key in codes}


class SheetPage:
    """The rows of one sheet."""

    delimiter: str | None = None

    def __init__(self, book: _Workbook, part: str, request: TableRequest) -> None:
        self._book, self._part, self._options = book, part, request.options
        self._styles: dict[int, dict[int, int]] = {}  # of the first rows' cells

    def _parsed(self) -> Iterator[tuple[int, list[dict[str, Any]], bool]]:
        """Yields each row's number, its cells as openpyxl gives them, and whether it is hidden."""
        parser = _openpyxl("worksheet._reader").WorkSheetParser(None, self._book.texts, True)
        last = 0
        array_ends: dict[int, int] = {}  # an array formula is written in its first cell alone
        with as_damage(".xlsx"):
            for row in self._book.archive.children(self._part, _MAIN + "sheetData"):
                number, cells = parser.parse_row(row)
                parser.row_dimensions.clear()
                if number > _MAX_ROWS:
                    raise InputError(f"it has a row number over {_MAX_ROWS:,}, which is the limit")
                columns = [cell["column"] for cell in cells]
                if number <= last or len(set(columns)) < len(columns):
                    raise InputError(f"its rows or cells are out of order, after row {last}")
                for cell, element in zip(cells, row, strict=True):
                    formula = element.find(_MAIN + "f")
                    if formula is not None and formula.get("t") in ("array", "dataTable"):
                        bounds = _openpyxl("utils").range_boundaries(formula.get("ref"))
                        filled = range(cell["column"], (bounds[2] or 16_384) + 1)
                        array_ends |= dict.fromkeys(filled, bounds[3] or _MAX_ROWS)
                    in_array = number <= array_ends.get(cell["column"], 0)
                    cell["is_formula"] = formula is not None or in_array
                    is_empty_text = cell["data_type"] == "str" and len(element) > 1
                    cell["has_value"] = cell["value"] is not None or is_empty_text
                last = number
                yield number, cells, row.get("hidden") in _TRUE

    @once_property
    def _has_only_zeros(self) -> bool:
        """Whether every formula gives 0, as programs that cannot calculate store it."""
        cells = (cell for _, cells, _ in self._parsed() for cell in cells if cell["is_formula"])
        return not any(cell["value"] for cell in cells)

    def _value(self, cell: dict[str, Any]) -> Any:
        value = cell["value"]
        if cell["is_formula"] and (self._book.awaits_calculation or not cell["has_value"]):
            return _UNCALCULATED
        if cell["is_formula"] and value == 0 and value is not False and self._has_only_zeros:
            return _ONLY_ZEROS
        if cell["data_type"] == "e" and value == "#N/A":
            return Broken("is missing: it holds a spreadsheet's error", is_missing=True)
        if cell["data_type"] == "e":
            return Broken("holds a spreadsheet's error")
        if isinstance(value, str):
            return _openpyxl("utils.escape").unescape(value)
        if cell["data_type"] != "n" or value is None:
            return value
        code = self._book.formats.get(cell["style_id"] or 0, "0")
        if set(code) != {"0"}:
            return self._date(value, code)
        if abs(value) >= 2**53:
            return repr(value)  # the digits that the file has, not those of the nearest float
        # An id such as 007 is often a number whose format adds the zeros.
        return str(value).zfill(len(code)) if code != "0" and isinstance(value, int) else value

    def _date(self, days: float, code: str) -> Any:
        is_duration = _openpyxl("styles.numbers").is_timedelta_format(code)
        try:
            return _openpyxl("utils.datetime").from_excel(days, self._book.epoch, is_duration)
        except (OverflowError, ValueError):
            return Broken("is a date that is out of range")

    def shown_rows(self) -> Iterator[tuple[int, dict[int, Any], bool]]:
        """Yields each row's number, its values by column, and whether it is hidden.

        A number that is shown as a percentage is given as text, such as `12.5%`.
        """
        for number, parsed, is_hidden in self._parsed():
            values = {}
            for cell in parsed:
                value = self._value(cell)
                if cell["style_id"] in self._book.percent_styles and type(value) in (int, float):
                    value = f"{Decimal(repr(value)).scaleb(2).normalize():f}%"
                values[cell["column"] - 1] = value
            yield number, values, is_hidden

    def _rows(self) -> Iterator[Row]:
        last = None
        for number, parsed, is_hidden in self._parsed():
            values = {cell["column"] - 1: self._value(cell) for cell in parsed}
            filled = [column for column, value in values.items() if value is not None]
            if number <= self._options.skip_rows or not filled:
                continue
            if len(self._styles) < _ROWS_JUDGED // 10:
                self._styles[number] = {cell["column"] - 1: cell["style_id"] for cell in parsed}
            gap = range((last or number) + 1, number)
            # Unless empty rows are kept, one stands for the whole gap.
            for empty in gap if RowKind.EMPTY in self._options.keep_rows else gap[:1]:
                yield empty, [None, None]
            cells = list(map(values.get, range(max(filled) + 1)))
            yield number, HiddenCells(cells) if is_hidden else cells
            last = number

    def batches(self) -> Iterator[list[Row]]:
        batch, size, widest = list[Row](), 0, 0
        for row in self._rows():
            batch.append(row)
            widest = max(widest, len(row[1]))  # short rows will be filled up
            size += widest + sum(len(cell) >> 6 for cell in row[1] if type(cell) is str)
            if size >= CELLS_AT_ONCE:
                yield batch
                batch, size = [], 0
        yield batch

    def looks(self, row: Row) -> list[object]:
        styles = self._styles.get(row[0], {})
        return [(isinstance(cell, str), styles.get(i)) for i, cell in enumerate(row[1])]

    def likeness_to_table(self, request: TableRequest) -> int:
        """Returns 0 if it is empty, 1 for notes, 2 for data, and 3 for data with wanted names."""
        numbers, has_names = list[int](), False
        for _, cells in itertools.islice(self._rows(), _ROWS_JUDGED):
            numbers.append(sum(map(is_numeric, cells)))
            has_names = has_names or (request.by_name and request.is_met_by(cells))
        if sum(numbers) >= min(request.width or 1, 2) or (has_names and request.texts):
            return 3 if has_names else 2
        return 1 if numbers else 0


def visible_sheets(file: File) -> dict[str, SheetPage]:
    with as_damage(".xlsx"):
        book = _Workbook(file)
    request = TableRequest(Options())
    return {
        s.name: SheetPage(book, part, request) for s, part in book.sheets if s.state == "visible"
    }


def open_sheet(file: File, request: TableRequest) -> SheetPage:
    """Returns the sheet that was named, or the only visible one that holds such a table."""
    with as_damage(".xlsx"):
        book = _Workbook(file)
    if (name := request.options.sheet) is not None:
        parts = [part for sheet, part in book.sheets if sheet.name.casefold() == name.casefold()]
    else:
        parts = [part for sheet, part in book.sheets if sheet.state == "visible"]
    pages = [SheetPage(book, part, request) for part in parts]
    if len(pages) > 1:
        scores = [page.likeness_to_table(request) for page in pages]
        pages = [page for page, score in zip(pages, scores, strict=True) if score == max(scores)]
    if len(pages) != 1:
        listed = some_names([sheet.name for sheet, _ in book.sheets])
        raise InputError(f"it has the sheets {listed}; choose one that has data, with --sheet")
    return pages[0]
