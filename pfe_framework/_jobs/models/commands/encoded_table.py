"""`pfe encrypt --encoder`: a table of numbers, text and empty cells, as a model's integers."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._cli.columns import has_header
from ...._cli.common import note
from ...._core.aliases import Integers
from ...._core.errors import InputError, counted
from ...._functional.setups import Member
from ...._tables.limits import MAX_COLUMNS
from ...._tables.mixed import MixedBlock, MixedColumn, MixedTable
from ...._tables.options import Options
from ...._tables.table import open_input
from ..cell_reader import AMBIGUOUS, EncodingError
from ..encoder import Encoder
from ..layout import Input

Cells = dict[str | int, NDArray[Any]]


def _is_plain(category: object) -> bool:
    return type(category) in (int, float) and abs(category) < 2**53  # type: ignore[arg-type]


def _kind(one: Input, name: str | None) -> MixedColumn:
    """Returns how to read a column. Categories that are numbers are read as numbers."""
    known = {category.strip() for category in one.categories if isinstance(category, str)}
    is_text = not all(map(_is_plain, one.categories)) or (one.is_text and not one.categories)
    return MixedColumn(name, is_text, known)


def _twins(one: Input) -> set[str]:
    """Returns the categories that become the same when their spaces are trimmed."""
    counts = Counter(name.strip() for name in one.categories if isinstance(name, str))
    return {name for name, count in counts.items() if count > 1}


def _labelled(columns: list[NDArray[Any]], encoder: Encoder, *, by_name: bool) -> Cells:
    names = encoder.columns if by_name else None
    return dict(zip(names or range(len(columns)), columns, strict=True))


class EncodedTable:
    """A table as a model's integers. Every cell is encoded first, to find any fault early."""

    def __init__(self, table: MixedTable, encoder: Encoder, key: Member, *, by_name: bool) -> None:
        self.name, self.rows, self.has_ids = table.name, table.rows, table.has_ids
        self.width, self.columns = encoder.n, encoder.encoded_columns
        self.rows_at_once = max(table.rows_at_once * table.width // encoder.n, 1)
        self._table, self._encoder, self._key, self._by_name = table, encoder, key, by_name
        self._places = [i if by_name else one.position for i, one in enumerate(encoder.inputs)]
        self._twins = dict(zip(self._places, map(_twins, encoder.inputs), strict=True))
        unseen: dict[int, tuple[str, int]] = {}
        for block in table.blocks(self.rows_at_once):
            self._check_twins(block)
            for at, rows in self._unseen(block, self._without_noise(block)):
                first, count = unseen.get(at) or (block.place(rows[0], at), 0)
                unseen[at] = first, count + len(rows)
        for first, count in unseen.values():
            more = f", as do {count - 1:,} more cells of that column" if count > 1 else ""
            note(f"warning: {first} holds a category that the model ignores as unseen{more}")

    def _check_twins(self, block: MixedBlock) -> None:
        for at, twins in self._twins.items():
            if twins and (rows := [i for i, cell in enumerate(block.columns[at]) if cell in twins]):
                raise InputError(f"{block.place(rows[0], at)} {AMBIGUOUS}")

    def _without_noise(self, block: MixedBlock) -> Integers:
        table = _labelled(block.columns, self._encoder, by_name=self._by_name)
        try:
            return self._encoder._without_noise(table)
        except EncodingError as error:
            raise InputError(f"{block.place(*error.position)} {error.problem}") from None

    def _unseen(self, block: MixedBlock, values: Integers) -> Iterator[tuple[int, NDArray[Any]]]:
        """Yields the columns whose unseen categories set no flag, and the rows where they occur."""
        starts = self._encoder._layout.starts
        for i, (one, at) in enumerate(zip(self._encoder.inputs, self._places, strict=True)):
            if one.others == "ignore":
                rows = np.flatnonzero(~values[:, starts[i] : starts[i + 1]].any(axis=1))
                if len(rows):
                    yield at, rows

    def blocks(self, rows: int) -> Iterator[tuple[list[str] | None, Integers]]:
        for block in self._table.blocks(rows):
            data = self._without_noise(block)
            yield block.ids, self._encoder._with_noise(data, self._key, block.ids, None)


@contextlib.contextmanager
def _open_cells(
    path: Path, encoder: Encoder, options: Options, quiet: bool
) -> Iterator[tuple[MixedTable, bool]]:
    """Gives a table, and whether it goes by name, as it does if it and the encoder have names."""
    if options.scale is not None:
        raise InputError("an encoder has its own scales, so it cannot be used with --scale")
    if options.columns and encoder.columns:
        raise InputError(
            "this encoder picks its columns by name, so it cannot be used with --columns"
        )
    with open_input(path) as given:
        by_name = bool(encoder.columns and has_header(given, options, encoder.columns))
        if by_name:
            kinds = [_kind(one, one.name) for one in encoder.inputs]
        elif encoder.width > MAX_COLUMNS:
            raise InputError(
                f"this encoder is for a table of {encoder.width:,} columns, and a table may have "
                f"at most {MAX_COLUMNS:,}"
            )
        else:
            read = {one.position: _kind(one, None) for one in encoder.inputs}
            kinds = [read.get(at, MixedColumn(None, text=True)) for at in range(encoder.width)]
        table = MixedTable(given, kinds, options)
        if not quiet:
            order = "by name" if by_name else "in their order"
            rows = counted(table.rows, "row")
            note(f"{table.name}: {rows}, {table.summary}; columns are taken {order}")
        yield table, by_name


@contextlib.contextmanager
def open_encoded(
    path: Path, encoder: Encoder, key: Member, options: Options, quiet: bool
) -> Iterator[EncodedTable]:
    with _open_cells(path, encoder, options, quiet) as (table, by_name):
        yield EncodedTable(table, encoder, key, by_name=by_name)


def read_cells(path: Path, encoder: Encoder, options: Options, quiet: bool) -> Cells:
    """Returns a whole table in a form that the encoder takes."""
    with _open_cells(path, encoder, options, quiet) as (table, by_name):
        if not table.rows:
            raise InputError(f"{table.name} has no rows")
        blocks = [block.columns for block in table.blocks(table.rows_at_once)]
    columns = [np.concatenate(pieces) for pieces in zip(*blocks, strict=True)]
    return _labelled(columns, encoder, by_name=by_name)
