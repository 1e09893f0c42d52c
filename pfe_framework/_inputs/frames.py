"""What pandas, Polars, Arrow and SciPy hold, as NumPy arrays and lists.

NumPy's own conversion is not enough: it makes some of Arrow's nulls into numbers, and knows nothing
of a column of vectors. None of these libraries is imported unless one of its objects is given.
"""

import importlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.aliases import Shape

_UNNAMED_INDEX = re.compile(r"__index_level_.*|__null_dask_index__")
_POLARS_NUMBER = re.compile(r"(U?Int|Float)(8|16|32|64)|Boolean")


def _arrow(module: str = "") -> Any:
    return importlib.import_module("pyarrow" + module)


def is_index_name(name: object) -> bool:
    """Whether pandas or Dask made this name up, to store an index that had none."""
    return isinstance(name, str) and bool(_UNNAMED_INDEX.fullmatch(name))


def pandas_indexes(schema: Any) -> list[Any]:
    """What pandas noted in an Arrow schema about its index: a name or a range for each level."""
    try:
        return list(schema.pandas_metadata["index_columns"])
    except (TypeError, ValueError, KeyError):
        return []


def index_columns(schema: Any) -> set[int]:
    """The columns of an Arrow schema that hold a pandas index."""
    listed = pandas_indexes(schema)
    return {i for i, name in enumerate(schema.names) if name in listed or is_index_name(name)}


def is_frame(values: Any) -> bool:
    """Whether it is a table of pandas, Polars or Arrow."""
    if hasattr(values, "iloc"):
        return bool(values.ndim == 2)
    return hasattr(values, "get_columns") or (
        hasattr(values, "num_columns") and hasattr(values, "schema")
    )


def frame_columns(values: Any) -> list[tuple[Any, Any]] | None:
    """The names and columns of a table, without any pandas index."""
    if not is_frame(values):
        return None
    if hasattr(values, "iloc"):
        return list(values.items())
    if hasattr(values, "get_columns"):
        return [(c.name, c) for c in values.get_columns() if not is_index_name(c.name)]
    index, named = index_columns(values.schema), enumerate(values.schema.names)
    return [(name, values.column(i)) for i, name in named if i not in index]


def is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr") and hasattr(values, "toarray")


def _is_arrow_in_pandas(values: Any) -> bool:
    return hasattr(getattr(values, "dtype", None), "pyarrow_dtype")


def is_sliced(values: Any) -> bool:
    """Whether it is read by `pieces`: a column of Polars or Arrow, or a sparse matrix."""
    is_column = hasattr(values, "is_null") and hasattr(values, "slice")
    return (
        (is_column and hasattr(values, "__array__"))
        or is_sparse(values)
        or _is_arrow_in_pandas(values)
    )


def is_list_type(kind: Any) -> bool:
    """Of Arrow's types."""
    return "List" in type(kind).__name__ and hasattr(kind, "value_type")


def is_number_type(kind: Any) -> bool:
    """Of Arrow's types, those that NumPy has too."""
    types = _arrow(".types")
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def list_lengths(array: Any) -> NDArray[np.int64]:
    """Of an Arrow array of lists, with −1 for a null."""
    sizes = array.sizes if hasattr(array, "sizes") else _arrow(".compute").list_value_length(array)
    return np.where(np.asarray(array.is_null()), -1, np.asarray(sizes.fill_null(0), np.int64))


def decoded(array: Any) -> Any:
    """An Arrow array in one chunk, and with its dictionary or runs written out."""
    if hasattr(array, "chunks"):
        chunks = [decoded(chunk) for chunk in array.chunks]
        return _arrow().concat_arrays(chunks) if chunks else _arrow().nulls(0)
    if hasattr(array, "dictionary_decode"):
        entries, name = array.dictionary, str(array.type.value_type)
        if name in ("string_view", "binary_view"):  # as Polars has; Arrow cannot pick from those
            entries = entries.cast("large_" + name.removesuffix("_view"))
        return decoded(entries.take(array.indices))
    if hasattr(array, "run_ends"):
        return decoded(_arrow(".compute").run_end_decode(array))
    return array


