"""Outputs that appear whole or not at all, and inputs that can be read twice."""

import contextlib
import io
import os
import select
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, cast

from .._base.errors import InputError
from .changes import unchanged
from .descriptors import is_stream, open_stream
from .drafts import Draft, Guard, blaming, keep_any, publish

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
    """One output. A secret one has mode 0600."""

    where: File
    secret: bool = False
    overwrite: bool = True


def _pour(spool: BinaryIO, stream: BinaryIO) -> None:
    spool.seek(0)
    while data := spool.read(_COPIED_AT_ONCE):
        written = stream.write(data)
        while isinstance(stream, io.RawIOBase) and (data := data[written:]):
            if written is None:  # it is full, and set not to block
                select.select([], [stream], [])
            written = stream.write(data)
    stream.flush()


@contextlib.contextmanager
def writing_all(*destinations: Destination) -> Iterator[list[BinaryIO]]:
    """A seekable file for each destination. Their contents arrive only if the block ends well.

    Streams get theirs first, since that cannot be undone. Then all paths change, or none does.
    """
    files: list[BinaryIO] = []
    drafts: list[Draft] = []
    spools: list[tuple[BinaryIO, BinaryIO, str | None]] = []
    with contextlib.ExitStack() as stack:
        for where, secret, overwrite in destinations:
            path = None
            if isinstance(where, str | os.PathLike):
                if not is_stream(path := os.fsdecode(where)):
                    guard = where.guard if isinstance(where, GuardedPath) else None
                    draft = Draft(path, secret=secret, guard=guard if overwrite else keep_any)
                    drafts.append(stack.enter_context(contextlib.closing(draft)))
                    files.append(draft.file)
                    continue
                where = stack.enter_context(open_stream(path, secret=secret))
            elif not hasattr(where, "write") or isinstance(where, io.TextIOBase):
                raise InputError(f"expected a path or a binary file, not {type(where).__name__}")
            files.append(cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile())))
            spools.append((files[-1], where, path))
        yield files
        for draft in drafts:
            draft.sync()
            draft.check()
        for spool, _, _ in spools:
            spool.flush()
        # Streams that were given open, such as standard output, come after those with a path.
        for spool, stream, path in sorted(spools, key=lambda item: item[2] is None):
            with blaming(path) if path else contextlib.nullcontext():
                _pour(spool, stream)
        publish(drafts)


@contextlib.contextmanager
def writing(
    destination: File, *, secret: bool = False, overwrite: bool = True
) -> Iterator[BinaryIO]:
    """A context manager that gives a seekable file, and commits it only if the block succeeds.

    With `secret`, the file has mode 0600. Without `overwrite`, an existing file raises
    `FileExistsError`, even if it appears during the block. A pipe, a device or a name such as
    /dev/stdout is written to, and never replaced.
    """
    with writing_all(Destination(destination, secret, overwrite)) as (file,):
        yield file


@contextlib.contextmanager
def seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """The file itself, or a temporary copy of a pipe or of the rest of a part-read file."""
    if source.seekable() and not source.tell():
        yield source
        return
    with tempfile.TemporaryFile() as spool:
        with unchanged(source) if source.seekable() else contextlib.nullcontext():
            shutil.copyfileobj(source, spool)
        spool.seek(0)
        yield cast(BinaryIO, spool)


@contextlib.contextmanager
def reading(source: File, destination: File | None = None) -> Iterator[BinaryIO]:
    """A context manager that opens a path or a stream as a seekable binary file.

    It refuses a source that is the same file as `destination`.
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
