"""The `pfe` command. Results go to standard output; progress and notes go to standard error."""

import gc
import os
import sys
import warnings
from typing import Annotated, Any

import typer

from .. import __version__
from .._core.errors import Error
from .common import note
from .lazy_commands import LazyCommands
from .standard_streams import standard_streams

app = typer.Typer(
    cls=LazyCommands,
    help="Functional encryption: a key reveals one function of encrypted data, and nothing else. "
    "The usual order is setup, encrypt, keygen, decrypt. To see it work, run pfe demo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, which hold secrets
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pfe-framework {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    note(f"warning: {message}")


def _describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        place = "" if error.filename is None else f"{os.fsdecode(error.filename)}: "
        return place + error.strerror
    if isinstance(error, Error):
        return error._wording.in_commands
    return str(error) or "there is not enough memory"


def main() -> None:
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            with standard_streams():
                app(prog_name="pfe")
        except (Error, OSError, MemoryError) as error:
            note(f"error: {_describe(error)}")
            sys.exit(1)


def start() -> None:
    """Runs `main` as a program."""
    gc.freeze()  # so that no collection, nor the exit, walks through all that was imported
    main()
