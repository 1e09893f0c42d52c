"""Where a setup's length and column names come from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, cast

import typer

from .._core.errors import InputError, counted
from .._functional.setups import Parameters
from .._inputs.column_names import some_names
from .._tables.options import Options
from .._tables.table import open_input, read_numeric_heading
from .columns import open_named
from .common import note
from .model_options import model_commands, model_file, model_in
from .tables import Numbers, whole

if TYPE_CHECKING:
    from .. import LinearModel, QuadraticModel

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


def read_weights(
    path: Path, width: int, options: Options, names: Sequence[str] | None, *, quiet: bool = False
) -> "Numbers | LinearModel | QuadraticModel":
    """Reads weights from a table, as `read_table` does, or returns the model in a model's file.

    If the setup has column `names`, the table's columns are picked by those names.
    """
    with open_input(path) as given:
        if model := model_in(path, given, options):
            return cast("LinearModel | QuadraticModel", model)
        with open_named(given, width, options, names, quiet) as table:
            ids, values = whole(table)
            return Numbers(values, ids, table.columns)


class Shape(NamedTuple):
    """What a setup needs."""

    length: str
    """The text that `--length` would have: one number, or several with commas between."""
    columns: tuple[str, ...] | None
    """The names of all sources' columns, end to end."""


def _shape_of(path: Path, options: Options, parameters: type[Parameters]) -> Shape:
    with open_input(path) as given:
        if file := model_file(given):
            if options != Options():
                raise InputError(
                    f"{given.name} is not a table, so it takes no option for reading one, such as "
                    "--columns"
                )
            return Shape(parameters.length_for(model_commands().widths(path, file)), None)
        heading = read_numeric_heading(given, options)
    if not heading.width:
        raise InputError(f"{given.name} has no columns")
    return Shape(str(heading.width), heading.columns)


def read_shape(
    length: str | None,
    sources: Sequence[Path] | None,
    options: Options,
    *,
    parameters: type[Parameters] = Parameters,
    quiet: bool = False,
) -> Shape:
    """Works out a setup's `length` and `columns` from `--length`, `--columns` and `--from`.

    Each source gives one part of the length. For an encoder, the family's `parameters` say how.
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
    shapes = [_shape_of(path, options, parameters) for path in sources]
    if len({shape.columns is None for shape in shapes}) > 1:
        raise InputError("all the files after --from must name their columns, or none")
    names = tuple(name for shape in shapes for name in shape.columns or ())
    if names and not quiet:
        note(f"{counted(len(names), 'column')}: {some_names(list(names))}")
    return Shape(",".join(shape.length for shape in shapes), names or None)
