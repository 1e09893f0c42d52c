"""Results as CSV, .npy or Parquet, a block at a time."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

import numpy as np

from .._core.errors import InputError
from .._core.extras import require

_PLAIN_WORD = re.compile(r"[^\W\d][\w.\-]*")
_ROW_GROUP_CELLS = 1 << 18


class Write(Protocol):
    def __call__(self, ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
        """Writes some rows' masked results, and their ids and labels if the table has those."""


@dataclass(frozen=True)
class ResultTable:
    """What will be written: so many rows, with ids or not, and one named column for each result."""

    rows: int
    has_ids: bool
    names: Sequence[str]
    dtype: np.dtype[Any]
    labels: Sequence[object] | None = None
    """All the labels that a row may have, if each row has one, or None, before its results."""

    @property
    def header(self) -> list[str]:
        ids = ["id"] if self.has_ids else []
        return [*ids, *([] if self.labels is None else ["label"]), *self.names]


def csv_text(text: str) -> str:
    """Returns a cell that stays text: quoted, and after an apostrophe if it could be a formula."""
    if _PLAIN_WORD.fullmatch(text):
        return text
    if text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@＝＋－＠")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'


def _cell(value: object) -> str:
    if value is None:
        return ""
    return csv_text(value) if isinstance(value, str) else repr(value)


@contextlib.contextmanager
def _delimited(file: BinaryIO, table: ResultTable, delimiter: str) -> Iterator[Write]:
    def write_lines(rows: Iterator[list[str]]) -> None:
        # A lone empty cell is quoted, or readers would skip its row as blank.
        file.write("".join((delimiter.join(row) or '""') + "\n" for row in rows).encode())

    def write(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
        rows = (["" if v is None else repr(v) for v in row] for row in results.tolist())
        if table.labels is not None:
            rows = ([_cell(label), *row] for label, row in zip(labels, rows, strict=True))
        if table.has_ids:
            rows = ([csv_text(name), *row] for name, row in zip(ids, rows, strict=True))
        write_lines(rows)

    write_lines(iter([list(map(csv_text, table.header))]))
    yield write


@contextlib.contextmanager
def _npy(file: BinaryIO, table: ResultTable) -> Iterator[Write]:
    sizes = table.rows, len(table.names)
    header = {"descr": table.dtype.str, "fortran_order": False, "shape": sizes}
    np.lib.format.write_array_header_1_0(file, header)

    def write(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
        file.write(results.filled().tobytes())

    yield write


def _arrow() -> list[Any]:
    return [require(m, "tables", "writing Parquet") for m in ("pyarrow", "pyarrow.parquet")]


@contextlib.contextmanager
def _parquet(file: BinaryIO, table: ResultTable) -> Iterator[Write]:
    arrow, parquet = _arrow()
    fields = [("id", arrow.string())] if table.has_ids else []
    if table.labels is not None:
        fields.append(("label", arrow.from_numpy_dtype(np.array(table.labels).dtype)))
    fields += [(name, arrow.from_numpy_dtype(table.dtype)) for name in table.names]
    if len(dict(fields)) < len(fields):
        raise InputError("Parquet needs distinct column names, but the keys' ids repeat; use CSV")
    schema, waiting = arrow.schema(fields), list[Any]()

    def flush() -> None:
        writer.write_table(arrow.Table.from_batches(waiting, schema))
        waiting.clear()

    def write(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
        masks = np.ma.getmaskarray(results).T
        columns = [arrow.array(c, mask=m) for c, m in zip(results.data.T, masks, strict=True)]
        if table.labels is not None:
            columns.insert(0, arrow.array(labels, schema.field("label").type))
        waiting.append(
            arrow.record_batch([list(ids), *columns] if table.has_ids else columns, schema)
        )
        if sum(map(len, waiting)) * len(fields) >= _ROW_GROUP_CELLS:
            flush()

    with parquet.ParquetWriter(file, schema) as writer:
        yield write
        flush()


def _format(suffix: str) -> str:
    """Returns the suffix that decides the format of results. One that is not known means CSV."""
    suffix = suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".json", ".npz", ".gz", ".pfe"):
        raise InputError(f"results cannot be a {suffix} file; use .csv, .tsv, .npy or .parquet")
    return ".parquet" if suffix == ".pq" else suffix


def result_writer(
    file: BinaryIO, suffix: str, table: ResultTable
) -> contextlib.AbstractContextManager[Write]:
    if (suffix := _format(suffix)) == ".npy":
        return _npy(file, table)
    if suffix == ".parquet":
        return _parquet(file, table)
    return _delimited(file, table, "\t" if suffix == ".tsv" else ",")


def ranking_writer(
    file: BinaryIO, suffix: str
) -> Callable[[ResultTable, Sequence[Sequence[tuple[Any, Any]]]], None]:
    """Returns a function that writes each key's best rows: their ids or numbers, and scores."""
    if (suffix := _format(suffix)) == ".npy":
        raise InputError("a ranking cannot be a .npy file; use .csv, .tsv or .parquet")
    arrow, parquet = _arrow() if suffix == ".parquet" else (None, None)

    def write(table: ResultTable, rankings: Sequence[Sequence[tuple[Any, Any]]]) -> None:
        header = ["key", "rank", "id" if table.has_ids else "row", "score"]
        rows = [
            (name, rank, *hit)
            for name, hits in zip(table.names, rankings, strict=True)
            for rank, hit in enumerate(hits, 1)
        ]
        if arrow is None or parquet is None:
            delimiter = "\t" if suffix == ".tsv" else ","
            for row in (header, *rows):
                file.write((delimiter.join(map(_cell, row)) + "\n").encode())
            return
        label = arrow.string() if table.has_ids else arrow.int64()
        types = arrow.string(), arrow.int64(), label, arrow.from_numpy_dtype(table.dtype)
        columns = [arrow.array([row[i] for row in rows], kind) for i, kind in enumerate(types)]
        parquet.write_table(arrow.table(columns, header), file)

    return write
