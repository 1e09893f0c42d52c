"""`pfe bench`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from .. import __version__
from .._bench import report, tables
from .._bench.measure import Figure
from .._bench.run import Run
from .._core.errors import PluginError
from . import outputs
from .common import Backend, CurveName, Quiet, notes, print_table, warn_of_plugins


def _print_tables(figures: Sequence[Figure]) -> None:
    for title, rows_of_each in tables.sections(figures):
        print_table([[title]])
        for rows in rows_of_each:
            print_table(rows, right=len(rows[0]) - 1)
            print()
    sys.stdout.flush()  # if this fails, no file is replaced


def bench(
    scheme: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A scheme to time. May be repeated. Default: all."),
    ] = None,
    length: Annotated[
        list[int] | None,
        typer.Option(
            min=1,
            metavar="N",
            help="A vector length to time. May be repeated. Default: 10 and 100.",
        ),
    ] = None,
    batch: Annotated[
        list[int] | None,
        typer.Option(
            min=1,
            metavar="M",
            help="How many ciphertexts each call handles. May be repeated. Default: 1.",
        ),
    ] = None,
    threads: Annotated[
        list[int] | None,
        typer.Option(
            min=1, metavar="N", help="How many threads to use. May be repeated. Default: 1."
        ),
    ] = None,
    backend: Backend = None,
    curve: CurveName = None,
    seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="How long to repeat each measurement.")
    ] = 0.5,
    peers: Annotated[
        bool, typer.Option(help="Whether to also time other libraries that are installed.")
    ] = True,
    json: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write the rows to this JSON file. With -, print JSON instead of the tables.",
        ),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the rows to this CSV file, or -."),
    ] = None,
    latex: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the tables to this LaTeX file, or -."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw a plot, in this .png, .svg or .pdf file."),
    ] = None,
    force: outputs.Force = False,
    quiet: Quiet = False,
) -> None:
    """Time the schemes on this machine, beside other libraries.

    It prints tables of times, of group operations and of sizes. Every result is also checked for
    correctness.

    The processor time leaves out a GPU and other processes. The sizes for setup are those of the
    public key, or else of the master key. Bytes include any ids and weights in the clear. CSV and
    JSON have every figure unrounded, and add file_bytes for the whole file.

    \b
    Example:
      pfe bench --scheme opt --length 100 --batch 1000
    """
    run = Run(notes(quiet))
    texts = [path for path in (json, csv, latex) if path]
    run.choose(scheme or (), backend, curve, threads or [1])
    canvas = report.canvas(plot) if plot else None
    # A path that cannot be written fails before the work.
    targets = [outputs.Target(path, binary=False) for path in texts]
    targets += [outputs.Target(plot)] if plot else []
    for target in targets:
        outputs.check_output(target.path, force=force)

    with outputs.open_outputs(*targets, force=force) as opened:
        run.time(length or [10, 100], batch or [1], seconds, peers)
        warn_of_plugins()
        if not run.figures:
            raise PluginError(
                "; ".join(run.failures)
                or "no benchmark had anything to time; choose another --scheme or --backend"
            )

        method = [*tables.method(run.figures), *run.remarks]
        if not any(map(outputs.is_standard_output, texts)):
            _print_tables(run.figures)
            notes(quiet)(" ".join(method))
        files = iter(opened)
        if json:
            next(files).write(report.to_json(run.figures, __version__))
        if csv:
            next(files).write(tables.to_csv(run.figures, method))
        if latex:
            next(files).write(tables.to_latex(run.figures, method))
        if canvas:
            report.plot(run.figures, *canvas, next(files))
    if run.failures:
        raise PluginError("; ".join(run.failures))
