"""`pfe encrypt`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from .. import stream
from .._base.alignment import check_same_order
from .._base.errors import InputError, MismatchError, ShapeError
from .._tables.table import open_table
from . import outputs
from .common import Backend, Output, Quiet, Threads
from .outputs import Force
from .tables import (
    Columns,
    DecimalMark,
    Delimiter,
    Encoding,
    Header,
    IdColumn,
    Scale,
    Sheet,
    SkipRows,
    blocks_of,
    load_key,
    summarise,
    table_options,
)


def encrypt(
    key: Annotated[Path, typer.Argument(help="The master key, or the scheme's public key.")],
    rows: Annotated[
        Path, typer.Argument(help="CSV, TSV, .npy, Parquet or .xlsx; - for standard input.")
    ],
    output: Output,
    second: Annotated[
        Path | None, typer.Argument(help="For a quadratic scheme, the rows of y. Default: y = x.")
    ] = None,
    scale: Scale = None,
    id_column: IdColumn = None,
    columns: Columns = None,
    header: Header = None,
    decimal: DecimalMark = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Encrypt each row of a table."""
    outputs.check_output(output, key, rows, second, force=force)
    options = table_options(
        header, id_column, columns, decimal, delimiter, encoding, sheet, skip_rows, scale
    )
    scheme, owner = load_key(key, backend, threads, lambda family: family.encrypts_with)
    if second and scheme.family.degree < 2:
        raise InputError(f"{scheme.name} encrypts one table; a second is for the quadratic schemes")

    with contextlib.ExitStack() as stack:
        tables = [stack.enter_context(open_table(p, owner.n, options)) for p in (rows, second) if p]
        x, y = tables[0], tables[-1]
        for table in tables:
            summarise(table, quiet)
        if x.rows != y.rows:
            raise ShapeError(f"{x.name} has {x.rows} rows, but {y.name} has {y.rows}")
        check_same_order(x.columns, y.columns, ("first table", "second"))

        def blocks() -> Iterator[stream.Rows]:
            for some in zip(*(blocks_of(table, scheme.group) for table in tables), strict=True):
                ids, values = zip(*some, strict=True)
                if ids[0] != ids[-1]:
                    raise MismatchError(
                        f"{x.name} and {y.name} have different ids, or orders of ids"
                    )
                yield stream.Rows(*values, ids=ids[0], scaled=True)

        ciphertexts = stream.encrypt(
            scheme,
            owner,
            blocks(),
            scale=options.scale,
            columns=x.columns,
            count=x.rows,
            progress=not quiet,
        )
        ciphertexts.save(outputs.destination(outputs.Target(output), force=force))
