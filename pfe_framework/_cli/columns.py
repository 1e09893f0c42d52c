"""Tables whose columns go by the names in a setup, and where those names come from."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from .._core.errors import InputError, MismatchError, counted
from .._inputs.column_names import fold, some_names
from .._jobs.models.commands.files import holds_model, load_encoder, model_in
from .._jobs.models.model import Model
from .._tables.mixed import Column, open_mixed
from .._tables.options import Options
from .._tables.table import Input, Table, open_input, open_table, read_heading, read_numeric_heading
from .common import note
from .tables import Numbers, summarise, whole

Sources = Annotated[
    list[Path] | None,
    typer.Option(
        "--from",
        metavar="FILE",
        help="Take the length and the column names from this table, or the length from this "
        "encoder or model.",
    ),
]
"""The annotation for a `--from` option, which may be repeated."""


def has_header(given: Input, options: Options, names: Sequence[str]) -> bool:
    """A header that lacks some name counts, so that the error which follows can say which."""
    with contextlib.suppress(InputError):  # the names may be numbers, and so pass for data
        return bool(read_heading(given, options, names))
    with contextlib.suppress(InputError):
        return read_heading(given, options).columns is not None
    return options.header is not False


def _unused(table: Table, options: Options) -> list[str]:
    used = {*(table.columns or ()), options.id_column, ""}
    return [name for name in table.names or () if name not in used]


@contextlib.contextmanager
def open_named(
    path: Path | Input, width: int, options: Options, names: Sequence[str] | None, quiet: bool
) -> Iterator[Table]:
    """Picks a setup's `names`, unless `--columns` chooses, or the table has no header."""
    with open_input(path) as given:
        distinct = names and len(set(names)) == len(names)  # several clients may share theirs
        if not (names and distinct and not options.columns and has_header(given, options, names)):
            names = None
        with open_table(given, width, options, names) as table:
            summarise(table, quiet)
            if names and not quiet and (unused := some_names(_unused(table, options))):
                note(f"{table.name}: ignoring columns that the setup does not name: {unused}")
            yield table


def _labels_disagree(given: Input, options: Options, spare: list[str], order: list[str]) -> bool:
    """Whether a spare column labels the rows of some F with these names, in another order."""
    wanted, n = list(map(fold, order)), len(order)
    kinds = [Column(name, text=True, known=order) for name in spare]
    with open_mixed(given, kinds, replace(options, columns=(), id_column=None)) as table:
        found = (
            [fold(cell or "") for cell in column]
            for block in table.blocks(n)
            for column in block.columns
        )
        return any(labels != wanted and sorted(labels) == sorted(wanted) for labels in found)


def row_order(table: Table, given: Input, options: Options) -> list[int] | slice:
    """For a table of Fs, whose rows are in the order of the file's columns and move as those do."""
    if table.columns is None or table.names is None:
        return slice(None)
    picked, unused = set(table.columns), _unused(table, options)
    in_file = [name for name in table.names if name in picked]
    if options.columns and tuple(in_file) != table.columns:
        raise InputError(
            f"{table.name}: --columns would move the columns of F without its rows; "
            "leave it out, and both are matched by name"
        )
    if not options.columns and unused and table.rows == table.width + len(unused):
        raise InputError(
            f"{table.name} looks like one F with more columns than the setup has; if every "
            f"{table.width} rows are one F, say which columns to use with --columns"
        )
    spare = [name for name, count in Counter(unused).items() if count == 1]
    if spare and _labels_disagree(given, options, spare, in_file):
        raise MismatchError(
            f"{table.name}: a column labels its rows in another order than its header; give the "
            "rows and the columns of F the same order"
        )
    return list(map(in_file.index, table.columns))


def read_weights(
    path: Path, width: int, options: Options, names: Sequence[str] | None, *, quiet: bool = False
) -> Numbers | Model:
    """Reads weights from a table, as `read_table` does, or returns the model in a model's file.

    If the setup has column `names`, the table's columns are picked by those names.
    """
    with open_input(path) as given:
        if model := model_in(path, given, options):
            return model
        with open_named(given, width, options, names, quiet) as table:
            ids, values = whole(table)
            return Numbers(values, ids, table.columns)


class Shape(NamedTuple):
    """What a setup needs."""

    length: str
    """As `--length` has it: one number, or one for each client with commas between."""
    columns: tuple[str, ...] | None
    """End to end."""


def _shape_of(path: Path, options: Options, clients: bool) -> Shape:
    with open_input(path) as given:
        if holds_model(given):
            if options != Options():
                raise InputError(
                    f"{given.name} is not a table, so it takes no option for reading one, such as "
                    "--columns"
                )
            encoder = load_encoder(path, given)
            return Shape(",".join(map(str, (clients and encoder.widths) or [encoder.n])), None)
        heading = read_numeric_heading(given, options)
    if not heading.width:
        raise InputError(f"{given.name} has no columns")
    return Shape(str(heading.width), heading.columns)


def read_shape(
    length: str | None,
    sources: Sequence[Path] | None,
    options: Options,
    *,
    clients: bool = True,
    quiet: bool = False,
) -> Shape:
    """Works out a setup's `length` and `columns` from `--length`, `--columns` and `--from`.

    Each source is one client's file. If the scheme has `clients`, an encoder for several owners
    gives the width of each.
    """
    if options.scale is not None:
        raise InputError("a setup has no scale; give --scale when you encrypt, or make keys")
    if not sources:
        if replace(options, columns=()) != Options():
            raise InputError("the options for reading a table can only be used with --from")
        names = tuple(name.strip() for text in options.columns for name in text.split(","))
        if length is None and not names:
            raise InputError("give --length, --columns or --from")
        return Shape(str(len(names)) if length is None else length, names or None)
    if length is not None:
        raise InputError("--from gives the length, so it cannot be used with --length")
    shapes = [_shape_of(path, options, clients) for path in sources]
    if len({shape.columns is None for shape in shapes}) > 1:
        raise InputError("all the files after --from must name their columns, or none")
    names = tuple(name for shape in shapes for name in shape.columns or ())
    if names and not quiet:
        note(f"{counted(len(names), 'column')}: {some_names(list(names))}")
    return Shape(",".join(shape.length for shape in shapes), names or None)
