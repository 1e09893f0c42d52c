"""`pfe encrypt --encoder`: a table of numbers, text and empty cells, as a model's integers."""

import contextlib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.aliases import Integers
from .._base.errors import InputError, counted
from .._models import Encoder
from .._models.cells import CellError
from .._models.layout import Input
from .._tables.mixed import Block, Column, MixedTable, open_mixed
from .._tables.options import Options
from .._tables.table import open_input
from .columns import has_header
from .common import note


def _is_plain(category: object) -> bool:
    return type(category) in (int, float) and abs(category) < 2**53  # type: ignore[arg-type]


def _kind(one: Input, name: str | None) -> Column:
    """Categories that are numbers are read as numbers, in whichever way the table writes those."""
    known = {category.strip() for category in one.categories if isinstance(category, str)}
    is_text = not all(map(_is_plain, one.categories)) or (one.is_text and not one.categories)
    return Column(name, is_text, known)


def _respelled(cells: NDArray[Any], one: Input) -> NDArray[Any]:
    """Some systems store an accent apart from its letter. Such text is still the same category."""
    known = [name.strip() for name in one.categories if isinstance(name, str)]
    if not (unseen := set(cells) - {*known, None} if known else ()):
        return cells
    by_form = {unicodedata.normalize("NFC", name): name for name in known}
    same = {cell: by_form.get(unicodedata.normalize("NFC", cell), cell) for cell in unseen}
    return np.array([same.get(cell, cell) for cell in cells], object)


class EncodedTable:
    """Making one encodes every cell, so that a fault is found before any work is done."""

    def __init__(self, table: MixedTable, encoder: Encoder, *, by_name: bool) -> None:
        self.name, self.rows, self.has_ids = table.name, table.rows, table.has_ids
        self.width, self.columns = encoder.n, encoder.encoded_columns
        self.rows_at_once = max(table.rows_at_once * table.width // encoder.n, 1)
        self._table, self._encoder, self._by_name = table, encoder, by_name
        self._places = [i if by_name else one.position for i, one in enumerate(encoder.inputs)]
        unseen: dict[int, tuple[str, int]] = {}
        for block in table.blocks(self.rows_at_once):
            for at, rows in self._unseen(block, self._encode(block)):
                first, count = unseen.get(at) or (block.place(rows[0], at), 0)
                unseen[at] = first, count + len(rows)
        for first, count in unseen.values():
            more = f", as do {count - 1:,} more cells of that column" * (count > 1)
            note(f"warning: {first} holds a category that the model ignores as unseen{more}")

    def _encode(self, block: Block) -> Integers:
        names = self._encoder.columns if self._by_name else None
        keys, columns = names or range(len(block.columns)), list(block.columns)
        for one, at in zip(self._encoder.inputs, self._places, strict=True):
            columns[at] = _respelled(columns[at], one)
        try:
            return self._encoder.encode(dict(zip(keys, columns, strict=True)))
        except CellError as error:
            raise InputError(f"{block.place(*error.position)} {error.problem}") from None

    def _unseen(self, block: Block, values: Integers) -> Iterator[tuple[int, NDArray[Any]]]:
        """The columns whose unseen categories set no flag, and the rows where they occur."""
        starts = self._encoder._layout.starts
        for i, (one, at) in enumerate(zip(self._encoder.inputs, self._places, strict=True)):
            if one.others == "ignore":
                rows = np.flatnonzero(~values[:, starts[i] : starts[i + 1]].any(axis=1))
                if len(rows):
                    yield at, rows

    def blocks(self, rows: int) -> Iterator[tuple[list[str] | None, Integers]]:
        return ((block.ids, self._encode(block)) for block in self._table.blocks(rows))


@contextlib.contextmanager
def open_encoded(
    path: Path, encoder: Encoder, options: Options, quiet: bool
) -> Iterator[EncodedTable]:
    """By name, if the encoder and the table both have names. Otherwise as the model was fitted."""
    if options.scale is not None:
        raise InputError("an encoder has its own scales, so it cannot be used with --scale")
    if options.columns and encoder.columns:
        raise InputError(
            "this encoder picks its columns by name, so it cannot be used with --columns"
        )
    with open_input(path) as given:
        if by_name := bool(encoder.columns and has_header(given, options, encoder.columns)):
            kinds = [_kind(one, one.name) for one in encoder.inputs]
        else:
            read = {one.position: _kind(one, None) for one in encoder.inputs}
            kinds = [read.get(at, Column(None, text=True)) for at in range(encoder.width)]
        with open_mixed(given, kinds, options) as table:
            if not quiet:
                order = "by name" if by_name else "in their order"
                rows = counted(table.rows, "row")
                note(f"{table.name}: {rows}, {table.summary}; columns are taken {order}")
            yield EncodedTable(table, encoder, by_name=by_name)
