"""The file or folder of a table, which is read several times and must stay the same."""

import contextlib
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from typing_extensions import override

from .._core.errors import InputError
from .._core.extras import require
from .._core.storage.atomic import reading
from .._core.storage.changed_input import FileState, change_error

_NO_PART = re.compile(r"_[^=]*|.*_\$folder\$")  # such as _SUCCESS
_REFUSED_FOLDERS = {
    "_delta_log": "it is a Delta table, whose files may hold deleted rows; export it as Parquet",
    ".hoodie": "it is a Hudi table, whose files may hold deleted rows; export it as Parquet",
    "_temporary": "it holds _temporary, so the program that writes it has not finished",
}


class File:
    """An open, seekable file, which is at its start."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self.name = file, name
        self._state = FileState(file)
        self.size = self._state.size

    def check_unchanged(self) -> None:
        self._file.seek(0, io.SEEK_END)
        self._state.check(self._file)

    def read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(max(min(size, self.size - start), 0))

    def view(self) -> BinaryIO:
        """Returns the same file with a position of its own, so that two passes can overlap."""
        return io.BufferedReader(_View(self), 1 << 16)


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
    """Returns a key that sorts part.2 before part.10."""
    split = (enumerate(re.split(r"([0-9]+)", name)) for name in path.parts)
    return [[int(run) if i % 2 else run for i, run in runs] for runs in split]


class Folder:
    """The Parquet parts of one table, as Spark, Dask and Arrow write them."""

    def __init__(self, path: Path) -> None:
        self._path, self.name = path.absolute(), str(path)
        for entry in path.rglob("*"):
            if entry.name in _REFUSED_FOLDERS:
                raise InputError(f"{self.name}: {_REFUSED_FOLDERS[entry.name]}")
            if not (entry.is_file() or entry.is_dir()):  # Arrow would pass over a broken link
                raise InputError(f"{self.name}: {entry.name} is not a file")
        self.parts = self._list_parts()
        if not self.parts:
            raise InputError(f"{self.name}: it is a folder with no Parquet files")
        self._states = {part: self._state(part) for part in self.parts}

    def _list_parts(self) -> list[Path]:
        datasets = require("pyarrow.dataset", "tables", "reading Parquet")
        no_columns = datasets.pa.schema([])  # so that no part is opened
        files = datasets.dataset(self._path, no_columns, ignore_prefixes=["."]).files
        paths = (Path(file).relative_to(self._path) for file in files)
        parts = (path for path in paths if not any(map(_NO_PART.fullmatch, path.parts)))
        return sorted(sorted(parts), key=_natural_order)

    def _state(self, part: Path) -> FileState:
        with self.open(part) as file:
            return FileState(file)

    def open(self, part: Path) -> BinaryIO:
        return (self._path / part).open("rb")

    def check_unchanged(self) -> None:
        if self._list_parts() != self.parts:
            raise change_error("changed")
        for part, state in self._states.items():
            with self.open(part) as file:
                file.seek(0, io.SEEK_END)
                state.check(file)


Input = File | Folder


@contextlib.contextmanager
def open_input(path: Path | Input) -> Iterator[Input]:
    """Opens an input so that it can be read several times, even a pipe. `-` is standard input."""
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
