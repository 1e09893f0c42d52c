"""What each kind of table offers: its header, and then the cells of the chosen columns."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from .._core.aliases import Shape
from .._core.errors import Error, InputError
from .columns import ChosenColumns, TableHeader
from .options import Options, RowKind

Row = tuple[int, list[Any]]
"""A row's number in its file, from 1, and its cells."""


class Chunk(NamedTuple):
    """Some rows. `cells` has them end to end: an array of numbers, or a list of anything."""

    row_numbers: Sequence[int]
    ids: Sequence[Any] | None
    cells: Any


class TableSource(ABC):
    """A page, typed columns or an array. It can be read many times, and never all at once."""

    header: TableHeader
    header_row = 1
    title_rows = 0
    has_own_nulls = True  # so that the text NA is only text
    likely_has_decimal_commas = False

    def shapes(self, columns: Sequence[int]) -> list[Shape]:
        """Returns the shape of one cell of each column, which is empty unless it is a vector."""
        return [()] * len(columns)

    @abstractmethod
    def chunks(self, chosen: ChosenColumns) -> Iterator[Chunk]: ...


class Page(Protocol):
    """Rows as a person sees them, among which a table has still to be found: text, or a sheet."""

    delimiter: str | None
    """None for a sheet, whose rows end at their last filled cell."""

    def batches(self) -> Iterator[list[Row]]:
        """Yields as many rows at a time as take little memory."""

    def looks(self, row: Row) -> Sequence[object]:
        """Returns how each cell of an early row is written: its quotes, or its type and style."""


class HiddenCells(list[Any]):
    """The cells of a row that its sheet hides."""


class MultilineCells(list[Any]):
    """The cells of a row that takes several `lines`, because a quoted cell has line breaks."""

    lines: list[str]


def keeps_row(options: Options, kind: RowKind, doubt: str) -> bool:
    """Returns whether the user keeps doubtful rows of a kind. Refuses if the user has not said."""
    if (kind in options.keep_rows) == (kind in options.drop_rows):
        raise InputError(
            f"{doubt}; pass either --keep-rows {kind} if such rows are data, or --drop-rows {kind}"
        )
    return kind in options.keep_rows


@contextlib.contextmanager
def as_damage(kind: str) -> Iterator[None]:
    """Turns a library's errors, which are of many types and may quote the file, into ours."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        if "checksum" in str(error).lower() or "CRC" in str(error):
            raise InputError(f"it is a damaged {kind} file: a checksum is wrong") from None
        raise InputError(f"it is not a valid {kind} file ({type(error).__name__})") from None
