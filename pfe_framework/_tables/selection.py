"""The chosen columns of a table, checked whole and then given out a block at a time."""

import contextlib
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.errors import InputError, ShapeError, counted
from .._core.storage.changed_input import change_error
from .._core.storage.segments import MAGIC
from .._inputs.frames import spread_names
from .._inputs.ids import composed, spell
from .arrow_files import ArrowSource, part_type
from .cells import Broken, as_text
from .columns import TableRequest
from .csv_files import TextPage
from .files import Folder, Input
from .headers import is_index_like, pick
from .layout import PageSource
from .limits import CELLS_AT_ONCE, MAX_TEXT_CHARACTERS, TOO_LONG, check_size, check_text_size
from .npy_files import open_npy, open_sparse
from .numerals import NOT_A_NUMBER, Numerals, is_wordy
from .options import RowKind
from .source import Chunk, TableSource, keeps_row
from .xlsx_files import open_sheet

_NO_TABLES = {
    MAGIC: "a pfe file, where a table is needed",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file; save it as .xlsx or CSV",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ\0"): "compressed; unpack it, or pipe it in",
    b"%%MatrixMarket": "a Matrix Market file; save it with scipy.sparse.save_npz",
    b"version https://git-lfs": "only a Git LFS pointer; fetch the file with git lfs pull",
    b"```": "in a Markdown code fence; remove the lines with ```",
}


def _open_source(given: Input, request: TableRequest) -> TableSource:
    """Opens a table as the kind that its first bytes show, whatever its name."""
    if isinstance(given, Folder) or part_type(start := given.read(0, 64)):
        return ArrowSource(given, request)
    if start.startswith(b"\x93NUMPY"):
        return open_npy(given, request)
    if start.startswith(b"PK\3\4"):
        return open_sparse(given, request) or PageSource(open_sheet(given, request), request)
    for signature, what in _NO_TABLES.items():
        if start.startswith(signature):  # type: ignore[arg-type]
            raise InputError(f"it is {what}")
    return PageSource(TextPage(given, request), request)


def text_problem(cell: Any, text: str) -> str | None:
    """Returns why a cell's text cannot be kept as a name, an id or a category, if it cannot."""
    if isinstance(cell, Broken):
        return cell.problem
    if len(text) > MAX_TEXT_CHARACTERS:
        return TOO_LONG
    if not text.isascii() and re.search("[\udc80-\udcff]", text):  # bytes that were not decoded
        return "is not text in UTF-8 or Windows-1252; give the file's --encoding, such as cp1251"
    return None


class Selection:
    """The columns that a request comes to. Every error names the file, but never a cell's value."""

    def __init__(self, given: Input, request: TableRequest) -> None:
        self.name, self._given, self._request = given.name, given, request
        self._options = request.options
        with self._naming():
            self._source = _open_source(given, request)
            self._header = header = self._source.header
            self._chosen = header.choose(request)
            self.has_ids = self._chosen.id is not None
            used = self._chosen.used
            self._skips_index = (
                bool({*header.index} - {self._chosen.id}) and not request.picks_columns
            )
            shapes = self._source.shapes(used)
            sizes = list(map(math.prod, shapes))
            self.width = sum(sizes)
            check_size(columns=self.width)
            if request.width not in (None, self.width):
                raise ShapeError(
                    f"row {self._source.header_row} has {counted(self.width, 'column')}"
                    f"{header.listed(used)}{' beside its index' if self._skips_index else ''}, "
                    f"but {request.width} {'is' if request.width == 1 else 'are'} needed; "
                    "see --columns, --id-column, --skip-rows and --delimiter"
                )
            self._in_file: list[int] = np.repeat(used, sizes).tolist()
            self.names = header.names
            """The names of all the file's columns."""
            own = [self.names[i] for i in used] if self.names else []
            self.columns = spread_names(own, shapes) if own else None
            for i, name in zip(used, own, strict=False):
                if problem := text_problem(name, name):
                    raise InputError(f"the name of column {i + 1} {problem}")

    @contextlib.contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            try:
                yield
            except (InputError, OSError):
                self._given.check_unchanged()  # a file that is being written has any fault
                raise
        except InputError as error:
            raise type(error)(f"{self.name}: {error}") from None

    def _chunks(self) -> Iterator[Chunk]:
        for chunk in self._source.chunks(self._chosen):
            if chunk.ids is None or RowKind.NO_ID not in self._options.drop_rows:
                yield chunk
                continue
            kept = [i for i, cell in enumerate(chunk.ids) if as_text(cell) or type(cell) is Broken]
            if kept:
                rows = np.array(chunk.cells, object).reshape(-1, self.width)
                cells = rows[kept].ravel().tolist()
                yield Chunk(pick(chunk.row_numbers, kept), pick(chunk.ids, kept), cells)

    def _place(self, row: int, used_column: int) -> str:
        return self._header.place(row, self._in_file[used_column])

    def _index_refusal(self, used_column: int) -> InputError:
        return InputError(
            f"column {self._in_file[used_column] + 1} looks like an index, and not like data; "
            "pass it to --id-column, or say which columns to use with --columns"
        )

    def _check_no_index_name(self) -> None:
        if not self._request.picks_columns and self.width > 1:
            for j, name in enumerate(self.columns or ()):
                if is_index_like(name):
                    raise self._index_refusal(j)

    def check_columns_hold_numbers(self) -> None:
        """Refuses a column that is an index, or that has only text or dates in its first rows."""
        with self._naming():
            chunk = next(self._chunks(), None)
            for j in range(self.width) if chunk and isinstance(chunk.cells, list) else ():
                if chunk and is_wordy(chunk.cells[j :: self.width]):
                    raise InputError(
                        f"{self._place(chunk.row_numbers[0], j)} is in a column with no numbers; "
                        "name it with --id-column if it holds the ids, or choose the columns with "
                        "--columns"
                    )
            self._check_no_index_name()

    @property
    def summary(self) -> str:
        """How the table was read, in words."""
        titles = f", under {self._source.title_rows} of title" if self._source.title_rows else ""
        index = ", and an index" if self._skips_index else ""
        return f"with {'no' if self.names is None else 'a'} header{titles}{index}"


