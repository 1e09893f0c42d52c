"""Lines of text as cells, and the delimiter between those."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from .._core.errors import InputError
from .columns import Request
from .limits import MAX_COLUMNS, MAX_ROW_CHARACTERS
from .numerals import is_number

_CELLS_JUDGED = 1000  # of each row


def split(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Any:
    """A reader of standard CSV."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    if delimiter == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    else:  # the reader allows spaces before a quoted cell, but not after one
        padded = re.compile(f'(?<=[0-9]") +(?={re.escape(delimiter)}|[\r\n]|$)')
        lines = (padded.sub("", line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def loose_cells(line: str, delimiter: str) -> Iterator[tuple[str, bool]]:
    """Each cell of one line, and whether it is quoted.

    Quotes count only if they enclose a whole cell. Any within are doubled, or follow a backslash.
    """
    line, mark = line.strip(" \r\n"), re.escape(delimiter)
    quoted = rf'(?:"((?:[^"]++|"")*+)"|"((?:[^"\\]++|\\.)*+)") *(?={mark}|$)'
    pattern, start = re.compile(rf" *+(?:{quoted}|([^{mark}]*+))"), 0
    while line and start <= len(line) and (match := pattern.match(line, start)):
        doubled, escaped, plain = match.groups()
        if doubled is not None:
            yield doubled.replace('""', '"'), True
        elif escaped is not None:
            yield re.sub(r'\\(["\\])', r"\1", escaped), True
        else:
            yield plain, False
        start = match.end() + 1


def split_loosely(line: str, delimiter: str, most: int = MAX_COLUMNS) -> list[str]:
    """At least one cell, and at most so many."""
    if '"' in line or delimiter == " ":
        return [cell for cell, _ in itertools.islice(loose_cells(line, delimiter), most)] or [""]
    return line.rstrip("\r\n").split(delimiter, most - 1)


def check_width(lines: list[str], delimiter: str, first: int) -> None:
    """Before the lines are split, since their cells take far more memory."""
    for number, line in (
        enumerate(lines, first) if max(map(len, lines), default=0) > MAX_COLUMNS else ()
    ):
        marks = (
            line.count(delimiter) if delimiter != " " else len(line.split(None, MAX_COLUMNS)) - 1
        )
        if marks >= MAX_COLUMNS:
            raise InputError(f"row {number} has over {MAX_COLUMNS:,} cells, which is the limit")


def _share_of_numbers(rows: list[list[str]]) -> float:
    """−1 if most rows are not split at all."""
    if not rows or max(Counter(map(len, rows)).items(), key=lambda entry: entry[::-1])[0] < 2:
        return -1
    cells = [cell for row in rows for cell in row[:_CELLS_JUDGED] if cell.strip()]
    return sum(map(is_number, cells)) / max(len(cells), 1)


def find_delimiter(sample: list[str], comments: list[str], request: Request) -> str:
    """The one that makes the largest share of the cells numbers. Spaces are the last resort.

    An unused column may be full of numbers and other delimiters, so the request is heard first.
    """
    # Decimal commas can be between commas only if they are quoted.
    commas = request.options.decimal != "," or any('"' in line for line in sample)
    rows = {
        delimiter: [row for row in split(sample, delimiter, strict=False) if row]
        for delimiter in "\t;|" + "," * commas + " "
    }
    if any(line.startswith('" ') for line in sample):  # in word vectors, a quote is a word
        rows[" "] = [split_loosely(line, " ", _CELLS_JUDGED) for line in sample if line.strip()]
    scores = {delimiter: _share_of_numbers(some) for delimiter, some in rows.items()}

    def fits(delimiter: str) -> bool:
        if request.by_name:
            headers = split((line.lstrip("# ") for line in comments), delimiter, strict=False)
            return any(map(request.is_met_by, (*rows[delimiter], *headers)))
        return len(set(map(len, rows[delimiter]))) == 1 and scores[delimiter] > 0

    fitting = [d for d in rows if scores[d] >= 0 and fits(d)] if request.items() else []
    if request.by_name and fitting == [" "]:
        return " "
    best = max([d for d in fitting if d != " "] or list(rows)[:-1], key=scores.__getitem__)
    if best not in fitting and scores[best] <= 0 < scores[" "]:
        return " "
    return best if scores[best] >= 0 else "," if commas else "\t"
