"""Figures as a table, as JSON and as a plot."""

import contextlib
import dataclasses
import json
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from .._base.errors import InputError
from .._base.extras import require
from .measure import Figure


def processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _milliseconds(ms: float) -> str:
    return f"{ms:,.0f}" if ms >= 1000 else f"{ms:.{3 if ms < 1 else 2}f}"


def table(figures: Sequence[Figure]) -> list[list[str]]:
    """Milliseconds an item, and our time over each peer's."""
    peers = list(dict.fromkeys(name for figure in figures for name in figure.peers_ms))
    head = ["scheme", "backend", "curve", "operation", "n", "batch", "threads", "ms"]
    return [[*head, *(f"/ {name}" for name in peers)]] + [
        [f.scheme, f.backend, f.curve, f.operation, *map(str, (f.n, f.batch, f.threads))]
        + [_milliseconds(f.ms)]
        + [f"{f.ms / f.peers_ms[name]:.2f}" if name in f.peers_ms else "" for name in peers]
        for f in figures
    ]


def legend(figures: Sequence[Figure]) -> str:
    times = f"The best times on {processor()}, in milliseconds an item."
    ratios = (
        " A ratio is our time over the peer's for the same multiples or pairings, on one thread."
    )
    return times + ratios if any(figure.peers_ms for figure in figures) else times


def to_json(figures: Sequence[Figure], version: str) -> bytes:
    document = {
        "version": version,
        "processor": processor(),
        "python": platform.python_version(),
        "figures": [dataclasses.asdict(figure) for figure in figures],
    }
    return json.dumps(document, indent=1).encode() + b"\n"


def canvas(path: Path) -> tuple[Any, str]:
    """A blank figure, and the format that the path asks for."""
    blank = require("matplotlib.figure", "plot", "a plot").Figure(layout="constrained")
    suffix = path.suffix[1:].lower() or "png"
    if suffix not in blank.canvas.get_supported_filetypes():
        raise InputError(f"a plot cannot be a .{suffix} file; use .png, .svg or .pdf")
    return blank, suffix


def plot(figures: Sequence[Figure], blank: Any, suffix: str, file: BinaryIO) -> None:
    """A panel for each operation, with a bar for each case and a mark for each peer."""

    def case(f: Figure) -> str:
        return f"{f.scheme}, {f.backend}, {f.curve}, n={f.n}, batch={f.batch}, threads={f.threads}"

    cases = list(dict.fromkeys(map(case, figures)))
    operations = list(dict.fromkeys(figure.operation for figure in figures))
    peers = list(dict.fromkeys(name for figure in figures for name in figure.peers_ms))
    blank.set_size_inches(4 + 2.2 * len(operations), 1.8 + 0.28 * len(cases))
    panels = blank.subplots(1, len(operations), sharex=True, sharey=True, squeeze=False)[0]
    legend = {}
    for panel, operation in zip(panels, operations, strict=True):
        some = [figure for figure in figures if figure.operation == operation]
        panel.barh([cases.index(case(f)) for f in some], [f.ms for f in some], log=True)
        for i, name in enumerate(peers):
            marks = [(f.peers_ms[name], cases.index(case(f))) for f in some if name in f.peers_ms]
            if marks:
                legend[name] = panel.scatter(*zip(*marks, strict=True), c=f"C{i + 1}", marker="D")
        panel.set(title=operation, xlabel="ms an item")
    panels[0].set_yticks(range(len(cases)), cases, parse_math=False)
    panels[0].invert_yaxis()
    if legend:
        blank.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=len(legend))
    blank.savefig(file, format=suffix)
