"""What commands write: never over an input or a secret key, and over a file only with --force."""

import contextlib
import itertools
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, BinaryIO, NamedTuple, TextIO

import typer

from .._core.errors import InputError
from .._core.storage.atomic import Destination, File, GuardedPath, writing_all
from .._core.storage.descriptors import Descriptor, check_descriptor, descriptor_of, is_stream
from .._core.storage.irreplaceable import irreplaceable_content
from .._core.stored import Stored, write
from . import terminal
from .files import STANDARD, new_passphrase

Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace the output if it exists. A master or secret key is never replaced."
    ),
]
"""The annotation for a `--force` option."""


def _status(path: Path, standard: TextIO) -> os.stat_result | None:
    with contextlib.suppress(OSError, ValueError):
        return os.fstat(standard.fileno()) if path == STANDARD else path.stat()
    return None


def _same_file(output: Path, other: Path, standard: TextIO) -> bool:
    """Returns whether both paths lead to one file. If `other` is a dash, it means `standard`."""
    first, second = _status(output, sys.stdout), _status(other, standard)
    if first and second:
        return os.path.samestat(first, second) and stat.S_ISREG(first.st_mode)
    return STANDARD not in (output, other) and os.path.realpath(output) == os.path.realpath(other)


def _keep_irreplaceable(path: str) -> None:
    if content := irreplaceable_content(path):
        raise InputError(
            f"{path} holds {content}, which cannot be made again, so no command writes over it; "
            "choose another path, or move that file away first"
        )


def _keep_content(path: str) -> None:
    _keep_irreplaceable(path)
    if os.path.isfile(path) and os.path.getsize(path):
        raise InputError(f"{path} exists; choose another path, or pass --force to replace it")


def check_inputs(path: Path, *others: Path | None) -> None:
    """Refuses inputs that cannot all be read, or of which one is the output at `path`."""
    inputs = [other for other in others if other is not None]
    if inputs.count(STANDARD) > 1:
        raise InputError("only one input can be standard input")
    for other in inputs:
        check_descriptor(str(other), write=False)
    if any(_same_file(path, other, sys.stdin) for other in inputs):
        raise InputError(
            f"{_output_name(path)} is also an input of this command; choose another output"
        )


def check_output(path: Path | None, *others: Path | None, force: bool = False) -> None:
    """Refuses an output that is an input or a secret key, or without `force` any with content.

    Call it before opening anything, which could take the number in a path such as /dev/fd/3.
    """
    path = path or STANDARD
    check_inputs(path, *others)
    check_descriptor(str(path), write=True)
    if path == STANDARD:
        if _same_file(path, Path("/dev/stdout"), sys.stdout):  # as after >> master.pfe
            with contextlib.suppress(OSError):
                _keep_irreplaceable("/dev/stdout")
    elif force or is_stream(str(path)):
        _keep_irreplaceable(str(path))
    else:
        _keep_content(str(path))


def is_standard_output(path: Path) -> bool:
    return path == STANDARD or descriptor_of(str(path)) == Descriptor(1, is_ours=True)


def _output_name(path: Path) -> str:
    return "standard output" if path == STANDARD else str(path)


class Target(NamedTuple):
    """An output of a command. None and a dash stand for standard output."""

    path: Path | None
    secret: bool = False
    """Whether only its owner may read it."""
    binary: bool = True
    """Whether to keep it from a terminal."""


def destination(target: Target, *, force: bool) -> File:
    """Returns what to give to `writing`, which then replaces a file only with `force`."""
    path = target.path or STANDARD
    if terminal.is_terminal(path):
        if target.binary:
            raise InputError("the output is binary; give a file with -o, or redirect it")
        return terminal.escaping(path)
    if path != STANDARD:
        return GuardedPath(path, _keep_irreplaceable if force else _keep_content)
    sys.stdout.buffer.write(b"")  # fails now if it is closed
    return sys.stdout.buffer


def open_outputs(
    *targets: Target, force: bool = False
) -> contextlib.AbstractContextManager[list[BinaryIO]]:
    """Opens a file for each target. If anything fails, every old file stays as it was."""
    paths = [target.path or STANDARD for target in targets]
    for first, second in itertools.combinations(paths, 2):
        if is_standard_output(first) and is_standard_output(second):
            raise InputError("only one of the two outputs can go to standard output")
        if _same_file(first, second, sys.stdout):
            raise InputError(
                f"{_output_name(first)} is given for both of this command's outputs; choose a "
                "different path for each"
            )
    return writing_all(*(Destination(destination(t, force=force), t.secret) for t in targets))


@contextlib.contextmanager
def open_output(
    path: Path | None, *, secret: bool = False, binary: bool = True, force: bool = False
) -> Iterator[BinaryIO]:
    """A context manager for an output file or `-`. Nothing is written unless the block succeeds.

    It replaces a file that has content only with `force`, and never a master or secret key, even
    one that appears during the block. On a terminal, `binary` output is refused, and any other has
    its control characters escaped.
    """
    with open_outputs(Target(path, secret, binary), force=force) as (file,):
        yield file


def save(obj: Stored, path: Path, *, protect: bool = False, force: bool = False) -> None:
    """Saves an object as `pfe.save` does, but replaces a file only as `open_output` does.

    With `protect`, it asks for a new passphrase.
    """
    passphrase = new_passphrase(path) if protect else None
    with open_output(path, secret=obj.secret, force=force) as file:
        write(obj, file, passphrase)


def save_all(outputs: Sequence[tuple[Stored, Path]], *, force: bool = False) -> None:
    """Saves several objects as `save` does, each to its path: all of them, or none."""
    targets = (Target(path, obj.secret) for obj, path in outputs)
    with open_outputs(*targets, force=force) as files:
        for (obj, _), file in zip(outputs, files, strict=True):
            write(obj, file)


@contextlib.contextmanager
def open_results(path: Path | None, *, force: bool) -> Iterator[BinaryIO]:
    """Opens the output for decrypted results, which hold other parties' ids and names."""
    with open_output(path, secret=True, binary=False, force=force) as file:
        yield file
        if is_standard_output(path or STANDARD):
            terminal.check_piped_results(file)
