"""Rows as a person sees them, among which a table has still to be found: text, or a sheet."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from .cells import Row
from .source import Notes


class Spread(list[Any]):
    """The cells of a row that takes several lines, because a quoted cell has line breaks."""


class Page(ABC):
    notes: Notes
    delimiter: str | None = None
    """None for a sheet, whose rows end at their last filled cell, and which skips empty rows."""

    @abstractmethod
    def batches(self) -> Iterator[list[Row]]:
        """As many rows at a time as take little memory."""

    @abstractmethod
    def marked_as_text(self, row: Row) -> list[bool]:
        """Which cells its writer said are text, by their type or by quotes."""

    def is_styled_apart(self, numbers: list[int], columns: list[int]) -> bool:
        """Whether the first of these rows has a look of its own, which the others do not share."""
        return False

    def check_text(self, text: str) -> str | None:
        """As for a `Source`."""
        return None

    def advice(self) -> str:
        """As for a `Source`."""
        return ""
