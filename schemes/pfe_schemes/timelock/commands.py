"""`pfe timelock`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from pfe_framework import Error, InputError, scheme
from pfe_framework.commands import Backend, Force, Output, Quiet, Source, Threads, ends, note

from .beacons import directions

app = typer.Typer(no_args_is_help=True)

_STANDARD = Path("-")
_TLOCK_SUFFIXES = ".age", ".tle"
_MOST_BEACON_BYTES = 1 << 20


@app.command()
def encrypt(
    file: Source,
    output: Output,
    number: Annotated[
        int | None,
        typer.Option("--round", metavar="N", help="Lock until the drand round with this number."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Lock until this time, such as 2030-01-01T00:00Z. It needs a time zone.",
        ),
    ] = None,
    duration: Annotated[
        str | None,
        typer.Option(
            "--in",
            metavar="DURATION",
            help="Lock for this long from now, such as 30d. The units are s, m (minutes), h, d, "
            "w, M (months) and y.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="tlock|pfe",
            help="The output's format. drand's tle and tlock-js can open tlock, but not pfe. "
            "Default: tlock if the output is named .age or .tle, and otherwise pfe.",
        ),
    ] = None,
    armor: Annotated[
        bool,
        typer.Option("--armor", "--armour", "-a", help="Write the tlock format as ASCII text."),
    ] = False,
    allow_past: Annotated[
        bool,
        typer.Option(
            "--allow-past", help="Accept a time that has passed. Anyone can then open the file."
        ),
    ] = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Lock a file until a chosen time.

    Give one of --in, --at and --round. Nobody can open the file before then, not even you. After
    that, anyone who has the file can open it with the beacon, a signature that the drand network
    publishes for that moment, or round.

    \b
    Example:
      pfe timelock encrypt will.pdf -o will.age --in 30d
    """
    if [number, at, duration].count(None) != 2:
        raise InputError("give either --round, --at or --in, to say when the file may be opened")
    if format is None:
        format = "tlock" if armor or output.name.lower().endswith(_TLOCK_SUFFIXES) else "pfe"
    timelock = scheme("timelock", backend, threads=threads)
    source, destination = ends(file, output, force=force, binary=not armor)
    until = timelock.encrypt_file(
        source,
        destination,
        round=number,
        at=at,
        duration=duration,
        format=format,
        armor=armor,
        allow_past=allow_past,
        progress=not quiet,
    )
    if not quiet and not until._is_past:
        note(f"Locked until {until}")
        note(f"Its beacon will be at {until.url}")
        if format == "pfe":
            note("Only pfe opens this format. For tle and tlock-js, use --format tlock")


def _read_beacon(path: Path) -> bytes:
    if path == _STANDARD and not path.exists():
        return sys.stdin.buffer.read(_MOST_BEACON_BYTES)
    if str(path).startswith(("http:", "https:")) and not path.exists():
        raise InputError(
            "pfe makes no network call; download the beacon, and give its file, or - for standard "
            "input"
        )
    with path.open("rb") as file:
        return file.read(_MOST_BEACON_BYTES)


def _advice(timelock: Any, file: Path) -> str:
    """Returns which beacon a file needs, or "" if finding out would mean waiting for a pipe."""
    with contextlib.suppress(Error, OSError):
        if os.path.isfile(file):
            return f"; {directions(timelock.round_of(file))}"
    return ""


@app.command()
def decrypt(
    file: Source,
    output: Output,
    signature: Annotated[
        str | None,
        typer.Option(
            metavar="HEX", help="Only the beacon's signature, as hex, instead of --beacon."
        ),
    ] = None,
    beacon: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The JSON file that you downloaded from the round's URL. Use - for standard "
            "input.",
        ),
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Open a timelocked file, once its time has come.

    pfe makes no network calls, so download the beacon yourself. pfe inspect shows its URL.

    \b
    Example:
      pfe timelock decrypt will.age -o will.pdf --beacon round.json
    """
    timelock = scheme("timelock", backend, threads=threads)
    if (signature is None) == (beacon is None):
        raise InputError(f"give either --signature or --beacon{_advice(timelock, file)}")
    if file == beacon == _STANDARD and not _STANDARD.exists():
        raise InputError("only one input can be standard input")
    source, destination = ends(file, output, str(beacon or ""), force=force, binary=False)
    given = cast(str, signature) if beacon is None else _read_beacon(beacon)
    timelock.decrypt_file(given, source, destination, progress=not quiet)