class ReadRows(NamedTuple):
    row_numbers: list[int]
    ids: list[str] | None
    values: NDArray[Any]


class _RunningSums:
    """Takes in a table's numbers, to notice a last row of totals or a first column that counts."""

    def __init__(self) -> None:
        self._rows = 0
        self._sums: Any = 0
        self._addends: Any = 0
        self._counts_from = {0, 1}

    def add(self, values: NDArray[Any], unit: float) -> None:
        values = values.astype(np.float64)
        values[np.isnan(values)] = 0
        self._sums += values.sum(axis=0)
        self._addends += np.count_nonzero(values, axis=0)
        self._last = values[-1]
        first, steps = values[:, :1].T, np.arange(self._rows, self._rows + len(values)) * unit
        self._counts_from = {n for n in self._counts_from if np.all(first == steps + n * unit)}
        self._rows += len(values)

    def first_column_counts(self) -> bool:
        return self._rows >= 8 and len(self._last) > 1 and bool(self._counts_from)

    def ends_in_total(self, rounding: float) -> bool:
        """Returns whether the last row adds up the others, each of which may be off by so much."""
        if self._rows < 4 or len(self._last) < 2 or not self._last.all() or max(self._addends) < 3:
            return False
        slack = np.minimum(rounding * self._rows, abs(self._last) / 1000) + abs(self._last) * 1e-12
        return bool((abs(self._sums - 2 * self._last) <= slack).all())


