"""Tables of typed columns: a Parquet or Arrow file, or a folder of them."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._core.aliases import Shape
from .._core.errors import InputError, ShapeError, counted
from .._inputs import frames
from .arrow_files import ArrowFile, IpcFile, arrow, opener_of, stored_type
from .cells import Broken
from .columns import Choice, Header, Request
from .files import ChangedError, File, Folder, Input
from .limits import (
    CELLS_AT_ONCE,
    MAX_TEXT_CHARACTERS,
    TEXT_A_ROW,
    TEXT_ALLOWANCE,
    TOO_LONG,
    TOO_MUCH_TEXT,
)
from .numerals import NOT_A_NUMBER
from .source import Chunk, Notes, Source, as_damage, check_size

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def _is_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _is_vector(kind: Any) -> bool:
    if len(getattr(kind, "shape", ())) > 1 or not frames.is_list_type(kind := stored_type(kind)):
        return False
    inner, types = kind.value_type, arrow(".types")
    return frames.is_number_type(inner) or types.is_decimal(inner) or types.is_null(inner)


def _has_own_meaning(field: Any) -> bool:
    """As pandas' periods have, though they are stored as integers."""
    name = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return getattr(field.type, "extension_name", name) not in ("", "arrow.bool8")


def _text_lengths(array: Any) -> NDArray[Any] | None:
    """In bytes, without writing out a dictionary. None if it is not text."""
    values = getattr(array, "dictionary", array)
    if not _is_text(values.type):
        return None
    lengths = arrow(".compute").binary_length(values.cast(arrow().large_binary()))
    lengths = lengths if values is array else lengths.take(array.indices)
    return np.asarray(lengths.fill_null(0))


def _stacked(columns: list[Any], has_text: bool) -> Any:
    """Row after row. It is an array only if one type holds every number exactly."""
    if not has_text and all(isinstance(c, np.ndarray) and c.dtype != object for c in columns):
        joined = np.column_stack(columns)
        integers = (c for c in columns if c.dtype.kind in "iu" and joined.dtype.kind == "f")
        if all(abs(column.astype(float)).max(initial=0) < 2**53 for column in integers):
            return joined.ravel()
    objects = (np.fromiter(c, object, len(c)) if isinstance(c, list) else c for c in columns)
    return np.column_stack([column.astype(object) for column in objects]).ravel().tolist()


def _partition(part: Path) -> dict[str, str | None]:
    """The values that folders such as year=2026 give to all the rows within."""
    pairs = (name.split("=", 1) for name in part.parts[:-1] if "=" in name)
    return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, v in pairs}


