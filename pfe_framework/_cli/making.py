"""`pfe setup`, `pfe keygen` and `pfe encrypt`."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import numpy as np
import typer

from .. import _choice
from .._errors import InputError, MismatchError, ShapeError
from .._functional.engine import FunctionalScheme, QuadraticEngine
from .._functional.forms import LowRank, check_dense, check_rank
from .._functional.labels import check_same_columns, check_same_order
from .._functional.numbers import check_scale
from .._functional.objects import Block, Items
from .._functional.streams import write_items
from .._tables.options import Options
from .._tables.reading import Table, open_table
from . import files
from .common import Backend, CurveName, Output, Quiet, Threads, note, number, progress
from .files import Force, Protect
from .messages import Public, write_secret

_PIECE_ELEMENTS = 1 << 15

Scale = Annotated[
    str | None,
    typer.Option("--scale", metavar="S", help="Multiply by S and round. Needed for fractions."),
]
IdColumn = Annotated[
    str | None,
    typer.Option("--id-column", metavar="NAME", help="A column of ids, stored in the clear."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--columns", metavar="A,B,...", help="Use only these columns, in this order."),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header", help="Default: the first row is a header if no cell is a number."
    ),
]
DecimalMark = Annotated[
    Literal[".", ","] | None,
    typer.Option("--decimal", help="The decimal mark, for a table in which 1,234 is ambiguous."),
]
Delimiter = Annotated[
    str | None, typer.Option("--delimiter", metavar="C", help="Or tab. Default: detected.")
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Default: UTF-8, UTF-16 or Windows-1252."),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of an .xlsx file.")
]
SkipRows = Annotated[
    int, typer.Option("--skip-rows", min=0, metavar="N", help="Ignore the first N rows of a file.")
]


def setup(
    scheme: Annotated[str, typer.Argument(help="See pfe schemes; opt and sgp are good choices.")],
    length: Annotated[int, typer.Option("--length", "-n", metavar="N", help="Of the vectors.")],
    output: Output,
    public: Public = None,
    curve: CurveName = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
) -> None:
    """Make a master key. If PFE_PASSPHRASE is set, it protects the file."""
    chosen = _choice.scheme(scheme, backend, curve, threads)
    if not isinstance(chosen, FunctionalScheme):
        raise InputError(f"{scheme} has no setup; see pfe {scheme} --help")
    write_secret(chosen.setup(length), output, public, protect, force)


def _options(
    header: bool | None,
    id_column: str | None,
    columns: list[str] | None,
    decimal: str | None,
    delimiter: str | None,
    encoding: str | None,
    sheet: str | None,
    skip_rows: int,
    scale: str | None,
) -> Options:
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    factor = None if scale is None else check_scale(number(scale, "--scale"))
    return Options(
        header, id_column, columns or (), decimal, delimiter, encoding, sheet, skip_rows, factor
    )


def _summary(table: Table, quiet: bool) -> None:
    """Says how a table was read, since a header or a title is partly a guess."""
    header = "no header" if table.columns is None else "a header"
    title = f", under {table.layout.title_rows} of title" if table.layout.title_rows else ""
    if not quiet:
        note(f"{table.name}: {table.rows} rows of numbers, with {header}{title}")


def _write_batch(
    file: BinaryIO,
    template: Items,
    pieces: Callable[[int], Iterator[Items]],
    count: int,
    passphrase: str | None,
    quiet: bool,
) -> None:
    """`pieces(step)` makes the items, so many at a time."""
    label = "Making keys" if template.kind == "key" else "Encrypting"
    step = max(_PIECE_ELEMENTS * 48 // template._item_bytes, 1)
    with progress(label, count, quiet) as report:

        def blocks() -> Iterator[Block]:
            done = 0
            for piece in pieces(step):
                yield piece._encode()
                report(done := done + len(piece))

        write_items(file, template, blocks(), passphrase)


def _one_id_each(ids: list[str], n: int, table: Table) -> list[str]:
    """Every n rows are one F, whose id is on its first row, and on no other unless repeated."""
    for i, name in enumerate(ids):
        if name not in ("", ids[i - i % n]):
            raise InputError(
                f"{table.name}: every {n} rows are one F, but one F has the ids "
                f"{ids[i - i % n]!r} and {name!r}"
            )
    return ids[::n]


def _factors(
    paths: list[Path], n: int, options: Options, quiet: bool
) -> tuple[list[Any], tuple[str, ...] | None]:
    """P and any Q, and their column names."""
    plain = replace(options, id_column=None, scale=None, if_fraction="--scale is for D alone")
    factors, names = [], None
    for path in paths:
        with open_table(path, n, plain) as table, files.naming(path):
            _summary(table, quiet)
            check_rank(table.rows)
            check_same_columns(names, table.columns, ("projection", "right projection"))
            names = names or table.columns
            factors.append(np.concatenate([values for _, values in table.pieces(64)]))
    return factors, names


def keygen(
    master: Annotated[Path, typer.Argument(help="The master key.")],
    weights: Annotated[
        Path, typer.Argument(help="CSV, TSV, .npy, Parquet or .xlsx; - for standard input.")
    ],
    output: Output,
    scale: Scale = None,
    id_column: IdColumn = None,
    columns: Columns = None,
    projection: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="P, for low-rank forms: WEIGHTS then holds D."),
    ] = None,
    right_projection: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another right-hand P.")
    ] = None,
    header: Header = None,
    decimal: DecimalMark = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Make a key for each row of weights. For a quadratic scheme, every n rows are one F."""
    files.check_output(output, master, weights, projection, right_projection, force=force)
    options = _options(
        header, id_column, columns, decimal, delimiter, encoding, sheet, skip_rows, scale
    )
    scheme, secret = files.load(master, backend, threads, "master-key")
    n, quadratic = secret.n, isinstance(scheme, QuadraticEngine)
    if right_projection and not projection:
        raise InputError("--right-projection goes with --projection")
    if projection and not quadratic:
        raise InputError(f"--projection is for the quadratic schemes, not {scheme.name}")
    dense = quadratic and not projection
    if dense:
        check_dense(n, "--projection")
    factors, names = _factors([p for p in (projection, right_projection) if p], n, options, quiet)
    width, rows = len(factors[0]) if factors else n, n if dense else 1

    if factors:  # --columns and --no-header were for P, if D has ids and so a header
        options = replace(options, columns=(), header=header if id_column is None else None)
    with open_table(weights, width, replace(options, matrices=dense)) as table:
        _summary(table, quiet)
        if table.rows % rows:
            raise ShapeError(f"{table.name}: every {n} rows are one F, but it has {table.rows}")

        def make(ids: list[str] | None, values: Any) -> Any:
            if dense:
                values, ids = values.reshape(-1, n, n), ids and _one_id_each(ids, n, table)
            function = LowRank(factors[0], values, factors[-1]) if factors else values
            return scheme.keygen(secret, function, ids=ids)

        template = make(None if id_column is None else [], np.empty((0, width), np.int64))
        template = replace(
            template, scale=options.scale, columns=names if factors else table.columns
        )
        passphrase = files.ask_passphrase(output, new=True) if protect else None
        with files.open_output(output, secret=True) as file:
            _write_batch(
                file,
                template,
                lambda step: itertools.starmap(make, table.pieces(step * rows)),
                table.rows // rows,
                passphrase,
                quiet,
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
    options = _options(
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
            _summary(table, quiet)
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
        file = stack.enter_context(files.open_output(output))
        _write_batch(file, template, pieces, x.rows, None, quiet)
