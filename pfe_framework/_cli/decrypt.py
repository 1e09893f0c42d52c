"""`pfe decrypt`."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from .._api.storage import items_of
from .._base.errors import FormatError, InputError, OutOfRangeError
from .._base.extras import require
from .._functional import decryption, streams
from .._functional.objects import Block, Ciphertext, Key
from .._tables.results import Shape, result_writer
from . import files
from .common import Backend, Quiet, Threads, note, number, progress
from .files import Force

Pair = tuple[Block, Block | None]


def _stream(reader: Any, path: Path) -> streams.Stream:
    def blocks(rows: int) -> Iterator[Block]:
        with files.naming(path):
            yield from reader.blocks(rows)

    return replace(streams.Stream.of(reader), blocks=blocks)


def _connect(address: str) -> Any:
    distributed = require("distributed", "dask", "--scheduler")
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None


def _here(
    job: streams.Decryption, pairs: Iterator[Pair], report: Callable[[int], None]
) -> Iterator[tuple[Pair, streams.Outcome]]:
    before = 0

    def within_block(done: int, total: int) -> None:
        report(before + done)

    for pair in pairs:
        outcome = job.run(*pair, within_block)
        before += outcome[0].size
        yield pair, outcome


def decrypt(
    keys: Annotated[Path, typer.Argument(help="From pfe keygen.")],
    rows: Annotated[Path, typer.Argument(help="From pfe encrypt.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".csv, .tsv, .npy or .parquet. Default: print CSV.",
        ),
    ] = None,
    bounds: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="LO HI", help="In the results' units. Default: 2^32 steps each way."),
    ] = None,
    pairwise: Annotated[bool, typer.Option("--pairwise", help="Use key i on row i alone.")] = False,
    allow_misses: Annotated[
        bool, typer.Option("--allow-misses", help="Leave a cell empty if it is out of bounds.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Compute each key's result on each encrypted row."""
    files.check_output(output, keys, rows, force=force)
    limits = bounds and tuple(number(end, "--bounds") for end in bounds)
    with contextlib.ExitStack() as stack:
        readers = []
        for path, cls in ((keys, Key), (rows, Ciphertext)):
            reader = stack.enter_context(files.open_reader(path, cls.kind))
            with files.naming(path):
                readers.append(items_of(reader, cls, None if scheduler else backend, threads))
        key_file, ciphertexts = readers[0], _stream(readers[1], rows)
        decryption.check_pair(key_file.template, ciphertexts.template)
        units = decryption.units_of(key_file.template, ciphertexts.template)
        units.bounds(limits)  # refuses bad ones before the keys are decoded
        with files.naming(keys):
            held: Any = _stream(key_file, keys) if pairwise else key_file.whole()
        each = (threads or 1) if scheduler else key_file.template._construction.G.lanes
        job, pairs = streams.plan(held, ciphertexts, limits, each)

        names = ["result"] if pairwise else held.ids or [f"key_{i}" for i in range(key_file.count)]
        has_ids = job.template.ids is not None or (pairwise and job.keys.ids is not None)
        dtype = np.dtype(np.float64 if units.scaled else np.int64)
        suffix = output.suffix if output else ""
        file = stack.enter_context(files.open_output(output, binary=False, force=force))
        write = stack.enter_context(
            result_writer(file, suffix, Shape(ciphertexts.count, has_ids, names, dtype))
        )
        if has_ids and suffix.lower() == ".npy":
            note("warning: a .npy file has no room for the ids; its rows are in their order")

        report = stack.enter_context(progress("Decrypting", ciphertexts.count * len(names), quiet))
        if scheduler:
            from ..dask import _decrypt_blocks

            client = stack.enter_context(_connect(scheduler))
            spread = _decrypt_blocks(client, job, pairs, backend, each)
            outcomes: Iterator[Any] = stack.enter_context(contextlib.closing(spread))
        else:
            outcomes = _here(job, pairs, report)

        done = misses = 0
        try:
            for (block, key_block), (logs, found) in outcomes:
                ids = block.ids or (key_block and key_block.ids) or ()
                if key_block and ids != key_block.ids and set(ids) & set(key_block.ids or ()):
                    warnings.warn(
                        "keys and rows share ids, but --pairwise goes by order", stacklevel=1
                    )
                if not allow_misses and not found.all():
                    row, column = np.argwhere(~found)[0]
                    raise OutOfRangeError(
                        f"{names[column]} on row "
                        f"{done + row + 1}{f' ({ids[row]!r})' if ids else ''}"
                        f" is not within the bounds [{job.bounds.shown[0]}, "
                        f"{job.bounds.shown[1]}]; "
                        "widen --bounds, or pass --allow-misses for empty cells"
                    )
                write(ids, decryption.present(logs, found, units, job.bounds, "mask"))
                done, misses = done + block.count, misses + int((~found).sum())
                report(done * len(names))
        except FormatError as error:
            raise FormatError(f"after {done} rows of {rows}: {error}") from None
    if misses:
        note(f"warning: {misses} results are not within the bounds, and were left empty")
