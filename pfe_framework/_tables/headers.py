"""Whether a table's first row is its header, where the user has not said.

A row of names is a header, and a row of numbers is data. A row that may be either is refused:
names are stored in the clear, and nobody can see a wrong row inside a ciphertext.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

from .._core.errors import InputError
from .._inputs.column_names import fold
from .cells import Broken, as_text, is_empty, looks_missing
from .columns import TableRequest, positions
from .numerals import is_number, is_numeric, is_wordy
from .source import Page, Row

_COLUMNS_JUDGED = 1000
_SIGNS = "%$€£()"
_TRUTH_WORDS = {"true", "false", "yes", "no"}
_INDEX_NAME = re.compile(
    r"unnamed:\d+(?:\.\d+)?|\.\.\.1|\#|no\.|nr\.?|index|idx|level_\d+|id"
    r"|row(?:[_.]?(?:id|nr|num|number|names?|index))?"
)
_NAME_OVER_IDS = re.compile(r"|name|key|label|sample|date|time|.*[_. ](?:id|name)")
_RANGE_OR_DATE = re.compile(
    r"""\W?[\d.,]+[%k]?\ ?(?:[-–]|to|\.\.)\ ?\W?\d.* | [\[(].+,.+[\])]
    | \d+([/.])\d+\1\d+.* | \d{4}/\d+ | \d+/\d{4}""",
    re.VERBOSE,
)
_QUANTITY = re.compile(
    r"""[<>~≈]?\ ?[+-]?[\d.,]+\ ?(?!(?:st|nd|rd|th)$)[^\W\d]{1,3}
    | (?!19\d\d|20\d\d)[+-]?[\d.,]+\ ?(?!(?:st|nd|rd|th)$)(?:[^\W\d_]|[°/])+
    | (?:about|approx|ca|circa|usd|eur|gbp|chf)\.?\ ?[+-]?[\d.,]+""",
    re.VERBOSE,
)
# These may be names, or what someone wrote in place of a number.
_PLACEHOLDER = re.compile(
    r"""missing | unknown | undefined | error | err | nil | empty | blank | void | tbd | pending
    | nothing | yes | no | n\.?/?[ad]\.? | k\.\ ?a\.? | not\ (?:available|applicable|found)
    | no\ data | \#\S{3,} | [\W\d_]+""",
    re.VERBOSE,
)


class UnclearHeaderError(InputError):
    """The first row may be a header or data."""


def _unclear(number: int, doubt: str) -> UnclearHeaderError:
    return UnclearHeaderError(
        f"row {number} {doubt}; say which it is, with --header or --no-header"
    )


def _ending(cell: Any) -> str:
    return as_text(cell)[-100:].lower()


def is_index_like(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(fold(name)))


def may_be_value(cell: Any) -> bool:
    if is_numeric(cell) or looks_missing(cell):
        return True
    return bool(_QUANTITY.fullmatch(_ending(cell)) or _PLACEHOLDER.fullmatch(_ending(cell)))


def pick(cells: Sequence[Any], columns: Sequence[int]) -> list[Any]:
    return [cells[i] if i < len(cells) else None for i in columns]


def _floats(cells: Sequence[Any]) -> list[float]:
    """Returns the cells' rough values, or nothing unless all are plain numbers."""
    try:
        return [float(as_text(cell).strip(_SIGNS).replace(",", ".")) for cell in cells]
    except ValueError:
        return []


def _counts_from_zero(cells: Sequence[Any]) -> bool:
    """Returns whether a row is the header that pandas writes for columns without names."""
    filled = (as_text(cell) for cell in cells if not is_empty(cell))
    return all(text == str(i) for i, text in enumerate(filled))


def _rises(values: Sequence[float]) -> bool:
    return all(a < b for a, b in itertools.pairwise(values))


def _is_series(values: Sequence[float]) -> bool:
    """Returns whether numbers go in equal steps, or are too many to be in order by chance."""
    steps = {round(b - a, 9) for a, b in itertools.pairwise(values)}
    return len(steps) == 1 or (len(values) >= 8 and (_rises(values) or _rises(values[::-1])))


def _are_years(values: Sequence[float]) -> bool:
    return all(value.is_integer() and 1900 <= value <= 2100 for value in values)


def _label_sign(first: list[float], rest: list[list[float]]) -> str | None:
    """Returns how distinct numbers differ from the rows under them as labels do, if they do."""

    def only_first(test: Callable[[Sequence[float]], bool]) -> bool:
        return test(first) and 3 * sum(test(row) for row in rest if row) < len(rest)

    below, width = list(itertools.chain(*rest)), len(first)
    if not first or not below or len(set(first)) < width:
        return None
    if only_first(_are_years):
        return "holds years"
    if (width > 3 or (width == 3 and len(rest) > 2 and first[0] == 1)) and only_first(_is_series):
        return "is a series"
    is_apart = width > 1 and (min(first) > max(below) or max(first) < min(below))
    are_whole = all(map(float.is_integer, first)) and not any(map(float.is_integer, below))
    if are_whole and len(below) > 3 and (width > 2 or is_apart):
        return "has the only whole numbers"
    if is_apart and len(below) >= 6 and len(rest) > 1 and _rises(first):
        return None if all(map(_rises, rest)) else "rises, outside the range of the other rows"
    return None


