"""`pfe encrypt`."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import stream
from .._core.errors import InputError, MismatchError, PolicyError, ShapeError, counted
from .._functional.setups import columns_of
from .._inputs.label_order import check_same_order
from .._jobs.models.commands.encoded_table import open_encoded
from .._jobs.models.commands.files import load_encoder
from .._tables.options import Options
from . import files, outputs
from .columns import open_named
from .common import Backend, Output, Quiet, Scope, Threads, given
from .outputs import Force
from .tables import blocks_of, load_key, reads_table, whole


@reads_table
def encrypt(
    key: Annotated[
        Path,
        typer.Argument(help="The key that encrypts: a public key, a client key or the master key."),
    ],
    rows: Annotated[
        Path,
        typer.Argument(
            help="A table of numbers: CSV, TSV, .npy, Parquet or .xlsx. Use - for standard input."
        ),
    ],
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
    your client key if the scheme has one. Other schemes need the master key. Column names and ids
    are not encrypted.

    \b
    Example:
      pfe encrypt public.pfe patients.csv --id-column id -o rows.pfe
    """
    outputs.check_output(output, key, rows, second, encoder, force=force)
    scheme, owner = load_key(key, backend, threads, lambda family: family.encrypts_with)
    if second and scheme.family.degree < 2:
        raise InputError(
            f"{scheme.name} encrypts one table; a second is for the quadratic schemes, "
            "and an encoder goes after --encoder"
        )
    if second and encoder:
        raise InputError("an encoder takes one table; leave out the second")
    coder = load_encoder(encoder) if encoder else None
    with files.naming(encoder or key):
        coder = coder and coder._for(owner)
    if binds := scheme.family.binds_ids:
        if options.id_column is None:
            raise InputError(f"{scheme.name} needs an id for each row; give --id-column")
        who = f"client {owner.client}" if hasattr(owner, "client") else scheme.name
        options = replace(options, ids_needed_by=who)

    with contextlib.ExitStack() as stack:

        def open_table(path: Path) -> Any:
            if coder:
                return stack.enter_context(open_encoded(path, coder, owner, options, quiet))
            try:
                return stack.enter_context(
                    open_named(path, owner.n, options, columns_of(owner), quiet)
                )
            except ShapeError as error:
                raise ShapeError(f"{error}. For a model's setup, give --encoder") from None

        tables = [open_table(path) for path in (rows, second) if path]
        x, y = tables[0], tables[-1]
        if x.rows != y.rows:
            raise ShapeError(f"{x.name} has {counted(x.rows, 'row')}, but {y.name} has {y.rows}")
        check_same_order(x.columns, y.columns, ("first table", "second"))

        def blocks() -> Iterator[stream.Rows]:
            # Bound ids go as one block, so that a refusal of any row uses up none of them.
            parts = ([whole(t)] if binds else blocks_of(t, scheme.group) for t in tables)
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
            encoded_by=coder.fingerprint if coder else None,
            count=x.rows,
            progress=not quiet,
            **given(scope=scope),
        )
        with files.naming(rows, sort=PolicyError):
            ciphertexts.save(outputs.destination(outputs.Target(output), force=force))
