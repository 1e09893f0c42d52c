"""What commands write: never over an input, and never over a key without --force."""

import contextlib
import itertools
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, BinaryIO, NamedTuple, TextIO

import typer

from .._base.errors import FormatError, InputError
from .._format.atomic import Destination, File, GuardedPath, writing_all
from .._format.descriptors import Descriptor, check_descriptor, descriptor_of
from .._format.header import IRREPLACEABLE, IRREPLACEABLE_KINDS, pack_text
from .._format.segments import MAGIC, SEGMENT_BYTES, Reader
from .files import STANDARD

Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Overwrite the output even if it holds a master key or a secret key."
    ),
]
"""The annotation for a `--force` option."""


def _status(path: Path, standard: TextIO) -> os.stat_result | None:
    with contextlib.suppress(OSError, ValueError):
        return os.fstat(standard.fileno()) if path == STANDARD else path.stat()
    return None


def _same_file(output: Path, other: Path, standard: TextIO) -> bool:
    """`standard` is the stream that the other path stands for, if it is a dash."""
    first, second = _status(output, sys.stdout), _status(other, standard)
    if first and second:
        return os.path.samestat(first, second) and stat.S_ISREG(first.st_mode)
    return STANDARD not in (output, other) and os.path.realpath(output) == os.path.realpath(other)


def _is_irreplaceable(file: BinaryIO) -> bool:
    """Whether a file holds a key that cannot be made again, even if it is damaged."""
    if file.read(len(MAGIC)) != MAGIC:
        return False
    file.seek(0)
    try:
        header = Reader(file).header
        return IRREPLACEABLE in header or header.text("kind") in IRREPLACEABLE_KINDS
    except FormatError:
        file.seek(0)
        start = file.read(SEGMENT_BYTES)
        return any(pack_text(mark) in start for mark in (IRREPLACEABLE, *IRREPLACEABLE_KINDS))


def _is_our_database(file: BinaryIO) -> bool:
    """SQLite keeps an application's mark at byte 68. Ours start with PFE."""
    file.seek(0)
    start = file.read(71)
    return start.startswith(b"SQLite format 3\0") and start[68:] == b"PFE"


def _keep_keys(path: str) -> None:
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if _is_irreplaceable(file):
                raise InputError(
                    f"{path} is a master or secret key, and what was encrypted for it would be "
                    "lost if it were overwritten; choose another path, or pass --force"
                )
            if _is_our_database(file):
                raise InputError(
                    f"{path} is one of pfe's own databases, such as a ledger or an index, and "
                    "cannot be made again; choose another path, or pass --force"
                )


def _keep_nothing(path: str) -> None:
    """Unlike no guard at all, this makes the write wait its turn."""


def check_output(path: Path | None, *others: Path | None, force: bool = False) -> None:
    """Refuses an output that is also one of the inputs, or that is an irreplaceable key.

    Call it before opening anything, which could take the number in a path such as /dev/fd/3.
    """
    inputs = [other for other in others if other is not None]
    if inputs.count(STANDARD) > 1:
        raise InputError("only one input can be standard input")
    for other in inputs:
        check_descriptor(str(other), write=False)
    path = path or STANDARD
    if any(_same_file(path, other, sys.stdin) for other in inputs):
        raise InputError(
            f"{_output_name(path)} is also an input of this command; choose another output"
        )
    check_descriptor(str(path), write=True)
    if force:
        return
    if path != STANDARD:
        _keep_keys(str(path))
    elif _same_file(path, Path("/dev/stdout"), sys.stdout):  # as after >> master.pfe
        with contextlib.suppress(OSError):
            _keep_keys("/dev/stdout")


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
    """What to give to `writing`, which then replaces an irreplaceable key only with `force`."""
    path = target.path or STANDARD
    if path != STANDARD:
        return GuardedPath(path, _keep_nothing if force else _keep_keys)
    if target.binary and sys.stdout.isatty():
        raise InputError("the output is binary; give a file with -o, or redirect it")
    sys.stdout.buffer.write(b"")  # fails now if it is closed
    return sys.stdout.buffer


def open_outputs(
    *targets: Target, force: bool = False
) -> contextlib.AbstractContextManager[list[BinaryIO]]:
    """A file for each target. If the block or any write fails, every old file stays as it was."""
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

    Without `force` it never replaces a master or secret key, even one that appears during the
    block.
    """
    with open_outputs(Target(path, secret, binary), force=force) as (file,):
        yield file
