"""Tables whose columns go by the names in a setup."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .._core.errors import InputError, MismatchError
from .._inputs.column_names import fold, some_names
from .._tables.headers import UnclearHeaderError
from .._tables.mixed import MixedColumn, MixedTable
from .._tables.options import Options, RowKind
from .._tables.table import Input, Table, open_input, open_table, read_heading
from .common import note
from .tables import summarise


def has_header(given: Input, options: Options, names: Sequence[str]) -> bool:
    """Returns whether a table has a header, even one that lacks some of these names."""
    with contextlib.suppress(InputError):  # the names may be numbers, and so pass for data
        return bool(read_heading(given, options, names))
    try:
        return read_heading(given, options).columns is not None
    except UnclearHeaderError:
        raise
    except InputError:  # reading it by name will say what is wrong
        return options.header is not False


def _unused(table: Table, options: Options) -> list[str]:
    used = {*(table.columns or ()), options.id_column, ""}
    return [name for name in table.names or () if name not in used]


@contextlib.contextmanager
def open_named(
    path: Path | Input, width: int, options: Options, names: Sequence[str] | None, quiet: bool
) -> Iterator[Table]:
    """Opens a table by a setup's `names`, unless `--columns` chooses or it has no header."""
    with open_input(path) as given:
        distinct = names and len(set(names)) == len(names)  # several clients may share theirs
        if not (names and distinct and not options.columns and has_header(given, options, names)):
            names = None
        with open_table(given, width, options, names) as table:
            summarise(table, quiet)
            unused = some_names(_unused(table, options))
            if names and unused and not quiet:
                note(f"{table.name}: ignoring columns that the setup does not name: {unused}")
            yield table


def _labels_disagree(given: Input, options: Options, spare: list[str], order: list[str]) -> bool:
    """Returns whether a spare column labels the rows of some F by these names, out of order."""
    wanted = list(map(fold, order))
    kinds = [MixedColumn(name, text=True, known=order) for name in spare]
    dropped = *options.drop_rows, RowKind.EMPTY
    table = MixedTable(
        given, kinds, replace(options, columns=(), id_column=None, drop_rows=dropped)
    )
    found = (
        [fold(cell or "") for cell in column]
        for block in table.blocks(len(order))
        for column in block.columns
    )
    return any(labels != wanted and sorted(labels) == sorted(wanted) for labels in found)


def row_order(table: Table, given: Input, options: Options) -> list[int] | slice:
    """Returns how to reorder the rows of each F, so that they move as its columns have moved."""
    if table.columns is None or table.names is None:
        return slice(None)
    picked, unused = set(table.columns), _unused(table, options)
    in_file = [name for name in table.names if name in picked]
    if options.columns and tuple(in_file) != table.columns:
        raise InputError(
            f"{table.name}: --columns would move the columns of F without its rows; "
            "leave it out, and both are matched by name"
        )
    if not options.columns and unused and table.rows == table.width + len(unused):
        raise InputError(
            f"{table.name} looks like one F with more columns than the setup has; if every "
            f"{table.width} rows are one F, say which columns to use with --columns"
        )
    spare = [name for name, count in Counter(unused).items() if count == 1]
    if spare and _labels_disagree(given, options, spare, in_file):
        raise MismatchError(
            f"{table.name}: a column labels its rows in another order than its header; give the "
            "rows and the columns of F the same order"
        )
    return list(map(in_file.index, table.columns))
