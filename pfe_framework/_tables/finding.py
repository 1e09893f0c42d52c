"""Finds a table among a page's first rows: under any title, with its header and its columns."""

import itertools
import re
import statistics
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.errors import InputError
from .._inputs.frames import is_index_name
from .cells import as_text, filled_columns, is_empty, looks_missing
from .columns import TableHeader, TableRequest
from .headers import is_header, may_be_value, pick
from .numerals import is_number, is_numeric, is_wordy, vector_entries
from .source import Page, Row

_SAMPLE_ROWS, _FEWEST_ROWS, _SAMPLE_CELLS = 40, 4, 1 << 18
_ROWS_SEARCHED = 1000  # for a header with the names that were asked for
_COLUMNS_JUDGED = 1000


@dataclass(frozen=True)
class Extent:
    """Where a table is in its page."""

    header: TableHeader
    header_row: int  # or the first row of data, if there is no header
    first_row: int
    title_rows: int
    first_data: Row | None
    cells: int | None = None  # in each row of text, unless the first row of data decides that
    declared_rows: int | None = None


def is_marked_comment(cells: Sequence[Any], delimiter: str | None) -> bool:
    """Returns whether a row of text starts with # and a space, as NumPy writes a comment."""
    if cells[0] == "#":
        return delimiter == " " or len(cells) == 1
    return cells[0].startswith(("# ", "#\t", "##")) and bool(cells[0].strip("#") or not cells[1:])


def may_be_comment(cells: Sequence[Any], delimiter: str | None) -> bool:
    """Returns whether a row starts with #, other than as an id or a spreadsheet's error does."""
    if delimiter is None or not cells[0].startswith("#"):
        return False
    has_values = any(is_numeric(cell) or looks_missing(cell) for cell in (cells[0][1:], *cells))
    return is_marked_comment(cells, delimiter) or not has_values


def uncommented(cells: list[Any], width: int) -> list[Any]:
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _comment_is_header(
    cells: list[Any], above: list[Row], below: Row, request: TableRequest
) -> bool:
    if request.options.header is False or not filled_columns(cells):
        return False
    if request.by_name:
        is_taken = any(request.is_met_by(row) for _, row in (*above, below))
        return request.is_met_by(cells) and not is_taken
    width = len(filled_columns(below[1]))
    fits = len(cells) == len(below[1]) or len(filled_columns(cells)) == width
    is_first = all(is_wordy(row) and len(filled_columns(row)) < max(width, 2) for _, row in above)
    are_names = is_wordy(cells) or bool(request.options.header)
    return fits and is_first and are_names and not is_wordy(below[1])


def _filled_rows(page: Page, request: TableRequest) -> Iterator[Row]:
    """Yields the rows that are neither blank nor comments, though a comment may be the header."""
    above, comments = list[Row](), deque[Row](maxlen=_FEWEST_ROWS if request.by_name else 1)
    for row in itertools.chain.from_iterable(page.batches()):
        if all(map(is_empty, row[1])):
            continue
        if may_be_comment(row[1], page.delimiter):
            comments.appendleft(row)
            continue
        for number, cells in comments:
            names = uncommented(cells, len(row[1]))
            if _comment_is_header(names, above, row, request):
                above.append((number, names))
                yield number, names
                break
        comments.clear()
        above.append(row)
        yield row
    if comments and not above:  # a header alone
        number, cells = comments[0]
        names = uncommented(cells, len(cells) - 1)
        if filled_columns(names):
            yield number, names


def _take(rows: Iterator[Row], most: int, until: Callable[[list[Any]], bool] | None) -> list[Row]:
    """Returns so many rows, or fewer if they are large."""
    taken, size = list[Row](), 0
    for row in rows:
        taken.append(row)
        size += len(row[1]) + sum(len(cell) >> 6 for cell in row[1] if type(cell) is str)
        is_large = len(taken) >= _FEWEST_ROWS and size > _SAMPLE_CELLS
        if len(taken) == most or is_large or (until and until(row[1])):
            break
    return taken


