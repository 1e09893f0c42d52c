"""Tells the rows of people from totals, notes and repeated names of columns."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from .columns import Categories, Numbers
from .lines import Line

Kind = Literal["person", "doubtful", "a total", "a note", "the names of the columns"]


class _Sums:
    """The sums of the people so far: of all, and of those since the last total."""

    def __init__(self, measures: Sequence[Numbers]) -> None:
        self._slack = [float(numbers.measure.step) / 2 for numbers in measures]
        self._all, self._run = [0.0] * len(measures), [0.0] * len(measures)
        self.count = 0

    def add(self, values: Sequence[float]) -> None:
        self.count += 1
        for i, value in enumerate(values):
            if math.isfinite(value):
                self._all[i] += value
                self._run[i] += value

    def end_run(self) -> None:
        self._run = [0.0] * len(self._run)

    def matches(self, values: Sequence[float]) -> list[bool]:
        """Returns, for each value that is a number other than 0, whether it is such a sum."""
        return [
            min(abs(value - self._all[i]), abs(value - self._run[i])) <= self._slack[i]
            for i, value in enumerate(values)
            if math.isfinite(value) and value
        ]


def sort_lines(
    lines: Sequence[Line], groupings: Sequence[Categories], measures: Sequence[Numbers]
) -> Iterator[Kind]:
    """Yields what each line is. A person's may still have cells to correct."""
    count, sums = len(groupings), _Sums(measures)

    def values_of(line: Line) -> list[float]:
        return [m.value_or_nan(cell) for m, cell in zip(measures, line.cells[count:], strict=True)]

    def is_whole(line: Line) -> bool:
        if not groupings:
            return line.label != "total" and not any(map(math.isnan, values_of(line)))
        return all(g.find(cell) is not None for g, cell in zip(groupings, line.cells, strict=False))

    def kind_of(line: Line, values: list[float], *, is_below: bool) -> Kind:
        says_total = line.label in ("total", "maybe total")
        if is_whole(line):
            is_bare = not groupings and line.label == "none" and line is lines[-1]
            matches = sums.matches(values) if says_total or (is_bare and sums.count > 2) else []
            return "doubtful" if matches and all(matches) else "person"
        if line.is_header:
            return "the names of the columns"
        has_no_group = all(cell == "" for cell in line.cells[:count])
        is_bare = is_below and has_no_group and line.label == "none" and sums.count > 1
        if (says_total or is_bare) and any(sums.matches(values)):
            return "a total"
        if is_below and line.label == "total":
            return "a total"
        return "a note" if is_below and line.is_remark else "person"

    last_whole = next((line.number for line in reversed(lines) if is_whole(line)), math.inf)
    for line in lines:
        values = values_of(line)
        kind = kind_of(line, values, is_below=line.number > last_whole)
        if kind == "person":
            sums.add(values)
        else:
            sums.end_run()
        yield kind
