"""`pfe bench`."""

import contextlib
import itertools
import sys
from pathlib import Path
from typing import Annotated

import typer

from .. import __version__
from .._base.errors import InputError
from .._bench import measure, messages, report
from .._bench.peers import installed_peers
from .._format.atomic import atomic_write
from .._functional.engine import FunctionalScheme
from .._plugins.schemes import create_scheme
from .._plugins.schemes import schemes as list_schemes
from .common import Backend, CurveName, note, print_table

# Those of the first two take a length and a batch, and the others have cases of their own.
_FAMILIES = {
    "inner-product": None,
    "quadratic": None,
    "witness": messages.witness,
    "ecies": messages.ecies,
}


def bench(
    scheme: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated. Default: all.")
    ] = None,
    length: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="May be repeated. Default: 10 and 100."),
    ] = None,
    batch: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="M", help="Ciphertexts a call. May be repeated. Default: 1."),
    ] = None,
    threads: Annotated[
        list[int] | None, typer.Option(min=1, metavar="N", help="May be repeated. Default: 1.")
    ] = None,
    backend: Backend = None,
    curve: CurveName = None,
    seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="How long to repeat each measurement.")
    ] = 0.5,
    peers: Annotated[
        bool, typer.Option(help="Also time stock blst, and others if installed.")
    ] = True,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JSON; - prints it alone.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw a plot.")] = None,
) -> None:
    """Time the schemes beside other libraries. Every result is checked."""
    names = scheme or [s.name for s in list_schemes() if not curve or curve in s.curves]
    schemes = [create_scheme(n, backend, curve, t) for n in names for t in threads or [1]]
    families = {info.name: info.family for info in list_schemes()}
    others = [one for one in schemes if not isinstance(one, FunctionalScheme)]
    schemes = [one for one in schemes if isinstance(one, FunctionalScheme)]
    if unknown := [name for name in scheme or () if families[name] not in _FAMILIES]:
        raise InputError(f"pfe bench does not know the family of {unknown[0]}")
    lengths, to_stdout = length or [10, 100], json == Path("-")
    stopwatch = measure.Stopwatch(seconds, installed_peers() if peers else {})

    with contextlib.ExitStack() as stack:  # a path that cannot be written fails before the work
        canvas = plot and (*report.canvas(plot), stack.enter_context(atomic_write(plot)))
        file = stack.enter_context(atomic_write(json)) if json and not to_stdout else None
        for one, n in itertools.product(schemes, lengths):
            one.construction(one.group, n)  # so does a length past a limit

        figures: list[measure.Figure] = []
        for one, n, m in itertools.product(schemes, lengths, batch or [1]):
            note(f"Timing {one.name}, n={n}, batch={m}, threads={one.group.threads}")
            figures += measure.functional(one, n, m, stopwatch)
        for one in others:
            if timer := _FAMILIES.get(families[one.name]):
                note(f"Timing {one.name}")
                figures += timer(one, stopwatch)
        for n in lengths if peers and "kim" in names else ():
            figures += measure.pymife(n)

        if to_stdout:
            sys.stdout.write(report.to_json(figures, __version__).decode())
        else:
            print_table(rows := report.table(figures), right=len(rows[0]) - 4)
            note(
                f"The best times on {report.processor()}, in milliseconds an item. A ratio is our "
                "time over the peer's for the same multiples or pairings, on one thread; for swe, "
                "for one multiple in G1."
            )
        if file:
            file.write(report.to_json(figures, __version__))
        if canvas:
            report.plot(figures, *canvas)