def _count_titles(sample: list[Row], *, may_have_header: bool) -> int:
    """Returns how many rows stand above the table. A row that may be data is never one of them."""
    columns = [filled_columns(cells) for _, cells in sample]
    counts = list(map(len, columns))
    wordy = [is_wordy(cells) for _, cells in sample]
    leading = [cells[filled[0]] for (_, cells), filled in zip(sample, columns, strict=True)]
    of_data = [count for count, is_words in zip(counts, wordy, strict=True) if not is_words]
    width = max(statistics.multimode(of_data or counts))

    def is_set_off(i: int) -> bool:
        """Returns whether a gap, or being wider, sets a row off from those above it."""
        if sample[i][0] > sample[i - 1][0] + 1 and wordy[i]:
            return width == 1 or all(counts[j] < width for j in range(i))
        # A header with no name for its first column is narrower too, but starts further right.
        return all(counts[j] < counts[i] and columns[j][0] <= columns[i][0] for j in range(i))

    for i in range(1, len(sample) if may_have_header else 0):
        if is_number(leading[i - 1]) or (counts[i - 1] >= width and not wordy[i - 1]):
            break
        if wordy[i] and counts[i] >= max(width - 1, min(width, 2)) and is_set_off(i):
            return i
    # With no header of words under it, a title is lone words above a wider table.
    first = next((i for i, n in enumerate(counts) if n > 1 or not is_wordy([leading[i]])), 0)
    return first if first and is_set_off(first) else 0


def _rows_above_table(sample: list[Row], request: TableRequest) -> int:
    may_have_header = request.options.header is not False
    if request.texts and not may_have_header:  # a row of one word has its other cells missing
        return 0
    guess = _count_titles(sample[:_SAMPLE_ROWS], may_have_header=may_have_header)
    for i in (guess, *range(len(sample))) if request.by_name and may_have_header else ():
        if request.is_met_by(sample[i][1]):
            width = len(filled_columns(sample[i][1]))
            above = (cells for _, cells in sample[:i])
            if i == guess or all(is_wordy(c) or len(filled_columns(c)) < width for c in above):
                return i
    return guess


def _declared_rows(sample: list[Row], page: Page) -> int | None:
    """Returns the count in a first line such as `400000 300`, which word2vec and fastText write."""
    if page.delimiter != " " or len(sample) < 2:
        return None
    size = re.fullmatch(r"(\d{1,10}) (\d{1,7})", " ".join(sample[0][1]))
    return int(size[1]) if size and len(sample[1][1]) == int(size[2]) + 1 > 2 else None


def _has_row_names(rows: list[Row], request: TableRequest, page: Page) -> bool:
    """Returns whether the header has no name for a first column of row names, as R writes it."""
    (_, names), *data = rows
    if not (page.delimiter and data and all(len(cells) == len(names) + 1 for _, cells in data)):
        return False
    labels = [as_text(cells[0]) for _, cells in data]
    if all(is_empty(cells[-1]) for _, cells in data) or len(set(labels) - {""}) < len(labels):
        return False
    if any(page.looks(data[0])[:1]) and all(page.looks(rows[0])):
        return True
    if len(labels) > 1 and labels == [str(i + 1) for i in range(len(labels))]:
        return page.delimiter != ","  # a decimal comma also gives a cell too many
    # The first name cannot belong to a column of words if it has to be one of numbers.
    wanted = request.columns() if request.picks_columns else [as_text(names[0])]
    first = as_text(names[0])
    is_number_column = first in wanted and first != request.options.id_column
    return is_number_column and not any(request.texts) and not any(map(is_numeric, labels))


def _ends_in_spare_delimiter(rows: list[Row], delimiter: str) -> bool:
    """Returns whether each row of data ends in a delimiter that the header lacks."""
    (_, names), *data = rows
    if len(data) < 2 or not all(len(c) == len(names) + 1 and is_empty(c[-1]) for _, c in data):
        return False
    # The extra cell may instead come from a number that is split at its thousands.
    lines = (delimiter.join(cells) for _, cells in data)
    return not all(re.search(r"(?:^|,)-?[1-9]\d{0,2},\d{3}\b", line) for line in lines)


