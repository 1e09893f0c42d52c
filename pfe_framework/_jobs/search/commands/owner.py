"""The `pfe index` commands of whoever holds the master key."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from ...._cli import files, outputs
from ...._cli.common import AllowDisclosure, Backend, Output, Quiet, TableFile, Threads, note
from ...._cli.files import Protect
from ...._cli.outputs import Force
from ...._cli.tables import reads_table, summarise
from ...._core.errors import InputError
from ...._core.registry.schemes import recommended
from ...._functional.setups import Member, columns_of
from ...._inputs.column_names import check_same_columns
from ...._tables.options import Options
from ...._tables.table import open_table
from ..indexer import Indexer
from ..metrics import Metric, Reals

IndexerFile = Annotated[Path, typer.Argument(help="The indexer, from pfe index fit.")]


class _Table(NamedTuple):
    values: Reals
    ids: list[str] | None
    columns: tuple[str, ...] | None


def _read(path: Path, width: int, options: Options, quiet: bool) -> _Table:
    with open_table(path, width, replace(options, reals=True)) as table:
        summarise(table, quiet)
        ids, values, start = list[str](), np.empty((table.rows, width)), 0
        for some, block in table.blocks(table.rows_at_once):
            values[start : (start := start + len(block))] = block
            ids += some or ()
        return _Table(values, ids if table.has_ids else None, table.columns)


def _read_for(indexer: Indexer, key: Member, path: Path, options: Options, quiet: bool) -> _Table:
    if options.scale is not None:
        raise InputError("the indexer has the scale already; give --scale only to pfe index fit")
    table = _read(path, indexer.dimensions, options, quiet)
    with files.naming(path):
        check_same_columns(indexer.columns, table.columns, ("sample", "table"))
        names = columns_of(key)
        check_same_columns(names and names[: indexer.dimensions], table.columns, ("setup", "table"))
    return table


@reads_table
def fit(
    sample: TableFile,
    output: Output,
    length: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many numbers each vector has.")
    ],
    metric: Annotated[Metric, typer.Option(help="How vectors are compared.")] = "cosine",
    partitions: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Cluster the vectors into this many groups, so that a query searches only a few. "
            "This is faster, but the server learns which rows are alike.",
        ),
    ] = None,
    recall: Annotated[
        float | None,
        typer.Option(
            metavar="R",
            help="The share of a query's 10 true nearest neighbours that a search must find. "
            "Default: 0.9, unless you give --scale.",
        ),
    ] = None,
    capacity: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="The most rows among which that recall must hold. Default: 100000, if any scale "
            "suits so many.",
        ),
    ] = None,
    *,
    options: Options,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Owner: make an indexer from a sample of the vectors.

    The indexer decides how vectors are rounded. Make it once, and do not give it to the server. The
    command prints the length to give to pfe setup.

    \b
    Example:
      pfe index fit vectors.npy --length 384 -o indexer.pfe
    """
    outputs.check_output(output, sample, force=force)
    table = _read(sample, length, options, quiet)
    with files.naming(sample):
        indexer = Indexer.from_sample(
            table.values,
            metric,
            partitions=partitions,
            scale=options.scale,
            recall=recall,
            capacity=capacity,
        )
    outputs.save(replace(indexer, columns=table.columns), output, protect=protect, force=force)
    if not quiet:
        among = f", among up to {indexer.capacity:,} rows" if indexer.capacity else ""
        note(f"searches find about {indexer.recall:.0%} of the 10 nearest neighbours{among}")
        if indexer.probes:
            note(f"a query will search {indexer.probes} of the {indexer.partitions} partitions")
        scheme = next(iter(recommended("inner-product")), "SCHEME")
        note(f"make the master key with: pfe setup {scheme} --length {indexer.n} -o master.pfe")


@partial(reads_table, takes_scale=False)
def encrypt(
    indexer: IndexerFile,
    key: Annotated[Path, typer.Argument(help="The master key, or a public key.")],
    vectors: TableFile,
    output: Output,
    *,
    options: Options,
    first_id: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="For a table without ids: number its rows N, N + 1, and so on."
        ),
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Owner: encrypt vectors for the server to store.

    Send the output to the server, for pfe index add. Each vector needs an id, which the server can
    read.

    \b
    Example:
      pfe index encrypt indexer.pfe master.pfe vectors.npy \\
          --first-id 0 -o rows.pfe
    """
    outputs.check_output(output, indexer, key, vectors, force=force)
    if (first_id is None) == (options.id_column is None):
        raise InputError("the rows of an index need ids; give either --id-column or --first-id")
    fitted: Indexer = files.load(indexer, Indexer.kind)[1]
    scheme, owner = files.load_key(key, backend, threads, lambda family: family.encrypts_with)
    table = _read_for(fitted, owner, vectors, replace(options, ids_needed_by="an index"), quiet)
    ids = table.ids if first_id is None else range(first_id, first_id + len(table.values))
    with files.naming(vectors, sort=InputError):
        rows = fitted._stream(scheme, owner, table.values, ids, not quiet)
    with outputs.open_output(output, force=force) as file:
        rows.write(file)


@partial(reads_table, takes_scale=False)
def query(
    indexer: IndexerFile,
    master: Annotated[Path, typer.Argument(help="The master key, from pfe setup.")],
    vectors: TableFile,
    output: Output,
    *,
    options: Options,
    probes: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="How many partitions to search. More find more neighbours, but take longer. "
            "Default: the number that pfe index fit chose.",
        ),
    ] = None,
    allow_disclosure: AllowDisclosure = False,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Owner: turn each vector into an encrypted query.

    Send the output to the server, for pfe index search.

    \b
    Example:
      pfe index query indexer.pfe master.pfe question.npy -o query.pfe
    """
    outputs.check_output(output, indexer, master, vectors, force=force)
    fitted: Indexer = files.load(indexer, Indexer.kind)[1]
    scheme, secret = files.load_key(master, backend, threads, lambda family: [family.master_key])
    values, ids, _ = _read_for(fitted, secret, vectors, options, quiet)
    made = fitted.query(
        scheme,
        secret,
        values,
        probes=probes,
        ids=ids,
        allow_disclosure=allow_disclosure,
        progress=not quiet,
    )
    outputs.save(made, output, protect=protect, force=force)
