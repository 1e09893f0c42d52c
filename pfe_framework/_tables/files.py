"""The file or folder of a table, which is read several times and must stay the same."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from typing_extensions import override

from .._core.errors import InputError
from .._core.storage.atomic import reading
from .._core.storage.descriptors import status_of

Stamp = tuple[int, ...]

_NO_PART = re.compile(r"[_.]|.*_\$folder\$$")  # such as _SUCCESS, and checksums
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi"}


class ChangedError(InputError):
    """The table is not what it was when it was opened."""

    def __init__(
        self,
        message: str = "it changed while it was being read; try again when nothing writes to it",
    ) -> None:
        super().__init__(message)


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns


class File:
    """An open, seekable file."""

    def __init__(self, file: BinaryIO, name: str, stamp: Stamp | None = None) -> None:
        self._file, self.name = file, name
        self.size = file.seek(0, io.SEEK_END)
        self._stamp = stamp or self._stamp_now()

    def _stamp_now(self) -> Stamp:
        status = status_of(self._file)
        return _stamp(status) if status else (self._file.seek(0, io.SEEK_END),)

    def check(self) -> None:
        if self._stamp_now() != self._stamp:
            raise ChangedError

    def read(self, start: int, size: int) -> bytes:
        size = max(min(size, self.size - start), 0)
        self._file.seek(start)
        data = self._file.read(size)
        if len(data) < size:
            raise ChangedError
        self.check()
        return data

    def view(self) -> BinaryIO:
        """The same file with a position of its own, so that two passes can overlap."""
        return io.BufferedReader(_View(self))


class _View(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._file.size)[whence], 0)
        return self._position

    @override
    def readinto(self, buffer: Any) -> int:
        data = self._file.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _natural_order(path: Path) -> list[list[Any]]:
    """So that part.2 comes before part.10."""
    split = (enumerate(re.split(r"([0-9]+)", name)) for name in path.parts)
    return [[int(run) if i % 2 else run for i, run in runs] for runs in split]


def _reraise(error: OSError) -> None:
    raise error


class Folder:
    """The parts of one table, as Spark, Dask and Arrow write them. One is open at a time."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        self._stamps = self._listing()
        self.parts = sorted(sorted(self._stamps), key=_natural_order)
        """From the folder."""

    def _listing(self) -> dict[Path, Stamp]:
        found = {}
        for root, folders, files in os.walk(self.path, onerror=_reraise, followlinks=True):
            for name in _LOGS.keys() & folders:
                raise InputError(
                    f"{self.name}: it is a {_LOGS[name]} table, whose files may hold deleted rows; "
                    "export it as plain Parquet"
                )
            if "_temporary" in folders:
                raise InputError(
                    f"{self.name}: it holds _temporary, so the program that writes it has not "
                    "finished"
                )
            folders[:] = (name for name in folders if name[0] not in "_." or "=" in name)
            for path in (Path(root, name) for name in files if not _NO_PART.match(name)):
                found[path.relative_to(self.path)] = _stamp(path.stat())
        return found

    def check(self) -> None:
        with contextlib.suppress(FileNotFoundError, InputError):
            if self._listing() == self._stamps:
                return
        raise ChangedError

    @contextlib.contextmanager
    def open(self, part: Path) -> Iterator[File]:
        if not (self.path / part).is_file():
            raise InputError(f"{part.name} is not a file")
        with (self.path / part).open("rb") as file:
            yield File(file, part.name, self._stamps[part])


Input = File | Folder


@contextlib.contextmanager
def open_input(path: Path | Input) -> Iterator[Input]:
    """Something that can be read several times, even from a pipe. `-` is standard input."""
    if not isinstance(path, Path):
        yield path
    elif path == Path("-"):
        with reading(sys.stdin.buffer) as file:
            yield File(file, "standard input")
    elif path.is_dir():
        yield Folder(path)
    else:
        with reading(path) as file:
            yield File(file, str(path))
