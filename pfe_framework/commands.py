"""What you need to add a command to `pfe` from a plugin.

A command is a Typer function. Results go to standard output, and notes to standard error. If a
command raises `pfe.Error` or `OSError`, `pfe` prints one line and exits with status 1. A path of
`-` stands for standard input or output.
"""

from pathlib import Path
from typing import Any

from ._cli import files, whole_files
from ._cli.common import (
    AllowDisclosure,
    AllowMore,
    Backend,
    CurveName,
    Output,
    Quiet,
    Scope,
    Threads,
    confirm,
    note,
    print_table,
)
from ._cli.files import Protect, ask_passphrase, load_empty, naming, new_passphrase
from ._cli.outputs import Force, check_output, open_output
from ._cli.setup_shape import Sources, read_shape, read_weights
from ._cli.tables import read_table, reads_table
from ._cli.whole_files import Public, Source, ends, write_secret
from ._core.stored import Stored, write
from ._tables.options import Options as TableOptions

__all__ = [
    "AllowDisclosure",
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
    "confirm",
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
    """Loads a pfe file, and asks for its passphrase if it has one and `PFE_PASSPHRASE` is not set.

    Args:
        path: The file, or `-` for standard input.
        kind: The kind of object that the file must hold, such as "master-key" or "ciphertext".
        *kinds: Other kinds that are accepted too.
        backend: The value of the command's `--backend`.
        threads: The value of the command's `--threads`.

    Returns:
        The file's scheme, and the object.

    Raises:
        MismatchError: The file holds another kind of object.
    """
    return files.load(path, backend, threads, kind, *kinds)


def load_material(argument: str, kind: str, *kinds: str, backend: str | None = None) -> Any:
    """Loads a key or a signature from an argument that is either a file's name or hex.

    Returns:
        The object, for a pfe file, which must be of one of the given kinds. For any other file, its
            text if it is text, and otherwise its bytes. For hex, the bytes.
    """
    return whole_files.material(argument, backend, kind, *kinds)


def save(obj: Stored, path: Path, *, force: bool = False) -> None:
    """Saves an object as `pfe.save` does, but replaces a file only as `open_output` does."""
    with open_output(path, secret=obj.secret, force=force) as file:
        write(obj, file)
