"""`pfe decrypt`."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from .._api.storage import stream_of
from .._core.errors import FormatError, InputError, MismatchError, OutOfRangeError
from .._functional.batches import Ciphertext, Key
from .._functional.binding import Batch, Binding
from .._functional.pipeline.decrypting import Decryption
from .._functional.pipeline.results import Errors, FirstMiss, Results
from .._functional.pipeline.streams import Blocks, Stream
from .._tables.results import ResultTable, Write, result_writer
from . import files, outputs
from .cluster import AllowNetwork, Scheduler, connect
from .common import Backend, Quiet, Threads, note, parse_bounds
from .model_options import Scoring, model_commands
from .outputs import Force
from .top import Smallest, top_writer

_KEPT_OPEN = 32
_Opened = contextlib.AbstractContextManager[tuple[Binding, Stream[Ciphertext]]]


@contextlib.contextmanager
def _open(
    path: Path, cls: type[Batch], backend: str | None, threads: int | None, *, decode: bool
) -> Iterator[tuple[Binding, Stream[Batch]]]:
    """Gives a file's scheme, and a stream whose errors name it. Workers decode for themselves."""
    with files.open_reader(path, cls.kind) as reader:
        with files.naming(path):
            scheme, plain = stream_of(reader, cls, backend, threads)

        def blocks(rows: int) -> Blocks:
            with files.naming(path), plain._blocks(rows) as some:
                yield from (b.decoded(plain.like._contents) if decode else b for b in some)

        yield scheme, Stream(plain.like, plain.count, plain.is_batch, blocks)


def _closed_until_its_turn(path: Path, opening: Callable[[], _Opened]) -> Stream[Ciphertext]:
    """Returns a stream that opens its file again, since not all files may be open at once."""
    with opening() as (_, seen):
        pass

    def blocks(rows: int) -> Blocks:
        with opening() as (_, stream), stream._blocks(rows) as some:
            if (stream.like, stream.count) != (seen.like, seen.count):
                raise FormatError(f"{path} changed while this command ran")
            yield from some

    return Stream(seen.like, seen.count, seen.is_batch, blocks)


def _open_all(
    stack: contextlib.ExitStack,
    paths: list[Path],
    backend: str | None,
    threads: int | None,
    *,
    decode: bool,
) -> Iterator[Stream[Ciphertext]]:
    """Yields each file's stream. A pipe opens only once, so it is always kept open."""
    for place, path in enumerate(paths):
        opening = functools.partial(_open, path, Ciphertext, backend, threads, decode=decode)
        if place < _KEPT_OPEN or path == files.STANDARD or not path.is_file():
            yield stack.enter_context(opening())[1]
        else:
            yield _closed_until_its_turn(path, opening)


def _write_all(
    blocks: Iterable[Results], write: Write, names: Sequence[str], scoring: Scoring
) -> int:
    """Writes all results, and returns the number of misses."""
    done = misses = 0
    try:
        for block in blocks:
            values = np.ma.asarray(block.values).reshape(len(block.values), len(names))
            write(block.ids or (), values)
            done, misses = done + len(values), misses + int(values.mask.sum())
    except FirstMiss as miss:
        low, high = miss.bounds
        row = f"row {miss.row + 1}" + ("" if miss.id is None else f" ({miss.id!r})")
        raise OutOfRangeError(
            f"{names[miss.column]} on {row} is not within the bounds [{low}, {high}]; "
            "widen --bounds, or pass --allow-misses for empty cells. " + scoring.advice(miss)
        ) from None
    except FormatError as error:
        raise FormatError(f"after {done} rows: {error}") from None
    return misses


def _results_are(count: int) -> str:
    return "1 result is" if count == 1 else f"{count} results are"


def _report_gaps(job: Decryption, paths: list[Path], misses: int, fate: str) -> None:
    """Says which rows the family has left out, and what `--allow-misses` has let pass."""
    if job.gathered.left_out:
        place, ids = job.gathered.left_out
        note(
            f"warning: results follow the ids of {paths[0]}, which lacks {len(ids)} of those in "
            f"{paths[place]}, such as {ids[0]!r}"
        )
    absent = job.count_absent() if misses else 0
    if absent:
        note(f"warning: {_results_are(absent)} {fate}, since an owner has no row with the id")
    if misses > absent:
        note(f"warning: {_results_are(misses - absent)} not within the bounds, and so {fate}")


