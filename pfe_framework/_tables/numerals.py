"""Numbers as people write them. What could be read in two ways is refused."""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.once import once_property
from .cells import TRUTH, Broken, Number, looks_like_number, looks_missing, tidy
from .limits import MAX_NUMBER_CHARACTERS

_PLAIN = re.compile(r"[+-]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
_INTEGERS = re.compile(r"(?:-?[0-9]{1,18}+\x00)*+-?[0-9]{1,18}")
_EITHER_WAY = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"([+-]?[1-9][0-9]{0,2}([., '])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]+))?")
_PLAIN_CHARACTERS = dict.fromkeys(b"0123456789+-.eE \0")
_ANY_EITHER_WAY = re.compile(r"\.[0-9]{3}(?![0-9eE])(?<!(?<![0-9])0\.[0-9]{3})")
# With fewer digits and a smaller exponent, a number is whole exactly if its float is.
_BEYOND_FLOATS = re.compile(r"[1-9][0-9.]{14,}?[1-9]|[eE]-0*+[1-9][0-9]{2}|0{200}")
_TWO_POINTS = re.compile(r"\.[^\0.]*+\.")
NOT_A_NUMBER = "is not a number"
_OTHER_MARK = {".": ",", ",": "."}


class CellError(Exception):
    """What is wrong with a cell, without its value. The table adds where it is."""


def _readings(text: str) -> dict[str, str]:
    """The plain form of the text under each decimal mark that it can be read with."""
    readings = {}
    grouped = _GROUPED.fullmatch(text)
    for mark, other in _OTHER_MARK.items():
        if (
            other not in text
            and text[-1:] != ","
            and _PLAIN.fullmatch(plain := text.replace(mark, "."))
        ):
            readings[mark] = plain
        elif grouped and grouped[2] != mark and grouped[3] in (None, mark):
            readings[mark] = grouped[1].replace(grouped[2], "") + "." + (grouped[4] or "")
    return readings


def is_number(cell: object) -> bool:
    """Strictly, under either decimal mark."""
    if not isinstance(cell, str):
        return isinstance(cell, Number)
    return len(cell) <= MAX_NUMBER_CHARACTERS and bool(_readings(tidy(cell)))


def _joined(cells: Sequence[Any]) -> str | None:
    """With NULs between, if all the cells are text."""
    try:
        return "\0".join(cells)
    except TypeError:
        return None


class Numerals:
    """Reads the cells of one table.

    `1,234` and `1.234` are fractions if other cells show that decimal mark and none shows the
    other. If no cell shows either, `1.234` is one too, unless the file is of a kind that has
    decimal commas.
    """

    def __init__(
        self,
        chunks: Callable[[], Iterable[Sequence[Any]]],
        mark: str | None,
        *,
        commas_likely: bool,
        scaled: bool,
    ) -> None:
        self._chunks, self._mark, self._scaled = chunks, mark, scaled
        self._commas_likely = commas_likely

    @once_property
    def _marks_shown(self) -> set[str]:
        shown: set[str] = set()
        for cells in self._chunks():
            joined = _joined(cells) if "." in shown else None
            if joined and "," not in joined and not _TWO_POINTS.search(joined):
                continue
            for text in (tidy(cell) for cell in cells if isinstance(cell, str)):
                is_news = "," in text or text.count(".") > ("." in shown)
                if is_news and is_number(text) and not _EITHER_WAY.fullmatch(text):
                    readings = _readings(text)
                    shown |= readings.keys() if len(readings) == 1 else set()
        return shown

    def _marks_decimals(self, mark: str) -> bool:
        shown = self._marks_shown
        return shown == {mark} or (not shown and mark == "." and not self._commas_likely)

    def read_plain(self, cells: Sequence[Any]) -> NDArray[Any] | None:
        """All at once, for the commonest cases: short integers, or fractions with a point."""
        if not (text := _joined(cells)):
            return None
        with contextlib.suppress(ValueError):
            if _INTEGERS.fullmatch(text) and text.count("\0") < len(cells):
                return np.fromstring(text.replace("\0", " "), np.int64, sep=" ")
            is_plain = self._mark != "," and not text.translate(_PLAIN_CHARACTERS)
            if is_plain and max(map(len, cells)) <= MAX_NUMBER_CHARACTERS:
                values = np.fromiter(map(float, cells), np.float64, len(cells))
                is_small = abs(values).max() < (2**53 if self._scaled else 1e15)
                if is_small and (self._scaled or not _BEYOND_FLOATS.search(text)):
                    is_clear = self._mark or not _ANY_EITHER_WAY.search(text)
                    return values if is_clear or self._marks_decimals(".") else None
        return None

    def _plain(self, text: str) -> str:
        either_way = _EITHER_WAY.fullmatch(text)
        if not either_way and self._mark != "," and _PLAIN.fullmatch(text):
            return text
        if not (readings := _readings(text)):
            if looks_missing(text):
                raise CellError("is missing, NaN or infinite")
            if "\0" in text:
                raise CellError("holds NUL bytes")
            advice = "; write it with no units or brackets, and any minus sign first"
            raise CellError(NOT_A_NUMBER + advice * looks_like_number(text))
        if self._mark:
            if self._mark not in readings:
                raise CellError(f"does not have the decimal mark {self._mark!r} of --decimal")
            return readings[self._mark]
        if not either_way:
            return next(iter(readings.values()))
        if self._marks_decimals(mark := either_way[1]):
            return readings[mark]
        raise CellError(
            f"is ambiguous, since its {mark!r} may mark decimals or thousands; "
            "give the file's decimal mark, as --decimal . or --decimal ,"
        )

    def read(self, cell: object) -> Any:
        """The number in a cell."""
        if not isinstance(cell, str):
            if cell is None:
                raise CellError("is empty")
            if isinstance(cell, Number | np.floating):
                return cell
            if isinstance(cell, date | time | timedelta):
                raise CellError("is a date or a time, not a number")
            raise CellError(cell.problem if isinstance(cell, Broken) else NOT_A_NUMBER)
        text = tidy(cell)
        if _INTEGER.fullmatch(text):
            return int(text)
        if not text:
            raise CellError("is empty")
        if len(text) > MAX_NUMBER_CHARACTERS:
            raise CellError(
                f"is too long for a number, with over {MAX_NUMBER_CHARACTERS:,} characters"
            )
        if text.lower() in TRUTH:
            return TRUTH[text.lower()]
        plain = self._plain(text)
        # A float is what the same number would be in any other format, but never for a large one.
        if self._scaled and abs(value := float(plain)) < 2**53:
            return value
        try:
            return Decimal(plain)
        except InvalidOperation:
            raise CellError("has an exponent that is too large") from None
