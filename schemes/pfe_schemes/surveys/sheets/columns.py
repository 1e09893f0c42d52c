"""Reads the cells of one column, as categories or as numbers."""

import functools
import math
import re
from collections.abc import Iterable
from decimal import Decimal

from pfe_framework.plugin import BrokenCell, Numeral, parse_numeral

from ..questions import Grouping, Measure, plain, written
from .wording import Cell, listed, quoted, shown

_TRUTH = {"true": 1.0, "false": 0.0}
_CURRENCY_WORD = re.compile(
    r"(?<![a-z])(?:usd|eur|gbp|chf|cad|aud|nzd|jpy|cny|inr|sek|nok|dkk|pln|czk|huf|brl|mxn|zar"
    r"|kr\.?|zł|kč)(?![a-z])"
)
_SIGNS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "inr": "₹", "jpy": "¥", "kr.": "kr"}
_LAKHS = re.compile(r"(?<![0-9.,])[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}(?![0-9,])")  # 5,20,000
_NO_CENTS = re.compile(r"(?<=[0-9][.,])--?(?=[^0-9]*$)")  # 52.000,-
_FORCED_TEXT = re.compile(r"""'(.*)|="(.*)\"""")  # as Excel is told to keep a number's zeros
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(?:[.,][0-9]{1,2})?")
_SHORT_NUMBER = re.compile(r"[0-9]+(\.[0-9]{1,2})?")
_DIGIT, _RAISED_DIGIT = re.compile("[0-9]"), re.compile("[²³¹⁰-₉]")
_LONGEST_NUMBER = 100
_OTHER_MARK = {".": ",", ",": "."}


class BadCellError(Exception):
    """What is wrong with a cell, as the end of a sentence about it."""


def _text(cell: Cell) -> str:
    text = plain(shown(cell))
    forced = _FORCED_TEXT.fullmatch(text)
    return forced[1] or forced[2] or "" if forced else text


def _check_filled(cell: Cell) -> None:
    if isinstance(cell, BrokenCell):
        raise BadCellError(cell.problem)
    if cell == "":
        raise BadCellError("is empty")


def _as_code(text: str) -> float | None:
    return float(text.replace(",", ".")) if _PLAIN_NUMBER.fullmatch(text) else None


class Categories:
    """Finds a cell's category. The cells 1, 1.0 and 01 are one, unless categories differ so."""

    def __init__(self, grouping: Grouping) -> None:
        self.size = len(grouping.categories)
        self._by_text = {plain(name): i for i, name in enumerate(grouping.categories)}
        self._by_code: dict[float, int | None] = {}
        for text, i in self._by_text.items():
            if (code := _as_code(text)) is not None:
                self._by_code[code] = None if code in self._by_code else i
        self._unknown = f"is not {listed(map(quoted, grouping.categories), 'or')}"
        self.find = functools.cache(self._find)

    def _find(self, cell: Cell) -> int | None:
        for text in (plain(shown(cell)), _text(cell)):
            if text in self._by_text:
                return self._by_text[text]
        code = _as_code(_text(cell))
        return None if code is None else self._by_code.get(code)

    def read(self, cell: Cell) -> int:
        _check_filled(cell)
        if (found := self.find(cell)) is None:
            raise BadCellError(self._unknown)
        return found


def numeral(cell: Cell) -> Numeral | None:
    """Returns the parts of a number that is written as text."""
    if not isinstance(cell, str) or len(cell) > _LONGEST_NUMBER:
        return None
    if short := _SHORT_NUMBER.fullmatch(cell):  # most are, and this is much quicker
        return Numeral(cell, dict.fromkeys("." if short[1] else ".,", cell), "")
    text = _text(cell)
    # Compatibility forms would turn 10² into 102.
    if not _DIGIT.search(text) or _RAISED_DIGIT.search(cell):
        return None
    word = _CURRENCY_WORD.search(text)
    text = _CURRENCY_WORD.sub("", text, count=1)
    text = _LAKHS.sub(lambda found: found[0].replace(",", ""), _NO_CENTS.sub("00", text))
    if (parts := parse_numeral(text.upper())) is None:
        return None
    unit = word[0] if word else parts.unit.lower()
    return parts._replace(unit=_SIGNS.get(unit, unit))


