"""NumPy's .npy files, and SciPy's sparse .npz files."""

import math
import zipfile
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._core.errors import InputError, counted
from .._core.extras import require
from .columns import Choice, Header, Request
from .files import File
from .limits import CELLS_AT_ONCE
from .source import Chunk, Notes, Source, as_damage, check_size

_STRIP_BYTES = 1 << 25  # of rows that are gathered at once from a file stored column by column
_READ_BYTES = 1 << 20
_SHORT_COLUMN_BYTES = 1 << 12
_MOST_SPARSE_BYTES = 1 << 30


class _Matrix(Source):
    def __init__(self, rows: int, width: int, request: Request) -> None:
        check_size(rows, width)
        if request.width not in (None, width) and not request.items():
            needed = f"{request.width} {'is' if request.width == 1 else 'are'} needed"
            raise InputError(f"it has {counted(width, 'column')}, but {needed}")
        self.header, self.notes = Header(range(width)), Notes()
        self._step = max(CELLS_AT_ONCE // max(width, 1), 1)

    @abstractmethod
    def _blocks(self) -> Iterator[NDArray[Any]]:
        """Whole rows."""

    @override
    def chunks(self, choice: Choice) -> Iterator[Chunk]:
        first, used = 1, np.array(choice.used)
        for block in self._blocks():
            for start in range(0, len(block), self._step):
                rows = block[start : start + self._step]
                ids = None if choice.id is None else rows[:, choice.id].tolist()
                yield Chunk(range(first, first := first + len(rows)), ids, rows[:, used].ravel())


class Npy(_Matrix):
    """It is read, and not mapped: a mapped file that shrinks kills the process."""

    def __init__(self, file: File, request: Request) -> None:
        with file.view() as view, as_damage(".npy"):
            is_old = np.lib.format.read_magic(view)[0] == 1
            read = (
                np.lib.format.read_array_header_1_0
                if is_old
                else np.lib.format.read_array_header_2_0
            )
            shape, self._by_column, self._dtype = read(view)
            self._file, self._offset = file, view.tell()
        axes, width = 2 + request.options.matrices, request.width or (shape or (0,))[-1]
        if self._dtype.kind not in "biuf" or not 1 <= len(shape) <= axes or min(shape) < 0:
            raise InputError(
                f"it must hold real numbers on 1 to {axes} axes, "
                f"not {self._dtype.name} of shape {shape}"
            )
        end = self._offset + math.prod(shape) * self._dtype.itemsize
        if file.size < end:
            raise InputError(f"it is cut short, for an array of shape {shape}")
        if len(shape) == 3 and shape[1:] != (width, width):
            raise InputError(
                f"on three axes it must have the shape (k, {width}, {width}), not {shape}"
            )
        if len(shape) == 1:
            shape = (shape[0], 1) if width == 1 else (1, shape[0])
        self._shape = shape
        super().__init__(math.prod(shape[:-1]), shape[-1], request)
        if file.size > end:
            self.notes.add("more", "only its first array is read, but more bytes follow")

    def _read(self, start: int, count: int) -> NDArray[Any]:
        size = self._dtype.itemsize
        return np.frombuffer(
            self._file.read(self._offset + start * size, count * size), self._dtype
        )

    def _strip(self, first: int, count: int) -> NDArray[Any]:
        """Some entries of the first axis, which are spread over the whole file."""
        length, columns, size = self._shape[0], math.prod(self._shape[1:]), self._dtype.itemsize
        strip = np.empty((columns, count), self._dtype)
        if length * size > _SHORT_COLUMN_BYTES:
            for j in range(columns):
                strip[j] = self._read(j * length + first, count)
        else:
            for j in range(0, columns, step := _READ_BYTES // (length * size)):
                some = self._read(j * length, min(step, columns - j) * length)
                strip[j : j + step] = some.reshape(-1, length)[:, first : first + count]
        return strip.reshape(*self._shape[:0:-1], count).T

    @override
    def _blocks(self) -> Iterator[NDArray[Any]]:
        length, *_, width = self._shape
        if self._by_column:
            step = max(_STRIP_BYTES // (math.prod(self._shape[1:]) * self._dtype.itemsize), 1)
            for first in range(0, length, step):
                strip = self._strip(first, min(step, length - first))
                yield from strip if strip.ndim == 3 and width > 64 else [strip.reshape(-1, width)]
            return
        rows = math.prod(self._shape[:-1])
        for first in range(0, rows, self._step):
            yield self._read(first * width, min(self._step, rows - first) * width).reshape(
                -1, width
            )


class Sparse(_Matrix):
    """It is held whole, though never as a dense matrix."""

    def __init__(self, file: File, archive: zipfile.ZipFile, request: Request) -> None:
        sparse = require("scipy.sparse", "models", "reading a sparse matrix")
        if sum(part.file_size for part in archive.infolist()) > _MOST_SPARSE_BYTES:
            raise InputError("it unpacks to over 1 GiB, which is the limit for a sparse matrix")
        with file.view() as view, as_damage("sparse .npz"):
            matrix = sparse.load_npz(view)
            rows, width = matrix.shape
            super().__init__(rows, width, request)
            if hasattr(matrix, "check_format"):  # SciPy's own code trusts the indices
                matrix.check_format(full_check=True)
            self._matrix = matrix.tocsr()

    @override
    def _blocks(self) -> Iterator[NDArray[Any]]:
        for first in range(0, self._matrix.shape[0], self._step):
            yield self._matrix[first : first + self._step].toarray()
