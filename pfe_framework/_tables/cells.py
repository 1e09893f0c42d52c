"""What a cell may be, and how it looks."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .._inputs.ids import spell

Number = int | float | Decimal
Row = tuple[int, Sequence[Any]]  # its number, from 1, and its cells

TRUTH = {"true": 1, "false": 0}

_LOOKALIKES = str.maketrans(
    "\u2212\u00a0\u202f\u2009\u2019０１２３４５６７８９．－＋", "-   '0123456789.-+", "\u200b\ufeff"
)
_NUMBER_LIKE = re.compile(r"[\W_]*+\d[\W\d_]*+(?:[eE][+-]?[0-9]+)?")
_DATE_LIKE = re.compile(r"\d+[-/]\d|\d\d?\.\d\d?\.\d{4}")
# What programs write for a missing number, in lower case.
_MISSING = re.compile(
    r"""[+-]?(?:[qs]?nan(?:\(\w*\))?|inf|infinity|∞|1\.\#(?:inf|ind|[qs]nan)0*)
    | na | na_\w+_ | n/a | <na> | nat | null | none | \\n | <null> | \(null\) | \[null\] | <nil>
    | [?.] | [-–—]+ | \#{3,} | err:\d+
    | \#(?:n/a(?:\ n/a)?|na|nv|n/d|n/b|n/e|н/д|getting_data|[^\s\#!?]+[!?])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Broken:
    """A cell that has no value to give. It matters only in a column that is used."""

    problem: str
    is_missing: bool = False
    """Whether it says that there is no value, as a sheet's #N/A does."""


@dataclass(frozen=True)
class Doubtful:
    """A cell whose value is used with a warning."""

    value: Any
    doubt: str


def tidy(text: str) -> str:
    return text.strip() if text.isascii() else text.translate(_LOOKALIKES).strip()


def is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not tidy(cell))


def filled(cells: Sequence[Any]) -> list[int]:
    return [i for i, cell in enumerate(cells) if not is_empty(cell)]


def looks_like_number(cell: object) -> bool:
    """Generous, since a row of data must never be taken for a header or a title."""
    if not isinstance(cell, str):
        return isinstance(cell, Number | Broken)
    text = tidy(cell)
    return bool(_NUMBER_LIKE.fullmatch(text)) or text.lower() in TRUTH


def looks_like_date(cell: object) -> bool:
    return isinstance(cell, str) and bool(_DATE_LIKE.match(tidy(cell)))


def looks_missing(cell: object) -> bool:
    return isinstance(cell, str) and bool(_MISSING.fullmatch(tidy(cell).lower()))


def is_wordy(cells: Sequence[Any]) -> bool:
    """Whether no cell is a number, and not all are empty or marks for a missing one."""
    if any(map(looks_like_number, cells)):
        return False
    return not all(is_empty(cell) or looks_missing(cell) for cell in cells)


def as_text(cell: Any) -> str:
    if isinstance(cell, str):  # files that were joined have a byte-order mark at each seam
        return cell.removeprefix("\ufeff").strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None or isinstance(cell, Broken) else str(cell).strip()


def as_label(cell: Any) -> str:
    """Returns the text of an id or a category, the same from a sheet or Parquet as from CSV."""
    if isinstance(cell, float) and math.isnan(cell):
        return ""
    return as_text(cell) if isinstance(cell, str | bytes) else spell(cell) or as_text(cell)
