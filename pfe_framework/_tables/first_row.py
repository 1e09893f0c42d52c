"""Whether a table's first row is its header, where the user has not said."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

from .._core.errors import InputError
from .cells import Row, as_text, filled, is_empty, is_wordy, looks_like_number, looks_missing
from .columns import Request, positions
from .numerals import is_number
from .oddities import is_index_like
from .page import Page

_SAY = "say which it is, with --header or --no-header"
_COLUMNS_JUDGED = 1000
_SORTED_BY_DESIGN = 8  # so many numbers are in order by chance once in 20,000 rows
_YEARS = range(1900, 2101)
_OVER_IDS = re.compile(r"|name|key|label|sample|date|time|.*[_. ](?:id|name)")
# These may be names, or what someone wrote in place of a number.
_MAYBE_VALUE = re.compile(
    r"""missing | unknown | undefined | error | err | nil | empty | blank | void | tbd
    | pending | nothing | yes | no
    | n\.?/?[ad]\.? | k\.\ ?a\.? | not\ (?:available|applicable|found) | no\ data
    | \#\S{3,} | [\W_]+ | [<>~≈]?\ ?[+-]?[\d.,]+\ ?(?!st|nd|rd|th)[^\W\d]{1,3}""",
    re.VERBOSE,
)


def may_be_value(cell: Any) -> bool:
    text = as_text(cell)[-100:].lower()
    return looks_like_number(cell) or looks_missing(cell) or bool(_MAYBE_VALUE.fullmatch(text))


def _counts_up(cells: Sequence[Any]) -> bool:
    """The header that pandas writes for columns without names."""
    return all(as_text(cells[column]) == str(i) for i, column in enumerate(filled(cells)))


def _floats(cells: Sequence[Any]) -> list[float]:
    """Roughly. There are none unless all the cells are numbers."""
    try:
        return [float(as_text(cell).replace(",", ".")) for cell in cells]
    except ValueError:
        return []


def _rises(values: Sequence[float]) -> bool:
    return all(a < b for a, b in itertools.pairwise(values))


def _is_even(values: Sequence[float]) -> bool:
    steps = {round(b - a, 9) for a, b in itertools.pairwise(values)}
    return len(steps) == 1 and 0 not in steps


def _are_years(values: Sequence[float]) -> bool:
    return all(value.is_integer() and int(value) in _YEARS for value in values)


def _is_sorted(values: Sequence[float]) -> bool:
    return _rises(values) or _rises(values[::-1])


def _stands_out(first: list[float], rest: list[list[float]]) -> bool:
    """Whether numbers look like labels, such as years, days or wavelengths, above other numbers."""
    below, width = [value for row in rest for value in row], len(first)
    if not below or len(set(first)) < width:
        return False

    def few_are(test: Callable[[Sequence[float]], bool]) -> bool:
        """Some rows of data are so by chance."""
        return 3 * sum(map(test, rest)) < len(rest)

    if _are_years(first):
        return not any(_are_years(row) for row in rest if row)
    is_apart = min(first) > max(below) or max(first) < min(below)
    are_whole = all(map(float.is_integer, first))
    if are_whole and len(below) > 3 and not any(map(float.is_integer, below)):
        return width > 2 or (width == 2 and is_apart)
    if not _is_sorted(first):
        return False
    if (width > 3 and _is_even(first)) or (first == [1, 2, 3] and len(rest) > 2):
        return few_are(_is_even)
    if width >= _SORTED_BY_DESIGN and few_are(_is_sorted):
        return True
    has_enough = (width > 2 and len(rest) > 1) or (first == [1, 2] and len(rest) > 3)
    return has_enough and is_apart and not all(map(_rises, rest))


def _heads_groups(names: Sequence[Any], under: Sequence[Any]) -> bool:
    """pandas writes columns of two levels in two rows, and repeats the upper names."""
    names = list(map(as_text, names))
    pairs = set(zip(names, _floats(under), strict=False))
    return len(set(names)) < len(names) == len(pairs) and all(x.is_integer() for _, x in pairs)


def _number_columns(request: Request, start: int, end: int) -> list[int]:
    """Those that should hold numbers, if the request is by position."""
    ids = positions(request.options.id_column or "", end) or ()
    picked = [i for item in request.columns() for i in (positions(item, end) or ())[:end]]
    used = picked or [i for i in range(start, end) if i not in ids]
    texts = itertools.chain(request.texts or (), itertools.repeat(False))
    return [i for i, is_text in zip(used, texts, strict=False) if not is_text]


def _pick(cells: Sequence[Any], columns: Sequence[int]) -> list[Any]:
    return [cells[i] if i < len(cells) else None for i in columns]


