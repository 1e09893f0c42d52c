"""What a plugin's command needs. The built-in plugins' commands use nothing else.

A command is a function for Typer. Results go to standard output, and notes to standard error. If it
raises `pfe.Error` or `OSError`, `pfe` prints one line and exits with status 1. A path of `-` stands
for standard input or output.
"""

from pathlib import Path
from typing import Any

from ._cli import files, messages
from ._cli.columns import Sources, read_shape, read_weights
from ._cli.common import (
    AllowMore,
    Backend,
    CurveName,
    Output,
    Quiet,
    Scope,
    Threads,
    note,
    print_table,
)
from ._cli.files import Protect, ask_passphrase, load_empty, naming, new_passphrase
from ._cli.messages import Public, Source, ends, write_secret
from ._cli.outputs import Force, check_output, open_output
from ._cli.tables import read_table, reads_table
from ._plugins.stored import Stored, write
from ._tables.options import Options as TableOptions

__all__ = [
    "AllowMore",
    "Backend",
    "CurveName",
    "Force",
    "Output",
    "Protect",
    "Public",
    "Quiet",
    "Scope",
    "Source",
    "Sources",
    "TableOptions",
    "Threads",
    "ask_passphrase",
    "check_output",
    "ends",
    "load",
    "load_empty",
    "load_material",
    "naming",
    "new_passphrase",
    "note",
    "open_output",
    "print_table",
    "read_shape",
    "read_table",
    "read_weights",
    "reads_table",
    "save",
    "write_secret",
]


def load(
    path: Path, kind: str, *kinds: str, backend: str | None = None, threads: int | None = None
) -> tuple[Any, Any]:
    """The scheme and the object of a file, which must be of one of these kinds.

    A passphrase comes from `PFE_PASSPHRASE`, or else from a prompt.
    """
    return files.load(path, backend, threads, kind, *kinds)


def load_material(argument: str, kind: str, *kinds: str, backend: str | None = None) -> Any:
    """A key or signature in any form: a file of one of these kinds, another file, or hex.

    Gives the object of one of our files, the text of a text file, and otherwise bytes.
    """
    return messages.material(argument, backend, kind, *kinds)


def save(obj: Stored, path: Path, *, force: bool = False) -> None:
    """As `pfe.save`, but it replaces a master or secret key only with `force`."""
    with open_output(path, secret=obj.secret, force=force) as file:
        write(obj, file)
