"""Finds the sheet, the delimiter and the row that name a survey's columns."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from pfe_framework import InputError
from pfe_framework.plugin import Grid, GridRow

from ..questions import Questions, plain
from .wording import listed, quoted, shown

ROWS_SEARCHED = 100


class Header(NamedTuple):
    grid: Grid
    row: GridRow
    places: list[list[int]]
    """For each grouping and then each measure, the columns that have its name."""
    has_rows: bool

    @property
    def found(self) -> int:
        return sum(map(bool, self.places))

    @property
    def rank(self) -> tuple[int, int]:
        """The wider row wins, since a title may be the name of a survey's only column."""
        return self.found, len(self.row.cells)


def column_names(questions: Questions) -> list[str]:
    return [g.name for g in questions.groupings] + [m.name for m in questions.measures]


def _spellings(questions: Questions) -> list[set[str]]:
    """Returns the names of each column. A measure's may be followed by its own unit."""
    spellings = [{plain(grouping.name)} for grouping in questions.groupings]
    for m in questions.measures:
        forms = m.name, f"{m.name} ({m.unit})", f"{m.name} [{m.unit}]"
        spellings.append(set(map(plain, forms)))
    return spellings


def _best_row(grid: Grid, spellings: Sequence[set[str]]) -> Header | InputError | None:
    """Returns the likeliest of the first rows, or else the fault that ended the search."""
    rows: list[GridRow] = []
    fault = None
    try:
        rows.extend(itertools.islice(grid.rows(), ROWS_SEARCHED))
    except InputError as error:  # a wrong delimiter makes good quotation marks look stray
        if grid.delimiter is None:
            raise
        fault = error
    rows = [row for row in rows if row.cells]
    headers = []
    for row in rows:
        names = {column: plain(shown(cell)) for column, cell in row.cells.items()}
        places = [[i for i, name in names.items() if name in known] for known in spellings]
        headers.append(Header(grid, row, places, row is not rows[-1]))
    best = max(headers, key=lambda header: header.rank, default=None)
    return best if best and best.found else fault


def _named_sheet(grids: list[Grid], sheet: str) -> list[Grid]:
    names = [grid.sheet for grid in grids if grid.sheet is not None]
    if not names:
        raise InputError("it is not a workbook, so it has no sheets to choose from")
    if named := [grid for grid in grids if (grid.sheet or "").lower() == sheet.lower()]:
        return named
    raise InputError(f"it has no sheet {quoted(sheet)}, only {listed(map(quoted, names))}")


def find_header(questions: Questions, grids: list[Grid], sheet: str | None) -> Header:
    names, spellings = column_names(questions), _spellings(questions)
    if sheet is not None:
        grids = _named_sheet(grids, sheet)
    results = [_best_row(grid, spellings) for grid in grids]
    headers = [result for result in results if isinstance(result, Header)]
    faults = [result for result in results if isinstance(result, InputError)]
    if faults and len(faults) == len(grids):
        raise faults[0]
    if not headers:
        raise InputError(
            f"none of its first {ROWS_SEARCHED} rows names the columns; put a row with "
            f"{listed(map(quoted, names))} above the table"
        )
    best = max(headers, key=lambda header: (header.found, header.has_rows, header.rank))
    if missing := [name for name, at in zip(names, best.places, strict=True) if not at]:
        raise InputError(
            f"it has no column named {listed(map(quoted, missing), 'or')}; rename a column, or "
            "add one"
        )
    filled = [h.grid.sheet for h in headers if h.found == len(names) and h.has_rows]
    if len(sheets := [name for name in filled if name is not None]) > 1:
        raise InputError(
            f"the sheets {listed(map(quoted, sheets))} each have these columns; choose one of "
            "them, or copy all their rows to one"
        )
    for name, places in zip(names, best.places, strict=True):
        if len(places) > 1:
            raise InputError(f"several columns are named {quoted(name)}; rename all but one")
    return best
