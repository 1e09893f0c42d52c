"""A table that a person may have laid out, with a title, comments and blank rows."""

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from typing_extensions import override

from .cells import Doubtful
from .columns import Choice, Request
from .extent import find_extent
from .page import Page
from .source import Chunk, Source
from .walk import Walk


class LaidOut(Source):
    is_typed = False

    def __init__(self, page: Page, request: Request) -> None:
        self._page, self._request, self.notes = page, request, page.notes
        self._delimiter, self.commas_likely = page.delimiter, page.delimiter == ";"
        self._extent = extent = find_extent(page, request)
        self.header, self.header_row = extent.header, extent.header_row
        self.remarks = [f"under {extent.title_rows} of title"] * bool(extent.title_rows)

    @override
    def check_text(self, text: str) -> str | None:
        return self._page.check_text(text)

    @override
    def advice(self) -> str:
        return self._page.advice()

    @override
    def chunks(self, choice: Choice) -> Iterator[Chunk]:
        walk = Walk(self._extent, self._request, choice, self._page)
        used = choice.used
        is_run = used == list(range(used[0], used[-1] + 1))
        pick = operator.itemgetter(*([slice(used[0], used[-1] + 1)] if is_run else used))
        for numbers, rows in map(walk.data, self._page.batches()):
            if not rows:
                continue
            ids = None if choice.id is None else [row[choice.id] for row in rows]
            cells = functools.reduce(operator.iadd, map(pick, rows), list[Any]())
            if self._delimiter is None:
                cells = self._settled(cells, numbers, used)
                ids = ids and self._settled(ids, numbers, [choice.id or 0])
            yield Chunk(numbers, ids, cells, rows[-1][self.header.span.start])

    def _settled(self, cells: list[Any], numbers: Sequence[int], columns: list[int]) -> list[Any]:
        """Doubts count only for cells that are used."""
        for i, cell in enumerate(cells) if Doubtful in map(type, cells) else ():
            if type(cell) is Doubtful:
                cells[i], (row, column) = cell.value, divmod(i, len(columns))
                if cell.doubt not in self.notes:
                    place = self.header.place(numbers[row], columns[column])
                    self.notes.add(cell.doubt, f"{place} {cell.doubt}")
        return cells
