"""Figures as JSON and as a plot."""

import contextlib
import dataclasses
import itertools
import json
import math
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from .._core.errors import InputError
from .._core.extras import require
from .measure import Figure

_MOST_INCHES = 600  # of a plot, since older versions of Matplotlib draw at most 2^16 pixels


def processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def milliseconds(ms: float) -> str:
    if ms >= 1000:
        return f"{ms:,.0f}"
    return f"{ms:.3f}" if ms < 1 else f"{ms:.2f}"


def to_json(figures: Sequence[Figure], version: str) -> bytes:
    document = {
        "version": version,
        "processor": processor(),
        "python": platform.python_version(),
        "figures": [dataclasses.asdict(figure) for figure in figures],
    }
    return json.dumps(document, indent=1).encode() + b"\n"


def canvas(path: Path) -> tuple[Any, str]:
    """Returns a blank Matplotlib figure, and the file format that the path asks for."""
    blank = require("matplotlib.figure", "plot", "a plot").Figure(layout="constrained")
    suffix = path.suffix[1:].lower() or "png"
    if suffix not in blank.canvas.get_supported_filetypes():
        raise InputError(f"a plot cannot be a .{suffix} file; use .png, .svg or .pdf")
    return blank, suffix


def _facts(f: Figure) -> tuple[str, ...]:
    backend = f"{f.backend} ({f.code_path})" if f.code_path else f.backend
    return f.scheme, f"n={f.n}", f"batch={f.batch}", f"threads={f.threads}", backend, f.curve


def _lines(figures: Sequence[Figure]) -> tuple[list[str], list[str | Figure]]:
    """Returns the facts that all cases share, and a plot's lines: case headings, and figures."""
    cases: dict[tuple[str, ...], list[Figure]] = {}
    for figure in figures:
        cases.setdefault(_facts(figure), []).append(figure)
    shared = [fact for fact in _facts(figures[0])[1:] if all(fact in case for case in cases)]
    lines: list[str | Figure] = []
    for case, some in cases.items():
        lines += [", ".join(fact for fact in case if fact not in shared), *some]
    return shared, lines


def plot(figures: Sequence[Figure], blank: Any, suffix: str, file: BinaryIO) -> None:
    """Draws a line for each figure, with a dot for its time and a mark for each peer."""
    shared, lines = _lines(figures)
    blank.set_size_inches(7.5, min(1.6 + 0.22 * len(lines), _MOST_INCHES))
    panel = blank.subplots()
    panel.set(xscale="log", xlabel="milliseconds per item (further left is faster)")
    panel.set_title(f"{processor()}\n{', '.join(shared)}", size="medium", parse_math=False)
    panel.xaxis.set_major_formatter("{x:,.10g}")
    panel.xaxis.set_minor_formatter("")
    panel.grid(axis="x", color="0.85")
    panel.tick_params(axis="y", length=0)

    rows = {y: line for y, line in enumerate(lines) if isinstance(line, Figure)}
    for y, line in enumerate(lines):
        if isinstance(line, str):
            place = {"transform": panel.get_yaxis_transform(), "va": "center"}
            panel.axhspan(y - 0.5, y + 0.5, color="0.93", linewidth=0, zorder=2)
            panel.text(0.01, y, line, weight="bold", parse_math=False, **place)
    panel.set_yticks(list(rows), [f.operation for f in rows.values()], parse_math=False)
    panel.set_ylim(len(lines) - 0.5, -0.5)
    times = panel.secondary_yaxis("right")
    times.set_ticks(list(rows), [f"{milliseconds(f.ms)} ms" for f in rows.values()], color="C0")
    times.tick_params(length=0)

    our_times = [f.ms for f in rows.values()]
    # A benchmark may give another library lines of its own.
    owner = "pfe-framework" if len({f.backend for f in figures}) == 1 else "as in the heading"
    marks = {owner: panel.plot(our_times, list(rows), "o", color="C0", zorder=4)[0]}
    peers = dict.fromkeys(name for figure in figures for name in figure.peers_ms)
    for i, (name, shape) in enumerate(zip(peers, itertools.cycle("sD^vP<>")), 1):
        theirs = {y: f.peers_ms[name] for y, f in rows.items() if name in f.peers_ms}
        style = {"color": f"C{i % 9 or 9}", "fillstyle": "none", "markeredgewidth": 1.4}
        (marks[name],) = panel.plot([*theirs.values()], [*theirs], shape, zorder=3, **style)
    least, most = map(math.log10, panel.get_xlim())
    panel.set_xlim(10 ** math.floor(least), 10 ** math.ceil(most))
    if peers:
        blank.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=4)
    # With text kept as text, an SVG is a fraction of the size.
    with require("matplotlib", "plot", "a plot").rc_context({"svg.fonttype": "none"}):
        blank.savefig(file, format=suffix)
