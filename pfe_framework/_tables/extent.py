"""Finds a table among a page's first rows: where it starts, its header, and its columns."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.errors import InputError
from .._inputs.frames import is_index_name
from .cells import Doubtful, Row, as_text, filled, is_empty, is_wordy, looks_like_number
from .columns import Header, Request
from .first_row import is_header, may_be_value
from .numerals import is_number
from .page import Page
from .titles import count_titles, may_be_comment

_SAMPLE_ROWS, _FEWEST_ROWS, _SAMPLE_CELLS = 40, 4, 1 << 18
_COLUMNS_JUDGED = 1000
_ROWS_SEARCHED = 1000  # for a header with the names that were asked for


@dataclass(frozen=True)
class Extent:
    header: Header
    header_row: int
    """Or the first row of data, if there is no header."""
    first_row: int
    cells: int | None
    """How many each row of text must have, if the first row of data does not decide that."""
    title_rows: int


def _plain(cells: Sequence[Any]) -> Sequence[Any]:
    return [cell.value if type(cell) is Doubtful else cell for cell in cells]


def _uncommented(cells: Sequence[Any], width: int, delimiter: str | None) -> Sequence[Any]:
    """A header as numpy.savetxt writes it."""
    if cells[0] == "#" and delimiter == " " and len(cells) == width + 1:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


def _comment_as_header(
    comment: Row, above: list[Row], below: Row, request: Request, delimiter: str | None
) -> Row | None:
    cells = _uncommented(comment[1], len(below[1]), delimiter)
    if request.options.header is False or not filled(cells):
        return None
    if request.by_name:
        is_named = request.is_met_by(cells)
        is_taken = any(request.is_met_by(row) for _, row in (*above, below))
        return (comment[0], cells) if is_named and not is_taken else None
    width = len(filled(below[1]))
    fits = len(cells) == len(below[1]) or len(filled(cells)) == width
    is_first = all(is_wordy(row) and len(filled(row)) < max(width, 2) for _, row in above)
    is_names = is_wordy(cells) or request.options.header
    heads_data = fits and is_first and is_names and not is_wordy(below[1])
    return (comment[0], cells) if heads_data else None


def _filled_rows(rows: Iterable[Row], request: Request, delimiter: str | None) -> Iterator[Row]:
    """Those that are neither blank nor comments, though a comment may be the header."""
    given, comments = list[Row](), deque[Row](maxlen=_FEWEST_ROWS if request.by_name else 1)
    for number, cells in rows:
        if all(map(is_empty, cells := _plain(cells))):
            continue
        if may_be_comment(cells, delimiter):
            comments.append((number, cells))
            continue
        row = number, cells
        headers = (
            _comment_as_header(c, given, row, request, delimiter) for c in reversed(comments)
        )
        new = [*itertools.islice(filter(None, headers), 1), row]
        comments.clear()
        given += new
        yield from new
    if comments and not given:  # a header alone
        number, cells = comments[-1]
        if filled(cells := _uncommented(cells, len(cells) - 1, delimiter)):
            yield number, cells


def _take(rows: Iterator[Row], most: int, until: Callable[[Row], bool] | None = None) -> list[Row]:
    """So many rows, or fewer if they are large."""
    taken, size = list[Row](), 0
    for row in rows:
        taken.append(row)
        size += len(row[1]) + sum(len(cell) >> 6 for cell in row[1] if type(cell) is str)
        is_large = len(taken) >= _FEWEST_ROWS and size > _SAMPLE_CELLS
        if len(taken) == most or is_large or (until and until(row)):
            break
    return taken


def _sample(rows: Iterator[Row], request: Request) -> list[Row]:
    """The first rows. If names were asked for, they reach to the row that has them, and beyond."""
    if not request.by_name:
        return _take(rows, _SAMPLE_ROWS)
    above = _take(rows, _ROWS_SEARCHED, lambda row: request.is_met_by(row[1]))
    return above + _take(rows, max(_SAMPLE_ROWS - len(above), _FEWEST_ROWS))


def _titles(sample: list[Row], request: Request) -> int:
    header = request.options.header
    if not request.by_name or header is False:
        # Where cells may be missing, a row of one word may well be data.
        return 0 if request.texts else count_titles(sample, header)
    guess = 0 if request.texts else count_titles(sample[:_SAMPLE_ROWS], True)
    for i in (guess, *range(len(sample))):
        if request.is_met_by(cells := sample[i][1]):
            width = len(filled(cells))
            if i == guess or all(is_wordy(c) or len(filled(c)) < width for _, c in sample[:i]):
                return i
    return guess


def _has_row_names(rows: list[Row], page: Page) -> bool:
    """R writes no name over the column of its row names, and so one name too few."""
    (number, names), *data = rows
    if not (page.delimiter and data and all(len(cells) == len(names) + 1 for _, cells in data)):
        return False
    labels = [as_text(cells[0]) for _, cells in data]
    if all(is_empty(cells[-1]) for _, cells in data) or len(set(labels) - {""}) < len(labels):
        return False
    is_quoted = page.marked_as_text(data[0])[0] and all(page.marked_as_text(rows[0]))
    counts = len(labels) > 1 and labels == [str(i + 1) for i in range(len(labels))]
    # A number with a decimal comma also gives a cell too many.
    are_words = not any(map(looks_like_number, labels))
    if not (is_quoted or are_words or (counts and page.delimiter != ",")):
        return False
    if not is_quoted or page.delimiter == ",":
        page.notes.add(
            "row names",
            f"row {number} has one name too few, so the first column is taken for row names, "
            "as R writes them",
        )
    return True


def _has_trailing_delimiters(rows: list[Row], page: Page) -> bool:
    """Whether every row of data ends in a delimiter that the header lacks."""
    (number, names), *data = rows
    n = len(names)
    if len(data) < 2 or not all(len(c) == n + 1 and is_empty(c[-1]) for _, c in data):
        return False
    if all(is_empty(cells[-2]) or is_number(cells[-2]) for _, cells in data):
        page.notes.add(
            "trailing",
            f"the rows have an empty cell more than row {number}; they are read from the left, "
            "which is wrong if a number is split at a comma",
        )
    return True


def _name_test(names: Sequence[Any], data: list[Row], request: Request) -> Callable[[int], bool]:
    """Whether a column's name is surely a name. In a row of data it would be a value."""
    asked = set(request.items(set(map(as_text, names))))

    def below(i: int) -> list[Any]:
        return [cells[i] for _, cells in data[:_FEWEST_ROWS] if i < len(cells)]

    def is_over_numbers(i: int) -> bool:
        return any(map(is_number, below(i)))

    def is_word(i: int) -> bool:
        return i < len(names) and bool(as_text(names[i])) and not may_be_value(names[i])

    @functools.lru_cache(1)
    def words_over_numbers() -> int:
        columns = () if any(map(looks_like_number, names)) else range(_COLUMNS_JUDGED)
        return len({as_text(names[i]) for i in columns if is_word(i) and is_over_numbers(i)})

    def test(i: int) -> bool:
        if (i < len(names) and as_text(names[i]) in asked) or words_over_numbers() > 1:
            return True
        is_over_text = any(is_wordy([cell]) for cell in below(i)) and not is_over_numbers(i)
        return words_over_numbers() == 1 and is_word(i) and not is_over_text

    return test


