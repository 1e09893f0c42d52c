"""The chosen columns of a table, checked whole and then given out a block at a time."""

import contextlib
import math
import warnings
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.errors import InputError, ShapeError, counted
from .._inputs.frames import spread_names
from .._inputs.ids import composed, spell
from .cells import Broken, as_label, is_wordy, looks_like_date
from .columns import Request, choose
from .files import ChangedError, Input
from .limits import (
    CELLS_AT_ONCE,
    MAX_TEXT_CHARACTERS,
    TEXT_A_ROW,
    TEXT_ALLOWANCE,
    TOO_LONG,
    TOO_MUCH_TEXT,
)
from .numerals import NOT_A_NUMBER, CellError, Numerals
from .opening import open_source
from .source import Chunk


class Rows(NamedTuple):
    numbers: Sequence[int]
    """In the file, from 1."""
    ids: list[str] | None
    values: NDArray[Any]


class Selection:
    """Which columns a request comes to. Every error names the file, but never a cell's value."""

    def __init__(self, given: Input, request: Request) -> None:
        self.name, self._given, self._options = given.name, given, request.options
        self._advice = ""
        with self._naming():
            self._source = source = open_source(given, request)
            self._header, self._advice = source.header, source.advice()
            self._choice = choose(source.header, request)
            used, labels = self._choice.used, set(source.header.labels) - {self._choice.id}
            self._beside = " beside its index" if labels and not request.picks_columns else ""
            shapes = source.shapes(used)
            sizes = list(map(math.prod, shapes))
            self.width = sum(sizes)
            if request.width not in (None, self.width):
                raise ShapeError(
                    f"row {source.header_row} has {counted(self.width, 'column')}"
                    f"{source.header.listed(used)}{self._beside}, but {request.width} "
                    f"{'is' if request.width == 1 else 'are'} needed; "
                    "see --columns, --id-column, --skip-rows and --delimiter"
                )
            self._in_file: list[int] = np.repeat(used, sizes).tolist()
            self.names = names = source.header.names
            """Of all the file's columns."""
            self.columns = (names and spread_names([names[i] for i in used], shapes)) or None
            for i in used if names else ():
                if problem := self._text_problem((names or ())[i]):
                    raise InputError(f"the name of column {i + 1} {problem}")

    def _text_problem(self, text: str) -> str | None:
        return TOO_LONG if len(text) > MAX_TEXT_CHARACTERS else self._source.check_text(text)

    @contextlib.contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            try:
                yield
            except InputError:
                self._given.check()  # a file that is being written has all sorts of faults
                raise
        except InputError as error:
            raise type(error)(f"{self.name}: {error}{self._advice}") from None

    def check_no_text_column(self) -> None:
        """Refuses a column that has text or dates in its first rows, and no number."""
        with self._naming():
            chunk = next(iter(self._source.chunks(self._choice)), None)
            if chunk is None or not isinstance(chunk.cells, list):
                return
            for column, in_file in enumerate(self._in_file):
                cells = chunk.cells[column :: self.width]
                if is_wordy(cells) or all(map(looks_like_date, cells)):
                    raise InputError(
                        f"{self._header.place(chunk.numbers[0], in_file)} is in a column with no "
                        "numbers; name it with --id-column if it holds the ids, or choose the "
                        "columns with --columns"
                    )

    @property
    def has_ids(self) -> bool:
        return self._choice.id is not None

    @property
    def summary(self) -> str:
        """How it was read, since a header or a title is partly a guess."""
        header = "with no header" if self._header.names is None else "with a header"
        return ", ".join([header, *self._source.remarks, *["and an index"] * bool(self._beside)])


