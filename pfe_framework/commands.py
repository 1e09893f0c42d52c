"""What you need to add a command to `pfe` from a plugin.

A command is a Typer function. Results go to standard output, and notes to standard error. If a
command raises `pfe.Error` or `OSError`, `pfe` prints one line and exits with status 1. A path of
`-` stands for standard input or output.
"""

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
from ._cli.files import Protect, ask_passphrase, load, load_empty, naming, new_passphrase
from ._cli.model_options import read_sample
from ._cli.outputs import Force, check_output, open_output, save, save_all
from ._cli.setup_shape import Sources, read_shape, read_weights
from ._cli.tables import read_table, reads_table
from ._cli.whole_files import Public, Source, ends, load_material, write_secret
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
    "read_sample",
    "read_shape",
    "read_table",
    "read_weights",
    "reads_table",
    "save",
    "save_all",
    "write_secret",
]
