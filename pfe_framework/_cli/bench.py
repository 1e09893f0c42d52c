"""`pfe bench`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .. import __version__
from .._bench import report
from .._bench.run import Run
from .._core.errors import PluginError
from . import outputs
from .common import Backend, CurveName, Quiet, notes, print_table, warn_of_plugins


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
            help="Also write the times to this JSON file. With -, print JSON instead of the table.",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw a plot, in this .png, .svg or .pdf file."),
    ] = None,
    force: outputs.Force = False,
    quiet: Quiet = False,
) -> None:
    """Time the schemes on this machine, beside other libraries.

    It prints a table of times. Every result is also checked for correctness.

    \b
    Example:
      pfe bench --scheme opt --length 100 --batch 1000
    """
    run = Run(notes(quiet))
    prints_json = json is not None and outputs.is_standard_output(json)
    run.choose(scheme or (), backend, curve, threads or [1])
    canvas = report.canvas(plot) if plot else None
    # A path that cannot be written fails before the work.
    targets = [outputs.Target(json, binary=False)] if json else []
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

        if not prints_json:
            rows = report.table(run.figures)
            print_table(rows, right=len(rows[0]) - 4)
            sys.stdout.flush()  # if this fails, no file is replaced
            notes(quiet)(" ".join((report.legend(run.figures), *run.remarks)))
        if json:
            opened[0].write(report.to_json(run.figures, __version__))
        if canvas:
            report.plot(run.figures, *canvas, opened[-1])
    if run.failures:
        raise PluginError("; ".join(run.failures))
