"""A table of numbers, checked whole and then given out a block at a time."""

import contextlib
import itertools
import math
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.errors import InputError, ShapeError
from .._base.names import fold
from .._base.numbers import FRACTION, EntryError, to_floats, to_integers
from .._format.atomic import reading
from .extent import SAMPLE_ROWS, Extent, as_shared_id, as_text, find_extent, is_empty
from .numerals import NOT_A_NUMBER, CellError, Numerals, looks_like_number, plain_integers
from .options import Options
from .sources import Row, open_source

_CELLS_AT_ONCE = 1 << 15
_TOTALS = ("total", "totals", "grandtotal", "sum")
_PANDAS_INDEX = "__index_level_"


def _listed(names: Sequence[str]) -> str:
    """Without numbers, in case the header is really a row of data."""
    shown = ("a number" if looks_like_number(name) else repr(name) for name in names[:12])
    return ", ".join(shown) + (", ..." if len(names) > 12 else "")


class Input(NamedTuple):
    """An open file, which can be read as a table several times, even if it came through a pipe."""

    file: BinaryIO
    name: str


class Grid:
    """The chosen columns of a table: those with the exact `names`, or else as the options say.

    Every error names the file, and any row and column, but never a cell's value.
    """

    def __init__(
        self, given: Input, width: int | None, options: Options, names: Sequence[str] | None = None
    ) -> None:
        self.name, self.width, self._options = given.name, width or 0, options
        self._gap: int | None = None
        self._names = names
        with self._naming():
            self._source = source = open_source(given.file, width, options)
            self.extent = self._find_extent()
            self._id = None if options.id_column is None else self._column(options.id_column)
            self._used = self._choose_columns()
        self.width = len(self._used)
        self.rows_at_once = max(_CELLS_AT_ONCE // max(self.width, 1), 1)
        self._numerals = Numerals(
            lambda: (cells[i] for _, cells in self._data() for i in self._used),
            options.decimal,
            commas_likely=source.delimiter == ";",
            scaled=options.scale is not None or options.reals,
        )

    def _check_ids(self) -> None:
        if (column := self._id) is None or not self._options.ids_needed_by:
            return
        rule, seen = (
            f"{self._options.ids_needed_by} needs a different id for each row",
            dict[str, int](),
        )
        for number, cells in self._data():
            if not (name := as_shared_id(cells[column])):
                raise InputError(f"{self._place(number, column)} has no id; {rule}")
            if (first := seen.setdefault(name, number)) != number:
                raise InputError(f"rows {first} and {number} both have the id {name!r}; {rule}")

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", stacklevel=2)

    @contextlib.contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.name}: {error}") from None

    def _filled_rows(self, data_from: float = math.inf) -> Iterator[Row]:
        """Blank rows are left out. A lone `""` is how an empty cell is written, and stays."""
        rows = itertools.dropwhile(
            lambda row: row[0] <= self._options.skip_rows, self._source.rows()
        )
        if not self._source.laid_out:
            yield from rows
            return
        doubtful = None
        for number, cells in rows:
            if not all(map(is_empty, cells)):
                self._gap = self._gap or doubtful
                yield number, cells
            elif number >= data_from and self.width == 1 and cells == [""]:
                yield number, cells
            elif number >= data_from and (len(cells) > 1 or self.width == 1):
                doubtful = doubtful or number  # it may be a row whose values are all missing

    def _find_extent(self) -> Extent:
        options, names = self._options, self._source.names
        by_name = options.id_column is not None or bool(options.columns or self._names)
        if not self._source.laid_out:
            return Extent(1, range(self._source.width if names is None else len(names)), names)
        rows = max(min(SAMPLE_ROWS, (1 << 20) // (self.width or 1)), 4)
        sample = list(itertools.islice(self._filled_rows(), rows))
        return find_extent(sample, True if by_name and options.header is None else options.header)

    def _column(self, wanted: str) -> int:
        names, span = self.extent.names, self.extent.span
        if names is None:
            raise InputError(f"it has no header, so it has no column {wanted!r}")
        found = [i for i in span if names[i] == wanted]
        found = found or [i for i in span if fold(names[i]) == fold(wanted)]
        if len(found) != 1:
            raise InputError(
                f"it has {len(found) or 'no'} columns named {wanted!r}, among "
                f"{_listed([names[i] for i in span])}"
            )
        return found[0]

    def _choose_columns(self) -> list[int]:
        names = self.extent.names
        # An argument is a list with commas between, unless it is itself a column's name.
        wanted = self._names or [
            name
            for argument in self._options.columns
            for name in ([argument] if argument in (names or ()) else argument.split(","))
        ]
        used = list(map(self._column, wanted)) or [
            i
            for i in self.extent.span
            if i != self._id and not (names and names[i].startswith(_PANDAS_INDEX))
        ]
        for i in used if names and not wanted else ():
            if names and not names[i]:
                raise InputError(
                    f"column {i + 1} has no name in the header; if it holds ids, pass "
                    "--id-column '', or else name the columns to use with --columns"
                )
        if self.width and len(used) != self.width:
            named = "" if names is None else f" ({_listed([names[i] for i in used])})"
            raise ShapeError(
                f"row {max(self.extent.first_row - (self._source.laid_out and bool(names)), 1)} "
                f"has {len(used)} columns{named}, but {self.width} are needed; "
                "see --columns, --id-column, --skip-rows and --delimiter"
            )
        return used

    @property
    def has_ids(self) -> bool:
        return self._id is not None

    @property
    def columns(self) -> tuple[str, ...] | None:
        names = self.extent.names
        return None if names is None else tuple(names[i] for i in self._used)

    def _place(self, row: int, column: int) -> str:
        names = self.extent.names
        named = f" ({names[column]!r})" if names and column < len(names) else ""
        return f"row {row}, column {column + 1}{named}"

    def _data(self) -> Iterator[Row]:
        span, names = self.extent.span, self.extent.names
        # Where a column is not read, a cell too many could shift others into place unnoticed.
        skips = len(self._used) + (self._id is not None) < len(span)
        usual = len(names) if names and skips else None
        for number, cells in self._filled_rows(self.extent.first_row):
            if number < self.extent.first_row:
                continue
            usual = usual or len(cells)
            if self._source.delimiter and len(cells) > usual:
                raise ShapeError(
                    f"{self._place(number, usual)} is outside the table: the row has {len(cells)} "
                    f"cells, and the table {usual}"
                )
            if len(cells) < span.stop and not self._source.delimiter:  # a sheet leaves these out
                cells = [*cells, *[None] * (span.stop - len(cells))]
            if len(cells) < span.stop:
                raise ShapeError(
                    f"{self._place(number, len(cells))} is missing: the row has {len(cells)} "
                    f"cells, and the table {span.stop}"
                )
            for i in (*range(span.start), *range(span.stop, len(cells))):
                if not is_empty(cells[i]):
                    raise ShapeError(
                        f"{self._place(number, i)} is outside the table, which has the columns "
                        f"{span.start + 1} to {span.stop}"
                    )
            yield number, cells

    def _ids(self, rows: list[Row]) -> list[str] | None:
        text = as_shared_id if self._options.ids_needed_by else as_text
        return None if self._id is None else [text(cells[self._id]) for _, cells in rows]


class Table(Grid):
    """Numbers, scaled and rounded. Making one checks every cell, and counts the rows."""

    def __init__(
        self, given: Input, width: int | None, options: Options, names: Sequence[str] | None = None
    ) -> None:
        super().__init__(given, width, options, names)
        self.rows = self._check()
        with self._naming():
            self._check_ids()

    def _check(self) -> int:
        """Reads every cell, and returns the number of rows."""
        rows, sums, last, label = 0, np.zeros(self.width), np.zeros(self.width), ""
        for ids, values in self.blocks(self.rows_at_once):
            rows, sums = rows + len(values), sums + values.sum(axis=0, dtype=np.float64)
            last, label = values[-1].astype(np.float64), ids[-1] if ids else ""
        adds_up = rows > 3 and self.width > 1 and last.all() and np.array_equal(sums, 2 * last)
        if adds_up or fold(label).rstrip(":") in _TOTALS:
            self._warn("the last row looks like a total, but is used as data")
        if self._gap:
            self._warn(f"row {self._gap} is empty and is skipped, so later results move up")
        names = self.extent.names if self._source.laid_out else None
        if self._options.header is None and any(map(looks_like_number, names or ())):
            self._warn(
                "the header holds numbers, and names are stored in the clear; "
                "if it is a header, --header says so"
            )
        return rows

    def _numbers(self, number: int, cells: Sequence[Any]) -> Iterator[Any]:
        read = self._numerals.read
        for i in self._used:
            try:
                yield read(cells[i])
            except CellError as problem:
                unsure = number == self.extent.first_row and self.extent.names is None
                hint = (
                    "; if that row is a header, pass --header"
                    if unsure and str(problem) == NOT_A_NUMBER
                    else ""
                )
                raise InputError(f"{self._place(number, i)} {problem}{hint}") from None

    def _values(self, rows: list[Row]) -> NDArray[Any]:
        values = plain_integers([cells[i] for _, cells in rows for i in self._used]) or [
            value for row in rows for value in self._numbers(*row)
        ]
        try:
            if self._options.reals:
                return to_floats(values).reshape(len(rows), self.width)
            flat = to_integers(values, (len(values),), self._options.scale, "")
        except EntryError as error:
            row, column = divmod(error.position[0], self.width)
            fraction = f"is not a whole number; {self._options.if_fraction}"
            problem = fraction if error.problem == FRACTION else error.problem
            raise InputError(f"{self._place(rows[row][0], self._used[column])} {problem}") from None
        return flat.reshape(len(rows), self.width)

    def blocks(self, rows: int) -> Iterator[tuple[list[str] | None, NDArray[Any]]]:
        """The ids, if there are any, and the numbers of so many rows at a time."""
        with self._naming():
            data = self._data()
            while some := list(itertools.islice(data, rows)):
                yield self._ids(some), self._values(some)


@contextlib.contextmanager
def open_input(path: Path | Input) -> Iterator[Input]:
    """The path `-` is standard input."""
    if isinstance(path, Input):
        yield path
        return
    from_input = path == Path("-")
    with reading(sys.stdin.buffer if from_input else path) as file:
        yield Input(file, "standard input" if from_input else str(path))


@contextlib.contextmanager
def open_table(
    path: Path | Input, width: int | None, options: Options, names: Sequence[str] | None = None
) -> Iterator[Table]:
    """`width` numbers a row, or with None as many as it has. `names` picks columns, in order."""
    with open_input(path) as given:
        yield Table(given, width, options, names)


class Heading(NamedTuple):
    columns: tuple[str, ...] | None
    width: int


def read_heading(path: Path | Input, options: Options) -> Heading:
    """The columns that the options choose, without that of the ids. No cell is checked."""
    with open_input(path) as given:
        grid = Grid(given, None, options)
        return Heading(grid.columns, grid.width)