def _labels(names: list[str], span: range, request: Request) -> set[int]:
    """An index, as pandas and R write it: in the first column, with no name."""
    labels = {i for i in span if is_index_name(names[i])}
    others = len(span) - len(labels) - 1 - (request.options.id_column is not None)
    is_spare = request.width is None or others == request.width
    return labels | ({span.start} if not names[span.start] and is_spare else set())


def _end(rows: list[Row], columns: list[list[int]], request: Request, page: Page) -> int:
    """The first row sets the width, unless it has empty cells where later rows have data."""
    if page.delimiter is None and (request.picks_columns or request.texts):
        return max(some[-1] for some in columns) + 1
    if request.texts and len(rows[0][1]) == len(request.texts) + len(request.items()):
        return len(rows[0][1])  # its last column may be missing throughout
    return max(i for some in columns for i in some if i < len(rows[0][1])) + 1


def _doubt_title(title: Row, request: Request, page: Page) -> None:
    """With no header under it, a lone word may be the id of a row that has no numbers."""
    number, cells = title
    if request.items() or may_be_value(cells[filled(cells)[0]]):
        page.notes.add("title", f"row {number} is skipped as a title, but may be data")


def find_extent(page: Page, request: Request) -> Extent:
    skipped, has_header = request.options.skip_rows, request.options.header
    page_rows = (row for batch in page.batches() for row in batch if row[0] > skipped)
    if not (sample := _sample(_filled_rows(page_rows, request, page.delimiter), request)):
        raise InputError("it has no rows")
    titles = _titles(sample, request)
    rows = sample[titles:]
    (number, cells), data = rows[0], rows[1:]
    columns = [filled(row) for _, row in rows]
    may_start_empty = request.texts and page.delimiter and not request.by_name
    start = 0 if may_start_empty else min(some[0] for some in columns)

    if not (is_header(rows, start, request, page) if has_header is None else has_header):
        if titles:
            _doubt_title(sample[titles - 1], request, page)
        header = Header(range(start, _end(rows, columns, request, page)))
        return Extent(
            header, number, (sample[titles - 1][0] if titles else skipped) + 1, None, titles
        )

    if _has_row_names(rows, page):
        cells, start = ["", *cells], 0
        rows[0], columns[0] = (number, cells), filled(cells)
    span = range(start, _end(rows, columns, request, page))
    names = [as_text(cell) for cell in cells] + [""] * (span.stop - len(cells))
    names[start] = names[start].removeprefix("# ")
    header = Header(span, names, _labels(names, span, request), _name_test(cells, data, request))
    trails = page.delimiter and request.picks_columns and _has_trailing_delimiters(rows, page)
    return Extent(header, number, number + 1, len(cells) + bool(trails), titles)
