"""`pfe keygen`."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import stream
from .._core.aliases import Integers
from .._core.errors import InputError, ShapeError
from .._core.stored import write
from .._functional.batches import Key
from .._functional.families.form_inputs import check_dense, check_rank
from .._functional.forms import Clear, LowRank
from .._functional.scheme import FunctionalScheme
from .._functional.setup_keys import MasterKey
from .._inputs.column_names import check_same_columns
from .._tables.options import Options
from .._tables.table import Input, Table, open_input
from . import files, outputs
from .admission import blocks_to_admit
from .columns import open_named, row_order
from .common import AllowDisclosure, AllowMore, Backend, Output, Quiet, Scope, Threads, given
from .files import Protect
from .model_options import model_in
from .outputs import Force, open_output
from .tables import blocks_of, reads_table, whole


def _one_id_each(ids: list[str], n: int, table: Table) -> list[str]:
    """Returns the id of each F. It is on the first of its n rows, and may be on the others."""
    for i, name in enumerate(ids):
        if name not in ("", ids[i - i % n]):
            raise InputError(
                f"{table.name}: every {n} rows are one F, but one F has the ids "
                f"{ids[i - i % n]!r} and {name!r}"
            )
    return ids[::n]


def _factors(
    paths: list[Path], master: MasterKey, options: Options, quiet: bool
) -> tuple[list[Any], tuple[str, ...] | None]:
    """Reads P and any Q, and their column names."""
    plain = replace(
        options,
        id_column=None,
        scale=None,
        if_fraction="--scale is for D alone, which is the table of weights; round the projection "
        "yourself",
    )
    factors, names = [], None
    for path in paths:
        with open_named(path, master.n, plain, master.columns, quiet) as table, files.naming(path):
            check_rank(table.rows)
            check_same_columns(names, table.columns, ("projection", "right projection"))
            names = names or table.columns
            factors.append(whole(table)[1])
    return factors, names


@contextlib.contextmanager
def _keys_of_table(
    scheme: FunctionalScheme,
    secret: MasterKey,
    weights: Input,
    projections: list[Path],
    options: Options,
    quiet: bool,
    more: dict[str, Any],
) -> Iterator[tuple[stream.Stream[Key], Iterator[Clear]]]:
    """Gives the keys, and their functions. Each reads the table when it is used."""
    n, quadratic = secret.n, scheme.family.degree == 2
    if projections and not quadratic:
        raise InputError(f"--projection is for the quadratic schemes, not {scheme.name}")
    dense = quadratic and not projections
    if dense:
        check_dense(n, "--projection")
    factors, names = _factors(projections, secret, options, quiet)
    width = len(factors[0]) if factors else n
    rows = n if dense else 1  # for each key

    if factors:  # --columns and --no-header were for P, if D has ids and so a header
        header = options.header if options.id_column is None else None
        options = replace(options, columns=(), header=header)
    wanted = None if factors else secret.columns
    with open_named(weights, width, replace(options, matrices=dense), wanted, quiet) as table:
        if table.rows % rows:
            raise ShapeError(f"{table.name}: every {n} rows are one F, but it has {table.rows}")

        down = row_order(table, weights, options) if dense and wanted else slice(None)

        def block(ids: list[str] | None, values: Integers) -> stream.Rows:
            if dense:
                values = values.reshape(-1, n, n)[:, down]
                ids = _one_id_each(ids, n, table) if ids else ids
            function = LowRank(factors[0], values, factors[-1]) if factors else values
            return stream.Rows(function, ids=ids, scaled=True)

        parts = blocks_to_admit(table, scheme, rows)
        keys = stream.keygen(
            scheme,
            secret,
            itertools.starmap(block, parts),
            scale=options.scale,
            columns=names if factors else table.columns,
            count=table.rows // rows,
            progress=not quiet,
            **more,
        )

        def functions() -> Iterator[Clear]:
            for ids, values in blocks_of(table, scheme.group, rows):
                (function,) = block(ids, values).values
                yield scheme.family.functions(secret.setup, function, None).batch

        yield keys, functions()


@reads_table
def keygen(
    master: Annotated[Path, typer.Argument(help="The master key, from pfe setup.")],
    weights: Annotated[
        Path,
        typer.Argument(
            help="A table with one row of weights for each key (CSV, TSV, .npy, Parquet or "
            ".xlsx), or a saved model. Use - for standard input."
        ),
    ],
    output: Output,
    *,
    options: Options,
    projection: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="For a quadratic scheme: a table with a matrix P. Each row d of the weights then "
            "makes a key for the sum of d[j] * (P[j] . x)^2.",
        ),
    ] = None,
    right_projection: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="With --projection: a second matrix Q, to get the sum of d[j] * (P[j] . x) * "
            "(Q[j] . y).",
        ),
    ] = None,
    scope: Scope = None,
    allow_more: AllowMore = False,
    allow_disclosure: AllowDisclosure = False,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Make decryption keys from weights or from a model.

    The holder of the master key runs this, and gives the keys to whoever may learn the results.
    Each row of weights makes one key, which reveals the weighted sum of every encrypted row. For a
    quadratic scheme with rows of length n, every n rows of weights are one matrix F, and make one
    key. If keys show their weights, those that could be solved for a column are refused.

    \b
    Example:
      pfe keygen master.pfe weights.csv --scale 100 -o keys.pfe
    """
    outputs.check_output(output, master, weights, projection, right_projection, force=force)
    scheme, secret = files.load_key(master, backend, threads, lambda family: [family.master_key])
    if right_projection and not projection:
        raise InputError("--right-projection can only be used with --projection")
    projections = [path for path in (projection, right_projection) if path]
    more = given(scope=scope, allow_more=allow_more)
    with open_input(weights) as source:
        model = model_in(weights, source, options)
        if model is None:
            more |= scheme.family.command_options(allow_disclosure=allow_disclosure)
            making = _keys_of_table(scheme, secret, source, projections, options, quiet, more)
            # The output is opened first, since the ledger records the keys.
            with making as (keys, functions), open_output(output, secret=True, force=force) as file:
                passphrase = files.new_passphrase(output) if protect else None
                scheme.family.admit_command(secret, functions, allow_disclosure=allow_disclosure)
                keys.save(file, passphrase=passphrase)
            return
    if projections:
        raise InputError("a model has its own factors, so it cannot be used with --projection")
    with open_output(output, secret=True, force=force) as file:
        passphrase = files.new_passphrase(output) if protect else None
        made = model.keygen(
            scheme, secret, allow_disclosure=allow_disclosure, progress=not quiet, **more
        )
        write(made, file, passphrase)