def _unsure_names(names: list[str], data: list[Row], request: TableRequest) -> set[int]:
    """Returns the columns whose name may be a value, if the header is really a row of data."""
    over_numbers, over_others = set[int](), set[int]()
    for i, name in enumerate(names[:_COLUMNS_JUDGED]):
        below = [pick(cells, [i])[0] for _, cells in data[:_FEWEST_ROWS]]
        if name and not may_be_value(name) and any(map(is_numeric, below)):
            over_numbers.add(i)
        elif name and not may_be_value(name) and not is_wordy(below):
            over_others.add(i)
    evidence = 0 if any(map(is_numeric, names)) else len({names[i] for i in over_numbers})
    if evidence > 1:
        return set()
    asked, sure = set(request.items(set(names))), over_numbers | over_others if evidence else ()
    return {i for i, name in enumerate(names) if name not in asked and i not in sure}


def _index_columns(
    names: list[str], span: range, data: list[Row], request: TableRequest
) -> set[int]:
    """Returns the columns of an index, as pandas and R write it: first, and with no name."""
    index = {i for i in span if is_index_name(names[i])}
    others = len(span) - len(index) - (1 if request.options.id_column is None else 2)
    has_vectors = any(vector_entries(cell) for _, cells in data[:1] for cell in cells)
    if not names[span.start] and (request.width in (None, others) or has_vectors):
        index.add(span.start)
    return index


def _end_column(rows: list[Row], request: TableRequest, page: Page) -> int:
    """Returns the table's end: that of its first row, or of the last column filled under that."""
    length = len(rows[0][1])
    filled = [i for _, cells in rows for i in filled_columns(cells)]
    if page.delimiter is None and (request.picks_columns or request.texts):
        return max(filled) + 1
    if request.texts and length == len(request.texts) + len(request.items()):
        return length  # its last column may be missing throughout
    return max(i for i in filled if i < length) + 1


def find_table(page: Page, request: TableRequest) -> Extent:
    filled = _filled_rows(page, request)
    sample = _take(filled, _ROWS_SEARCHED, request.is_met_by) if request.by_name else []
    sample += _take(filled, max(_SAMPLE_ROWS - len(sample), _FEWEST_ROWS), None)
    if not sample:
        raise InputError("it has no rows")
    declared = _declared_rows(sample, page)
    titles = _rows_above_table(sample, request) if declared is None else 1
    rows = sample[titles:]
    number, cells = rows[0]
    may_start_empty = request.texts and page.delimiter and not request.by_name
    start = 0 if may_start_empty else min(filled_columns(cells)[0] for _, cells in rows)
    has_header = request.options.header
    if has_header is None:
        has_header = declared is None and is_header(rows, start, request, page)

    if not has_header:
        title_number, title = sample[titles - 1]
        may_be_data = (
            request.items() or request.texts or may_be_value(title[filled_columns(title)[0]])
        )
        if titles and declared is None and may_be_data:
            raise InputError(
                f"row {title_number} may be a title, or a row whose numbers are missing; if it is "
                f"a title, pass --skip-rows {title_number}"
            )
        header = TableHeader(range(start, _end_column(rows, request, page)))
        return Extent(header, number, number if titles else 1, titles, rows[0], None, declared)

    if _has_row_names(rows, request, page):
        cells, start = ["", *cells], 0
        rows[0] = number, cells
    span = range(start, _end_column(rows, request, page))
    names = list(map(as_text, pick(cells, range(max(span.stop, len(cells))))))
    names[start] = names[start].removeprefix("# ")
    index = _index_columns(names, span, rows[1:], request)
    unsure = _unsure_names(names, rows[1:], request)
    length = len(cells)
    if page.delimiter and request.picks_columns and _ends_in_spare_delimiter(rows, page.delimiter):
        length += 1
    header, first_data = TableHeader(span, names, index, unsure), rows[1] if rows[1:] else None
    return Extent(header, number, number + 1, titles, first_data, length)
