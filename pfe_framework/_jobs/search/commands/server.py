"""`pfe index`, and the commands of it that a server runs."""

import contextlib
import dataclasses
import functools
import stat
from collections.abc import Generator
from pathlib import Path
from typing import Annotated, Any

import typer

from ...._api.storage import stream_of
from ...._cli import files, outputs
from ...._cli.cluster import AllowNetwork, Scheduler, connect
from ...._cli.common import Backend, Quiet, Threads, file_path, note, parse_bounds, print_table
from ...._cli.outputs import Force
from ...._cli.top import Smallest
from ...._core.errors import InputError, counted
from ...._functional.batches import Ciphertext, Key
from ...._tables.results import ResultTable, ranking_writer
from ..files import SearchFormat
from ..index import MEMORY, Index
from ..rows_and_queries import Incoming, IndexRows, Query
from . import owner
from .facts import facts_of

_ROW_KINDS = IndexRows.kind, Ciphertext.kind

IndexFile = Annotated[
    Path, typer.Argument(parser=file_path, metavar="INDEX", help="The index's file.")
]
Expected = Annotated[
    tuple[str, str] | None,
    typer.Option(
        "--bounds",
        metavar="LO HI",
        help="The lowest and the highest score to expect from a key with the same scale as the "
        "rows. Narrow bounds speed up searches. A score outside them is still found, more "
        "slowly.",
    ),
]


def _rows(
    paths: list[Path], backend: str | None, threads: int | None
) -> Generator[Any, None, None]:
    """Yields each file's rows. A file is open only during its turn."""
    for path in paths:
        with files.open_reader(path, *_ROW_KINDS) as reader:
            with files.naming(path):
                if reader.header.text("kind") == IndexRows.kind:
                    rows = SearchFormat("", backend, threads).incoming(reader)
                else:
                    rows = Incoming(stream_of(reader, Ciphertext, backend, threads)[1])
            yield rows._replace(naming=functools.partial(files.naming, path))


def add(
    index: IndexFile,
    rows: Annotated[
        list[Path],
        typer.Argument(help="One or more files from pfe index encrypt, or from pfe encrypt."),
    ],
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Replace a row whose id is already in the index, instead of failing."
        ),
    ] = False,
    bounds: Expected = None,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Server: add encrypted rows to an index.

    The index's file is created if it does not exist. If any row is refused, none is added.

    \b
    Example:
      pfe index add vectors.db rows.pfe
    """
    outputs.check_inputs(index, *rows)
    for path in rows:  # before an index is made for them; but a pipe opens only once
        if path != files.STANDARD and stat.S_ISREG(path.stat().st_mode):
            with files.open_reader(path) as reader, files.naming(path):
                files.check_kind(reader, *_ROW_KINDS)
    limits = parse_bounds(bounds)
    with (
        Index(index, backend=backend, threads=threads) as opened,
        contextlib.closing(_rows(rows, backend, threads)) as sources,
    ):
        opened.add(sources, replace=replace, bounds=limits, progress=not quiet)
        if not quiet:
            note(f"{index} has {counted(len(opened), 'row')}")


def remove(
    index: IndexFile,
    ids: Annotated[
        list[str],
        typer.Argument(
            help="The ids of the rows to remove. If one starts with a dash, put -- before the ids."
        ),
    ],
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Server: remove rows by id.

    If any id is not in the index, no row is removed.
    """
    with Index(index, backend=backend, threads=threads, create=False) as opened:
        opened.remove(ids, progress=not quiet)
        if not quiet:
            note(f"{index} has {counted(len(opened), 'row')}")


def pack(
    index: IndexFile,
    bounds: Expected = None,
    drop: Annotated[
        bool, typer.Option("--drop", help="Remove the packed copy of the rows instead.")
    ] = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Server: store a packed copy of the rows, for faster searches.

    Rows from pfe index encrypt are packed already. Use this for rows from pfe encrypt.
    """
    if drop == (bounds is not None):
        raise InputError("give either --bounds or --drop")
    with Index(index, backend=backend, threads=threads, create=False) as opened:
        opened.pack(parse_bounds(bounds), progress=not quiet)
        if bounds and not opened._ask(lambda store: store.head.digits):
            note(
                "warning: nothing is packed: the bounds are too wide, or this scheme's rows cannot "
                "be packed"
            )


def search(
    index: IndexFile,
    query: Annotated[
        Path, typer.Argument(help="The queries, from pfe index query; or keys, from pfe keygen.")
    ],
    top: Annotated[
        int,
        typer.Option(
            "--top", "-k", min=1, metavar="K", help="How many rows to list for each query."
        ),
    ] = 10,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the results to this .csv, .tsv or .parquet file. Default: print CSV.",
        ),
    ] = None,
    smallest: Smallest = False,
    bounds: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="LO HI",
            help="The lowest and the highest score to look for. Default: plus or minus 2^32, "
            "divided by the scales, or wider if the query needs it.",
        ),
    ] = None,
    allow_misses: Annotated[
        bool,
        typer.Option(
            "--allow-misses",
            help="Leave out rows whose scores are outside the bounds, instead of failing.",
        ),
    ] = False,
    memory: Annotated[
        int,
        typer.Option(
            min=0,
            metavar="MIB",
            help="The most memory to use for cached rows and the look-up table, in MiB.",
        ),
    ] = MEMORY >> 20,
    scheduler: Scheduler = None,
    allow_disclosure: AllowNetwork = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Server: list the best rows for each query.

    The output has the rank, id and score of each row found.

    \b
    Example:
      pfe index search vectors.db query.pfe --top 5
    """
    outputs.check_output(output, index, query, force=force)
    here = None if scheduler else backend  # otherwise it is the workers'
    suffix = output.suffix if output else ""
    asked = files.load(query, Query.kind, Key.kind, backend=here, threads=threads)[1]
    keys = asked.key if isinstance(asked, Query) else asked
    if not keys.is_batch:
        keys = keys._with(keys._contents)
        asked = dataclasses.replace(asked, key=keys) if isinstance(asked, Query) else keys
    names = keys.ids or [f"key_{i}" for i in range(len(keys))]
    with contextlib.ExitStack() as stack:
        opened = Index(index, backend=here, threads=threads, memory=memory << 20, create=False)
        file = stack.enter_context(outputs.open_results(output, force=force))
        write, workers = ranking_writer(file, suffix), None
        if scheduler:
            cluster = connect(scheduler, backend, threads, allow_disclosure=allow_disclosure)
            workers = stack.enter_context(cluster)
        hits = stack.enter_context(opened).search(
            asked,
            top,
            bounds=parse_bounds(bounds),
            smallest=smallest or None,
            errors="mask" if allow_misses else "raise",
            progress=not quiet,
            workers=workers,
        )
        write(ResultTable(0, True, names, hits.scores.dtype), [list(own) for own in hits])


def info(index: IndexFile, quiet: Quiet = False) -> None:
    """Show what an index holds, and check it for damage."""
    print_table(list(facts_of(index)))


app = typer.Typer(
    help="Search encrypted vectors on an untrusted server. The data owner runs fit, encrypt and "
    "query. The server runs the other commands. It cannot read the vectors or the queries, "
    "but it learns every score.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for command in (owner.fit, owner.encrypt, owner.query):
    app.command()(command)
for command in (add, remove, pack, search, info):
    app.command()(command)
