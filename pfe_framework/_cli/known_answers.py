"""`pfe known-answers`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .._api.known_answers import new_known_answers
from .._core.errors import InputError
from . import outputs
from .common import Quiet, notes


def known_answers(
    scheme: Annotated[str, typer.Argument(help="The name of a plugin's scheme.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to write.")
    ],
    force: outputs.Force = False,
    quiet: Quiet = False,
) -> None:
    """Write what a scheme makes from fixed seeds, for pfe conformance to hold it to.

    The answers come from the scheme as it is now. They show later changes and differences between
    backends, and show that it is right only once another implementation agrees with them.
    """
    if output.is_file() and not force:
        raise InputError(
            f"{output} exists, and new answers would agree with any mistake made since. Pass "
            "--force if you have changed the scheme on purpose"
        )
    outputs.check_output(output, force=force)
    text = json.dumps(new_known_answers(scheme, None), indent=1) + "\n"
    with outputs.open_outputs(outputs.Target(output, binary=False), force=force) as (file,):
        file.write(text.encode())
    notes(quiet)("Set known_answers in the scheme's class to this file's path.")
