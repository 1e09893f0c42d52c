"""The options with which the commands of both schemes choose what a key computes."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import pfe_framework as pfe
from pfe_framework import InputError, MismatchError, Sum
from pfe_framework.commands import TableOptions, read_weights
from pfe_framework.plugin import Scale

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


class ChosenFunction(NamedTuple):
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
) -> "ChosenFunction | pfe.LinearModel":
    """Returns what --sum, --weights or --model asks for. `whole` knows all clients' columns."""
    if [summed, weights is not None, model is not None].count(True) != 1:
        raise InputError("give one of --sum, --weights and --model")
    if model is not None:
        numbers = read_weights(model, whole.n, table, whole.columns, quiet=quiet)
        if not isinstance(numbers, tuple):
            if isinstance(numbers, pfe.LinearModel):
                return numbers
            raise MismatchError(
                f"{model} is not a linear model, and only linear models can score several owners' "
                "rows"
            )
        if not len(numbers.values):
            raise InputError(f"{model} has no row of weights")
        return ChosenFunction(numbers.values, table.scale, numbers.ids, numbers.columns)
    if replace(table, scale=None) != TableOptions():
        raise InputError("the options for reading a table can only be used with --model")
    listed = None if weights is None else list(map(_number, weights.split(",")))
    return ChosenFunction(Sum(listed), table.scale)