class CheckedTable(Selection, ABC):
    """A selection whose every cell has been checked, and whose rows have been counted."""

    def __init__(self, given: Input, request: TableRequest) -> None:
        super().__init__(given, request)
        if not self.width:
            raise ShapeError(f"{self.name}: it has no columns of numbers")
        self.rows, self.rows_at_once = 0, max(CELLS_AT_ONCE // self.width, 1)
        self._scale = None if self._options.reals else self._options.scale
        self._numerals = Numerals(
            lambda: (chunk.cells for chunk in self._chunks() if isinstance(chunk.cells, list)),
            self._options.decimal,
            commas_likely=self._source.likely_has_decimal_commas,
            as_floats=self._options.scale is not None or self._options.reals,
        )
        with self._naming():
            self._check_rows()
            self._given.check_unchanged()

    @abstractmethod
    def _values(self, chunk: Chunk) -> NDArray[Any]:
        """Returns a chunk's values, with a row for each of its rows."""

    @abstractmethod
    def _checked_numbers(self, chunk: Chunk) -> NDArray[Any]:
        """Returns the columns of a chunk's values that are numbers, on the first pass."""

    def _refusal(self, chunk: Chunk, cell: int, problem: str) -> InputError:
        """Returns the error for a cell, which counts among all those of its chunk."""
        row, column = divmod(cell, self.width)
        number, source = chunk.row_numbers[row], self._source
        cells = chunk.cells[row * self.width : (row + 1) * self.width]
        first_row = source.header_row + 1 if self.names else source.header_row
        is_first = number == first_row and not source.has_own_nulls
        if is_first and not self.names and problem.startswith((NOT_A_NUMBER, "is a date")):
            problem += "; if that row is a header, pass --header"
        elif is_first and self.names and is_wordy(cells):
            problem += "; if that row holds units or more names, remove it"
        return InputError(f"{self._place(number, column)} {problem}")

    def _check_ids(self, chunk: Chunk, seen: dict[str, int]) -> int:
        """Checks a chunk's ids, and returns their size. `seen` has the row of each earlier one."""
        ids, needed_by = _ids(chunk) or [], self._options.ids_needed_by
        joined = "".join(ids)
        if not needed_by and "" not in ids and not text_problem(joined, joined):
            return len(joined)
        rule = f"; {needed_by} needs a different id for each row"
        for number, cell, name in zip(chunk.row_numbers, chunk.ids or (), ids, strict=False):
            problem = text_problem(cell, name)
            if not (problem or name or needed_by or self._options.matrices):
                keeps_row(
                    self._options,
                    RowKind.NO_ID,
                    f"row {number} has no id, as a row of units or totals has none",
                )
            if needed_by and not (problem or name):
                problem = f"has no id{rule}"
            if needed_by and name and isinstance(cell, float) and spell(cell) is None:
                problem = "is a number that may have lost digits; store ids as text"
            if problem:
                raise InputError(f"{self._header.place(number, self._chosen.id or 0)} {problem}")
            if needed_by and seen.setdefault(name, number) != number:
                # Ids are public, but a column that was given by position may be the wrong one.
                is_named = self._header.named(self._options.id_column or "")
                same = f"both have the id {name[:100]!r}" if is_named else "have the same id"
                raise InputError(f"rows {seen[name]} and {number} {same}{rule}")
        return len(joined)

    def _check_rows(self) -> None:
        seen, sums, text, last_row = dict[str, int](), _RunningSums(), 0, 0
        for chunk in self._chunks():
            text += self._check_ids(chunk, seen)
            numbers = self._checked_numbers(chunk)
            with np.errstate(over="ignore", invalid="ignore"):
                sums.add(numbers, self._scale or 1)
            self.rows += len(numbers)
            check_text_size(text, self.rows)
            last_row = chunk.row_numbers[-1]
        self._check_no_index_name()
        if self._options.matrices:
            return
        is_laid_out = not self._source.has_own_nulls
        if is_laid_out and not (self.names or self._request.items()) and sums.first_column_counts():
            raise self._index_refusal(0)
        doubt = f"row {last_row} is the sum of the rows above it, so it may be a total"
        is_total = sums.ends_in_total(0.5 if self._scale else 0.005)
        if is_total and not keeps_row(self._options, RowKind.TOTAL, doubt):
            self.rows -= 1

    def _blocks(self, size: int) -> Iterator[ReadRows]:
        """Yields so many rows at a time. The last come only if the input has not changed."""
        left, numbers, ids, values = self.rows, list[int](), list[str](), list[NDArray[Any]]()
        with self._naming():
            for chunk in self._chunks() if left else ():
                numbers += chunk.row_numbers
                ids += _ids(chunk) or ()
                values.append(self._values(chunk))
                if len(numbers) < min(size, left):
                    continue
                waiting, start = np.concatenate(values), 0
                values.clear()  # a block may be large, and is not to be held twice
                while len(numbers) - start >= (count := min(size, left)):
                    some = slice(start, start + count)
                    start, left = start + count, left - count
                    if not left:
                        self._given.check_unchanged()
                    yield ReadRows(
                        numbers[some], ids[some] if self.has_ids else None, waiting[some]
                    )
                    if not left:
                        return
                numbers, ids, values = numbers[start:], ids[start:], [waiting[start:]]
            if left:
                raise change_error("changed")


def _ids(chunk: Chunk) -> list[str] | None:
    if chunk.ids is None:
        return None
    if set(map(type, chunk.ids)) == {str} and "".join(chunk.ids).isascii():
        return list(map(str.strip, chunk.ids))
    return [composed(as_text(cell)) for cell in chunk.ids]
