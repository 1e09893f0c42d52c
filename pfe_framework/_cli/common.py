"""What the commands share: options, notes and tables."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from .._core.errors import InputError
from .._core.printable import printable
from .._core.registry.discovery import plugin_problems


def file_path(text: str) -> Path:
    """Parses a file's path. `Path` would drop a last slash, and so take a folder for a file."""
    if str(text).endswith("/"):
        raise typer.BadParameter("give the name of a file, not of a folder")
    return Path(text)


Backend = Annotated[
    str | None,
    typer.Option(
        "--backend",
        metavar="NAME",
        help="Which implementation does the arithmetic; see pfe backends. Default: PFE_BACKEND, "
        "or else the fastest on the CPU.",
    ),
]
"""The annotation for a `--backend` option."""
CurveName = Annotated[
    str | None,
    typer.Option(
        "--curve",
        metavar="NAME",
        help="The elliptic curve: bls12-381 (the default), or the weaker bn254.",
    ),
]
"""The annotation for a `--curve` option."""
Threads = Annotated[
    int | None,
    typer.Option(
        "--threads", min=1, metavar="N", help="How many threads to use. Default: all cores."
    ),
]
"""The annotation for a `--threads` option."""
Output = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FILE", parser=file_path, help="The file to write."),
]
"""The annotation for an `--output` option."""
TableFile = Annotated[
    Path,
    typer.Argument(
        help="A table of numbers: CSV, TSV, .npy, Parquet or .xlsx. Use - for standard input."
    ),
]
Quiet = Annotated[
    bool,
    typer.Option(
        "--quiet", "-q", help="Print no progress bars or notes. Warnings are still printed."
    ),
]
"""The annotation for a `--quiet` option."""
Scope = Annotated[
    str | None,
    typer.Option(
        "--scope",
        metavar="NAME",
        help="With several owners: a name for this round of data, such as 2027-01. A key decrypts "
        'only the rows of its own scope. For a key that lasts, give "".',
    ),
]
"""The annotation for a `--scope` option."""
AllowMore = Annotated[
    bool,
    typer.Option(
        "--allow-more",
        help="With several owners: allow a second function in the same scope. Comparing two "
        "results can reveal one owner's values.",
    ),
]
"""The annotation for an `--allow-more` option."""
AllowDisclosure = Annotated[
    bool,
    typer.Option(
        "--allow-disclosure",
        help="Go on, even if the results would let someone work out a data owner's rows.",
    ),
]
"""The annotation for an `--allow-disclosure` option."""


def given(**options: object) -> dict[str, Any]:
    """Returns the options that the user set. A family that has no use for one refuses it."""
    return {name: value for name, value in options.items() if value not in (None, False)}


def number(text: str, option: str) -> int | float:
    """Parses an option's value. An integer never passes through a float."""
    for convert in (int, float):
        with contextlib.suppress(ValueError):
            return convert(text)
    raise InputError(f"{option} takes numbers such as 1000 or 2.5e-3, not {text!r}")


def parse_bounds(given: tuple[str, str] | None) -> tuple[float, float] | None:
    """Parses the value of a `--bounds` option."""
    return (number(given[0], "--bounds"), number(given[1], "--bounds")) if given else None


def note(message: str) -> None:
    """Prints a line on standard error, with control characters escaped."""
    print(printable(message), file=sys.stderr)


def notes(quiet: bool) -> Callable[[str], None]:
    """Returns `note`, or with `quiet` a function that prints nothing."""
    return (lambda message: None) if quiet else note


def warn_of_plugins() -> None:
    """Says which plugins failed to load, or repeat a name."""
    for problem in plugin_problems():
        note(f"warning: {problem}")


def confirm(question: str, otherwise: str) -> None:
    """Asks a question at the terminal, and raises `InputError` unless the answer is yes.

    `otherwise` tells a user who has no terminal what to do.
    """
    if not sys.stdin.isatty():
        raise InputError(f"there is no terminal on which to ask for confirmation; {otherwise}")
    note(f"{question} Type yes or no:")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("the answer was not yes, so nothing was written")


def print_table(rows: Sequence[Sequence[str]], right: int = 0) -> None:
    """Prints rows in aligned columns. The last `right` columns are aligned to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = "<" * (len(widths) - right) + ">" * right
    for row in cells:
        padded = (f"{c:{side}{w}}" for c, side, w in zip(row, sides, widths, strict=True))
        print("  ".join(padded).rstrip())
