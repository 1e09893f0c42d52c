"""One pass over a page's rows, which gives those of data and checks their lengths."""

import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .._core.errors import InputError, ShapeError, counted
from .cells import Broken, Row, is_empty, looks_like_number, looks_missing
from .columns import Choice, Request
from .extent import Extent
from .numerals import is_number
from .page import Page, Spread
from .splitting import split_loosely
from .titles import is_set_off, may_be_comment

_LINE_END = re.compile(r"\r\n?|\n")
_LINES_JUDGED = 1000  # of one cell


def _own_lines(cells: Sequence[str], delimiter: str, most: int) -> Iterator[list[str]]:
    """The rows that a row would be, if the quotes around its line breaks were plain text.

    A line is split into `most` cells at most.
    """
    row: list[str] = []
    for cell in cells:
        first, *others = _LINE_END.split(cell, _LINES_JUDGED)[:_LINES_JUDGED]
        row += split_loosely(first, delimiter, most) if others else [cell]
        for line in others:
            yield row
            row = split_loosely(line, delimiter, most)
    yield row


class Walk:
    def __init__(self, extent: Extent, request: Request, choice: Choice, page: Page) -> None:
        self._request, self._extent, self._notes = request, extent, page.notes
        self._delimiter, self._header, self._choice = page.delimiter, extent.header, choice
        self._span, texts = extent.header.span, request.texts or ()
        self._numeric = [
            i for i, is_text in itertools.zip_longest(choice.used, texts) if not is_text
        ]
        self._read = {*choice.used, choice.id} - {None}
        # Where a column is not read, a cell too many could shift others into place unnoticed.
        skips = len(self._read) < len(self._span)
        self._usual = self._extent.cells if skips and self._request.picks_columns else None
        self._gap: int | None = None
        self._last = self._extent.header_row

    def data(self, batch: list[Row]) -> tuple[list[int], list[Sequence[Any]]]:
        """The numbers of the rows of data, and their cells."""
        numbers, rows = [], []
        first, (start, stop) = self._extent.first_row, (self._span.start, self._span.stop)
        is_text = self._delimiter is not None
        for number, cells in batch:
            if type(cells) is Spread:
                self._check_spread(number, cells)
            if number < first:
                continue
            is_usual = is_text and len(cells) == self._usual == stop and not start
            if not (is_usual and "#" < cells[0][:1] < "\x7f"):  # neither blank nor a comment
                if not self._is_data(number, cells):
                    continue
                cells = self._fitted(number, cells)
            if self._gap:
                self._note_gap(self._gap)
            numbers.append(number)
            rows.append(cells)
        return numbers, rows

    def _note_gap(self, number: int) -> None:
        self._notes.add(
            "gap",
            f"row {number} is empty and is skipped, so later results are one row higher than in "
            "the file",
        )

    def _is_data(self, number: int, cells: Sequence[Any]) -> bool:
        if all(map(is_empty, cells)):
            return self._is_data_though_empty(number, cells)
        if self._delimiter is None:
            if self._has_only_unused_formulas(cells):
                return False
            if number > self._last + 1:
                self._note_gap(self._last + 1)
            self._last = number
        return not self._is_comment(number, cells)

    def _has_only_unused_formulas(self, cells: Sequence[Any]) -> bool:
        """People fill a formula down past the end of their data."""
        if not all(isinstance(cell, Broken) or is_empty(cell) for cell in cells):
            return False
        return all(is_empty(cell) for i, cell in enumerate(cells) if i in self._read)

    def _is_data_though_empty(self, number: int, cells: Sequence[Any]) -> bool:
        """It may be a row whose values are all missing. A lone `""` is how that is written."""
        is_lone = len(self._choice.used) == 1
        if self._delimiter is None or (number < self._extent.header_row and self._span.start):
            return False
        if is_lone and list(cells) == [""] and self._span.stop == 1:
            return True
        may_all_be_missing = self._request.texts and self._choice.id is None
        if may_all_be_missing and len(cells) >= max(self._span.stop, 2):
            return True
        if len(cells) > 1 or (is_lone and number > self._extent.header_row):
            self._gap = self._gap or number
        return False

    def _fits(self, cells: Sequence[Any]) -> bool:
        """Whether it would pass for a row of data."""
        if len(cells) < self._span.stop or not all(map(is_empty, cells[self._span.stop :])):
            return False
        values = [cells[i] for i in self._numeric]
        return all(looks_like_number(c) or is_empty(c) or looks_missing(c) for c in values)

    def _resembles_row(self, cells: Sequence[Any]) -> bool:
        """Despite a bad cell, or delimiters in its text before or after the numbers."""
        if (extra := len(cells) - self._span.stop) < 0 or len(self._numeric) < 2:
            return False
        counts = (sum(is_number(cells[i + shift]) for i in self._numeric) for shift in {0, extra})
        return 2 * max(counts) > len(self._numeric)

    def _is_comment(self, number: int, cells: Sequence[Any]) -> bool:
        if self._delimiter is None or not may_be_comment(cells, self._delimiter):
            return False
        fits, is_clear = self._fits(cells), is_set_off(cells, self._delimiter)
        if fits and self._span.start not in self._numeric:
            if is_clear:
                self._notes.add("# data", f"row {number} starts with #, but is read as data")
            return False
        if fits and is_clear:
            self._notes.add("comment", f"row {number} starts with #, and is skipped as a comment")
        lengths = self._usual, self._span.stop
        return is_clear or (len(cells) not in lengths and not any(self._request.texts or ()))

    def _check_spread(self, number: int, cells: Sequence[str]) -> None:
        """Two stray quotes, some rows apart, make valid CSV in which those rows are one."""
        if self._request.options.multiline or self._delimiter is None:
            return
        lines = list(_own_lines(cells, self._delimiter, max(len(cells), self._span.stop) + 2))
        later = [line for line in lines[1:] if line != [""]]
        fit = [self._fits(line) for line in (lines[0], *later)]
        alike = [self._resembles_row(line) for line in (lines[0], *later)]

        def are_rows(marks: list[bool]) -> bool:
            return any(marks[1:]) and (number < self._extent.first_row or sum(marks) > 1)

        if not are_rows(list(map(operator.or_, fit, alike))):
            return
        doubt = (
            f"row {number} has a quoted cell that takes in the next lines, though they look like "
            "rows; pass --no-multiline if they are, or else --multiline"
        )
        if are_rows(fit) and all(fit[1:]):
            raise InputError(doubt)
        self._notes.add("spread", doubt)

    def _fitted(self, number: int, cells: Sequence[Any]) -> Sequence[Any]:
        span, place = self._span, self._header.place
        if self._delimiter is None:
            if len(cells) < span.stop:
                cells = [*cells, *[None] * (span.stop - len(cells))]
            if self._request.picks_columns:
                return cells
        elif len(cells) > (usual := self._usual or len(cells)):
            raise ShapeError(
                f"{place(number, usual)} is outside the table: the row has {len(cells)} cells, "
                f"and the table {usual}"
            )
        elif len(cells) < span.stop:
            raise ShapeError(
                f"{place(number, len(cells))} is missing: the row has "
                f"{counted(len(cells), 'cell')}, and the table {span.stop}"
            )
        else:
            self._usual = usual
        for i in (*range(span.start), *range(span.stop, len(cells))):
            if not is_empty(cells[i]) and not isinstance(cells[i], Broken):
                raise ShapeError(
                    f"{place(number, i)} is outside the table, which has the columns "
                    f"{span.start + 1} to {span.stop}"
                )
        return cells
