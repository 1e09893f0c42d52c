"""How to read a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.numbers import Scale


@dataclass(frozen=True)
class Options:
    """What the command line can say about a table."""

    header: bool | None = None
    id_column: str | None = None
    columns: Sequence[str] = ()
    decimal: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip_rows: int = 0
    scale: Scale = None
    if_fraction: str = "give --scale to use fractions"
    matrices: bool = False
    """Whether a .npy file may have a third axis."""
    ids_needed_by: str | None = None
    """If given, who needs each row to have an id of its own."""
    reals: bool = False
    """Whether its numbers are given out as floats, and not scaled."""
    multiline: bool | None = None
    """Whether a quoted cell may go on over several lines. By default, unless that is doubtful."""
