"""What the commands that read a table share."""

import functools
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import typer

from .._core.aliases import Integers
from .._core.errors import counted
from .._core.groups.protocol import PairingGroup
from .._functional import planner
from .._inputs.numbers import check_scale
from .._tables.options import Options, RowKind
from .._tables.table import Table, open_table
from .common import note, number

Scale = Annotated[
    str | None,
    typer.Option(
        "--scale",
        metavar="S",
        help="Multiply the table's numbers by S and round them. Needed if they are not whole "
        "numbers.",
    ),
]
_HiddenScale = Annotated[str | None, typer.Option("--scale", hidden=True)]
IdColumn = Annotated[
    str | None,
    typer.Option(
        "--id-column",
        metavar="NAME",
        help="The name or position of the column that holds each row's id. Ids are not encrypted.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="A,B,...",
        help="Use only these columns, in this order: names, or positions such as 2,5-9.",
    ),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether the first row holds column names. Default: yes if it is words, and no "
        "if it is numbers.",
    ),
]
DecimalMark = Annotated[
    Literal[".", ","] | None,
    typer.Option("--decimal", help="The decimal mark, for a table in which 1,234 is ambiguous."),
]
Delimiter = Annotated[
    str | None,
    typer.Option(
        "--delimiter",
        metavar="C",
        help="The character between cells, or the word tab. Default: detected.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The table's text encoding. Default: UTF-8, UTF-16 or Windows-1252, detected.",
    ),
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="Which sheet of an .xlsx file to read."),
]
SkipRows = Annotated[
    int, typer.Option("--skip-rows", min=0, metavar="N", help="Ignore the first N rows of a file.")
]
Multiline = Annotated[
    bool | None,
    typer.Option(
        "--multiline/--no-multiline",
        help="Whether a quoted cell may hold line breaks. Default: yes, unless the quotes look "
        "like a mistake.",
    ),
]
KeepRows = Annotated[
    list[RowKind] | None,
    typer.Option(
        "--keep-rows",
        metavar="KIND",
        help="Read rows of this kind as data: empty, hidden, comment, total or no-id.",
    ),
]
DropRows = Annotated[
    list[RowKind] | None,
    typer.Option("--drop-rows", metavar="KIND", help="Leave out rows of this kind."),
]


def _table_options(
    scale: Scale = None,
    id_column: IdColumn = None,
    columns: Columns = None,
    header: Header = None,
    decimal: DecimalMark = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
    multiline: Multiline = None,
    keep_rows: KeepRows = None,
    drop_rows: DropRows = None,
) -> Options:
    return Options(
        header=header,
        id_column=id_column,
        columns=columns or (),
        decimal=decimal,
        delimiter="\t" if delimiter in ("tab", "\\t") else delimiter,
        encoding=encoding,
        sheet=sheet,
        skip_rows=skip_rows,
        scale=None if scale is None else check_scale(number(scale, "--scale")),
        multiline=multiline,
        keep_rows=keep_rows or (),
        drop_rows=drop_rows or (),
    )


def reads_table(command: Callable[..., None], *, takes_scale: bool = True) -> Callable[..., None]:
    """A decorator that gives a command the usual options for reading a table.

    The command must have a parameter `options`, in which it gets their values as `TableOptions`.
    With `takes_scale=False`, `--scale` is left out of the help. The command still gets its value,
    so that it can say why it has no use for one.
    """
    flags = dict(inspect.signature(_table_options).parameters)
    if not takes_scale:
        flags["scale"] = flags["scale"].replace(annotation=_HiddenScale)
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for own in inspect.signature(command, eval_str=True).parameters.values()
        for parameter in (flags.values() if own.name == "options" else [own])
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        options = _table_options(**{name: given.pop(name) for name in flags})
        command(**given, options=options)

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def summarise(table: Table, quiet: bool) -> None:
    """Says how many rows a table has, and what was found around them."""
    if not quiet:
        note(f"{table.name}: {counted(table.rows, 'row')} of numbers, {table.summary}")


def blocks_of(
    table: Table, group: PairingGroup, rows_an_item: int = 1
) -> Iterator[tuple[list[str] | None, Integers]]:
    """Yields ids and integers in whole items. An empty table has one block, to show its shape."""
    items = planner.rows_to_make(group, table.width * rows_an_item, group.lanes)
    yield from table.blocks(items * rows_an_item)
    if not table.rows:
        yield whole(table)


def whole(table: Table) -> tuple[list[str] | None, Integers]:
    """Returns the ids and integers of all rows."""
    ids, values, start = list[str](), np.empty((table.rows, table.width), np.int64), 0
    for some, block in table.blocks(table.rows_at_once):
        values[start : start + len(block)] = block
        start += len(block)
        ids += some or ()
    return ids if table.has_ids else None, values


class Numbers(NamedTuple):
    """A whole table."""

    values: Integers
    """The numbers, scaled and rounded already."""
    ids: list[str] | None
    columns: tuple[str, ...] | None


def read_table(path: Path, width: int, options: Options, *, quiet: bool = False) -> Numbers:
    """Reads a whole table of numbers into memory, with the same checks as `pfe encrypt`.

    Args:
        path: A CSV or other text table, an .xlsx, Parquet or .npy file, or `-` for standard input.
        width: How many numbers each row must have, not counting its id.
        options: How to read the table, from `reads_table`.
        quiet: Do not print the note that says how the table was read.

    Returns:
        A named tuple of `values` (int64, already scaled and rounded), `ids` and `columns`. The last
            two are None if the table has none.

    Raises:
        InputError: The table has the wrong width, or a cell that cannot be used. The message says
            where.
    """
    with open_table(path, width, options) as table:
        summarise(table, quiet)
        ids, values = whole(table)
        return Numbers(values, ids, table.columns)
