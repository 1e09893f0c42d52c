"""How to read a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from .._inputs.numbers import Scale


class RowKind(StrEnum):
    """A kind of row that may or may not be data, so that the user has to say."""

    EMPTY = "empty"
    HIDDEN = "hidden"
    COMMENT = "comment"
    TOTAL = "total"
    NO_ID = "no-id"


@dataclass(frozen=True)
class Options:
    """How to read a table: the values of the options that `reads_table` adds to a command."""

    header: bool | None = None
    """Whether the first row is a header. With None, this is detected."""
    id_column: str | None = None
    """The name or position of the column of ids."""
    columns: Sequence[str] = ()
    """The values of `--columns`. If there are none, all columns are used."""
    decimal: str | None = None
    """The decimal mark. With None, it is detected."""
    delimiter: str | None = None
    """The character between cells. With None, it is detected."""
    encoding: str | None = None
    """The text encoding. With None, it is detected."""
    sheet: str | None = None
    """The sheet of an .xlsx file."""
    skip_rows: int = 0
    """How many rows to ignore at the top."""
    scale: Scale = None
    """The factor by which to multiply numbers before rounding."""
    if_fraction: str = "give --scale to use fractions"
    """The advice in the error for a fraction without a scale."""
    matrices: bool = False
    """Whether a .npy file may have a third axis."""
    ids_needed_by: str | None = None
    """If set, each row must have a unique id, and errors name this as what needs them."""
    reals: bool = False
    """Whether to return the numbers as floats, without scaling."""
    multiline: bool | None = None
    """Whether a quoted cell may go on over several lines. By default, unless that is doubtful."""
    keep_rows: Sequence[str] = ()
    """The kinds of doubtful row that are data: `empty`, `hidden`, `comment`, `total`, `no-id`."""
    drop_rows: Sequence[str] = ()
    """The kinds of doubtful row that are left out."""
