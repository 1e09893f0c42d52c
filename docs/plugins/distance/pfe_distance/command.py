"""`pfe distance`."""

from pathlib import Path
from typing import Annotated

import typer

import pfe_framework as pfe
from pfe_framework import commands
from pfe_framework.commands import Backend, Force, Output, Quiet

from . import distance_from


def distance(
    master: Annotated[Path, typer.Argument(help="The master key of a quadratic scheme.")],
    point: Annotated[str, typer.Option(metavar="A,B,...", help="Whole numbers.")],
    output: Output,
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Make a key that opens each row (1, x) to the squared distance of x from a point."""
    commands.check_output(output, master, force=force)
    try:
        numbers = [int(text) for text in point.split(",")]
    except ValueError:
        raise pfe.InputError("--point takes whole numbers, such as 3,-4") from None
    scheme, secret = commands.load(master, "master-key", backend=backend)
    if not any(s.name == scheme.name and s.family == "quadratic" for s in pfe.schemes()):
        raise pfe.MismatchError(f"{scheme.name} is not a quadratic scheme; see pfe schemes")
    if len(numbers) != secret.n - 1:
        raise pfe.ShapeError(f"--point needs {secret.n - 1} numbers, not {len(numbers)}")
    commands.save(scheme.keygen(secret, distance_from(numbers)), output, force=force)
    if not quiet:
        commands.note("The key shows its point to whoever holds it.")
