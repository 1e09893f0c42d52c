"""What each kind of file offers: its header, and then the cells of the chosen columns."""

import contextlib
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._core.aliases import Shape
from .._core.errors import Error, InputError
from .columns import Choice, Header
from .limits import MAX_COLUMNS, MAX_ROWS, UNPACKING_ALLOWANCE, UNPACKING_RATIO


class Chunk(NamedTuple):
    """Some rows. Every pass over a table gives the same chunks."""

    numbers: Sequence[int]
    """Of the rows in the file, from 1."""
    ids: Sequence[Any] | None
    cells: Any
    """Row after row: a flat array of numbers, or a list of anything."""
    label: Any = None
    """The first cell of the last row, used or not."""


class Notes(dict[str, str]):
    """Warnings, which wait until the whole table has passed. Only the first of a kind is kept."""

    def add(self, kind: str, message: str) -> None:
        self.setdefault(kind, message)


class Source(ABC):
    """It can be read many times, and never all at once."""

    header: Header
    notes: Notes
    header_row = 1
    remarks: Sequence[str] = ()
    """What was found around the numbers, for the summary."""
    is_typed = True
    """Whether it has nulls of its own, so that the text NA is only text."""
    commas_likely = False

    def shapes(self, columns: Sequence[int]) -> list[Shape]:
        """Of one cell in each column: empty, unless it holds vectors."""
        return [()] * len(columns)

    def check_text(self, text: str) -> str | None:
        """What is wrong with a name, an id or a category that will be kept, if anything."""
        return None

    def advice(self) -> str:
        """To add to any error in its rows."""
        return ""

    @abstractmethod
    def chunks(self, choice: Choice) -> Iterator[Chunk]: ...


@contextlib.contextmanager
def as_damage(kind: str) -> Iterator[None]:
    """Other people's readers have errors of many types for a damaged file, which may quote it."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        if "checksum" in str(error).lower() or "CRC" in str(error):
            raise InputError(f"it is a damaged {kind} file: a checksum is wrong") from None
        raise InputError(f"it is not a valid {kind} file ({type(error).__name__})") from None


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has {rows:,} rows, and the limit is {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def check_unpacking(part: zipfile.ZipInfo) -> None:
    if part.file_size > UNPACKING_ALLOWANCE + UNPACKING_RATIO * part.compress_size:
        raise InputError(
            f"a part of it unpacks to over {UNPACKING_RATIO} times its size, which is the limit; "
            "save it as CSV or Parquet"
        )
