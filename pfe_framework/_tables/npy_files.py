"""NumPy's .npy files, and SciPy's sparse .npz files."""

import math
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._core.errors import InputError, counted
from .._core.extras import require
from .columns import ChosenColumns, TableHeader, TableRequest
from .files import File
from .limits import CELLS_AT_ONCE, check_size
from .source import Chunk, TableSource, as_damage

_MAX_HELD_BYTES = 1 << 30

_RowReader = Callable[[int, int], NDArray[Any]]
"""Returns the rows from one number up to another."""


class ArraySource(TableSource):
    """A matrix of numbers, which has no names."""

    def __init__(self, rows: int, width: int, read: _RowReader, request: TableRequest) -> None:
        check_size(rows, width)
        if request.width not in (None, width) and not request.items():
            needed = f"{request.width} {'is' if request.width == 1 else 'are'} needed"
            raise InputError(f"it has {counted(width, 'column')}, but {needed}")
        self.header = TableHeader(range(width))
        self._rows, self._read = rows, read

    @override
    def chunks(self, chosen: ChosenColumns) -> Iterator[Chunk]:
        step, used = max(CELLS_AT_ONCE // len(self.header.span), 1), np.array(chosen.used)
        for start in range(0, self._rows, step):
            stop = min(start + step, self._rows)
            with as_damage(".npy"):
                rows = self._read(start, stop)
            ids = None if chosen.id is None else rows[:, chosen.id].tolist()
            yield Chunk(range(start + 1, stop + 1), ids, rows[:, used].ravel())


def open_npy(file: File, request: TableRequest) -> ArraySource:
    """Opens an array without mapping it, since a mapped file that shrinks kills the process."""
    with file.view() as view, as_damage(".npy"):
        if np.lib.format.read_magic(view)[0] == 1:
            shape, is_by_column, dtype = np.lib.format.read_array_header_1_0(view)
        else:
            shape, is_by_column, dtype = np.lib.format.read_array_header_2_0(view)
        offset = view.tell()
    axes = 3 if request.options.matrices else 2
    if dtype.kind not in "biuf" or not 1 <= len(shape) <= axes or min(shape) < 0:
        raise InputError(
            f"it must hold real numbers on 1 to {axes} axes, not {dtype.name} of shape {shape}"
        )
    end, n = offset + math.prod(shape) * dtype.itemsize, request.width or shape[-1]
    if file.size < end:
        raise InputError(f"it is cut short, for an array of shape {shape}")
    if file.size > end:
        raise InputError("more bytes follow its first array; save all the rows as one array")
    if len(shape) == 3 and shape[1:] != (n, n):
        raise InputError(f"on three axes it must have the shape (k, {n}, {n}), not {shape}")
    if len(shape) == 1:
        shape = (shape[0], 1) if n == 1 else (1, shape[0])
    rows, width = math.prod(shape[:-1]), shape[-1]

    if is_by_column:
        if file.size > _MAX_HELD_BYTES:
            raise InputError(
                "it is stored column by column and takes over 1 GiB, which is the limit; save "
                "numpy.ascontiguousarray of it"
            )
        with file.view() as view, as_damage(".npy"):
            array = np.load(view).reshape(rows, width)
        return ArraySource(rows, width, lambda start, stop: array[start:stop], request)

    def read(start: int, stop: int) -> NDArray[Any]:
        size = width * dtype.itemsize
        data = file.read(offset + start * size, (stop - start) * size)
        return np.frombuffer(data, dtype).reshape(stop - start, width)

    return ArraySource(rows, width, read, request)


def open_sparse(file: File, request: TableRequest) -> ArraySource | None:
    """Opens a zip file if it is a sparse matrix, which is held whole but never made dense."""
    with as_damage(".xlsx"), zipfile.ZipFile(file.view()) as archive:
        sizes = {part.filename: part.file_size for part in archive.infolist()}
    if not {"format.npy", "shape.npy", "data.npy"} <= sizes.keys():
        return None
    if sum(sizes.values()) > _MAX_HELD_BYTES:
        raise InputError("it unpacks to over 1 GiB, which is the limit for a sparse matrix")
    with file.view() as view, as_damage("sparse .npz"):
        matrix = require("scipy.sparse", "models", "reading a sparse matrix").load_npz(view)
        rows, width = matrix.shape
        check_size(rows, width)
        if hasattr(matrix, "check_format"):  # SciPy's own code trusts the indices
            matrix.check_format(full_check=True)
        matrix = matrix.tocsr()
    return ArraySource(rows, width, lambda start, stop: matrix[start:stop].toarray(), request)
