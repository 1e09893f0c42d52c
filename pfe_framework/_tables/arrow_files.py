"""One Parquet or Arrow file, of which only the wanted columns are decoded."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from typing_extensions import override

from .._core.errors import InputError
from .._core.extras import require
from .._inputs.frames import is_list_type
from .files import File
from .limits import MAX_COLUMNS, TEXT_A_ROW, TEXT_ALLOWANCE, TOO_MUCH_TEXT

_CELLS_AT_ONCE, _ROWS_AT_ONCE = 1 << 20, 1 << 14
_END_OF_STREAM = b"\xff" * 4 + bytes(4)
_LONG_TEXT_ROWS = 1 << 5  # at once, where a few bytes of the file may stand for much text


def arrow(module: str = "") -> Any:
    return require("pyarrow" + module, "tables", "reading Parquet and Arrow")


def stored_type(kind: Any) -> Any:
    return getattr(kind, "storage_type", kind)


def _leaves(kind: Any) -> int:
    """How many of Parquet's columns one of Arrow's takes."""
    kind = stored_type(kind)
    return sum(_leaves(kind.field(i).type) for i in range(kind.num_fields)) or 1


class ArrowFile(ABC):
    schema: Any
    rows: int | None = None

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[tuple[int, list[Any]]]:
        """A number of rows, and an array for each of these columns, which must be distinct."""


class ParquetFile(ArrowFile):
    def __init__(self, file: File) -> None:
        self._file = file
        self._metadata: Any = None
        opened = self._open()
        self.schema, self._metadata = opened.schema_arrow, opened.metadata
        self.rows = opened.metadata.num_rows
        self._first_leaf = [0, *accumulate(_leaves(field.type) for field in self.schema)]

    def _open(self, dictionaries: Sequence[int] = ()) -> Any:
        return arrow(".parquet").ParquetFile(
            self._file.view(),
            metadata=self._metadata,
            read_dictionary=list(dictionaries),
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _plan(self, group: Any, columns: Sequence[int]) -> tuple[int, list[int]]:
        """The rows to decode at once, and the columns of text to leave as dictionaries."""
        most, cells, dictionaries = _ROWS_AT_ONCE, 0, []
        for column in columns:
            part, kind = group.column(self._first_leaf[column]), self.schema.field(column).type
            cells += -(-part.num_values // group.num_rows)
            if not part.physical_type.endswith("BYTE_ARRAY"):
                continue
            if part.total_uncompressed_size > TEXT_ALLOWANCE + TEXT_A_ROW * part.num_values:
                raise InputError(TOO_MUCH_TEXT)
            if part.physical_type != "BYTE_ARRAY":
                is_long = self._metadata.schema.column(self._first_leaf[column]).length > TEXT_A_ROW
            elif not (is_long := any(name.startswith("DELTA") for name in part.encodings)):
                is_plain_text = not is_list_type(kind) and kind == stored_type(kind)
                dictionaries += [self._first_leaf[column]] * (
                    is_plain_text and part.has_dictionary_page
                )
            most = _LONG_TEXT_ROWS if is_long else most
        if cells > MAX_COLUMNS:
            raise InputError(f"its rows have over {MAX_COLUMNS:,} numbers, which is the limit")
        return max(min(_CELLS_AT_ONCE // max(cells, 1), most), 1), dictionaries

    @override
    def batches(self, columns: Sequence[int]) -> Iterator[tuple[int, list[Any]]]:
        metadata = self._metadata
        ordered, readers, seen = sorted(columns), dict[tuple[int, ...], Any](), 0
        leaves, place = (
            [self._first_leaf[i] for i in ordered],
            {c: i for i, c in enumerate(ordered)},
        )
        for index in range(metadata.num_row_groups):
            if not (group := metadata.row_group(index)).num_rows:
                continue
            rows, dictionaries = self._plan(group, ordered)
            if (key := tuple(dictionaries)) not in readers:
                readers = {key: self._open(dictionaries).reader}
            # The reader goes by position. Names may repeat, or hold the dots of a nested path.
            for batch in readers[key].iter_batches(rows, [index], leaves, use_threads=False):
                seen += batch.num_rows
                yield batch.num_rows, [batch.column(place[i]) for i in columns]
        if seen != self.rows:
            raise InputError(
                f"it is damaged: it has {seen:,} rows, but its footer says {self.rows:,}"
            )


class IpcFile(ArrowFile):
    """Feather, or a stream of Arrow's. Its writer chose the size of its batches."""

    def __init__(self, file: File) -> None:
        self._file, self._is_stream = file, file.read(0, 6) != b"ARROW1"
        self.schema = self._open().schema
        if self._is_stream and file.read(file.size - 8, 8) != _END_OF_STREAM:
            raise InputError("it is an Arrow stream that is cut short")

    def _open(self, columns: Sequence[int] = ()) -> Any:
        ipc = arrow(".ipc")
        options = ipc.IpcReadOptions(included_fields=list(columns) or None, use_threads=False)
        opener = ipc.open_stream if self._is_stream else ipc.open_file
        return opener(self._file.view(), options=options)

    @override
    def batches(self, columns: Sequence[int]) -> Iterator[tuple[int, list[Any]]]:
        place = {column: i for i, column in enumerate(sorted(columns))}
        reader = self._open(list(place))
        if not self._is_stream:
            reader = map(reader.get_batch, range(reader.num_record_batches))
        for batch in reader:
            batch.validate(full=True)  # its offsets come straight from the file
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
                some = batch.slice(start, _ROWS_AT_ONCE)
                yield some.num_rows, [some.column(place[i]) for i in columns]


def opener_of(start: bytes) -> type[ParquetFile | IpcFile] | None:
    """From a file's first bytes."""
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable():
        return ParquetFile
    return IpcFile if start.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")) else None
