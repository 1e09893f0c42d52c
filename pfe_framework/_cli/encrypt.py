"""`pfe encrypt`."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from .. import stream
from .._core.errors import InputError, MismatchError, PolicyError, ShapeError, counted
from .._functional.setups import Member, columns_of
from .._inputs.label_order import check_same_order
from .._tables.options import Options
from .._tables.table import Table
from . import files, outputs
from .admission import blocks_to_admit
from .columns import open_named
from .common import Backend, Output, Quiet, Scope, TableFile, Threads, given
from .model_options import Encoding, model_commands
from .outputs import Force
from .tables import reads_table


@contextlib.contextmanager
def _open_numbers(key: Member, path: Path, options: Options, quiet: bool) -> Iterator[Table]:
    """Opens a table that has the numbers themselves, and so needs no encoder."""
    with contextlib.ExitStack() as stack:
        try:
            table = stack.enter_context(open_named(path, key.n, options, columns_of(key), quiet))
        except ShapeError as error:
            raise ShapeError(f"{error}. For a model's setup, give --encoder") from None
        yield table


@reads_table
def encrypt(
    key: Annotated[
        Path,
        typer.Argument(help="The key that encrypts: a public key, a client key or the master key."),
    ],
    rows: TableFile,
    output: Output,
    second: Annotated[
        Path | None,
        typer.Argument(
            help="For a quadratic scheme only: a second table, with the vectors y. Default: the "
            "first table again."
        ),
    ] = None,
    *,
    encoder: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A model's encoder. It turns each row, including text and empty cells, into the "
            "numbers that the model scores.",
        ),
    ] = None,
    options: Options,
    scope: Scope = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Encrypt each row of a table.

    The data owner runs this, and sends the output to whoever will decrypt. Use the public key or
    your own client or party key, if the scheme has one. Other schemes need the master key. Column
    names and ids are not encrypted.

    \b
    Example:
      pfe encrypt public.pfe patients.csv --id-column id -o rows.pfe
    """
    outputs.check_output(output, key, rows, second, encoder, force=force)
    scheme, owner = files.load_key(key, backend, threads, lambda family: family.encrypts_with)
    if second and scheme.family.degree < 2:
        raise InputError(
            f"{scheme.name} encrypts one table; a second is for the quadratic schemes, "
            "and an encoder goes after --encoder"
        )
    if second and encoder:
        raise InputError("an encoder takes one table; leave out the second")
    plain = Encoding(partial(_open_numbers, owner))
    encoding = model_commands().encoding(encoder, owner) if encoder else plain
    options = replace(options, ids_needed_by=scheme.family.ids_needed_by(owner))
    if options.ids_needed_by and options.id_column is None:
        raise InputError(f"{scheme.name} needs an id for each row; give --id-column")

    with contextlib.ExitStack() as stack:
        paths = filter(None, (rows, second))
        tables = [stack.enter_context(encoding.open(path, options, quiet)) for path in paths]
        x, y = tables[0], tables[-1]
        if x.rows != y.rows:
            raise ShapeError(f"{x.name} has {counted(x.rows, 'row')}, but {y.name} has {y.rows}")
        check_same_order(x.columns, y.columns, ("first table", "second"))

        def blocks() -> Iterator[stream.Rows]:
            parts = (blocks_to_admit(table, scheme) for table in tables)
            for some in zip(*parts, strict=True):
                ids, values = zip(*some, strict=True)
                if ids[0] != ids[-1]:
                    raise MismatchError(
                        f"{x.name} and {y.name} have different ids, or list them in different "
                        "orders"
                    )
                yield stream.Rows(*values, ids=ids[0], scaled=True)

        ciphertexts = stream.encrypt(
            scheme,
            owner,
            blocks(),
            scale=options.scale,
            columns=x.columns,
            encoded_by=encoding.fingerprint,
            count=x.rows,
            progress=not quiet,
            **given(scope=scope),
        )
        with files.naming(rows, sort=PolicyError):
            ciphertexts.save(outputs.destination(outputs.Target(output), force=force))
