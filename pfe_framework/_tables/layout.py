"""A table that a person may have laid out, with comments, blank rows and totals among its data."""

import functools
import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

from typing_extensions import override

from .._core.aliases import Shape
from .._core.errors import InputError, ShapeError, counted
from .cells import Broken, filled_columns, is_empty, looks_missing
from .columns import ChosenColumns, TableRequest
from .csv_files import split_line
from .finding import Extent, find_table, is_marked_comment, may_be_comment, uncommented
from .headers import pick
from .numerals import is_number, is_numeric, vector_entries
from .options import RowKind
from .source import Chunk, HiddenCells, MultilineCells, Page, Row, TableSource, keeps_row

_TOTAL = re.compile(r"\s*+(?:(?:grand ?|sub-? ?)?totals?|sum):?\s*", re.IGNORECASE)
_PLAIN_START = re.compile(r"(?!tot|su[bm]|gra)[\w$(+.-]", re.IGNORECASE)  # no total or comment
_LINES_JUDGED = 1000  # of one row


class _DataRows:
    """One pass over a page's rows, which gives those of data and checks their lengths."""

    def __init__(
        self, page: Page, extent: Extent, request: TableRequest, chosen: ChosenColumns
    ) -> None:
        self._delimiter, self._extent, self._request = page.delimiter, extent, request
        self._span, self._has_ids = extent.header.span, chosen.id is not None
        kinds = itertools.zip_longest(chosen.used, request.texts)
        self._numeric = [i for i, is_text in kinds if not is_text]
        self._read = {*chosen.used, chosen.id} - {None}
        # Where a column is not read, a cell too many could shift others into place unnoticed.
        skips_columns = request.picks_columns and len(self._read) < len(self._span)
        self._length = extent.cells if skips_columns else None
        self._empty_row: int | None = None  # the first since the last row of data

    def _keeps(self, kind: RowKind, number: int, doubt: str) -> bool:
        return keeps_row(self._request.options, kind, f"row {number} {doubt}")

    def of(self, batch: list[Row]) -> Iterator[Row]:
        starts_at_left = self._delimiter is not None and not self._span.start
        first, stop = self._extent.first_row, self._span.stop
        for number, cells in batch:
            if type(cells) is MultilineCells:
                self._check_multiline(number, cells)
            if number < first:
                continue
            is_usual = starts_at_left and len(cells) == self._length == stop and cells[-1]
            is_plain = is_usual and _PLAIN_START.match(cells[0])
            data = cells if is_plain else self._data(number, cells)
            if data is None:
                continue
            if self._empty_row:
                doubt = "is empty, and without it later results would be a row above their data"
                self._keeps(RowKind.EMPTY, self._empty_row, doubt)
                self._empty_row = None
            yield number, data

    def _data(self, number: int, cells: list[Any]) -> list[Any] | None:
        """Returns a row's cells at the table's width, or None if the row is not data."""
        filled = [
            i for i in filled_columns(cells) if i in self._read or type(cells[i]) is not Broken
        ]
        if not filled:  # people fill a formula down past the end of their data
            return self._empty(number, cells)
        if type(cells) is HiddenCells and not self._keeps(RowKind.HIDDEN, number, "is hidden"):
            return None
        if may_be_comment(cells, self._delimiter):
            return self._comment(number, cells)
        # In a file of word vectors, total is a word.
        label = cells[filled[0]] if self._delimiter != " " and type(cells[filled[0]]) is str else ""
        if _TOTAL.fullmatch(label) and not self._keeps(RowKind.TOTAL, number, "is a total"):
            return None
        is_note = filled[-1] <= self._span.start < self._span.stop - 2 and " " in label.strip()
        if is_note and not self._keeps(RowKind.COMMENT, number, "holds only a note"):
            return None
        return self._fitted(number, cells)

    def _empty(self, number: int, cells: list[Any]) -> list[Any] | None:
        """Returns an empty row if it is data. Without ids, one amid the data is in doubt."""
        if cells == [""] and self._span.stop == 1:  # as a lone missing value is written
            return cells
        is_blank_line = self._delimiter and len(cells) < 2 <= self._span.stop
        is_above = number < self._extent.header_row and (len(cells) < 2 or self._span.start)
        if self._has_ids or is_blank_line or is_above:
            return None
        if RowKind.EMPTY in self._request.options.keep_rows:
            return pick(cells, range(self._span.stop))
        self._empty_row = self._empty_row or number
        return None

    def _fits(self, cells: Sequence[Any]) -> bool:
        """Returns whether a row would pass for one of data."""
        if len(cells) < self._span.stop or not all(map(is_empty, cells[self._span.stop :])):
            return False
        values = [cells[i] for i in self._numeric]
        return all(is_numeric(cell) or is_empty(cell) or looks_missing(cell) for cell in values)

    def _comment(self, number: int, cells: list[Any]) -> list[Any] | None:
        """Returns a row that starts with # if it is data after all."""
        starts_with_text = self._fits(cells) and self._span.start not in self._numeric
        if not is_marked_comment(cells, self._delimiter):
            is_row = len(cells) in (self._length, self._span.stop) or starts_with_text
            may_be_row = is_row or (any(self._request.texts) and len(cells) > 1)
            return self._fitted(number, cells) if may_be_row else None
        if starts_with_text and self._delimiter == " ":  # in word vectors, # is a word
            return cells
        data = cells if starts_with_text else uncommented(cells, self._span.stop)
        if not self._fits(data) or not filled_columns(data):
            return None
        is_kept = self._keeps(RowKind.COMMENT, number, "starts with #, but looks like data")
        return self._fitted(number, data) if is_kept else None

    def _resembles_row(self, cells: Sequence[Any]) -> bool:
        """Returns whether a line is like a row, despite a bad cell or delimiters in its text."""
        if (extra := len(cells) - self._span.stop) < 0 or len(self._numeric) < 2:
            return self._fits(cells)
        counts = (sum(is_number(cells[i + shift]) for i in self._numeric) for shift in {0, extra})
        return self._fits(cells) or 2 * max(counts) > len(self._numeric)

    def _check_multiline(self, number: int, cells: MultilineCells) -> None:
        """Refuses what two stray quotes make, some rows apart: valid CSV in which those are one."""
        if self._request.options.multiline:
            return
        lines = (split_line(line, self._delimiter or "") for line in cells.lines[:_LINES_JUDGED])
        are_rows = list(map(self._resembles_row, lines))
        if any(are_rows[1:]) and (number < self._extent.first_row or sum(are_rows) > 1):
            raise InputError(
                f"row {number} has a quoted cell that takes in the next lines, though they look "
                "like rows; pass --no-multiline if they are, or else --multiline"
            )

    def _fitted(self, number: int, cells: list[Any]) -> list[Any]:
        span, place = self._span, self._extent.header.place
        if self._delimiter is None:
            cells = cells + [None] * (span.stop - len(cells))
            if self._request.picks_columns:
                return cells
        elif len(cells) > (length := self._length or len(cells)):
            raise ShapeError(
                f"{place(number, length)} is outside the table: the row has {len(cells)} cells, "
                f"and the table {length}"
            )
        elif len(cells) < span.stop:
            raise ShapeError(
                f"{place(number, len(cells))} is missing: the row has "
                f"{counted(len(cells), 'cell')}, and the table {span.stop}"
            )
        else:
            self._length = length
        for i in (*range(span.start), *range(span.stop, len(cells))):
            if not is_empty(cells[i]) and not isinstance(cells[i], Broken):
                raise ShapeError(
                    f"{place(number, i)} is outside the table, which has the columns "
                    f"{span.start + 1} to {span.stop}"
                )
        return cells


