"""`pfe timelock`: witness encryption to a round of drand's quicknet. It makes no network call."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from pfe_framework import InputError, scheme
from pfe_framework.commands import (
    Backend,
    Force,
    Output,
    Quiet,
    Source,
    Threads,
    ends,
    note,
)

app = typer.Typer(no_args_is_help=True)

PUBLIC_KEY = bytes.fromhex(
    "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451"
    "0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
)
GENESIS, PERIOD = datetime.fromtimestamp(1692803367, UTC), timedelta(seconds=3)
LAST_ROUND = (datetime.max.replace(tzinfo=UTC) - GENESIS) // PERIOD + 1


def round_at(text: str) -> int:
    """The first round that is due at this time or later."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--at takes a time such as 2030-01-01T00:00Z, not {text!r}") from None
    if time.tzinfo is None:
        raise InputError("--at needs a time of day and a zone, such as T00:00Z or T09:30+01:00")
    return max(-((GENESIS - time) // PERIOD), 0) + 1


@app.command()
def encrypt(
    file: Source,
    output: Output,
    number: Annotated[int | None, typer.Option("--round", metavar="N", help="The round.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Or a time with its zone, rounded up.")
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Lock a file until a round's signature is published."""
    if (number is None) == (at is None):
        raise InputError("give either --round or --at")
    number = (number or 0) if at is None else round_at(at)
    if not 1 <= number <= LAST_ROUND:
        raise InputError(f"rounds go from 1 to {LAST_ROUND}, in the year 9999")
    due = GENESIS + (number - 1) * PERIOD
    label = f"round {number} of drand's quicknet, due {due:%Y-%m-%dT%H:%M:%SZ}"
    scheme("swe", backend, threads=threads).encrypt_file(
        [PUBLIC_KEY],
        *ends(file, output, force=force, binary=True),
        tag=hashlib.sha256(number.to_bytes(8)).digest(),
        threshold=1,
        label=label,
        progress=not quiet,
    )
    if due <= datetime.now(UTC):
        note(f"warning: {label}, is in the past, so anyone can open the file now")
    elif not quiet:
        note(f"Locked until {label}")


def _signature_in(beacon: Path) -> str:
    try:
        signature = json.loads(beacon.read_bytes())["signature"]
    except (ValueError, LookupError, TypeError, RecursionError):
        signature = None
    if not isinstance(signature, str):
        raise InputError(f'{beacon} is not a round of drand: JSON with a "signature" in hex')
    return signature


@app.command()
def decrypt(
    file: Source,
    output: Output,
    signature: Annotated[str | None, typer.Option(metavar="HEX", help="The round's.")] = None,
    beacon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Or the round, as drand's JSON.")
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Open a file with its round's signature. pfe inspect shows the round."""
    if (signature is None) == (beacon is None):
        raise InputError("give either --signature or --beacon")
    scheme("swe", backend, threads=threads).decrypt_file(
        [signature if beacon is None else _signature_in(beacon)],
        *ends(file, output, str(beacon or ""), force=force, binary=False),
        progress=not quiet,
    )