class Columnar(Source):
    """After the stored columns come those that no file holds: partitions, and a pandas range."""

    def __init__(self, given: Input, request: Request) -> None:
        self._given, self._request, self.notes = given, request, Notes()
        self._parts = given.parts if isinstance(given, Folder) else [Path()]
        if not self._parts:
            raise InputError("it is a folder with no Parquet files")
        self._parts = self._parts[self._first_with_rows() :]
        with self._opened(self._parts[0]) as first:
            self._schema, rows = first.schema, first.rows
            self._stored: list[str] = first.schema.names
            labels, self._range = frames.index_columns(first.schema), self._range_index(first)
        check_size(rows or 0, len(self._stored))
        names = self._stored + [n for n in _partition(self._parts[0]) if n not in self._stored]
        if self._range and self._range[0] not in names:
            names.append(self._range[0])
        labels |= set(range(len(self._stored), len(names)))
        self.header = Header(range(len(names)), names, labels)
        self._shapes: dict[int, Shape] = {}

    def _first_with_rows(self) -> int:
        """A part with no rows may have other types, or no columns."""
        for i, part in enumerate(self._parts[:-1]):
            with self._opened(part) as file:
                if file.rows != 0:
                    return i
        return len(self._parts) - 1

    @staticmethod
    def _range_index(file: ArrowFile) -> tuple[str, range] | None:
        """pandas stores an index that counts evenly as its start and step alone."""
        for index in frames.pandas_indexes(file.schema):
            if isinstance(index, dict) and index.get("kind") == "range":
                values = range(index["start"], index["stop"], index["step"])
                # Other programs pass the description on, even when they drop rows.
                if file.rows == len(values):
                    return "" if index["name"] is None else str(index["name"]), values
        return None

    @contextlib.contextmanager
    def _opened(self, part: Path) -> Iterator[ArrowFile]:
        given = self._given
        with (
            given.open(part) if isinstance(given, Folder) else contextlib.nullcontext(given) as file
        ):
            assert isinstance(file, File)
            try:
                if not (opener := opener_of(file.read(0, 8))):
                    raise InputError("it is not Parquet, as every file in a table's folder must be")
                with as_damage("Arrow" if opener is IpcFile else "Parquet"):
                    yield opener(file)
            except InputError as error:
                if file is given or isinstance(error, ChangedError):
                    raise
                raise type(error)(f"{file.name}: {error}") from None

    def _places(self, file: ArrowFile, columns: Sequence[int]) -> dict[int, int]:
        """Where a part has those of these columns that are stored. Each has its own order."""
        own, names = file.schema.names, self.header.names or []
        if own == self._stored:
            return {i: i for i in columns if i < len(own)}
        place = {name: i for i, name in enumerate(own)}
        extra = place.keys() - {*names, *(own[i] for i in frames.index_columns(file.schema))}
        repeats = len(place) < len(own) or len(set(names)) < len(names)
        if repeats or (extra and not self._request.picks_columns):
            raise InputError("its columns are not those of the folder's first file; see --columns")
        return {i: place[names[i]] for i in columns if names[i] in place}

    def _unstored(
        self, file: ArrowFile, part: Path, column: int
    ) -> Callable[[int, int], list[Any]]:
        name = (self.header.names or ())[column]
        if name in (partition := _partition(part)):
            return lambda _, rows: [partition[name]] * rows
        if (index := self._range_index(file)) and index[0] == name:
            return lambda start, rows: list(index[1][start : start + rows])
        raise InputError(f"it has no column {name!r}, as the folder's first file has")

    def _vector_length(self, column: int) -> int | None:
        """That of the first vector. None if there are no rows."""
        for part in self._parts:
            with self._opened(part) as file:
                for _, (array,) in file.batches([self._places(file, [column])[column]]):
                    lengths = frames.list_lengths(getattr(array, "storage", array))
                    if lengths[0] < 1:
                        raise InputError(f"{self.header.place(1, column)} is empty")
                    return int(lengths[0])
        return None

    @override
    def shapes(self, columns: Sequence[int]) -> list[Shape]:
        for i in columns:
            if i < len(self._stored) and _is_vector(self._schema.field(i).type):
                left = max((self._request.width or 0) - len(columns) + 1, 1)
                self._shapes[i] = (self._vector_length(i) or left,)
        shapes = [self._shapes.get(i, ()) for i in columns]
        check_size(0, sum(map(math.prod, shapes)))
        return shapes

    def _check_types(
        self, file: ArrowFile, places: dict[int, int], choice: Choice, row: int
    ) -> None:
        """Before anything is decoded, since a nested cell may be of any size."""
        texts = self._request.texts or [False] * len(choice.used)
        numeric = {i for i, is_text in zip(choice.used, texts, strict=False) if not is_text}
        for column, place in places.items():
            field = file.schema.field(place)
            if column in self._shapes:
                problem = "" if _is_vector(field.type) else "is not a vector"
            elif stored_type(field.type).num_fields and not hasattr(field.type, "run_end_type"):
                problem = (
                    "is not an id"
                    if column == choice.id
                    else "is neither a number nor a vector of numbers"
                )
            else:
                problem = NOT_A_NUMBER if column in numeric and _has_own_meaning(field) else ""
            if problem:
                raise InputError(f"{self.header.place(row, column)} {problem}")

    def _check_text(self, arrays: dict[int, Any], first: int) -> None:
        total = 0
        for column, array in arrays.items():
            if (lengths := _text_lengths(array)) is None:
                continue
            if lengths.max() > 4 * MAX_TEXT_CHARACTERS:  # whatever the bytes of a character
                place = self.header.place(first + int(lengths.argmax()), column)
                raise InputError(f"{place} {TOO_LONG}")
            if (total := total + lengths.sum() - TEXT_A_ROW * len(lengths)) > TEXT_ALLOWANCE:
                raise InputError(TOO_MUCH_TEXT)

    def _vectors(self, array: Any, column: int, first: int) -> NDArray[Any]:
        (length,), array = self._shapes[column], getattr(array, "storage", array)
        lengths = frames.list_lengths(array)
        for i in np.flatnonzero(lengths != length)[:1].tolist():
            place = self.header.place(first + i, column)
            if lengths[i] < 0:
                raise InputError(f"{place} is empty")
            raise ShapeError(f"{place} has {counted(lengths[i], 'number')}, but row 1 has {length}")
        entries = frames.from_arrow(array.flatten())
        return np.asarray(entries, object if isinstance(entries, list) else None).reshape(
            -1, length
        )

    def _values(self, array: Any, column: int, first: int) -> Any:
        if column in self._shapes:
            return self._vectors(array, column, first)
        values = frames.from_arrow(array)
        if isinstance(values, list) and isinstance(values[0], arrow().DataType):
            return [Broken("is in a column of times that are out of range")] * len(values)
        return values

    @override
    def chunks(self, choice: Choice) -> Iterator[Chunk]:
        wanted = sorted({*choice.used, *([] if choice.id is None else [choice.id])})
        width, first = sum(math.prod(self._shapes.get(i, ())) for i in choice.used), 1
        step = max(CELLS_AT_ONCE // width, 1)
        for part in self._parts:
            with self._opened(part) as file:
                if file.rows == 0:
                    continue
                check_size(first - 1 + (file.rows or 0), 0)
                places, start = self._places(file, wanted), first
                unstored = {i: self._unstored(file, part, i) for i in wanted if i not in places}
                self._check_types(file, places, choice, first)
                for rows, batch in file.batches(list(places.values())):
                    arrays = dict(zip(places, batch, strict=True))
                    self._check_text(arrays, first)
                    values = {i: self._values(array, i, first) for i, array in arrays.items()}
                    values |= {i: made(first - start, rows) for i, made in unstored.items()}
                    cells = _stacked(
                        [values[i] for i in choice.used], any(self._request.texts or ())
                    )
                    ids = None if choice.id is None else values[choice.id]
                    ids = ids.tolist() if isinstance(ids, np.ndarray) else ids
                    for i in range(0, rows, step):
                        numbers = range(first + i, first + min(i + step, rows))
                        some = cells[i * width : (i + step) * width]
                        yield Chunk(numbers, ids and ids[i : i + step], some)
                    first += rows