class PageSource(TableSource):
    """The table in a text file or a sheet."""

    has_own_nulls = False

    def __init__(self, page: Page, request: TableRequest) -> None:
        self._page, self._request = page, request
        self._extent = extent = find_table(page, request)
        self.header, self.header_row = extent.header, extent.header_row
        self.title_rows = extent.title_rows
        self.likely_has_decimal_commas = page.delimiter == ";"
        self._vector_lengths: dict[int, int] = {}

    def _entries(self, number: int, cells: list[Any], column: int) -> list[str]:
        entries = vector_entries(cells[column] if column < len(cells) else None) or []
        if "..." in entries:
            problem = "is a vector that NumPy shortened with ...; save lists, or Parquet"
            raise InputError(f"{self.header.place(number, column)} {problem}")
        return entries

    @override
    def shapes(self, columns: Sequence[int]) -> list[Shape]:
        lengths = self._vector_lengths
        first = self._extent.first_data
        for i in columns:
            if first and not self._request.texts and (entries := self._entries(*first, i)):
                lengths[i] = len(entries)
        return [(lengths[i],) if i in lengths else () for i in columns]

    def _spread(self, row: Row, columns: list[int]) -> Iterator[Any]:
        """Yields a row's cells, with the entries of each vector in its place."""
        number, cells = row
        for i in columns:
            if i not in self._vector_lengths:
                yield cells[i]
                continue
            entries, length = self._entries(number, cells, i), self._vector_lengths[i]
            if len(entries) != length:
                raise ShapeError(
                    f"{self.header.place(number, i)} is not a vector of {length} numbers"
                )
            yield from entries

    @override
    def chunks(self, chosen: ChosenColumns) -> Iterator[Chunk]:
        data_rows = _DataRows(self._page, self._extent, self._request, chosen)
        used, count = chosen.used, 0
        is_run = used == list(range(used[0], used[-1] + 1))
        take = operator.itemgetter(*([slice(used[0], used[-1] + 1)] if is_run else used))
        for batch in self._page.batches():
            if not (rows := list(data_rows.of(batch))):
                continue
            count += len(rows)
            ids = None if chosen.id is None else [cells[chosen.id] for _, cells in rows]
            if self._vector_lengths:
                parts = [self._spread(row, used) for row in rows]
            else:
                parts = [take(cells) for _, cells in rows]
            yield Chunk([n for n, _ in rows], ids, functools.reduce(operator.iadd, parts, []))
        if self._extent.declared_rows not in (None, count):
            raise InputError(
                f"its first line says {self._extent.declared_rows:,} rows, but it has {count:,}; "
                "if it is meant to be cut short, pass --skip-rows 1"
            )
