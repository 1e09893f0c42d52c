"""Tables of typed columns: a Parquet or Arrow file, or a folder of them."""

import contextlib
import io
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._core.aliases import Shape
from .._core.errors import InputError, ShapeError, counted
from .._core.extras import require
from .._inputs import frames
from .._inputs.ids import periods
from .cells import Broken
from .columns import ChosenColumns, TableHeader, TableRequest
from .files import Folder, Input
from .limits import (
    CELLS_AT_ONCE,
    MAX_TEXT_CHARACTERS,
    TEXT_A_ROW,
    TOO_LONG,
    check_size,
    check_text_size,
)
from .numerals import NOT_A_NUMBER
from .source import Chunk, TableSource, as_damage

_CELLS_DECODED, _ROWS_DECODED = 1 << 20, 1 << 14
_LONG_TEXT_ROWS = 1 << 5  # at once, where a few bytes of the file may stand for much text
_END_OF_STREAM = b"\xff" * 4 + bytes(4)


def _arrow(module: str = "") -> Any:
    return require("pyarrow" + module, "tables", "reading Parquet and Arrow")


def _stored_type(kind: Any) -> Any:
    return getattr(kind, "storage_type", kind)


def _leaves(kind: Any) -> int:
    """Returns how many of Parquet's columns one of Arrow's takes."""
    kind = _stored_type(kind)
    return sum(_leaves(kind.field(i).type) for i in range(kind.num_fields)) or 1


