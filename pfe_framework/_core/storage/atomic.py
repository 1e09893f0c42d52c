"""Outputs that appear whole or not at all, and inputs that can be read twice."""

import contextlib
import io
import os
import select
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, cast

from ..errors import InputError
from .changed_input import unchanged
from .descriptors import can_seek, is_stream, open_stream
from .drafts import Draft, Guard, blaming, keep_any, publish
from .irreplaceable import keep_irreplaceable
from .private_files import make_private
from .spool import open_spool

PathLike = str | os.PathLike[str]
File = PathLike | BinaryIO
"""A path, or an open binary file."""

_COPIED_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class GuardedPath(os.PathLike[str]):
    """A path whose file is replaced only if the guard allows it, at the moment of replacing."""

    path: PathLike
    guard: Guard

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


class Destination(NamedTuple):
    """One output. Only its owner can read a secret one."""

    where: File
    secret: bool = False
    overwrite: bool | None = None


class _Spooled(NamedTuple):
    """An output that waits in a spool, since what is written to a stream cannot be taken back."""

    spool: BinaryIO
    stream: BinaryIO
    path: str | None
    secret: bool


def _guard_of(path: PathLike, overwrite: bool | None) -> Guard | None:
    if overwrite is None:
        return path.guard if isinstance(path, GuardedPath) else keep_irreplaceable
    return None if overwrite else keep_any


def _pour(spool: BinaryIO, stream: BinaryIO, *, secret: bool) -> None:
    """Copies all of a spool to a stream, even to one that takes only a part at a time."""
    if secret:
        make_private(stream)
    spool.seek(0)
    while data := spool.read(_COPIED_AT_ONCE):
        written = stream.write(data)
        while isinstance(stream, io.RawIOBase) and written != len(data):
            data = data[written:]
            if written is None:  # it is full, and set not to block
                select.select([], [stream], [])
            written = stream.write(data)
    stream.flush()


@contextlib.contextmanager
def writing_all(*destinations: Destination) -> Iterator[list[BinaryIO]]:
    """Gives a seekable file for each destination. Its content arrives if the block ends well.

    Streams get theirs first, since that cannot be undone. Then all paths change, or none does.
    """
    files: list[BinaryIO] = []
    drafts: list[Draft] = []
    spools: list[_Spooled] = []
    with contextlib.ExitStack() as stack:
        for where, secret, overwrite in destinations:
            path = None
            if isinstance(where, str | os.PathLike):
                path = os.fsdecode(where)
                if not is_stream(path):
                    draft = Draft(path, secret=secret, guard=_guard_of(where, overwrite))
                    drafts.append(stack.enter_context(contextlib.closing(draft)))
                    files.append(draft.file)
                    continue
                where = stack.enter_context(open_stream(path))
            elif not hasattr(where, "write") or isinstance(where, io.TextIOBase):
                raise InputError(f"expected a path or a binary file, not {type(where).__name__}")
            files.append(stack.enter_context(open_spool()))
            spools.append(_Spooled(files[-1], where, path, secret))
        yield files
        for draft in drafts:
            draft.sync()
            draft.check()
        for output in spools:
            output.spool.flush()
        # Streams that were given open, such as standard output, come after those with a path.
        for spool, stream, path, secret in sorted(spools, key=lambda one: one.path is None):
            with blaming(path) if path else contextlib.nullcontext():
                _pour(spool, stream, secret=secret)
        publish(drafts)


@contextlib.contextmanager
def writing(
    destination: File, *, secret: bool = False, overwrite: bool | None = None
) -> Iterator[BinaryIO]:
    """A context manager that gives a seekable file, and commits it only if the block succeeds.

    With `secret`, only its owner may read it. `overwrite` is as for `pfe.save`, and a file to
    be kept raises `FileExistsError` even if it appears during the block. A pipe, a device or a name
    such as /dev/stdout is written to, and never replaced. Its content waits in an encrypted
    temporary file, which has no `fileno`.
    """
    with writing_all(Destination(destination, secret, overwrite)) as (file,):
        yield file


@contextlib.contextmanager
def seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """Gives the file itself, or an encrypted copy of a pipe or of the rest of a part-read file."""
    if can_seek(source) and not source.tell():
        yield source
        return
    with open_spool() as spool:
        with unchanged(source) if can_seek(source) else contextlib.nullcontext():
            shutil.copyfileobj(source, spool)
        spool.seek(0)
        yield spool


@contextlib.contextmanager
def reading(source: File, destination: File | None = None) -> Iterator[BinaryIO]:
    """A context manager that opens a path or a stream as a seekable binary file.

    It refuses a source that is the same file as `destination`. A pipe is copied to an encrypted
    temporary file, which has no `fileno`.
    """
    with contextlib.ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            is_path = isinstance(destination, str | os.PathLike) and os.path.isfile(destination)
            if is_path and os.path.samefile(source, cast(PathLike, destination)):
                raise InputError(
                    f"{os.fspath(source)} is both the input and the output; choose another output"
                )
            source = stack.enter_context(open(source, "rb"))
        elif not hasattr(source, "seekable") or isinstance(source, io.TextIOBase):
            raise InputError(f"expected a path or a binary file, not {type(source).__name__}")
        yield stack.enter_context(seekable(source))