class Grid(Selection, ABC):
    """Making one checks every cell, and counts the rows. Later passes must find the same."""

    def __init__(self, given: Input, request: Request) -> None:
        super().__init__(given, request)
        if not self.width:
            raise ShapeError(f"{self.name}: it has no columns of numbers")
        self.rows_at_once = max(CELLS_AT_ONCE // self.width, 1)
        self._numerals = Numerals(
            lambda: (chunk.cells for chunk in self._chunks() if isinstance(chunk.cells, list)),
            self._options.decimal,
            commas_likely=self._source.commas_likely,
            scaled=self._options.scale is not None or self._options.reals,
        )
        self.rows, self._checksums = 0, list[int]()

    @abstractmethod
    def _values(self, chunk: Chunk) -> NDArray[Any]:
        """With a row for each of the chunk's."""

    def _chunks(self) -> Iterator[Chunk]:
        return self._source.chunks(self._choice)

    def _place(self, number: int, column: int) -> str:
        """Of a column that counts among the used ones."""
        return self._header.place(number, self._in_file[column])

    def _refusal(self, chunk: Chunk, cell: int, problem: str) -> InputError:
        row, column = divmod(cell, self.width)
        number, source = chunk.numbers[row], self._source
        is_unsure = number == source.header_row and self._header.names is None
        if is_unsure and problem.startswith((NOT_A_NUMBER, "is a date")):
            problem += "; if that row is a header, pass --header"
        elif number == source.header_row + 1 and self.names and not source.is_typed:
            cells = chunk.cells[row * self.width : (row + 1) * self.width]
            if is_wordy(cells):
                problem += "; if that row holds units or more names, remove it"
        return InputError(f"{self._place(number, column)} {problem}")

    def _text(self, cell: Any, text: str) -> str:
        """A cell's text, if it can be kept."""
        if problem := cell.problem if isinstance(cell, Broken) else self._text_problem(text):
            raise CellError(problem)
        return text

    def _ids(self, chunk: Chunk) -> list[str] | None:
        if chunk.ids is None or self._choice.id is None:
            return None
        ids = [composed(as_label(cell)) for cell in chunk.ids]
        has_floats = self._options.ids_needed_by and float in set(map(type, chunk.ids))
        if "" in ids or has_floats or self._text_problem("".join(ids)):
            for number, cell, name in zip(chunk.numbers, chunk.ids, ids, strict=True):
                try:
                    self._text(cell, name)
                    if has_floats and name and isinstance(cell, float) and spell(cell) is None:
                        raise CellError("is a number that may have lost digits; store ids as text")
                except CellError as problem:
                    place = self._header.place(number, self._choice.id)
                    raise InputError(f"{place} {problem}") from None
        return ids

    def _read(self, chunk: Chunk) -> tuple[Rows, int]:
        """With a checksum."""
        ids, values = self._ids(chunk), self._values(chunk)
        data = ascii(values.tolist()).encode() if values.dtype == object else values.tobytes()
        return Rows(chunk.numbers, ids, values), zlib.crc32(data, zlib.crc32(ascii(ids).encode()))

    def _check_ids(self, rows: Rows, seen: dict[str, int]) -> None:
        ids, who = rows.ids or (), self._options.ids_needed_by
        if not who:
            if "" in ids and not self._options.matrices:
                self._source.notes.add("no id", f"row {rows.numbers[ids.index('')]} has no id")
            return
        rule = f"{who} needs a different id for each row"
        for number, name in zip(rows.numbers, ids, strict=False):
            if not name:
                raise InputError(
                    f"{self._header.place(number, self._choice.id or 0)} has no id; {rule}"
                )
            if (first := seen.setdefault(name, number)) != number:
                # Ids are public, but a column that was given by position may be the wrong one.
                is_named = self._header.named(self._options.id_column or "")
                same = f"both have the id {name[:100]!r}" if is_named else "have the same id"
                raise InputError(f"rows {first} and {number} {same}; {rule}")

    def _first_pass(self) -> Iterator[tuple[Chunk, Rows]]:
        seen, text = dict[str, int](), 0
        with self._naming():
            for chunk in self._chunks():
                rows, checksum = self._read(chunk)
                self._checksums.append(checksum)
                self.rows += len(rows.values)
                text += sum(map(len, rows.ids or ()))
                if text > TEXT_ALLOWANCE + TEXT_A_ROW * self.rows:
                    raise InputError(TOO_MUCH_TEXT)
                self._check_ids(rows, seen)
                yield chunk, rows
            self._given.check()

    def _warn(self) -> None:
        for message in self._source.notes.values():
            warnings.warn(f"{self.name}: {message}", stacklevel=2)

    def _later_pass(self) -> Iterator[Rows]:
        """No row is given out unless it is the one that was checked."""
        expected = iter(self._checksums)
        with self._naming():
            try:
                for rows, checksum in map(self._read, self._chunks()):
                    if checksum != next(expected, None):
                        raise ChangedError
                    yield rows
            except InputError:  # the first pass met none
                raise ChangedError from None
            if next(expected, None) is not None:
                raise ChangedError
            self._given.check()

    def _blocks(self, size: int) -> Iterator[Rows]:
        """So many rows at a time, and then the rest."""
        left, numbers, ids = self.rows, list[int](), list[str]()
        for rows in self._later_pass():
            start = 0
            while start < len(rows.values):
                if not (done := len(numbers)):
                    values = np.empty((min(size, left), self.width), rows.values.dtype)
                some = slice(start, start := start + len(values) - done)
                numbers += rows.numbers[some]
                ids += (rows.ids or ())[some]
                values[done : len(numbers)] = rows.values[some]
                if len(numbers) == len(values):
                    yield Rows(numbers, ids if self.has_ids else None, values)
                    left, numbers, ids = left - len(values), [], []
