"""Numbers as people write them. What could be read in two ways is refused."""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from .._base.once import once_property

Number = int | float | Decimal

_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
_INTEGERS = re.compile(r"(?:-?[0-9]{1,18}+\x00)*+-?[0-9]{1,18}")
_EITHER_WAY = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"([+-]?[1-9][0-9]{0,2}([., '])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]+))?")
_NUMBER_LIKE = re.compile(r"[\W_]*[0-9][\W0-9_]*(?:[eE][+-]?[0-9]+)?")
_LOOKALIKES = str.maketrans(
    "\u2212\u00a0\u202f\u2009\u2019０１２３４５６７８９．－＋", "-   '0123456789.-+", "\u200b\ufeff"
)
_TRUTH = {"true": 1, "false": 0}
_MISSING = {"nan", "inf", "-inf", "infinity", "na", "n/a", "#n/a", "null", "none"}
NOT_A_NUMBER = "is not a number"
_OTHER_MARK = {".": ",", ",": "."}


class CellError(Exception):
    """What is wrong with a cell, without its value. The table adds where it is."""


def plain_integers(cells: Sequence[Any]) -> list[int] | None:
    """All at once, for the commonest case: cells that are short integers and nothing else."""
    try:
        return list(map(int, cells)) if _INTEGERS.fullmatch("\0".join(cells)) else None
    except (TypeError, ValueError):  # a cell that is not text, or that holds a NUL itself
        return None


def tidy(text: str) -> str:
    return text.strip() if text.isascii() else text.translate(_LOOKALIKES).strip()


def looks_like_number(cell: object) -> bool:
    """Generous, since a row of data must never be taken for a header or a title."""
    if not isinstance(cell, str):
        return isinstance(cell, Number)
    text = tidy(cell)
    return bool(_NUMBER_LIKE.fullmatch(text)) or text.lower() in _TRUTH


def looks_missing(cell: object) -> bool:
    return isinstance(cell, str) and tidy(cell).lower() in _MISSING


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
    return bool(_readings(tidy(cell))) if isinstance(cell, str) else isinstance(cell, Number)


class Numerals:
    """Reads the cells of one table.

    `1,234` and `1.234` are fractions if other cells show that decimal mark and none shows the
    other. If no cell shows either, `1.234` is one too, unless the file is of a kind that has
    decimal commas.
    """

    def __init__(
        self,
        cells: Callable[[], Iterable[object]],
        mark: str | None,
        *,
        commas_likely: bool,
        scaled: bool,
    ) -> None:
        self._cells, self._mark, self._scaled = cells, mark, scaled
        self._commas_likely = commas_likely

    @once_property
    def _marks_shown(self) -> set[str]:
        shown: set[str] = set()
        for cell in self._cells():
            if not isinstance(cell, str) or _EITHER_WAY.fullmatch(text := tidy(cell)):
                continue
            if "," in text or ("." in text and ("." not in shown or text.count(".") > 1)):
                readings = _readings(text)
                shown |= readings.keys() if len(readings) == 1 else set()
        return shown

    def _plain(self, text: str) -> str:
        either_way = _EITHER_WAY.fullmatch(text)
        if not either_way and self._mark != "," and _PLAIN.fullmatch(text):
            return text
        if not (readings := _readings(text)):
            if looks_missing(text):
                raise CellError("is missing, NaN or infinite")
            advice = "; write it with no units or brackets, and any minus sign first"
            raise CellError(NOT_A_NUMBER + advice * looks_like_number(text))
        if self._mark:
            if self._mark not in readings:
                raise CellError(f"does not have the decimal mark {self._mark!r} of --decimal")
            return readings[self._mark]
        if not either_way:
            return next(iter(readings.values()))
        mark, shown = either_way[1], self._marks_shown
        if shown == {mark} or (not shown and mark == "." and not self._commas_likely):
            return readings[mark]
        raise CellError(
            f"is ambiguous, since its {mark!r} may mark decimals or thousands; "
            "give the file's decimal mark, as --decimal . or --decimal ,"
        )

    def read(self, cell: object) -> object:
        """A number, or for a cell that is not text, the cell itself."""
        if not isinstance(cell, str):
            if cell is None:
                raise CellError("is empty")
            if isinstance(cell, list | dict):
                raise CellError(NOT_A_NUMBER)
            return cell
        text = tidy(cell)
        if _INTEGER.fullmatch(text):
            return int(text)
        if not text:
            raise CellError("is empty")
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        plain = self._plain(text)
        # A float is what the same number would be in any other format, but never for a large one.
        if self._scaled and abs(value := float(plain)) < 2**53:
            return value
        try:
            return Decimal(plain)
        except InvalidOperation:
            raise CellError("has an exponent that is too large") from None