def _has_positions_as_names(rows: list[Row], request: Request, columns: list[int]) -> bool:
    """`--columns 2021,2022` names columns, and `--columns 2,3` may."""
    (number, cells), *rest = rows
    if not (items := request.items()) or not {i.strip() for i in items} <= set(map(as_text, cells)):
        return False
    wanted = set(request.columns())
    named = [i for i, cell in enumerate(cells) if as_text(cell) in wanted]
    others = [i for i, cell in enumerate(cells) if as_text(cell) != request.options.id_column]
    if any(is_wordy([cell]) for _, later in rest[:3] for cell in _pick(later, named or others)):
        return False  # by those names it would be no table of numbers
    numbers = [cell for cell in cells if is_number(cell)]
    fit = all(int(item.split("-")[0]) <= len(cells) for item in items)
    if not fit or not all(map(looks_like_number, _pick(cells, columns))) or _counts_up(numbers):
        return True
    if request.options.id_column is None and _rises(_floats(numbers)):
        return True
    raise InputError(f"row {number} may be a header that names the columns by numbers; {_SAY}")


def is_header(rows: list[Row], start: int, request: Request, page: Page) -> bool:
    """From the table's first rows. What is likely but not sure goes into the page's notes."""
    (number, cells), *rest = rows
    columns = _number_columns(request, start, len(cells))
    if request.by_name or _has_positions_as_names(rows, request, columns):
        if any(map(looks_like_number, cells)):
            page.notes.add(
                "header",
                "the header holds numbers, and names are stored in the clear; if it really is a "
                "header, pass --header",
            )
        return True
    if request.texts and not columns:
        raise InputError(
            f"row {number} may be a header or data, since all columns are text; {_SAY}"
        )
    if _counts_up(cells):
        if start in columns and is_empty(cells[start]) and not request.texts:  # over an index
            return True
        raise InputError(
            f"row {number} counts up from 0, as the header of a table without names does; {_SAY}"
        )
    judged = [cell for cell in _pick(cells, columns) if not is_empty(cell)]
    if is_wordy(judged):
        are_alike = len(judged) > 1 and len(set(map(as_text, judged))) == 1
        has_error = any(looks_missing(cell) and not cell.strip().isalpha() for cell in judged)
        if are_alike or has_error or all(map(may_be_value, judged)):
            doubt = f"row {number} is taken as the header, but may be data that is missing"
            page.notes.add("header", f"{doubt}; {_SAY}")
        elif rest and _heads_groups(_pick(cells, columns), _pick(rest[0][1], columns)):
            page.notes.add(
                "header",
                f"row {number} repeats a name, so row {rest[0][0]} may hold more names, but is "
                f"taken as data; if it holds names, pass --skip-rows {number} --header",
            )
        return True
    first, columns = _floats(judged[:_COLUMNS_JUDGED]), columns[:_COLUMNS_JUDGED]
    below = [_floats(_pick(later, columns)) for _, later in rest]
    if (
        first
        and rest
        and (
            _stands_out(first, below)
            or _alone_is_text(rows, columns, page)
            or _has_a_name(rows)
            or (0 not in columns and not request.texts and _heads_ids(rows))
            or page.is_styled_apart([number for number, _ in rows[:3]], columns)
        )
    ):
        doubt = f"row {number} is taken as data, but looks like a header of numbers"
        page.notes.add("header", f"{doubt}; {_SAY}")
    return False


def _heads_ids(rows: list[Row]) -> bool:
    """Whether the first column starts as one of ids does: with a gap, or a word such as `name`."""
    corner, *ids = (as_text(_pick(cells, [0])[0]) for _, cells in rows)
    return bool(_OVER_IDS.fullmatch(corner[-100:].lower())) and all(ids)


def _has_a_name(rows: list[Row]) -> bool:
    """Whether some other column starts with a word that is unlike the cells under it."""
    for i, cell in enumerate(rows[0][1][:_COLUMNS_JUDGED]):
        under = (_pick(cells, [i])[0] for _, cells in rows[1:])
        if is_wordy([cell]) and (is_index_like(as_text(cell)) or all(map(is_number, under))):
            return True
    return False


def _alone_is_text(rows: list[Row], columns: list[int], page: Page) -> bool:
    """A cell that holds the delimiter must be quoted, so that says nothing."""
    cells = _pick(rows[0][1], columns)
    if page.delimiter and all(page.delimiter in as_text(cell) for cell in cells):
        return False
    first, second = (_pick(page.marked_as_text(row), columns) for row in rows[:2])
    named = [is_text for is_text, cell in zip(first, cells, strict=True) if not is_empty(cell)]
    return all(named) and not all(second)
