"""What the commands that read a table share."""

from collections.abc import Callable, Iterator
from typing import Annotated, BinaryIO, Literal

import typer

from .._base.numbers import check_scale
from .._functional.objects import Block, Items
from .._functional.streams import write_items
from .._tables.options import Options
from .._tables.table import Table
from .common import note, number, progress

_PIECE_ELEMENTS = 1 << 15

Scale = Annotated[
    str | None,
    typer.Option("--scale", metavar="S", help="Multiply by S and round. Needed for fractions."),
]
IdColumn = Annotated[
    str | None,
    typer.Option("--id-column", metavar="NAME", help="A column of ids, stored in the clear."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--columns", metavar="A,B,...", help="Use only these columns, in this order."),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header", help="Default: the first row is a header if no cell is a number."
    ),
]
DecimalMark = Annotated[
    Literal[".", ","] | None,
    typer.Option("--decimal", help="The decimal mark, for a table in which 1,234 is ambiguous."),
]
Delimiter = Annotated[
    str | None, typer.Option("--delimiter", metavar="C", help="Or tab. Default: detected.")
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Default: UTF-8, UTF-16 or Windows-1252."),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of an .xlsx file.")
]
SkipRows = Annotated[
    int, typer.Option("--skip-rows", min=0, metavar="N", help="Ignore the first N rows of a file.")
]


def table_options(
    header: bool | None,
    id_column: str | None,
    columns: list[str] | None,
    decimal: str | None,
    delimiter: str | None,
    encoding: str | None,
    sheet: str | None,
    skip_rows: int,
    scale: str | None,
) -> Options:
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    factor = None if scale is None else check_scale(number(scale, "--scale"))
    return Options(
        header, id_column, columns or (), decimal, delimiter, encoding, sheet, skip_rows, factor
    )


def summarise(table: Table, quiet: bool) -> None:
    """Says how a table was read, since a header or a title is partly a guess."""
    header = "no header" if table.columns is None else "a header"
    title = f", under {table.layout.title_rows} of title" if table.layout.title_rows else ""
    if not quiet:
        note(f"{table.name}: {table.rows} rows of numbers, with {header}{title}")


def write_batch(
    file: BinaryIO,
    template: Items,
    pieces: Callable[[int], Iterator[Items]],
    count: int,
    passphrase: str | None,
    quiet: bool,
) -> None:
    """`pieces(step)` makes the items, so many at a time."""
    label = "Making keys" if template.kind == "key" else "Encrypting"
    step = max(_PIECE_ELEMENTS * 48 // template._item_bytes, 1)
    with progress(label, count, quiet) as report:

        def blocks() -> Iterator[Block]:
            done = 0
            for piece in pieces(step):
                yield piece._encode()
                report(done := done + len(piece))

        write_items(file, template, blocks(), passphrase)
