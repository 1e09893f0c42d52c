"""`pfe enrol`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pfe_framework.commands import Quiet, confirm, load, note


def enrol(
    key: Annotated[Path, typer.Argument(help="Your client key.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even at a terminal.")] = False,
    quiet: Quiet = False,
) -> None:
    """Let a client key from elsewhere work on this machine.

    The ledger records what a key has encrypted and approved, and a key works only with a ledger
    that knows it. Enrol each key in one ledger only. If the key has been used with another ledger,
    or its ledger was lost, use only new scopes from now on.
    """
    scheme, client = load(key, "client-key")
    note(
        f"warning: the ledger {scheme.ledger.path} cannot know what this key did with any other. "
        "Two rows under one id and scope show their difference to anyone, and two keys in one "
        "scope can show your rows. So use the key with this ledger alone, and if it has been used "
        "elsewhere, only in new scopes"
    )
    if sys.stdin.isatty() and not yes:
        confirm("Enrol it?", "pass --yes")
    scheme.enrol(client)
    if not quiet:
        note(f"{key} is enrolled")
