"""Cells and lists, as a message shows them."""

from collections.abc import Iterable

from pfe_framework.plugin import BrokenCell, spell

Cell = str | float | BrokenCell
_MOST_LISTED = 12


def shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return spell(cell) or repr(cell)
    return cell.strip() if isinstance(cell, str) else ""


def quoted(text: str) -> str:
    """Returns text in quotation marks, and without what would command a terminal."""
    return '"' + "".join(c if c.isprintable() else "\ufffd" for c in text) + '"'


def listed(items: Iterable[str], word: str = "and") -> str:
    """Returns a phrase such as "a, b and c", with the first few of many."""
    *first, last = items
    if len(first) >= _MOST_LISTED:
        first, last = first[:_MOST_LISTED], f"{len(first) + 1 - _MOST_LISTED:,} more"
    return f"{', '.join(first)} {word} {last}" if first else last
