"""Reads a contributor's table, as people keep it.

The page has a twin of each module, in web/src/sheets/. Change the two together: the cases in
tests/surveys/sheet_cases.py hold them to the same results and the same words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pfe_framework import InputError
from pfe_framework.plugin import Grid, Integers, counted, read_grids

from ..questions import Questions
from .columns import BadCellError, Categories, Numbers
from .header import Header, column_names, find_header
from .lines import Line, LineReader, too_many_rows
from .people import Kind, sort_lines
from .wording import listed, quoted, shown

_MOST_SHOWN = 20
_DOUBTFUL = "looks like a total; delete it, or if it is a person's, move it to the top"


class Rows(NamedTuple):
    groups: Integers
    """Each person's group, by its number."""
    steps: Integers
    """Each person's measures, in steps above their minimums."""
    notes: list[str]
    """What was left out."""


class Fault(NamedTuple):
    """A cell to correct, or a whole row if it has no `column`."""

    row: int
    column: str
    problem: str
    category: str = ""
    """What a cell of categories holds. A number is never shown, since messages reach logs."""

    def __str__(self) -> str:
        if not self.column:
            return f"row {self.row} {self.problem}"
        subject = quoted(self.category[:60]) if self.category else "the cell"
        return f"row {self.row}, column {quoted(self.column)}: {subject} {self.problem}"


def _refusal(faults: Sequence[Fault], header: Header) -> InputError:
    where = "" if header.grid.sheet is None else f" in the sheet {quoted(header.grid.sheet)}"
    if header.row.number < 0:
        where = ", in rows that count from 0"
    lines = [f"correct {counted(len(faults), 'thing')}{where}:", *map(str, faults[:_MOST_SHOWN])]
    if len(faults) > _MOST_SHOWN:
        lines.append(f"and {len(faults) - _MOST_SHOWN:,} more")
    return InputError("\n  ".join(lines))


def _left_out(rows: Sequence[int], why: str) -> str:
    subject = "row {} is" if len(rows) == 1 else "rows {} are"
    return f"{subject.format(listed(map(str, rows)))} left out, as {why}"


def _notes(
    grids: Sequence[Grid], header: Header, above: list[int], kinds: dict[Kind, list[Line]]
) -> list[str]:
    notes = []
    if header.grid.sheet is not None and len(grids) > 1:
        notes.append(f"only the sheet {quoted(header.grid.sheet)} is read")
    if above:
        notes.append(_left_out(above, "a title"))
    for kind, lines in kinds.items():
        if kind not in ("person", "doubtful"):
            notes.append(_left_out([line.number for line in lines], kind))
    return notes


def _read_cells(
    people: Sequence[Line], names: Sequence[str], columns: Sequence[Categories | Numbers]
) -> tuple[list[int], list[Fault]]:
    """Returns all the cells end to end, as categories' numbers and steps, and the faults."""
    read, faults = list[int](), list[Fault]()
    for line in people:
        if line.fault:
            faults.append(Fault(line.number, "", line.fault))
            continue
        for name, column, cell in zip(names, columns, line.cells, strict=True):
            try:
                read.append(column.read(cell))
            except BadCellError as problem:
                category = shown(cell) if isinstance(column, Categories) else ""
                faults.append(Fault(line.number, name, str(problem), category))
    return read, faults


def read_rows(questions: Questions, table: object, *, sheet: str | None = None) -> Rows:
    """Reads a data frame, a dictionary of columns or a path, or says which cells to correct."""
    grids = read_grids(table)
    header = find_header(questions, grids, sheet)
    groupings = list(map(Categories, questions.groupings))
    above, lines = LineReader(header, groupings).read(questions.max_rows)
    measures = [
        Numbers(measure, [line.cells[i] for line in lines], header.grid.delimiter)
        for i, measure in enumerate(questions.measures, len(groupings))
    ]
    for numbers in measures:
        numbers.table_marks = {mark for other in measures for mark in other.marks}

    kinds: dict[Kind, list[Line]] = {}
    for line, kind in zip(lines, sort_lines(lines, groupings, measures), strict=True):
        kinds.setdefault(kind, []).append(line)
    people = kinds.get("person", [])
    if len(people) > questions.max_rows:
        raise too_many_rows(questions.max_rows)
    names = column_names(questions)
    read, faults = _read_cells(people, names, [*groupings, *measures])
    faults += (Fault(line.number, "", _DOUBTFUL) for line in kinds.get("doubtful", []))
    if faults:
        raise _refusal(sorted(faults, key=lambda fault: fault.row), header)
    if not people and header.row.number >= 0:
        raise InputError("it has the names of the columns, but no rows below them")

    cells = np.array(read, np.int64).reshape(len(people), len(names))
    groups = np.zeros(len(people), np.int64)
    for i, grouping in enumerate(groupings):
        groups = groups * grouping.size + cells[:, i]
    return Rows(groups, cells[:, len(groupings) :], _notes(grids, header, above, kinds))