def is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or _text(cell) in _TRUTH or numeral(cell) is not None


def _is_ambiguous(parts: Numeral) -> bool:
    return len(set(parts.readings.values())) > 1


class Numbers:
    """Reads a measure's cells. All of them together settle what 52,000 or 52.000 means."""

    def __init__(self, measure: Measure, cells: Iterable[Cell], delimiter: str | None) -> None:
        self.measure, self._delimiter = measure, delimiter
        self._low, self._high = float(measure.min), float(measure.max)
        self._numerals = {cell: parts for cell in dict.fromkeys(cells) if (parts := numeral(cell))}
        every = self._numerals.values()
        clear = [parts for parts in every if len(parts.readings) == 1 and parts.unit != "%"]
        self.marks = {mark for parts in clear for mark in parts.readings}
        """The decimal marks that this column's unambiguous cells have."""
        self.table_marks: set[str] = set()
        """Those of all the columns."""
        fractions = (p.readings[p.digits[-4]] for p in every if _is_ambiguous(p))
        self._fractions_fit = any(self._fits(float(text)) for text in fractions)
        self._currency = next((p.unit for p in every if p.unit not in ("", "%")), "")
        self.read = functools.cache(self._read)

    def _fits(self, value: float) -> bool:
        """A formula's result may miss a limit in its 16th digit, which no spreadsheet shows."""
        low, high = self._low, self._high
        return low <= value <= high or low <= float(f"{value:.15g}") <= high

    def _decimal_mark(self, parts: Numeral) -> str:
        """Returns the decimal mark of a number whose one mark is followed by three digits."""
        mark = parts.digits[-4]
        if len(self.marks) == 1:
            return min(self.marks)
        if max(-self._low, self._high) < 1000 and not self.marks:
            return mark
        if not self._fractions_fit:
            return _OTHER_MARK[mark]
        if len(self.table_marks) == 1:
            return min(self.table_marks)
        is_english = parts.unit in ("$", "£", "₹") or (self._delimiter == "," and not parts.unit)
        if mark == "," and is_english and not self.table_marks:
            return "."
        raise BadCellError(
            f'is ambiguous, since its "{mark}" may mark decimals or thousands; write thousands '
            "without a mark, or add a 0 to the decimals"
        )

    def _percentage(self, digits: str) -> float:
        if re.search("%|per ?cent", plain(self.measure.unit)):
            return float(digits)
        if max(-self._low, self._high) <= 2:
            return float(Decimal(repr(float(digits))).scaleb(-2))
        raise BadCellError("is a percentage; write it as a plain number")

    def value(self, cell: Cell) -> float:
        _check_filled(cell)
        if isinstance(cell, float):
            return cell
        if (parts := self._numerals.get(cell)) is None:
            if (truth := _TRUTH.get(_text(cell))) is None:
                raise BadCellError("is not a number")
            return truth
        if parts.unit not in ("", "%", self._currency):
            raise BadCellError("is in another currency than a cell above it")
        mark = self._decimal_mark(parts) if _is_ambiguous(parts) else min(parts.readings)
        digits = parts.readings[mark]
        return self._percentage(digits) if parts.unit == "%" else float(digits)

    def value_or_nan(self, cell: Cell) -> float:
        try:
            return self.value(cell)
        except BadCellError:
            return math.nan

    def _read(self, cell: Cell) -> int:
        """Returns the cell's steps above the measure's minimum."""
        value, measure = self.value(cell), self.measure
        if self._fits(value):
            return measure.steps(min(max(Decimal(repr(value)), measure.min), measure.max))
        if value < self._low:
            raise BadCellError(f"is below the least allowed, {written(measure.min)}")
        raise BadCellError(f"is above the most allowed, {written(measure.max)}")