def _header_sign(rows: list[Row], columns: list[int], page: Page, has_text: bool) -> str | None:
    """Returns why a first row of numbers may be a header, or None if it is like any other."""
    cells, below = rows[0][1], [cells for _, cells in rows[1:]]
    first, *others = (pick(page.looks(row), columns) for row in rows[:3])
    if all(look and look not in rest for look, *rest in zip(first, *others, strict=True)):
        return "alone is quoted, styled or stored as text"
    signed = ([bool(set(_SIGNS) & set(as_text(c))) for c in pick(r, columns)] for _, r in rows[:2])
    if all(upper and not lower for upper, lower in zip(*signed, strict=True)):
        return "alone has brackets, or signs such as %"
    for i, cell in enumerate(cells[:_COLUMNS_JUDGED]):
        under = [pick(row, [i])[0] for row in below]
        is_over_ids = i == 0 and i not in columns and not has_text and not any(map(is_empty, under))
        if (is_over_ids and _NAME_OVER_IDS.fullmatch(_ending(cell))) or (
            is_wordy([cell]) and (is_index_like(as_text(cell)) or all(map(is_number, under)))
        ):
            return f"starts column {i + 1} as a header would"
    return _label_sign(_floats(pick(cells, columns)), [_floats(pick(r, columns)) for r in below])


def _check_names(rows: list[Row], columns: list[int]) -> None:
    """Refuses a first row of words that may be values, or may have more names under it."""
    number, cells = rows[0]
    names = pick(cells, columns)
    texts = list(map(_ending, names))
    has_ranges = any(map(_RANGE_OR_DATE.fullmatch, texts))
    are_values = any(map(_QUANTITY.fullmatch, texts)) or all(map(may_be_value, names))
    has_error = any(looks_missing(text) and not text.isalpha() for text in texts)
    if (are_values and not has_ranges) or has_error or len(set(texts)) == 1 < len(texts):
        raise _unclear(number, "may be names, or values that are missing or have units")
    # pandas writes columns of two levels in two rows, and repeats the upper names.
    under = _floats(pick(rows[1][1], columns)) if rows[1:] else []
    pairs = set(zip(texts, under, strict=False))
    if len(set(texts)) < len(texts) == len(pairs) and all(map(float.is_integer, under)):
        raise UnclearHeaderError(
            f"row {number} repeats a name, so row {rows[1][0]} may hold more names; pass "
            f"--skip-rows {number} --header if it does, and --header if it is data"
        )


def _number_columns(request: TableRequest, start: int, end: int) -> list[int]:
    """Returns the columns that should hold numbers, for a request that is by position."""
    ids = positions(request.options.id_column or "", end) or ()
    picked = [i for item in request.columns() for i in (positions(item, end) or ())[:end]]
    used = picked or [i for i in range(start, end) if i not in ids]
    texts = itertools.chain(request.texts, itertools.repeat(False))
    return [i for i, is_text in zip(used, texts, strict=False) if not is_text]


def _numbers_are_names(rows: list[Row], request: TableRequest, columns: list[int]) -> bool:
    """Returns whether `--columns 2021,2022` names columns. `--columns 2,3` may, or may not."""
    (number, cells), *rest = rows
    items, texts = [item.strip() for item in request.items()], list(map(as_text, cells))
    if not items or not set(items) <= set(texts):
        return False
    wanted = set(request.columns()) or set(texts) - {request.options.id_column}
    named = [i for i, text in enumerate(texts) if text in wanted]
    if any(is_wordy([cell]) for _, later in rest[:3] for cell in pick(later, named)):
        return False  # by those names it would be no table of numbers
    are_positions = all(int(item.split("-")[0]) <= len(cells) for item in items)
    if are_positions and all(map(is_numeric, pick(cells, columns))):
        raise _unclear(number, "may be data, or a header that names the columns by numbers")
    return True


def _names_truth_values(rows: list[Row], columns: list[int]) -> set[int]:
    """Returns the columns named True, False, Yes or No, if they go on with other numbers."""
    named = [i for i in columns[:_COLUMNS_JUDGED] if _ending(rows[0][1][i]) in _TRUTH_WORDS]
    below = [cell for _, cells in rows[1:] for cell in pick(cells, named)]
    are_counts = any(is_number(cell) and _floats([cell]) not in ([0], [1]) for cell in below)
    return set(named) if are_counts and not _TRUTH_WORDS & set(map(_ending, below)) else set()


def is_header(rows: list[Row], start: int, request: TableRequest, page: Page) -> bool:
    """Returns whether the first of a table's first rows is its header."""
    number, cells = rows[0]
    columns = _number_columns(request, start, len(cells))
    if request.by_name or _numbers_are_names(rows, request, columns):
        return True
    if request.texts and not columns:
        raise _unclear(number, "may be a header or data, since all columns are text")
    if _counts_from_zero(cells):
        if start in columns and is_empty(cells[start]) and not request.texts:  # over an index
            return True
        raise _unclear(number, "may be data, or the header 0, 1, ... of a table without names")
    columns = [i for i in columns if i < len(cells) and not is_empty(cells[i])]
    truths = _names_truth_values(rows, columns)
    # From here on, a truth value that is a name must not pass for a number.
    cells = [f"is {cell}" if i in truths else cell for i, cell in enumerate(cells)]
    if is_wordy(pick(cells, columns)):
        _check_names([(number, cells), *rows[1:]], columns)
        return True
    columns = columns[:_COLUMNS_JUDGED]
    judged = pick(cells, columns)
    if rows[1:] and judged and all(is_numeric(c) and type(c) is not Broken for c in judged):
        are_truths = _TRUTH_WORDS.issuperset(map(_ending, judged))
        if are_truths and _floats(pick(rows[1][1], columns)):
            raise _unclear(number, "may be data or a header, since it alone has truth values")
        if sign := _header_sign(rows, columns, page, bool(request.texts)):
            raise _unclear(number, f"may be data or a header of numbers, since it {sign}")
    return False
