"""Files that appear whole, or not at all."""

import contextlib
import errno
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from .._base.errors import InputError

PathLike = str | os.PathLike[str]
File = PathLike | BinaryIO


@contextlib.contextmanager
def spooled(destination: BinaryIO) -> Iterator[BinaryIO]:
    """A temporary file, copied to a stream only if the block ends well."""
    with tempfile.TemporaryFile() as spool:
        yield cast(BinaryIO, spool)
        spool.seek(0)
        shutil.copyfileobj(spool, destination)
        destination.flush()


@contextlib.contextmanager
def seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """The file itself, or a temporary copy of a pipe."""
    if source.seekable():
        yield source
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(source, spool)
        spool.seek(0)
        yield cast(BinaryIO, spool)


def _open_unnamed(folder: Path, mode: int) -> int | None:
    """A file with no name yet, of which a kill leaves nothing behind. Only Linux has them."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, mode)
    return None


def _name_unnamed(descriptor: int, path: Path) -> None:
    # Without a folder's descriptor, Python calls link(2), which does not follow the magic link.
    folder = os.open("/proc/self/fd", os.O_RDONLY)
    try:
        os.link(str(descriptor), path, src_dir_fd=folder, follow_symlinks=True)
    finally:
        os.close(folder)


def _publish(draft: Path, target: Path, *, overwrite: bool) -> None:
    if overwrite:
        os.replace(draft, target)
    else:
        try:
            os.link(draft, target)  # unlike a rename, this fails if the target has appeared
        except OSError:
            if target.exists():
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target) from None
            os.replace(draft, target)  # a file system without links
    with contextlib.suppress(OSError):  # not every system can sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextlib.contextmanager
def atomic_write(
    path: PathLike, *, secret: bool = False, overwrite: bool = True
) -> Iterator[BinaryIO]:
    """A new file that takes the path only if the block ends well. A secret one has mode 0600."""
    old = os.stat(path) if os.path.exists(path) else None
    if old is not None and not stat.S_ISREG(
        old.st_mode
    ):  # a pipe or a device; open refuses a folder
        with open(path, "wb") as stream, spooled(stream) as spool:
            yield spool
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".pfe-{os.urandom(8).hex()}.part")
    mode = 0o600 if secret else 0o666
    unnamed = _open_unnamed(target.parent, mode)
    try:
        flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        descriptor = os.open(draft, flags, mode) if unnamed is None else unnamed
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with open(descriptor, "r+b") as file:
            if old is not None and not secret and hasattr(os, "fchmod"):
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            yield file
            file.flush()
            os.fsync(descriptor)
            if unnamed is not None:
                _name_unnamed(descriptor, draft)
        _publish(draft, target, overwrite=overwrite)
    finally:
        draft.unlink(missing_ok=True)


def writing(
    destination: File, *, secret: bool = False
) -> contextlib.AbstractContextManager[BinaryIO]:
    """A seekable file, whose content reaches the path or stream only if the block ends well."""
    if isinstance(destination, str | os.PathLike):
        return atomic_write(destination, secret=secret)
    if not hasattr(destination, "write") or isinstance(destination, io.TextIOBase):
        raise InputError(f"expected a path or a binary file, not {type(destination).__name__}")
    return spooled(destination)


@contextlib.contextmanager
def reading(source: File, destination: File | None = None) -> Iterator[BinaryIO]:
    """A seekable file, from a path or a stream. It must not be the destination too."""
    with contextlib.ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            is_path = isinstance(destination, str | os.PathLike) and os.path.isfile(destination)
            if is_path and os.path.samefile(source, cast(PathLike, destination)):
                raise InputError(f"{os.fspath(source)} is both the input and the output")
            source = stack.enter_context(open(source, "rb"))
        elif not hasattr(source, "seekable") or isinstance(source, io.TextIOBase):
            raise InputError(f"expected a path or a binary file, not {type(source).__name__}")
        yield stack.enter_context(seekable(source))