def _tensors(array: Any) -> Any:
    """Arrow's tensors are stored flat, with their axes in any order."""
    kind, flat = array.type, from_arrow(array.storage)
    if isinstance(flat, list):
        size = int(np.prod(kind.shape))
        flat = np.array([[None] * size if row is None else row for row in flat], object)
    order = kind.permutation or range(len(kind.shape))
    return flat.reshape(-1, *kind.shape).transpose(0, *(axis + 1 for axis in order))


def from_arrow(array: Any) -> Any:
    """As a NumPy array if it has only numbers, or vectors of one length. Otherwise as a list."""
    array = decoded(array)
    kind = array.type
    if getattr(kind, "extension_name", "") == "arrow.fixed_shape_tensor":
        return _tensors(array)
    if is_list_type(getattr(kind, "storage_type", None)):
        return from_arrow(array.storage)
    if is_number_type(kind) and not array.null_count:
        # `to_numpy` would import pandas, which takes a second.
        is_bits = _arrow(".types").is_boolean(kind)
        return np.from_dlpack(array.cast("uint8")).view(bool) if is_bits else np.from_dlpack(array)
    if is_list_type(kind) and len(array) and not array.null_count:
        lengths = list_lengths(array)
        if (lengths == lengths[0]).all() and not isinstance(
            inner := from_arrow(array.flatten()), list
        ):
            return inner.reshape(len(array), lengths[0], *inner.shape[1:])
    try:
        return array.to_pylist()
    except (OverflowError, ValueError):  # a time that Python cannot hold, and so no number
        return [kind] * len(array)


def _from_polars(column: Any) -> Any:
    kind = str(column.dtype)
    if column.null_count() or not len(column):
        return column.to_list()
    if _POLARS_NUMBER.fullmatch(kind):
        return column.to_numpy()
    if kind.startswith(("List", "Array")) and _POLARS_NUMBER.fullmatch(str(column.dtype.inner)):
        lengths = (column.list if kind.startswith("List") else column.arr).len().to_numpy()
        if lengths[0] and (lengths == lengths[0]).all():
            flat = column.reshape((-1,))
            if not flat.null_count():
                return flat.to_numpy().reshape(len(column), -1)
    return column.to_list()


def pieces(values: Any, rows: int) -> Iterator[tuple[int, Any]]:
    """So many rows at a time, and the number of the first.

    They are an array where that is quick and exact, and otherwise a list with None for a null.
    """
    if is_sparse(values) and values.ndim != 2:
        yield 0, values.toarray()
    elif is_sparse(values):
        matrix = values.tocsr()
        for start in range(0, matrix.shape[0], rows):
            yield start, matrix[start : start + rows].toarray()
    else:
        if _is_arrow_in_pandas(values):
            values = getattr(values, "array", values).__arrow_array__()
        convert = from_arrow if hasattr(values, "to_pylist") else _from_polars
        for start in range(0, len(values), rows):
            yield start, convert(values.slice(start, rows))


def first_entry(column: Any) -> Any:
    """The first that is not null, among a few. It shows whether the column holds vectors."""
    entries = (piece[0] for _, piece in itertools.islice(pieces(column, 1), 100))
    return next((entry for entry in entries if entry is not None), 0)


def spread_names(names: Sequence[str], shapes: Sequence[Shape]) -> tuple[str, ...] | None:
    """A name for each number of a row. A lone column of vectors gives its entries none."""
    if len(shapes) == 1 and shapes[0]:
        return None
    return tuple(
        entry
        for name, shape in zip(names, shapes, strict=True)
        for entry in ([f"{name}[{i}]" for i in range(shape[0])] if shape else [name])
    )
