"""The one adapter for the tables, columns and matrices of pandas, Polars, Arrow and SciPy.

NumPy's conversion makes some of Arrow's nulls into numbers, and knows nothing of a column of
vectors. Narwhals refuses repeated labels, record batches and Arrow's arrays, and rounds large
integers beside a null. No library is imported here unless one of its objects is given.
"""

import importlib
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.aliases import Shape

PLAIN_TYPES = list, tuple, np.ndarray
NUMERIC = "biuf"
"""The kinds of NumPy's types that hold real numbers."""

_UNNAMED_INDEX = re.compile(r"__index_level_.*|__null_dask_index__")
_POLARS_NUMBER = re.compile(r"(U?Int|Float)(8|16|32|64)|Boolean")


def _arrow(module: str = "") -> Any:
    return importlib.import_module("pyarrow" + module)


def is_index_name(name: object) -> bool:
    """Whether pandas or Dask made this name up, to store an index that had none."""
    return isinstance(name, str) and bool(_UNNAMED_INDEX.fullmatch(name))


def pandas_indexes(schema: Any) -> list[Any]:
    """Returns what an Arrow schema notes of a pandas index: a name or a range for each level."""
    try:
        return list(schema.pandas_metadata["index_columns"])
    except (TypeError, ValueError, KeyError):
        return []


def index_columns(schema: Any) -> set[int]:
    """Returns the places of the columns of an Arrow schema that hold a pandas index."""
    listed = pandas_indexes(schema)
    return {i for i, name in enumerate(schema.names) if name in listed or is_index_name(name)}


def is_pandas(values: Any) -> bool:
    return hasattr(values, "iloc")


def _is_polars_frame(values: Any) -> bool:
    return hasattr(values, "get_columns")


def is_frame(values: Any) -> bool:
    """Whether the values are a table of pandas, Polars or Arrow."""
    if is_pandas(values):
        return bool(values.ndim == 2)
    is_arrow = hasattr(values, "num_columns") and hasattr(values, "schema")
    return is_arrow or _is_polars_frame(values)


def is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr") and hasattr(values, "toarray")


def _is_arrow_in_pandas(values: Any) -> bool:
    return hasattr(getattr(values, "dtype", None), "pyarrow_dtype")


def is_sliced(values: Any) -> bool:
    """Whether the values are a column of Polars or Arrow, or a sparse matrix."""
    is_column = hasattr(values, "is_null") and hasattr(values, "slice")
    return (
        (is_column and hasattr(values, "__array__"))
        or is_sparse(values)
        or _is_arrow_in_pandas(values)
    )


def is_sequence(values: Any) -> bool:
    return isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray)


def is_nested(values: Any) -> bool:
    """Whether the values have at least one axis, unlike a single cell."""
    if type(values) in (int, float):
        return False
    if is_sequence(values) or is_pandas(values) or is_sliced(values) or is_frame(values):
        return True
    return hasattr(values, "__array__") and bool(np.ndim(values))


def is_null(cell: Any) -> bool:
    """Whether a cell is None, NaN, or a missing value of pandas."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(cell, float | np.floating) and bool(np.isnan(cell))


def holds_rows(values: Any) -> bool:
    """Whether the values are a list or a pandas vector of rows, each of which may have labels."""
    if is_pandas(values) and values.ndim == 1:
        values = values.iloc[:1].tolist()
    return isinstance(values, list | tuple) and len(values) > 0 and is_nested(values[0])


def labels_by_place(values: Any) -> dict[int, Hashable]:
    """Returns the labels of a frame's columns, or of a row's cells. A stored index is left out."""
    if is_pandas(values):
        return dict(enumerate(values.axes[-1].tolist()))
    if type(values) in PLAIN_TYPES or not is_frame(values):
        return dict(enumerate(getattr(values, "_fields", ())))  # a named tuple has them
    if _is_polars_frame(values):
        return {i: name for i, name in enumerate(values.columns) if not is_index_name(name)}
    index = index_columns(values.schema)
    return {i: name for i, name in enumerate(values.schema.names) if i not in index}


def row_index(values: Any) -> Any:
    """Returns the pandas index of a table's rows, or None if the values have none."""
    return values.index if is_pandas(values) and (values.ndim == 2 or holds_rows(values)) else None


def all_columns(frame: Any) -> list[Any]:
    """Returns a frame's columns by place, with any that stores a pandas index."""
    if is_pandas(frame):
        return [column for _, column in frame.items()]
    return list(frame.get_columns() if _is_polars_frame(frame) else frame.columns)


