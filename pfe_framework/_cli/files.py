"""The files that commands read and write, and their passphrases."""

import contextlib
import getpass
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from .._base.errors import DecryptionError, Error, InputError, MismatchError
from .._format.atomic import atomic_write, reading, spooled
from .._format.blocks import MAGIC, Reader
from .._plugins.stored import scheme_of

STANDARD = Path("-")
Force = Annotated[bool, typer.Option("--force", help="Overwrite even a master or secret key.")]
Protect = Annotated[
    bool,
    typer.Option(
        "--protect", help="Seal the output with a passphrase: PFE_PASSPHRASE, or a prompt."
    ),
]
# As the field `kind` is written in a header. The bytes are sought so that a damaged key counts too.
_IRREPLACEABLE = (b"\0\0\0\x0amaster-key", b"\0\0\0\x0asecret-key")


def passphrase_variable() -> str | None:
    return os.environ.get("PFE_PASSPHRASE") or None


def ask_passphrase(path: Path, *, new: bool = False) -> str:
    if given := passphrase_variable():
        return given
    if not (sys.stdin.isatty() or sys.stderr.isatty()):
        raise DecryptionError(
            "a passphrase is needed, and there is no terminal; set PFE_PASSPHRASE"
        )
    passphrase = getpass.getpass(f"{'New passphrase' if new else 'Passphrase'} for {path}: ")
    if new and getpass.getpass("Again: ") != passphrase:
        raise InputError("the two passphrases differ")
    return passphrase


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Says which file an error is about."""
    try:
        yield
    except Error as error:
        raise type(error)(f"{'standard input' if path == STANDARD else path}: {error}") from None


@contextlib.contextmanager
def open_reader(path: Path, *kinds: str) -> Iterator[Reader]:
    """A file of one of these kinds, with its passphrase; or of any kind, without."""
    with reading(sys.stdin.buffer if path == STANDARD else path) as file:
        with naming(path):
            reader = Reader(file)
            if kinds and (kind := reader.header.text("kind")) not in kinds:
                needed = " or a ".join(kinds).replace("-", " ")
                raise MismatchError(
                    f"it holds a {kind.replace('-', ' ')}, where a {needed} is needed"
                )
            if kinds and reader.protected:
                reader.passphrase = ask_passphrase(path)
        yield reader


def load(path: Path, backend: str | None, threads: int | None, *kinds: str) -> tuple[Any, Any]:
    """A file's scheme, and its object."""
    with open_reader(path, *kinds) as reader, naming(path):
        scheme = scheme_of(reader, backend, threads)
        return scheme, scheme.restore(reader)


def _same_file(a: Path, b: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        first, second = (
            os.fstat(sys.stdin.fileno()) if p == STANDARD else p.stat() for p in (a, b)
        )
        return os.path.samestat(first, second) and a.is_file()
    return b != STANDARD and os.path.realpath(a) == os.path.realpath(b)


def check_output(path: Path | None, *others: Path | None, force: bool = False) -> None:
    """Refuses an output that is also one of the other files, or that is an irreplaceable key."""
    if others.count(STANDARD) > 1:
        raise InputError("only one input can be standard input")
    if path is None or path == STANDARD:
        return
    if any(other is not None and _same_file(path, other) for other in others):
        raise InputError(f"{path} is also an input of this command, or its other output")
    if path.is_file() and not force:
        with path.open("rb") as file:
            start = file.read(1024)
        if start.startswith(MAGIC) and any(kind in start for kind in _IRREPLACEABLE):
            raise InputError(
                f"{path} is a master or secret key, and all that was made with it depends on it; "
                "choose another path, or pass --force"
            )


def refuse_terminal() -> None:
    if sys.stdout.isatty():
        raise InputError("the output is binary; give a file with -o, or redirect it")


def open_output(
    path: Path | None, *, secret: bool = False, binary: bool = True
) -> contextlib.AbstractContextManager[BinaryIO]:
    """A file, or standard output, that gets nothing unless the command succeeds."""
    if path is not None and path != STANDARD:
        # A file that has appeared since check_output is not ours to replace.
        return atomic_write(path, secret=secret, overwrite=path.exists() or not secret)
    if binary:
        refuse_terminal()
    return spooled(sys.stdout.buffer)
