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
from .._jobs.models.commands.files import load_model
from .._jobs.models.commands.predictions import Predictions
from .._jobs.models.model import Model
from .._tables.results import ResultTable, Write, result_writer
from . import files, outputs
from .cluster import AllowNetwork, Scheduler, connect
from .common import Backend, Quiet, Threads, note, number
from .outputs import Force
from .top import Smallest, top_writer

_KEPT_OPEN = 32


@contextlib.contextmanager
def _open(
    path: Path, cls: type[Batch], backend: str | None, threads: int | None, *, decode: bool
) -> Iterator[tuple[Binding, Stream[Batch]]]:
    """A file's scheme and its stream, whose errors name the file. Workers decode for themselves."""
    with files.open_reader(path, cls.kind) as reader:
        with files.naming(path):
            scheme, plain = stream_of(reader, cls, backend, threads)

        def blocks(rows: int) -> Blocks:
            with files.naming(path), plain._blocks(rows) as some:
                yield from (b.decoded(plain.like._contents) if decode else b for b in some)

        yield scheme, Stream(plain.like, plain.count, plain.is_batch, blocks)


def _one_at_a_time(
    stack: contextlib.ExitStack, path: Path, place: tuple[str | None, int | None], decode: bool
) -> Stream[Ciphertext]:
    """Closes a file until its turn, since there may be more than can be open at once."""
    opening = functools.partial(_open, path, Ciphertext, *place, decode=decode)
    if path == files.STANDARD or not path.is_file():  # a pipe opens only once
        return stack.enter_context(opening())[1]
    with opening() as (_, seen):
        pass

    def blocks(rows: int) -> Blocks:
        with opening() as (_, stream), stream._blocks(rows) as some:
            if (stream.like, stream.count) != (seen.like, seen.count):
                raise FormatError(f"{path} changed while this command ran")
            yield from some

    return Stream(seen.like, seen.count, seen.is_batch, blocks)


def _joined(
    start: Callable[[list[Ciphertext]], Decryption],
    paths: list[Path],
    place: tuple[str | None, int | None],
    assumed: bytes | None,
) -> Decryption:
    """For a family that joins the files' rows. There may be more files than can be open at once."""
    batches = [files.load(path, *place, Ciphertext.kind)[1]._named(assumed) for path in paths]
    with files.naming(*paths, sort=MismatchError):
        job = start(batches)
    kept = set(batches[0].ids or ())
    for i, batch in enumerate(batches):
        if extra := [name for name in batch.ids or () if name not in kept]:
            note(
                f"warning: results follow the ids of {paths[0]}, which lacks {len(extra)} of those "
                f"in {paths[i]}, such as {extra[0]!r}"
            )
            break
    return job


def _write_all(
    blocks: Iterable[Results], write: Write, names: Sequence[str], model: Model | None
) -> int:
    """Returns the number of misses."""
    done = misses = 0
    try:
        for block in blocks:
            values = np.ma.asarray(block.values).reshape(len(block.values), len(names))
            write(block.ids or (), values)
            done, misses = done + len(values), misses + int(values.mask.sum())
    except FirstMiss as miss:
        low, high = miss.bounds
        advice = model._about_bounds() if model else miss.advice
        row = f"row {miss.row + 1}" + ("" if miss.id is None else f" ({miss.id!r})")
        raise OutOfRangeError(
            f"{names[miss.column]} on {row} is not within the bounds [{low}, {high}]; "
            f"widen --bounds, or pass --allow-misses for empty cells. {advice}"
        ) from None
    except FormatError as error:
        raise FormatError(f"after {done} rows: {error}") from None
    return misses


def _results_are(count: int) -> str:
    return "1 result is" if count == 1 else f"{count} results are"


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
            help="The lowest and the highest result to look for. Default: plus or minus 2^32, "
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
    fitted = load_model(model) if model else None
    predictions = Predictions(fitted, probabilities=probabilities) if fitted else None
    limits = (
        tuple(number(end, "--bounds") for end in bounds) if bounds else fitted and fitted.bounds
    )
    place = None if scheduler else backend, threads
    with contextlib.ExitStack() as stack:
        scheme, key_stream = stack.enter_context(
            _open(keys, Key, *place, decode=not (pairwise and scheduler))
        )
        if fitted:
            key_stream = key_stream._named(fitted.encoder.fingerprint)
        assumed = key_stream.like.encoded_by if assume_fit else None
        errors: Errors = "mask" if allow_misses else "raise"
        start = functools.partial(
            Decryption, scheme, bounds=limits, pairwise=pairwise, errors=errors
        )
        if scheme.family.joins:
            job = _joined(functools.partial(start, key_stream.whole()), rows, place, assumed)
        else:
            sources = [
                stack.enter_context(_open(path, Ciphertext, *place, decode=not scheduler))[1]
                for path in rows[:_KEPT_OPEN]
            ]
            sources += [_one_at_a_time(stack, p, place, not scheduler) for p in rows[_KEPT_OPEN:]]
            sources = [source._named(assumed) for source in sources]
            if len(sources) == 1:
                job = start(key_stream, sources[0])
            else:
                with files.naming(*rows, sort=MismatchError):
                    job = start(key_stream, sources)

        if fitted and model:
            with files.naming(model):
                fitted._check_keys(job.keys, assume_fit=assume_fit)

        names = predictions.names if predictions else job.names
        has_ids = job.rows.like.ids is not None or (pairwise and job.keys.ids is not None)
        dtype = np.dtype(np.float64 if job.units.scaled else np.int64)
        table = ResultTable(job.rows.count or 0, has_ids, names, dtype)
        table = predictions.table(table) if predictions else table
        suffix = output.suffix if output else ""
        file = stack.enter_context(outputs.open_results(output, force=force))
        write = stack.enter_context(
            top_writer(file, suffix, table, top, smallest=smallest)
            if top
            else result_writer(file, suffix, table)
        )
        write = predictions.writer(write) if predictions else write
        if has_ids and suffix.lower() == ".npy":
            note("warning: a .npy file has no room for the ids; its rows are in their order")
        if table.labels and suffix.lower() == ".npy":
            note("warning: a .npy file has no room for the labels")

        workers = None
        if scheduler:
            cluster = connect(scheduler, backend, threads, allow_disclosure=allow_disclosure)
            workers = stack.enter_context(cluster)
        blocks = stack.enter_context(contextlib.closing(job.results(not quiet, workers)))
        misses = _write_all(blocks, write, names, None if bounds else fitted)
    fate = "left out of the ranking" if top else "left empty"
    absent = job.count_absent() if misses else 0
    if absent:
        note(f"warning: {_results_are(absent)} {fate}, since an owner has no row with the id")
    if misses > absent:
        note(f"warning: {_results_are(misses - absent)} not within the bounds, and so {fate}")
