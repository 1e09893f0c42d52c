"""The files that commands read, and passphrases."""

import contextlib
import getpass
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from .._api.storage import stream_of
from .._core.errors import DecryptionError, Error, FormatError, InputError, MismatchError
from .._core.printable import printable
from .._core.registry.discovery import registry
from .._core.storage.atomic import File, reading
from .._core.storage.segments import Reader
from .._core.stored import scheme_of
from .._functional.batches import Ciphertext
from .._functional.family import SomeFamily
from .._functional.scheme import FunctionalScheme
from .._functional.setups import Member
from .other_formats import recognise

STANDARD = Path("-")
Protect = Annotated[
    bool,
    typer.Option(
        "--protect",
        help="Encrypt the output with a passphrase, which is taken from PFE_PASSPHRASE or asked "
        "for.",
    ),
]
"""The annotation for a `--protect` option."""


def passphrase_variable() -> str | None:
    return os.environ.get("PFE_PASSPHRASE") or None


def ask_passphrase(path: Path, *, new: bool = False) -> str:
    """Returns `PFE_PASSPHRASE`, or else prompts for a file's passphrase: twice, if it is `new`."""
    if given := passphrase_variable():
        return given
    if not (sys.stdin.isatty() or sys.stderr.isatty()):
        raise DecryptionError(
            "a passphrase is needed, and there is no terminal; set PFE_PASSPHRASE"
        )
    try:
        prompt = f"{'New passphrase' if new else 'Passphrase'} for {path}: "
        passphrase = getpass.getpass(printable(prompt))
        if new and getpass.getpass("Again: ") != passphrase:
            raise InputError("the two passphrases differ")
    except EOFError:
        raise InputError("no passphrase was typed") from None
    return passphrase


def new_passphrase(path: Path) -> str:
    """Returns `PFE_PASSPHRASE`, or else prompts twice for an output's new passphrase."""
    return ask_passphrase(path, new=True)


@contextlib.contextmanager
def naming(*paths: Path, sort: type[Error] = Error) -> Iterator[None]:
    """A context manager that puts a file's name before the message of any error of class `sort`.

    With several paths, it names those that a `MismatchError`'s `inputs` point to.
    """
    try:
        yield
    except sort as error:
        places = error.inputs if isinstance(error, MismatchError) else ()
        named = paths if len(paths) == 1 else [paths[i] for i in places]
        if not named:
            raise
        names = ("standard input" if path == STANDARD else str(path) for path in named)
        raise type(error)(f"{' and '.join(names)}: " + error._wording) from None


def source(path: Path) -> File:
    """Returns what to give to `reading`: the path, or standard input."""
    return sys.stdin.buffer if path == STANDARD else path


def _named(kind: str) -> str:
    article = "an" if kind.startswith(tuple("aeio")) else "a"
    return f"{article} {kind.replace('-', ' ')}"


def hint(reader: Reader) -> str:
    """Returns the end of a message about a file in the wrong place: which command takes it."""
    scheme = reader.header.text("scheme")
    plugin = registry().formats.records.get(scheme)
    if plugin and plugin.hint:
        return f"; {plugin.hint(reader.header.text('kind'))}"
    return f"; see pfe {scheme} --help" if scheme in registry().commands.records else ""


def check_kind(reader: Reader, *kinds: str) -> None:
    kind = reader.header.text("kind")
    if kind not in kinds:
        needed = " or ".join(map(_named, kinds))
        raise MismatchError(f"it holds {_named(kind)}, where {needed} is needed{hint(reader)}")


def unlock(reader: Reader, path: Path, *kinds: str) -> None:
    """Refuses a file of any other kind, and asks for its passphrase if it has one."""
    check_kind(reader, *kinds)
    if reader.protected:
        reader.passphrase = ask_passphrase(path)


@contextlib.contextmanager
def open_reader(path: Path, *kinds: str, opened: BinaryIO | None = None) -> Iterator[Reader]:
    """Opens a file of one of these kinds, with its passphrase; or of any kind, without."""
    with reading(opened or source(path)) as file:
        with naming(path):
            if foreign := recognise(file):
                name, kind = next(iter(foreign.rows), ("", ""))
                what = f", but {_named(kind)}" if name == "kind" else ""
                raise FormatError(f"this is not a pfe file{what}; see pfe {foreign.command} --help")
            reader = Reader(file)
            if kinds:
                unlock(reader, path, *kinds)
        yield reader


def load(
    path: Path,
    kind: str,
    *kinds: str,
    backend: str | None = None,
    threads: int | None = None,
    opened: BinaryIO | None = None,
) -> tuple[Any, Any]:
    """Loads a pfe file, and asks for its passphrase if it has one and `PFE_PASSPHRASE` is not set.

    Args:
        path: The file, or `-` for standard input.
        kind: The kind of object that the file must hold, such as "master-key" or "ciphertext".
        *kinds: Other kinds that are accepted too.
        backend: The value of the command's `--backend`.
        threads: The value of the command's `--threads`.
        opened: The file, if it is open already. A pipe opens only once.

    Returns:
        The file's scheme, and the object.

    Raises:
        MismatchError: The file holds another kind of object.
    """
    with open_reader(path, kind, *kinds, opened=opened) as reader, naming(path):
        scheme = scheme_of(reader, backend, threads)
        return scheme, scheme.restore(reader)


def load_key(
    path: Path,
    backend: str | None,
    threads: int | None,
    kinds: Callable[[SomeFamily], Sequence[type[Member]]],
) -> tuple[FunctionalScheme, Any]:
    """Returns a file's scheme, and its object, which must be of a kind that its family names."""
    with open_reader(path) as reader, naming(path):
        scheme = scheme_of(reader, backend, threads)
        if not isinstance(scheme, FunctionalScheme):
            raise MismatchError(f"it is a file of {scheme.name}{hint(reader)}")
        unlock(reader, path, *(cls.kind for cls in kinds(scheme.family)))
        return scheme, scheme.restore(reader)


def load_empty(path: Path) -> Any:
    """Reads only the header of a file of ciphertexts, and returns a matching batch with no rows."""
    with open_reader(path, Ciphertext.kind) as reader, naming(path):
        return stream_of(reader, Ciphertext, None, None)[1].like