class _ParquetPart:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._metadata = file, None
        opened = self._open([])
        self.schema, self._metadata = opened.schema_arrow, opened.metadata
        self.rows: int | None = opened.metadata.num_rows
        self._first_leaf = [0, *accumulate(_leaves(field.type) for field in self.schema)]

    def _open(self, dictionaries: list[int]) -> Any:
        return _arrow(".parquet").ParquetFile(
            self._file,
            metadata=self._metadata,
            read_dictionary=dictionaries,
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _plan(self, metadata: Any, group: Any, columns: list[int]) -> tuple[int, list[int]]:
        """Returns the rows to decode at once, and the columns of text to leave as dictionaries."""
        most, cells, dictionaries = _ROWS_DECODED, 0, []
        for column in columns:
            leaf, kind = self._first_leaf[column], self.schema.field(column).type
            part = group.column(leaf)
            cells += math.ceil(part.num_values / group.num_rows)
            if not part.physical_type.endswith("BYTE_ARRAY"):
                continue
            check_text_size(part.total_uncompressed_size, part.num_values)
            is_delta = any(name.startswith("DELTA") for name in part.encodings)
            if is_delta or metadata.schema.column(leaf).length > TEXT_A_ROW:
                most = _LONG_TEXT_ROWS
            elif part.has_dictionary_page and _is_text(kind):
                dictionaries.append(leaf)
        check_size(columns=cells)
        return max(min(_CELLS_DECODED // max(cells, 1), most), 1), dictionaries

    def batches(self, columns: list[int]) -> Iterator[Any]:
        """Yields record batches of these columns, which are in order. No others are decoded."""
        metadata: Any = self._metadata
        leaves, seen = [self._first_leaf[i] for i in columns], 0
        readers: dict[tuple[int, ...], Any] = {}
        for index in range(metadata.num_row_groups):
            if not (group := metadata.row_group(index)).num_rows:
                continue
            rows, dictionaries = self._plan(metadata, group, columns)
            if (key := tuple(dictionaries)) not in readers:
                readers = {key: self._open(dictionaries).reader}
            # The reader goes by position. Names may repeat, or hold the dots of a nested path.
            for batch in readers[key].iter_batches(rows, [index], leaves, use_threads=False):
                seen += batch.num_rows
                yield batch
        if seen != self.rows:
            raise InputError(
                f"it is damaged: it has {seen:,} rows, but its footer says {self.rows}"
            )


class _IpcPart:
    """Feather, or a stream of Arrow's. Its writer chose the size of its batches."""

    rows = None

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._is_stream = file, file.read(6) != b"ARROW1"
        self.schema = self._open([]).schema
        file.seek(-8, io.SEEK_END)
        if self._is_stream and file.read() != _END_OF_STREAM:
            raise InputError("it is an Arrow stream that is cut short")

    def _open(self, columns: list[int]) -> Any:
        self._file.seek(0)
        ipc = _arrow(".ipc")
        options = ipc.IpcReadOptions(included_fields=columns or None, use_threads=False)
        return (ipc.open_stream if self._is_stream else ipc.open_file)(self._file, options=options)

    def batches(self, columns: list[int]) -> Iterator[Any]:
        reader = self._open(columns)
        if not self._is_stream:
            reader = map(reader.get_batch, range(reader.num_record_batches))
        for batch in reader:
            batch.validate(full=True)  # its offsets come straight from the file
            for start in range(0, batch.num_rows, _ROWS_DECODED):
                yield batch.slice(start, _ROWS_DECODED)


_Part = _ParquetPart | _IpcPart


def part_type(start: bytes) -> type[_Part] | None:
    """Returns the reader for a file with these first bytes, if it is Parquet or Arrow."""
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable():
        return _ParquetPart
    return _IpcPart if start.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")) else None


def _is_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _is_vector(kind: Any) -> bool:
    if len(getattr(kind, "shape", ())) > 1 or not frames.is_list_type(_stored_type(kind)):
        return False
    inner, types = _stored_type(kind).value_type, _arrow(".types")
    return frames.is_number_type(inner) or types.is_decimal(inner) or types.is_null(inner)


def _extension(field: Any) -> tuple[str, bytes]:
    """Returns the name and the description of a column's own type, whether or not it is loaded."""
    if hasattr(field.type, "extension_name"):
        return field.type.extension_name, getattr(field.type, "__arrow_ext_serialize__", bytes)()
    notes = field.metadata or {}
    name = notes.get(b"ARROW:extension:name", b"").decode()
    return name, notes.get(b"ARROW:extension:metadata", b"")


def _row_after_row(columns: list[Any], *, has_text: bool) -> Any:
    """Returns the cells end to end: as an array if one type holds them exactly, or as a list."""
    if not has_text and all(isinstance(c, np.ndarray) and c.dtype != object for c in columns):
        joined = np.column_stack(columns)
        integers = (c for c in columns if c.dtype.kind in "iu" and joined.dtype.kind == "f")
        if all(abs(column.astype(float)).max(initial=0) < 2**53 for column in integers):
            return joined.ravel()
    objects = (np.fromiter(c, object, len(c)) if isinstance(c, list) else c for c in columns)
    return np.column_stack([column.astype(object) for column in objects]).ravel().tolist()


def _unstored_columns(part: _Part, path: Path) -> dict[str, range | str | None]:
    """Returns what folders such as year=2026 give to every row, and a pandas index that counts."""
    found: dict[str, range | str | None] = {}
    for key, value in (name.split("=", 1) for name in path.parts[:-1] if "=" in name):
        found[unquote(key)] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
    for index in frames.pandas_indexes(part.schema):
        if isinstance(index, dict) and index.get("kind") == "range":
            values = range(index["start"], index["stop"], index["step"])
            if part.rows == len(values):  # other programs pass it on, even when they drop rows
                found.setdefault("" if index["name"] is None else str(index["name"]), values)
    return found


class ArrowSource(TableSource):
    """The columns that the files store, followed by those that they only imply."""

    def __init__(self, given: Input, request: TableRequest) -> None:
        self._given, self._request = given, request
        self._paths = given.parts if isinstance(given, Folder) else [Path()]
        for path in self._paths:
            with self._opened(path) as part:
                self._schema, stored = part.schema, part.schema.names
                self._names = stored + [n for n in _unstored_columns(part, path) if n not in stored]
                index = frames.index_columns(part.schema)
            if part.rows != 0:  # a part with no rows may have other types, or no columns
                break
        check_size(part.rows or 0, len(stored))
        index |= set(range(len(stored), len(self._names)))
        self.header = TableHeader(range(len(self._names)), self._names, index)
        self._vector_lengths: dict[int, int] = {}

    @contextlib.contextmanager
    def _opened(self, path: Path) -> Iterator[_Part]:
        with self._given.open(path) if isinstance(self._given, Folder) else self._given.view() as f:
            try:
                if not (reader := part_type(f.read(8))):
                    raise InputError("it is not Parquet, as every file in a table's folder must be")
                f.seek(0)
                with as_damage("Arrow" if reader is _IpcPart else "Parquet"):
                    yield reader(f)
            except InputError as error:
                raise type(error)(f"{path.name}: {error}" if path.name else str(error)) from None

    def _places(self, part: _Part, columns: Sequence[int]) -> dict[int, int]:
        """Returns where a part stores these columns, in the part's own order."""
        own = part.schema.names
        if own == self._schema.names:
            return {i: i for i in sorted(columns) if i < len(own)}
        place = {name: i for i, name in enumerate(own)}
        extra = place.keys() - {*self._names, *(own[i] for i in frames.index_columns(part.schema))}
        repeats = len(place) < len(own) or len(set(self._names)) < len(self._names)
        if repeats or (extra and not self._request.picks_columns):
            raise InputError("its columns are not those of the folder's first file; see --columns")
        found = sorted((place[self._names[i]], i) for i in columns if self._names[i] in place)
        return {column: at for at, column in found}

    def _first_vector_length(self, column: int) -> int | None:
        for path in self._paths:
            with self._opened(path) as part:
                for batch in part.batches(list(self._places(part, [column]).values())):
                    length = frames.list_lengths(getattr(batch[0], "storage", batch[0]))[0]
                    if length < 1:
                        raise InputError(f"{self.header.place(1, column)} is empty")
                    return int(length)
        return None

    @override
    def shapes(self, columns: Sequence[int]) -> list[Shape]:
        lengths = self._vector_lengths
        for i in columns:
            if i < len(self._schema) and _is_vector(self._schema.field(i).type):
                left = max((self._request.width or 0) - len(columns) + 1, 1)
                lengths[i] = self._first_vector_length(i) or left
        return [(lengths[i],) if i in lengths else () for i in columns]

    def _check_type(self, field: Any, column: int, row: int, *, is_id: bool) -> None:
        """Refuses a nested column before it is decoded, since its cells may be of any size."""
        place = self.header.place(row, column)
        if column in self._vector_lengths:
            if not _is_vector(field.type):
                raise InputError(f"{place} is not a vector")
        elif _stored_type(field.type).num_fields and not hasattr(field.type, "run_end_type"):
            problem = "is not an id" if is_id else "is neither a number nor a vector of numbers"
            raise InputError(f"{place} {problem}")

    def _text_size(self, array: Any, column: int, first: int) -> int:
        """Returns a column's bytes of text beyond its share, without writing out a dictionary."""
        values = getattr(array, "dictionary", array)
        if not _is_text(values.type):
            return 0
        lengths = _arrow(".compute").binary_length(values.cast(_arrow().large_binary()))
        lengths = lengths if values is array else lengths.take(array.indices)
        lengths = np.asarray(lengths.fill_null(0))
        if lengths.max() > 4 * MAX_TEXT_CHARACTERS:  # whatever the bytes of a character
            row = first + int(lengths.argmax())
            raise InputError(f"{self.header.place(row, column)} {TOO_LONG}")
        return int(lengths.sum() - TEXT_A_ROW * len(lengths))

    def _vectors(self, array: Any, column: int, first: int) -> NDArray[Any]:
        length, array = self._vector_lengths[column], getattr(array, "storage", array)
        lengths = frames.list_lengths(array)
        if (lengths != length).any():
            i = int((lengths != length).argmax())
            place = self.header.place(first + i, column)
            if lengths[i] < 0:
                raise InputError(f"{place} is empty")
            raise ShapeError(f"{place} has {counted(lengths[i], 'number')}, but row 1 has {length}")
        entries = frames.from_arrow(array.flatten())
        kind = object if isinstance(entries, list) else None
        return np.asarray(entries, kind).reshape(-1, length)

    def _values(self, array: Any, field: Any, column: int, first: int) -> Any:
        if column in self._vector_lengths:
            return self._vectors(array, column, first)
        extension, description = _extension(field)
        if extension == "pandas.period":
            return periods(array.to_pylist(), description)
        values = frames.from_arrow(array)
        if extension not in ("", "arrow.bool8") and frames.is_number_type(_stored_type(field.type)):
            return [Broken(f"{NOT_A_NUMBER} or text, but of the type {extension}")] * len(values)
        if isinstance(values, list) and isinstance(values[0], _arrow().DataType):
            return [Broken("is in a column of times that are out of range")] * len(values)
        return values

    def _columns_of(
        self, part: _Part, path: Path, chosen: ChosenColumns, first: int
    ) -> Iterator[dict[int, Any]]:
        """Yields the values of the chosen columns of one part, some rows at a time."""
        wanted = [i for i in {*chosen.used, chosen.id} if i is not None]
        places, unstored = self._places(part, wanted), _unstored_columns(part, path)
        implied = {i: self._names[i] for i in wanted if i not in places}
        if absent := set(implied.values()) - unstored.keys():
            raise InputError(f"it has no column {min(absent)!r}, as the folder's first file has")
        fields = {column: part.schema.field(place) for column, place in places.items()}
        for column, field in fields.items():
            self._check_type(field, column, first, is_id=column == chosen.id)
        done = 0
        for batch in part.batches(list(places.values())):
            arrays, row = dict(zip(places, batch.columns, strict=False)), first + done
            check_text_size(sum(self._text_size(a, i, row) for i, a in arrays.items()), 0)
            values = {i: self._values(array, fields[i], i, row) for i, array in arrays.items()}
            for i, name in implied.items():
                if isinstance(value := unstored[name], range):
                    values[i] = list(value[done : done + len(batch)])
                else:
                    values[i] = [value] * len(batch)
            done += len(batch)
            yield values

    @override
    def chunks(self, chosen: ChosenColumns) -> Iterator[Chunk]:
        width, first = sum(self._vector_lengths.get(i, 1) for i in chosen.used), 1
        step = max(CELLS_AT_ONCE // width, 1)
        for path in self._paths:
            with self._opened(path) as part:
                check_size(first - 1 + (part.rows or 0))
                for values in self._columns_of(part, path, chosen, first) if part.rows != 0 else ():
                    used = [values[i] for i in chosen.used]
                    cells = _row_after_row(used, has_text=any(self._request.texts))
                    ids = None if chosen.id is None else values[chosen.id]
                    ids = ids.tolist() if isinstance(ids, np.ndarray) else ids
                    rows = range(first, first + len(used[0]))
                    for i in range(0, len(rows), step):
                        some_ids = None if ids is None else ids[i : i + step]
                        yield Chunk(
                            rows[i : i + step], some_ids, cells[i * width : (i + step) * width]
                        )
                    first = rows.stop
