"""The cells of one sheet of a workbook, and the choice of that sheet."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from typing_extensions import override

from .._core.errors import InputError
from .._core.once import once_property
from .cells import Broken, Doubtful, Row, looks_like_number
from .columns import Request
from .limits import CELLS_AT_ONCE, MAX_SHEET_COLUMNS, MAX_SHEET_ROWS
from .package import Attributes, LocalNames, check_depth
from .page import Page
from .source import Notes, as_damage
from .workbook import TRUE, Pieces, SheetEntry, Workbook

_RECALCULATE = "open the workbook in Excel or LibreOffice, calculate it and save it"
UNCALCULATED = Broken(f"is a formula that has not been calculated; {_RECALCULATE}")
_STALE = f"is a formula whose stored value may be out of date; {_RECALCULATE}"
_NOT_AVAILABLE = Broken("is missing: it holds a spreadsheet's error", is_missing=True)
_ERROR = Broken("holds a spreadsheet's error")
_ROWS_JUDGED, _ROWS_WITH_LOOKS = 1000, 12

_LONGEST_NUMBER, _SHEETS_LISTED = 30, 40

_Cells = dict[int, Any]


class _Formula:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class _Columns(dict[str, int]):
    """From 0, by their letters."""

    def __missing__(self, letters: str) -> int:
        if not (letters.isascii() and letters.isalpha()):
            raise ValueError
        number = 0
        for letter in letters[:4].upper():
            number = 26 * number + ord(letter) - ord("A") + 1
        return self.setdefault(letters[:4], number - 1)


class _Parser:
    """Gathers the rows that have any value, with only those cells."""

    def __init__(self, book: Workbook, looks: dict[tuple[int, int], str]) -> None:
        self.rows, self.hidden = list[tuple[int, _Cells, bool]](), 0
        """Each with its number, and whether it has a formula."""
        self.looks, self._book, self._styles = looks, book, book.styles
        self._local, self._columns, self._pieces = LocalNames(), _Columns(), Pieces()
        self._row, self._column, self._depth = 0, -1, 0
        self._cells: _Cells = {}
        self._cell: Attributes = {}
        self._in_data = self._in_value = self._in_sound = self._has_value = False
        self._is_formula = self._has_formula = self._is_hidden = False
        # An array formula is written in its first cell alone. These are the last rows they fill.
        self._arrays_end, self._arrays_end_by_column = 0, np.zeros(MAX_SHEET_COLUMNS, np.int32)

    def start(self, name: str, attributes: Attributes) -> None:
        name = self._local[name]
        self._depth += 1
        if not self._in_data:
            self._in_data = name == "sheetData"
        elif name == "c":
            place = attributes.get("r")
            self._column = self._columns[place.rstrip("0123456789")] if place else self._column + 1
            if self._column >= MAX_SHEET_COLUMNS:
                raise InputError(
                    f"row {self._row} has over {MAX_SHEET_COLUMNS:,} cells, which is the limit"
                )
            self._cell, self._is_formula, self._has_value = attributes, False, False
            if self._row <= _ROWS_WITH_LOOKS:
                self.looks[self._row, self._column] = attributes.get("s", "0")
        elif name == "v" or name == "t":
            is_inline = self._cell.get("t") == "inlineStr"
            self._in_value = not self._in_sound and is_inline == (name == "t")
            self._has_value = True
        elif name == "f":
            self._is_formula = True
            if attributes.get("t") in ("array", "dataTable") and ":" in attributes.get("ref", ""):
                self._start_array(attributes["ref"].rpartition(":")[2].replace("$", ""))
        elif name == "row":
            self._start_row(attributes)
        elif name == "rPh":
            self._in_sound = True

    def _start_array(self, last_cell: str) -> None:
        letters = last_cell.rstrip("0123456789")
        end = min(int(last_cell[len(letters) :] or MAX_SHEET_ROWS), MAX_SHEET_ROWS)
        self._arrays_end = max(self._arrays_end, end)
        self._arrays_end_by_column[self._column : self._columns[letters or "ZZZ"] + 1] = end

    def _start_row(self, attributes: Attributes) -> None:
        number = float(attributes.get("r") or self._row + 1)
        if number > MAX_SHEET_ROWS:
            raise InputError(f"it has a row number over {MAX_SHEET_ROWS:,}, which is the limit")
        if not number > self._row:
            raise InputError(f"its rows are out of order, after row {self._row}")
        self._row, self._column, self._cells, self._has_formula = int(number), -1, {}, False
        self._is_hidden = attributes.get("hidden") in TRUE

    def text(self, piece: str) -> None:
        if self._in_value:
            self._pieces.add(piece)

    def end(self, name: str) -> None:
        name, self._in_value = self._local[name], False
        self._depth -= 1
        if name == "c" and self._in_data:
            value: Any = self._pieces.take()
            value = (self._value(value) if isinstance(value, str) else value) if value else None
            if self._is_formula or (
                self._row <= self._arrays_end
                and self._row <= self._arrays_end_by_column[self._column]
            ):
                is_empty_text = self._has_value and self._cell.get("t") == "str"
                value = UNCALCULATED if value is None and not is_empty_text else _Formula(value)
                self._has_formula = True
            if value is not None:
                if self._column in self._cells:
                    raise InputError(f"row {self._row} has two cells in column {self._column + 1}")
                self._cells[self._column] = value
        elif name == "row" and self._in_data and self._cells:
            self.rows.append((self._row, self._cells, self._has_formula))
            self.hidden = self.hidden or self._row * self._is_hidden
            self._cells = {}
        elif name == "rPh":
            self._in_sound = False
        elif name == "sheetData":
            self._in_data = False

    def check(self) -> None:
        check_depth(self._depth)

    def _value(self, text: str) -> Any:
        kind = self._cell.get("t", "n")
        try:
            if kind == "n":
                return self._number(text.strip())
            if kind == "s" and (index := int(text)) >= 0:
                return self._book.texts[index]
            if kind in ("str", "inlineStr"):
                return text
            if kind == "b":
                return {"1": True, "true": True, "0": False, "false": False}[text.strip().lower()]
            if kind == "d":
                return self._book.dates.from_ISO8601(text)
        except InputError:
            raise
        except (ValueError, KeyError, IndexError):
            return Broken("does not hold what its type says")
        return _NOT_AVAILABLE if text == "#N/A" else _ERROR

    def _number(self, text: str) -> Any:
        is_whole = text.lstrip("+-").isdigit()
        if is_whole and len(text) > _LONGEST_NUMBER:
            return text
        value = int(text) if is_whole else float(text)
        style = self._styles.get(self._cell.get("s"))
        if style and not style.digits:
            return self._book.date(value, style)
        if not is_whole and abs(value) >= 2**53:
            return repr(value)  # the digits that the file has, not those of the nearest float
        return str(value).zfill(style.digits) if style and is_whole else value


class Sheet(Page):
    def __init__(self, book: Workbook, entry: SheetEntry) -> None:
        self._book, self.entry, self.notes = book, entry, Notes()
        self._looks: dict[tuple[int, int], str] = {}
        """The styles of the first rows' cells."""

    def _parsed(self) -> Iterator[tuple[int, _Cells, bool]]:
        with as_damage(".xlsx"):
            parser = _Parser(self._book, self._looks)
            for _ in self._book.package.parse(
                self.entry.path, parser.start, parser.end, parser.text
            ):
                parser.check()
                yield from parser.rows
                parser.rows.clear()
        if parser.hidden:
            self.notes.add("hidden", f"hidden rows, such as row {parser.hidden}, are read too")

    @once_property
    def _has_only_zeros(self) -> bool:
        """Programs that cannot calculate store 0 as the value of every formula."""
        rows = (cells.values() for _, cells, has_formula in self._parsed() if has_formula)
        return not any(type(c) is _Formula and _is_result(c.value) for row in rows for c in row)

    def _calculated(self, value: Any) -> Any:
        if isinstance(value, Broken):
            return value
        if _is_result(value) or not self._has_only_zeros:
            return Doubtful(value, _STALE) if self._book.is_stale and value is not None else value
        if self._book.is_stale:
            return UNCALCULATED
        return None if value is None else Doubtful(value, _STALE)

    @override
    def batches(self) -> Iterator[list[Row]]:
        batch, size, widest = list[Row](), 0, 0
        for number, given, has_formula in self._parsed():
            cells: list[Any] = [None] * (max(given) + 1)
            for column, cell in given.items():
                is_formula = has_formula and type(cell) is _Formula
                cells[column] = self._calculated(cell.value) if is_formula else cell
            batch.append((number, cells))
            widest = max(widest, len(cells))  # short rows will be filled up
            size += widest + sum(len(c) >> 6 for c in given.values() if type(c) is str)
            if size >= CELLS_AT_ONCE:
                yield batch
                batch, size = [], 0
        yield batch

    @override
    def marked_as_text(self, row: Row) -> list[bool]:
        return [isinstance(cell, str) for cell in row[1]]

    @override
    def is_styled_apart(self, numbers: list[int], columns: list[int]) -> bool:
        looks = ([self._looks.get((row, column)) for row in numbers] for column in columns)
        return all(first not in rest and len({*rest} - {None}) == 1 for first, *rest in looks)

    def most_numbers(self) -> int | None:
        """In any of its first rows. None if it is empty."""
        rows = (cells.values() for _, cells, _ in itertools.islice(self._parsed(), _ROWS_JUDGED))
        counts = (sum(type(c) is _Formula or looks_like_number(c) for c in row) for row in rows)
        return max(counts, default=None)