def decrypt(
    keys: Annotated[Path, typer.Argument(help="The file of keys, from pfe keygen.")],
    rows: Annotated[
        list[Path],
        typer.Argument(
            help="One or more files from pfe encrypt. With several owners, give one file from each."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the results to this .csv, .tsv, .npy or .parquet file. Default: print CSV.",
        ),
    ] = None,
    bounds: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="LO HI",
            help="The lowest and the highest result to look for. Default: plus or minus 2^32, or "
            "2^43 for a model's keys, "
            "divided by the scales.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The model that the keys were made from. It sets the bounds, and adds a "
            "classifier's labels.",
        ),
    ] = None,
    probabilities: Annotated[
        bool,
        typer.Option(
            "--probabilities", help="With --model: write class probabilities instead of scores."
        ),
    ] = False,
    assume_fit: Annotated[
        bool,
        typer.Option(
            "--assume-fit",
            help="Take rows that name no encoder, and keys that do not name the model. If they do "
            "not fit after all, the results are wrong.",
        ),
    ] = False,
    pairwise: Annotated[
        bool,
        typer.Option(
            "--pairwise",
            help="Apply the first key to the first row only, the second to the second, and so on.",
        ),
    ] = False,
    allow_misses: Annotated[
        bool,
        typer.Option(
            "--allow-misses",
            help="Leave a result empty, instead of failing, if it is outside the bounds or an "
            "owner has no row with its id.",
        ),
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="K", help="List only each key's K largest results, in order."),
    ] = None,
    smallest: Smallest = False,
    scheduler: Scheduler = None,
    allow_disclosure: AllowNetwork = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Compute each key's result for each encrypted row.

    Whoever was given the keys runs this. The output has a row for each encrypted row, and a column
    for each key. Results are found by a search between --bounds, so large results take longer.

    \b
    Example:
      pfe decrypt keys.pfe rows.pfe -o scores.csv
    """
    outputs.check_output(output, keys, *rows, model, force=force)
    if smallest and not top:
        raise InputError("--smallest can only be used with --top")
    if probabilities and not model:
        raise InputError("--probabilities can only be used with --model")
    if pairwise and model:
        raise InputError(
            "--model applies all of the model's keys to each row, so it cannot be used with "
            "--pairwise"
        )
    scoring = model_commands().scoring(model, probabilities=probabilities) if model else Scoring()
    limits = parse_bounds(bounds) or scoring.bounds
    own_backend = None if scheduler else backend  # otherwise it is the workers'
    errors: Errors = "mask" if allow_misses else "raise"
    with contextlib.ExitStack() as stack:
        scheme, key_stream = stack.enter_context(
            _open(keys, Key, own_backend, threads, decode=not (pairwise and scheduler))
        )
        key_stream = key_stream._named(scoring.encoder)
        assumed = key_stream.like.encoded_by if assume_fit else None
        goes_to_workers = scheduler and scheme.family.rows_stand_alone  # as the file has it
        opened = _open_all(stack, rows, own_backend, threads, decode=not goes_to_workers)
        sources = [source._named(assumed) for source in opened]
        with files.naming(*rows, sort=MismatchError):
            given = sources if len(sources) > 1 else sources[0]
            job = Decryption(scheme, key_stream, given, limits, pairwise, errors)
        scoring.check(job.keys, assume_fit=assume_fit)

        names = scoring.names(job)
        has_ids = job.rows.like.ids is not None or (pairwise and job.keys.ids is not None)
        dtype = np.dtype(np.float64 if job.units.scaled else np.int64)
        table = scoring.table(ResultTable(job.rows.count or 0, has_ids, names, dtype))
        suffix = output.suffix if output else ""
        file = stack.enter_context(outputs.open_results(output, force=force))
        if top:
            write = stack.enter_context(top_writer(file, suffix, table, top, smallest=smallest))
        else:
            write = stack.enter_context(result_writer(file, suffix, table))
        if has_ids and suffix.lower() == ".npy":
            note("warning: a .npy file has no room for the ids; its rows are in their order")
        if table.labels and suffix.lower() == ".npy":
            note("warning: a .npy file has no room for the labels")

        workers = None
        if scheduler:
            cluster = connect(scheduler, backend, threads, allow_disclosure=allow_disclosure)
            workers = stack.enter_context(cluster)
        blocks = stack.enter_context(contextlib.closing(job.results(not quiet, workers)))
        misses = _write_all(blocks, scoring.writer(write), names, Scoring() if bounds else scoring)
    _report_gaps(job, rows, misses, "left out of the ranking" if top else "left empty")
