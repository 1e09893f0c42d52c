"""The commands that show what a survey has found."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

import pfe_framework as pfe
from pfe_framework.commands import (
    Backend,
    Force,
    Quiet,
    Threads,
    check_output,
    naming,
    open_output,
    print_table,
)

from ...trustees.commands.common import print_lines
from ..report import SurveyReport
from ..report_files import encoder_for
from .common import Approvals, load_approved, progress, warn_of

SecondRequest = Annotated[Path, typer.Argument(help="The second request, from pfe survey next.")]


def _opened(
    request: Path, approvals: list[Path], backend: str | None, threads: int | None, quiet: bool
) -> SurveyReport:
    second, _, tally = load_approved(request, 2, approvals, backend, threads)
    with naming(request, sort=pfe.PolicyError):
        found = SurveyReport._opened(second, tally, progress(quiet))
    warn_of([*tally.faults, *found._faults()])
    return found


def report(
    request: SecondRequest,
    approvals: Approvals,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Save it too: as .csv, .parquet, or an .html page with plots. May be repeated.",
        ),
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: open the sums, and print the report.

    \b
    Example:
      pfe survey report second.pfe second-*.pfe -o report.html -o report.csv
    """
    encoders = {path: encoder_for(path) for path in outputs or ()}
    for path in encoders:
        check_output(path, request, *approvals, force=force)
    found = _opened(request, approvals, backend, threads, quiet)
    with contextlib.ExitStack() as stack:
        for path, encode in encoders.items():
            file = stack.enter_context(open_output(path, secret=True, binary=False, force=force))
            file.write(encode(found))
    print_lines(str(found).split("\n"))


def regress(
    request: SecondRequest,
    approvals: Approvals,
    measure: Annotated[str, typer.Option(metavar="NAME", help="The measure to explain.")],
    on: Annotated[
        list[str],
        typer.Option(
            metavar="NAME", help="Another measure, or a grouping column. May be repeated."
        ),
    ],
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: fit a linear regression over the rows of the open groups.

    \b
    Example:
      pfe survey regress second.pfe second-*.pfe --measure pay \\
          --on tenure --on sex
    """
    fit = _opened(request, approvals, backend, threads, quiet).regress(measure, on)
    print_table(fit._cells(), right=2)
    print_lines(["", fit._summary()])
