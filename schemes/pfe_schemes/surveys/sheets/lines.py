"""The rows below a header, cut down to what is needed to tell a person from a total or a note."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pfe_framework import InputError
from pfe_framework.plugin import GridRow, counted

from ..questions import plain
from .columns import Categories, is_number
from .header import ROWS_SEARCHED, Header
from .wording import Cell, shown

SPARE_ROWS = 1 << 20
"""How many rows a table may have beyond the survey's most people, blank ones included."""
SPARE_LINES = 1000
"""How many of those may be filled."""

_WORD = (
    r"(?:(?:grand|sub|overall)[ -]?)?(?:totals?|sum|average|mean|totale|totaal|totalt|summa|suma"
    r"|somme|moyenne|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|mittelwert|total général)"
)
_TOTAL = re.compile(rf"{_WORD} ?:?")
_MAYBE_TOTAL = re.compile(rf"{_WORD}[ :].*|.* {_WORD} ?:?")
_REMARK = re.compile(r"^[#*]|:|^\S+ \S+ \S")

Label = Literal["total", "maybe total", "text", "none"]


class Line(NamedTuple):
    number: int
    cells: tuple[Cell, ...]
    """Those of the groupings, and then of the measures. An empty one is ""."""
    label: Label
    """What its first cell, or a cell in place of a category, says."""
    is_remark: bool
    """Whether it holds only a sentence, or only text that stands apart from the table."""
    is_header: bool
    fault: str
    """What is wrong with the row as a whole, if it is a person's."""
    width: int


class LineReader:
    def __init__(self, header: Header, groupings: Sequence[Categories]) -> None:
        self._header, self._groupings = header, groupings
        self._places = [places[0] for places in header.places]
        self._names = [plain(shown(header.row.cells[i])) for i in self._places]
        self._labels: dict[Cell, Label] = {}

    def _is_person(self, cells: Sequence[Cell]) -> bool:
        """Whether these cells are all categories and numbers."""
        count = len(self._groupings)
        known = (g.find(cell) is not None for g, cell in zip(self._groupings, cells, strict=False))
        return all(known) and all(map(is_number, cells[count:]))

    def _label(self, cell: Cell) -> Label:
        if cell not in self._labels:
            self._labels[cell] = self._new_label(cell)
        return self._labels[cell]

    def _new_label(self, cell: Cell) -> Label:
        text = plain(shown(cell))
        if not text or is_number(cell) or any(g.find(cell) is not None for g in self._groupings):
            return "none"
        if _TOTAL.fullmatch(text):
            return "total"
        return "maybe total" if _MAYBE_TOTAL.fullmatch(text) else "text"

    def _swallows_rows(self, row: GridRow) -> bool:
        """Whether two stray quotation marks have made one cell of several people's rows."""
        delimiter = self._header.grid.delimiter
        if delimiter is None or not any("\n" in str(cell) for cell in row.cells.values()):
            return False
        text = delimiter.join(str(row.cells.get(i, "")) for i in range(row.width))
        lines = (dict(enumerate(line.split(delimiter))) for line in text.split("\n"))
        measures = self._places[len(self._groupings) :]
        return sum(all(is_number(line.get(i, "")) for i in measures) for line in lines) > 1

    def _fault(self, row: GridRow) -> str:
        if row.is_hidden:
            return "is hidden, perhaps by a filter; show it if it counts, and otherwise delete it"
        if self._swallows_rows(row):
            return "has quotation marks that join it with the rows below it; remove them"
        is_long = max(row.cells, default=0) >= self._header.row.width > 0
        return self._wrong_width(row.width) if is_long else ""

    def _line(self, row: GridRow, *, stands_apart: bool) -> Line:
        cells = tuple(row.cells.get(i, "") for i in self._places)
        first = next(iter(row.cells.values()), "")
        labels = set(map(self._label, (first, *cells[: len(self._groupings)])))
        order: tuple[Label, ...] = "total", "maybe total", "text", "none"
        label = min(labels, key=order.index)
        text = plain(shown(first)) if label != "none" else ""
        is_comment = text.startswith("# ") and not any(map(is_number, cells))
        is_alone = bool(text) and len(row.cells) == 1
        is_remark = is_comment or (is_alone and (stands_apart or bool(_REMARK.search(text))))
        names = zip(cells, self._names, strict=True)
        is_header = bool(text) and all(plain(shown(cell)) == name for cell, name in names)
        return Line(row.number, cells, label, is_remark, is_header, self._fault(row), row.width)

    def _wrong_width(self, width: int) -> str:
        return (
            f"has {counted(width, 'cell')}, and the row of names has {self._header.row.width:,}; "
            "a cell may be missing, or hold the mark that separates cells"
        )

    def _check_widths(self, lines: list[Line]) -> list[Line]:
        """Faults the rows whose cells may have slipped into other columns."""
        expected = self._header.row.width
        usual = Counter(line.width for line in lines).most_common(1)[0][0] if lines else 0
        allowed = expected, usual if usual > max(self._header.row.cells) else expected
        return [
            line
            if line.width in allowed or line.fault
            else line._replace(fault=self._wrong_width(line.width))
            for line in lines
        ]

    def _check_count(self, max_rows: int) -> None:
        """Refuses a table that is far too long, before the slower work on its cells."""
        grid, most = self._header.grid, max_rows + SPARE_LINES + ROWS_SEARCHED
        if (grid.most_rows or 0) > most:
            rows = itertools.islice(grid.rows(), max_rows + SPARE_ROWS)
            if any(itertools.islice((True for row in rows if row.cells), most, None)):
                raise too_many_rows(max_rows)

    def read(self, max_rows: int) -> tuple[list[int], list[Line]]:
        """Returns the numbers of the rows above the header, and the lines below it."""
        self._check_count(max_rows)
        top, above, lines = self._header.row.number, list[int](), list[Line]()
        for row in self._header.grid.rows():
            if row.number > max_rows + SPARE_ROWS or len(lines) > max_rows + SPARE_LINES:
                raise too_many_rows(max_rows)
            if row.number < top and row.cells:
                if self._is_person([row.cells.get(i, "") for i in self._places]):
                    raise InputError(
                        f"row {row.number} looks like a person's, but is above the names of the "
                        f"columns in row {top}; move the names to the top"
                    )
                above.append(row.number)
            elif row.number > top and (row.cells or top < 0):  # a frame has no blank lines
                stands_apart = bool(lines) and row.number > lines[-1].number + 1
                stands_apart |= bool(lines) and lines[-1].is_remark
                lines.append(self._line(row, stands_apart=stands_apart))
        return above, self._check_widths(lines)


def too_many_rows(max_rows: int) -> InputError:
    return InputError(f"it has over {max_rows:,} rows, which is this survey's limit")
