"""Cells as text, and cells that have no value."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._inputs.ids import spell

_LOOKALIKES = str.maketrans(
    "\u2212\u00a0\u202f\u2009\u2019０１２３４５６７８９．－＋", "-   '0123456789.-+", "\u200b\ufeff"
)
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
    """Why not, as the end of a sentence about the cell."""
    is_missing: bool = False
    """Whether it says that there is no value, as a sheet's #N/A does."""


def tidy(text: str) -> str:
    """Returns text that may be a number, in plain digits and signs and with no spaces around it."""
    return text.strip() if text.isascii() else text.translate(_LOOKALIKES).strip()


def is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not tidy(cell))


def filled_columns(cells: Sequence[Any]) -> list[int]:
    return [i for i, cell in enumerate(cells) if not is_empty(cell)]


def looks_missing(cell: object) -> bool:
    return isinstance(cell, str) and bool(_MISSING.fullmatch(tidy(cell).lower()))


def as_text(cell: Any) -> str:
    """Returns the text of a name, an id or a category, the same from every kind of file."""
    if isinstance(cell, str):  # files that were joined have a byte-order mark at each seam
        return cell.removeprefix("\ufeff").strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if cell is None or isinstance(cell, Broken) or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return spell(cell) or str(cell).strip()