def data_columns(frame: Any) -> list[Any]:
    columns = all_columns(frame)
    return [columns[place] for place in labels_by_place(frame)]


def is_known_numeric(frame: Any) -> bool:
    """Whether a frame's types show, without a look at any column, that it has only numbers."""
    return is_pandas(frame) and all(dtype.kind in NUMERIC for dtype in frame.dtypes)


def take_columns(values: Any, places: list[int]) -> Any:
    """Returns these columns of a frame, or these cells of a labelled row."""
    if isinstance(values, tuple):
        return [values[place] for place in places]
    if is_pandas(values):
        return values.take(places, axis=values.ndim - 1)
    return values[:, places] if _is_polars_frame(values) else values.select(places)


def take_rows(frame: Any, places: list[int]) -> Any:
    return frame[places] if _is_polars_frame(frame) else frame.take(places)


def is_list_type(kind: Any) -> bool:
    """Whether an Arrow type is a list of any kind."""
    return "List" in type(kind).__name__ and hasattr(kind, "value_type")


def is_number_type(kind: Any) -> bool:
    """Whether an Arrow type is a number that NumPy has too."""
    types = _arrow(".types")
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def list_lengths(array: Any) -> NDArray[np.int64]:
    """Returns the length of each list in an Arrow array, and −1 for a null."""
    sizes = array.sizes if hasattr(array, "sizes") else _arrow(".compute").list_value_length(array)
    return np.where(np.asarray(array.is_null()), -1, np.asarray(sizes.fill_null(0), np.int64))


def decoded(array: Any) -> Any:
    """Returns an Arrow array in one chunk, with its dictionary or its runs written out."""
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
    """Returns an array of Arrow's tensors, which are stored flat with their axes in any order."""
    kind, flat = array.type, from_arrow(array.storage)
    if isinstance(flat, list):
        size = int(np.prod(kind.shape))
        flat = np.array([[None] * size if row is None else row for row in flat], object)
    order = kind.permutation or range(len(kind.shape))
    return flat.reshape(-1, *kind.shape).transpose(0, *(axis + 1 for axis in order))


def from_arrow(array: Any) -> Any:
    """Returns an Arrow array's numbers or equal vectors as an array, and all else as a list."""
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
        inner = from_arrow(array.flatten()) if (lengths == lengths[0]).all() else None
        if isinstance(inner, np.ndarray):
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


def to_plain(values: Any) -> Any:
    """Returns a column or a matrix as an array, or as a list if no array would hold it exactly."""
    if is_sparse(values):
        return values.toarray()
    if not is_sliced(values):
        return np.asanyarray(values)
    if _is_arrow_in_pandas(values):
        values = getattr(values, "array", values).__arrow_array__()
    return from_arrow(values) if hasattr(values, "to_pylist") else _from_polars(values)


def row_count(values: Any) -> int:
    has_length = hasattr(values, "__len__") and not is_sparse(values)
    return len(values) if has_length else np.shape(values)[0]


def sliceable(values: Any) -> Any:
    """Returns the same values in a form from which a slice takes rows."""
    if is_pandas(values):
        return values.iloc
    if is_sparse(values):
        return values.tocsr() if values.ndim == 2 else values.toarray()
    if is_frame(values) or is_sliced(values):
        return values
    return np.asanyarray(values) if hasattr(values, "__array__") else list(values)


def pieces(values: Any, rows: int) -> Iterator[Any]:
    """Yields so many rows at a time of anything but a frame, as arrays or lists."""
    starts = range(0, row_count(values), rows)
    if is_sequence(values):
        rest = iter(values)
        return (list(islice(rest, rows)) for _ in starts)
    if len(starts) == 1:  # slicing a column takes longer than converting a short one
        return iter([to_plain(values)])
    whole = sliceable(values)
    return (to_plain(whole[start : start + rows]) for start in starts)


def spread_names(names: Sequence[str], shapes: Sequence[Shape]) -> tuple[str, ...] | None:
    """Returns a name for each number of a row, or None for a lone column of vectors."""
    if len(shapes) == 1 and shapes[0]:
        return None
    spread: list[str] = []
    for name, shape in zip(names, shapes, strict=True):
        spread += [f"{name}[{i}]" for i in range(shape[0])] if shape else [name]
    return tuple(spread)
