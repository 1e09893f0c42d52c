"""Finds a table among a file's rows: its title, its header, and which columns it spans."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from .._base.errors import InputError
from .numerals import is_number, looks_like_number, looks_missing, tidy
from .sources import Row

SAMPLE_ROWS = 40


@dataclass(frozen=True)
class Extent:
    """Data is in the columns `span`, from row `first_row`. Other cells there must be empty."""

    first_row: int
    span: range
    names: list[str] | None
    """By column of the file, from its first."""
    title_rows: int = 0


def is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not tidy(cell))


def as_text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell).strip()


def as_shared_id(cell: Any) -> str:
    """As a CSV file would have it, though a sheet or Parquet holds 7.0, or a day with a time."""
    if isinstance(cell, float) and math.isnan(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if isinstance(cell, datetime) and cell.timetz() == time():
        return cell.date().isoformat()
    return as_text(cell)


def _filled(cells: Sequence[Any]) -> list[int]:
    return [i for i, cell in enumerate(cells) if not is_empty(cell)]


def _is_wordy(cells: Sequence[Any]) -> bool:
    """Whether no cell is a number, and not all are words for a missing one."""
    filled = [cells[i] for i in _filled(cells)]
    return not any(map(looks_like_number, filled)) and not all(map(looks_missing, filled))


def _title_rows(sample: list[Row], header: bool | None) -> int:
    """How many rows stand above the table. A row that may be data is never one of them."""
    filled = [_filled(cells) for _, cells in sample]
    wordy = [_is_wordy(cells) for _, cells in sample]
    counts = [len(columns) for columns in filled]
    usual = Counter(n for n, words in zip(counts, wordy, strict=True) if not words)
    width = max((usual or Counter(counts)).items(), key=lambda entry: entry[::-1])[0]

    def starts_with_words(i: int) -> bool:
        return _is_wordy([sample[i][1][filled[i][0]]])

    def heads_a_table(i: int) -> bool:
        """Whether the rows above this one are set off from it: by a gap, or by being narrower."""
        if sample[i][0] > sample[i - 1][0] + 1 and wordy[i]:
            return width == 1 or all(counts[j] < width for j in range(i))
        # A header with no name for its first column is narrower too, but starts further right.
        return all(counts[j] < counts[i] and filled[j][0] <= filled[i][0] for j in range(i))

    for i in range(1, len(sample) if header is not False else 0):
        above = sample[i - 1][1]
        if is_number(above[filled[i - 1][0]]) or (counts[i - 1] >= width and not wordy[i - 1]):
            break
        if wordy[i] and counts[i] >= max(width - 1, min(width, 2)) and heads_a_table(i):
            return i
    # With no header of words under it, a title is lone words above a wider table.
    first = next((i for i, n in enumerate(counts) if n > 1 or not starts_with_words(i)), 0)
    return first if first and heads_a_table(first) else 0


def _counts_up(cells: Sequence[Any]) -> bool:
    """The header that pandas writes for columns without names."""
    return all(as_text(cells[column]) == str(i) for i, column in enumerate(_filled(cells)))


def find_extent(sample: list[Row], header: bool | None) -> Extent:
    """From the first rows that are not blank. `header` is None if the user did not say."""
    if not sample:
        raise InputError("it has no rows")
    titles = _title_rows(sample, header)
    number, cells = sample[titles]
    if header is None:
        if _counts_up(cells):
            raise InputError(
                f"row {number} counts up from 0, as the header of a table without names does; "
                "say which it is, with --header or --no-header"
            )
        header = _is_wordy(cells)
    filled = [_filled(row) for _, row in sample[titles:]]
    # The first row sets the width, unless it has empty cells where later rows have data.
    start = min(columns[0] for columns in filled)
    end = max(column for columns in filled for column in columns if column < len(cells)) + 1
    if not header:
        return Extent(number, range(start, end), None, titles)
    names = [as_text(cell) for cell in cells]
    names[start] = names[start].removeprefix("# ")  # as numpy.savetxt writes a header
    return Extent(number + 1, range(start, end), names, titles)
