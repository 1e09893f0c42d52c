"""`pfe encrypt`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from .._base.errors import InputError, MismatchError, ShapeError
from .._base.names import check_same_order
from .._functional.engine import QuadraticEngine
from .._functional.objects import Items
from .._tables.table import open_table
from . import files
from .common import Backend, Output, Quiet, Threads
from .files import Force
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
    summarise,
    table_options,
    write_batch,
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
    files.check_output(output, key, rows, second, force=force)
    options = table_options(
        header, id_column, columns, decimal, delimiter, encoding, sheet, skip_rows, scale
    )
    scheme, owner = files.load(key, backend, threads, "master-key", "public-key")
    if not hasattr(scheme, "setup"):
        raise MismatchError(f"{key} is a key of {scheme.name}; see pfe {scheme.name} --help")
    if second and not isinstance(scheme, QuadraticEngine):
        raise InputError(f"{scheme.name} encrypts one table; a second is for the quadratic schemes")

    with contextlib.ExitStack() as stack:
        tables = [stack.enter_context(open_table(p, owner.n, options)) for p in (rows, second) if p]
        x, y = tables[0], tables[-1]
        for table in tables:
            summarise(table, quiet)
        if x.rows != y.rows:
            raise ShapeError(f"{x.name} has {x.rows} rows, but {y.name} has {y.rows}")
        check_same_order(x.columns, y.columns, ("first table", "second"))
        owner = getattr(owner, "public_key", owner)
        if owner.kind == "public-key":
            owner = scheme.prepare(owner, uses=2 * x.rows or 1)

        def pieces(step: int) -> Iterator[Items]:
            for some in zip(*(table.pieces(step) for table in tables), strict=True):
                ids, values = zip(*some, strict=True)
                if ids[0] != ids[-1]:
                    raise MismatchError(
                        f"{x.name} and {y.name} have different ids, or orders of ids"
                    )
                yield scheme.encrypt(owner, *values, ids=ids[0])

        nothing, ids = np.empty((0, owner.n), np.int64), None if id_column is None else ()
        template = scheme.encrypt(owner, nothing, scale=options.scale, columns=x.columns, ids=ids)
        file = stack.enter_context(files.open_output(output, force=force))
        write_batch(file, template, pieces, x.rows, None, quiet)
