"""What the commands on whole files share: `pfe swe`, `pfe timelock` and `pfe ecies`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from .._base.errors import InputError
from .._base.hexadecimal import to_raw
from .._format.atomic import File
from .._format.blocks import MAGIC
from .._plugins.stored import write
from . import files

Source = Annotated[Path, typer.Argument(metavar="FILE", help="- for standard input.")]
Public = Annotated[
    Path | None, typer.Option("--public", metavar="FILE", help="Also write the public key.")
]
_MOST_KEY_BYTES = 1 << 16


def ends(source: Path, output: Path, *keys: str, force: bool, binary: bool) -> tuple[File, File]:
    """What to read and what to write, once it is clear that nothing will be lost."""
    files.check_output(output, source, *map(Path, filter(os.path.exists, keys)), force=force)
    if output == files.STANDARD and binary:
        files.refuse_terminal()
    return (
        sys.stdin.buffer if source == files.STANDARD else source,
        sys.stdout.buffer if output == files.STANDARD else output,
    )


def material(argument: str, backend: str | None, *kinds: str) -> Any:
    """A key or signature: a file of ours, a file of hex, PEM or raw bytes, or else hex itself."""
    if not os.path.exists(argument):
        with contextlib.suppress(InputError):
            return to_raw(argument, "")
    with open(argument, "rb") as file:
        data = file.read(_MOST_KEY_BYTES)
    if data.startswith(MAGIC):
        return files.load(Path(argument), backend, None, *kinds)[1]
    with contextlib.suppress(UnicodeError):
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
        if text.isascii() and "".join(text.split()).isprintable():
            return text
    return data


def write_secret(
    secret: Any, output: Path, public: Path | None, protect: bool, force: bool
) -> None:
    """A new secret or master key, and perhaps its public key. If either fails, neither appears."""
    if output == public == files.STANDARD:
        raise InputError("only one of the two keys can go to standard output")
    files.check_output(output, force=force)
    files.check_output(public, output, force=force)
    protect = protect or files.passphrase_variable() is not None
    passphrase = files.ask_passphrase(output, new=True) if protect else None
    with contextlib.ExitStack() as stack:
        if public:
            write(secret.public_key, file := stack.enter_context(files.open_output(public)))
            file.flush()
        write(secret, stack.enter_context(files.open_output(output, secret=True)), passphrase)