def _is_result(value: Any) -> bool:
    """Whether a formula's value is other than a stored 0, in whatever format."""
    if hasattr(value, "isoformat"):
        return bool(value.isoformat() != "00:00:00")
    return bool(value.strip("0") if isinstance(value, str) else value)


def choose_sheet(book: Workbook, request: Request) -> Sheet:
    """The one that was named, or the only one with data, or the only one with enough numbers."""
    name, titles = request.options.sheet, [entry.title for entry in book.sheets]
    if name is not None:
        chosen = [Sheet(book, e) for e in book.sheets if e.title.casefold() == name.casefold()]
    elif len(chosen := [Sheet(book, entry) for entry in book.sheets if entry.is_visible]) > 1:
        counts = {sheet: n for sheet in chosen if (n := sheet.most_numbers()) is not None}
        needed = request.texts.count(False) if request.texts else request.width or 1
        chosen = [sheet for sheet, n in counts.items() if n >= needed or len(counts) == 1]
        if len(chosen) == 1 < sum(map(bool, counts.values())):
            chosen[0].notes.add(
                "sheet",
                f"the sheet {chosen[0].entry.title!r} is read, since no other has rows of "
                f"{needed} numbers; to choose another, pass --sheet",
            )
    if len(chosen) != 1:
        listed = ", ".join(map(repr, titles[:_SHEETS_LISTED])) + ", ..." * (
            len(titles) > _SHEETS_LISTED
        )
        raise InputError(f"it has the sheets {listed}; choose one that has data, with --sheet")
    return chosen[0]
