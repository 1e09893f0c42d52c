"""What both schemes' commands use: the choice of a function, and files in and out."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from pfe_framework import InputError, LinearModel, MismatchError, Sum, dumps
from pfe_framework.commands import TableOptions, load, new_passphrase, open_output, read_weights
from pfe_framework.plugin import Scale, Stored

from ..clients import MasterKey
from ..roster import Roster

Summed = Annotated[
    bool, typer.Option("--sum", help="Compute the sum of each column over all the clients.")
]
Weights = Annotated[
    str | None,
    typer.Option(
        "--weights",
        metavar="A,B,...",
        help="Compute the sum of each column with one weight for each client. A weight of 0 leaves "
        "a client out, and the others must be equal.",
    ),
]
Model = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="FILE",
        help="Compute scores, from a saved linear model, or from a table in which each row has a "
        "weight for every column of every client.",
    ),
]
MinClients = Annotated[
    int | None,
    typer.Option(
        "--min-clients",
        min=1,
        metavar="N",
        help="Refuse a function that uses fewer clients than this. Default: 3 for a sum.",
    ),
]


class Function(NamedTuple):
    """What a key is to compute. A model's weights have been scaled and rounded already."""

    weights: Any
    scale: Scale
    ids: list[str] | None = None
    columns: tuple[str, ...] | None = None


def _number(text: str) -> int | float:
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise InputError(f"--weights takes numbers such as 2,0,-1, not {text!r}") from None


def choose_function(
    summed: bool,
    weights: str | None,
    model: Path | None,
    whole: MasterKey | Roster,
    table: TableOptions,
    quiet: bool,
) -> Function | LinearModel:
    """`whole` knows all clients' columns."""
    if summed + (weights is not None) + (model is not None) != 1:
        raise InputError("give one of --sum, --weights and --model")
    if model is not None:
        numbers = read_weights(model, whole.n, table, whole.columns, quiet=quiet)
        if isinstance(numbers, LinearModel):
            return numbers
        if not isinstance(numbers, tuple):
            raise MismatchError(
                f"{model} is not a linear model, and only linear models can score several owners' "
                "rows"
            )
        if not len(numbers.values):
            raise InputError(f"{model} has no row of weights")
        return Function(numbers.values, table.scale, numbers.ids, numbers.columns)
    if replace(table, scale=None) != TableOptions():
        raise InputError("the options for reading a table can only be used with --model")
    listed = None if weights is None else list(map(_number, weights.split(",")))
    return Function(Sum(listed), table.scale)


def load_own(name: str, path: Path, kind: str, *kinds: str, **place: Any) -> tuple[Any, Any]:
    """As `load`, for a file that must be of the scheme with this name."""
    scheme, obj = load(path, kind, *kinds, **place)
    if scheme.name != name:
        raise MismatchError(f"{path} is a file of {scheme.name}, and not of {name}")
    return scheme, obj


def write_made(make: Callable[[], Stored], output: Path, protect: bool, force: bool) -> None:
    """Opens the output and asks for its passphrase first, since `make` uses up a scope."""
    with open_output(output, secret=True, force=force) as file:
        passphrase = new_passphrase(output) if protect else None
        file.write(dumps(make(), passphrase=passphrase))
