"""Numbers as people write them. What could be read in two ways is refused."""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.once import once_property
from .cells import Broken, is_empty, looks_missing, tidy
from .limits import MAX_COLUMNS, MAX_NUMBER_CHARACTERS

NOT_A_NUMBER = "is not a number"
TRUTH = {"true": 1, "false": 0}
_Number = int | float | Decimal | np.floating

_PLAIN = re.compile(r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([., '])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]+))?")
_AFFIXED = re.compile(r"([^0-9.,]*+)(.*[0-9]\.?)([^0-9]*)")
_UNIT = re.compile(r"%(?!.*N)|(?:US|[ACR])?\$|[£¥€₹₩₽₺₪₫₴₦₱฿￥]")
# The signs that may stand around the digits, N, and whether they make the number negative.
_SIGNS = {"N": False, "+N": False, "-N": True, "N-": True, "(N)": True}
_VECTOR = re.compile(r"\s*+(?:\[(.*)\]|\{(.*)\})\s*", re.DOTALL)
_NUMPY_SCALAR = re.compile(r"np\.\w++\(([^()]*+)\)")

# These look at many cells at once, with NULs between them.
_INTEGERS = re.compile(r"(?:-?[0-9]{1,18}+\x00)*+-?[0-9]{1,18}")
_PLAIN_CHARACTERS = dict.fromkeys(b"0123456789+-.eE \0")
_THREE_DECIMALS = re.compile(r"\.[0-9]{3}(?![0-9eE])(?<!(?<![0-9])0\.[0-9]{3})")
_LAST_COMMA = re.compile(r",(?![0-9])")
_TWO_POINTS = re.compile(r"\.[^\0.]*+\.")
# With fewer digits and a smaller exponent, a number is whole exactly if its float is.
_BEYOND_FLOATS = re.compile(r"[1-9][0-9.]{14,}?[1-9]|[eE]-0*+[1-9][0-9]{2}|0{200}")


class BadCellError(Exception):
    """What is wrong with a cell, without its value. The table adds where it is."""


class Numeral(NamedTuple):
    """A number as someone wrote it."""

    digits: str
    """Its digits, with their marks."""
    readings: dict[str, str]
    """Its plain form under each decimal mark that fits. `1,234` has two."""
    unit: str
    """A currency sign, `%`, or nothing."""


def parse_numeral(text: str) -> Numeral | None:
    """Returns the parts of text, or None if it is not a number under either decimal mark."""
    text = tidy(text)
    parts = _AFFIXED.fullmatch(text) if len(text) <= MAX_NUMBER_CHARACTERS else None
    if not parts:
        return None
    digits = parts[2]
    signs = f"{parts[1]}N{parts[3]}".replace(" ", "")
    unit = _UNIT.search(signs)
    signs = _UNIT.sub("", signs, 1)
    if signs not in _SIGNS:
        return None
    sign = "-" if _SIGNS[signs] else ""
    grouped, readings = _GROUPED.fullmatch(digits), {}
    for mark, other in (".,", ",."):
        if other not in digits and _PLAIN.fullmatch(digits.replace(mark, ".")):
            readings[mark] = sign + digits.replace(mark, ".")
        elif grouped and grouped[2] != mark and grouped[3] in (None, mark):
            readings[mark] = f"{sign}{grouped[1].replace(grouped[2], '')}.{grouped[4] or ''}"
    return Numeral(digits, readings, unit[0] if unit else "") if readings else None


def is_number(cell: object) -> bool:
    return parse_numeral(cell) is not None if isinstance(cell, str) else isinstance(cell, _Number)


def vector_entries(cell: object) -> list[str] | None:
    """Returns the entries of text such as `[1, 2]`, `{1,2}` or `[1. 2.]`, and otherwise None."""
    vector = _VECTOR.fullmatch(cell) if isinstance(cell, str) else None
    if not vector:
        return None
    inner = _NUMPY_SCALAR.sub(r"\1", vector[1] or vector[2] or "")
    entries = inner.split("," if "," in inner else None, MAX_COLUMNS)
    return entries if entries and (is_number(entries[0]) or looks_missing(entries[0])) else None


def is_numeric(cell: object) -> bool:
    """Returns whether a cell is a number, a truth value or a vector, or is one that has failed."""
    if isinstance(cell, str):
        return is_number(cell) or tidy(cell).lower() in TRUTH or bool(vector_entries(cell))
    return isinstance(cell, _Number | Broken)


def is_wordy(cells: Sequence[Any]) -> bool:
    """Returns whether no cell is numeric, and some cell is neither empty nor missing."""
    if any(map(is_numeric, cells)):
        return False
    return not all(is_empty(cell) or looks_missing(cell) for cell in cells)


def _joined(cells: Sequence[Any]) -> str:
    """Returns the cells with NULs between them, or nothing unless they are all text."""
    try:
        return "\0".join(cells)
    except TypeError:
        return ""


class Numerals:
    """Reads the cells of one table. `all_cells` gives them all, to settle what 1,234 means."""

    def __init__(
        self,
        all_cells: Callable[[], Iterable[Sequence[Any]]],
        mark: str | None,
        *,
        commas_likely: bool,
        as_floats: bool,
    ) -> None:
        self._all_cells, self._mark = all_cells, mark
        self._commas_likely, self._as_floats = commas_likely, as_floats

    @once_property
    def _marks_shown(self) -> tuple[set[str], set[str]]:
        """The decimal marks that unambiguous cells imply, and the thousands marks that they use."""
        decimal, thousands = set[str](), set[str]()
        for cells in self._all_cells():
            joined = _joined(cells)
            if "." in decimal and joined and "," not in joined and not _TWO_POINTS.search(joined):
                continue
            for text in (tidy(cell) for cell in cells if isinstance(cell, str)):
                may_be_news = "," in text or text.count(".") > int("." in decimal)
                numeral = parse_numeral(text) if may_be_news else None
                if numeral and len(numeral.readings) == 1:
                    decimal |= numeral.readings.keys()
                    thousands |= set(numeral.digits) & {".", ","} - numeral.readings.keys()
        return decimal, thousands

    def _settled_mark(self, written: str, unit: str = "") -> str | None:
        """Returns the decimal mark of a cell whose one mark is followed by three digits."""
        decimal, thousands = self._marks_shown
        if decimal == {written} or (len(decimal) == 1 and written in thousands):
            return min(decimal)
        if "," in decimal or self._commas_likely:
            return None
        is_english = unit in (("$", "US$", "£") if written == "," else ("", "%"))
        return "." if is_english else None

    def read_all(self, cells: Sequence[Any]) -> NDArray[Any] | None:
        """Returns many cells at once if they are short integers or plain fractions, or None."""
        text = _joined(cells)
        if _INTEGERS.fullmatch(text) and text.count("\0") < len(cells):
            return np.fromstring(text.replace("\0", " "), np.int64, sep=" ")
        mark = "," if "," in text else "."
        if mark == "," and "." not in text and not _LAST_COMMA.search(text):
            text = text.replace(",", ".")
            cells = text.split("\0") if text.count("\0") < len(cells) else [""]
        is_plain = text and self._mark in (None, mark) and not text.translate(_PLAIN_CHARACTERS)
        if not is_plain or max(map(len, cells)) > MAX_NUMBER_CHARACTERS:
            return None
        with contextlib.suppress(ValueError):
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            is_small = abs(values).max() < (2**53 if self._as_floats else 1e15)
            if is_small and (self._as_floats or not _BEYOND_FLOATS.search(text)):
                is_clear = self._mark or not _THREE_DECIMALS.search(text)
                return values if is_clear or self._settled_mark(mark) == mark else None
        return None

    def _plain(self, numeral: Numeral) -> str:
        mark: str | None = self._mark or min(numeral.readings)
        if len(set(numeral.readings.values())) > 1 and not self._mark:
            mark = self._settled_mark(numeral.digits[-4], numeral.unit)
        if mark is None:
            raise BadCellError(
                f"is ambiguous, since its {numeral.digits[-4]!r} may mark decimals or thousands; "
                "give the file's decimal mark, as --decimal . or --decimal ,"
            )
        if mark not in numeral.readings:
            raise BadCellError(f"does not have the decimal mark {mark!r} of --decimal")
        return numeral.readings[mark]

    def read(self, cell: object) -> Any:
        """Returns the number in a cell, or raises `BadCellError`."""
        if isinstance(cell, _Number):
            return cell
        text = tidy(cell) if isinstance(cell, str) else ""
        if text.isascii() and text.isdigit() and len(text) < 19:
            return int(text)
        if text.lower() in TRUTH:
            return TRUTH[text.lower()]
        if not (numeral := parse_numeral(text)):
            raise BadCellError(_why_no_number(cell))
        try:
            value = Decimal(self._plain(numeral))
            if numeral.unit == "%":
                sign, digits, exponent = value.as_tuple()
                value = Decimal((sign, digits, int(exponent) - 2))
        except InvalidOperation:
            raise BadCellError("has an exponent that is too large") from None
        # A float is what the same number would be in any other format, but never for a large one.
        return float(value) if self._as_floats and abs(float(value)) < 2**53 else value


def _why_no_number(cell: object) -> str:
    if isinstance(cell, Broken):
        return cell.problem
    if is_empty(cell):
        return "is empty"
    if looks_missing(cell):
        return "is missing, NaN or infinite"
    if isinstance(cell, date | time | timedelta):
        return "is a date or a time, not a number"
    if isinstance(cell, str) and len(cell) > MAX_NUMBER_CHARACTERS:
        return f"is too long for a number, with over {MAX_NUMBER_CHARACTERS:,} characters"
    return NOT_A_NUMBER
