"""Figures as tables: for a terminal, a spreadsheet and a paper."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._core.printable import printable
from .._tables.results import csv_text
from .counting import OPERATIONS
from .measure import FEWEST_RUNS, Figure
from .report import milliseconds, processor
from .sizes import SIZES

Rows = list[list[str]]
"""A header, and then a row for each figure. The first column is text, and the rest are numbers."""

_IN_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # after the end of a row, these would be its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Section(NamedTuple):
    """The figures of one scheme in one setting: their times, and any counts and sizes."""

    title: str
    tables: list[Rows]


def _title(f: Figure) -> str:
    backend = f"{f.backend} ({f.code_path})" if f.code_path else f.backend
    subject = f.scheme if f.backend == "-" else f"{f.scheme} on {backend}"
    return f"{subject}, {f.curve}, threads={f.threads}, batch={f.batch}"


def _time(ms: float | None) -> str:
    return "" if ms is None else milliseconds(ms)


def _count(count: float | None) -> str:
    if count is None:
        return ""
    return f"{count:,.0f}" if count == int(count) else f"{count:,.{_decimals(count)}f}"


def _decimals(fraction: float) -> int:
    """Returns at least two, and enough that a small share of a batch's work does not show as 0."""
    return max(2, 1 - int(f"{fraction:e}".partition("e")[2]))


def _rows(figures: Sequence[Figure], columns: Mapping[str, Sequence[str]]) -> Rows:
    header = ["operation", "n", *columns]
    lines = zip(figures, *columns.values(), strict=True)
    return [header, *([f.operation, str(f.n), *cells] for f, *cells in lines)]


def _peers(figures: Sequence[Figure]) -> list[str]:
    return list(dict.fromkeys(name for figure in figures for name in figure.peers_ms))


def _time_columns(figures: Sequence[Figure]) -> dict[str, list[str]]:
    columns = {
        "ms": [_time(f.ms) for f in figures],
        "median": [_time(f.median_ms) for f in figures],
        "IQR": [_time(f.iqr_ms) for f in figures],
        "runs": [_count(f.runs) for f in figures],
        "cpu": [_time(f.cpu_ms) for f in figures],
    }
    for name in _peers(figures):
        columns[f"/ {name}"] = [
            f"{f.ms / f.peers_ms[name]:.2f}" if name in f.peers_ms else "" for f in figures
        ]
    return {heading: cells for heading, cells in columns.items() if any(cells)}


def _count_columns(figures: Sequence[Figure]) -> dict[str, list[str]]:
    counts = [f.operations | f.sizes for f in figures]
    return {
        heading: [_count(row.get(name)) for row in counts]
        for name, heading in (OPERATIONS | SIZES).items()
        if any(row.get(name) for row in counts)
    }


def sections(figures: Sequence[Figure]) -> list[Section]:
    """Sorts figures into sections. A column that would hold only blanks or zeros is left out."""
    by_title: dict[str, list[Figure]] = {}
    for figure in figures:
        by_title.setdefault(_title(figure), []).append(figure)
    made = []
    for title, some in by_title.items():
        both = _time_columns(some), _count_columns(some)
        made.append(Section(title, [_rows(some, columns) for columns in both if columns]))
    return made


def method(figures: Sequence[Figure]) -> list[str]:
    """Returns how the figures were measured, and what the headings mean, in a few sentences."""
    lines = [
        f"Times are on {processor()}, in milliseconds per item.",
        "ms is the best run, and cpu the median processor time of all threads. IQR is the "
        f"interquartile range, which needs {FEWEST_RUNS} runs.",
    ]
    if _peers(figures):
        lines.append(
            "A ratio is our best time divided by the other library's, for the same "
            "multiplications or pairings on one thread."
        )
    if _count_columns(figures):
        lines += [
            "Counts are per item, without packing: multiples (mul) and terms of sums of multiples "
            "(sum) in G1, G2 and GT, pairs in Miller loops, final exponentiations (exps), hashes "
            "to the curve and discrete logs.",
            "Sizes are per item, in elements and in bytes, without a file's header and checksums.",
        ]
    return lines


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    return csv_text(printable(value)) if isinstance(value, str) else str(value)


def to_csv(figures: Sequence[Figure], notes: Sequence[str]) -> bytes:
    """Returns a row for each figure, unrounded. The first row's last cell holds the notes."""
    fields = "scheme", "backend", "code_path", "curve", "operation", "n", "batch", "threads"
    fields_of_time = "ms", "median_ms", "iqr_ms", "runs", "cpu_ms"
    columns: dict[str, Sequence[object]] = {}
    for name in (*fields, *fields_of_time):
        columns[name] = [getattr(f, name) for f in figures]
    for name in OPERATIONS:
        columns[name] = [f.operations.get(name) for f in figures]
    for name in (*SIZES, "file_bytes"):
        columns[name] = [f.sizes.get(name) for f in figures]
    for name in _peers(figures):
        columns[f"{name} ms"] = [f.peers_ms.get(name) for f in figures]
    columns["method"] = [" ".join(notes), *[None] * (len(figures) - 1)]
    rows = list(columns), *zip(*columns.values(), strict=True)
    return "".join(",".join(map(_csv_cell, row)) + "\n" for row in rows).encode()


def _latex(text: str) -> str:
    return printable(text).translate(_IN_LATEX)


def _tabular(rows: Rows) -> list[str]:
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]


def to_latex(figures: Sequence[Figure], notes: Sequence[str]) -> bytes:
    """Returns each section's tables, for LaTeX with no package. The notes are comments."""
    lines = [f"% {_latex(note)}" for note in notes]
    for title, tables in sections(figures):
        for rows in tables:
            lines += ["", f"% {_latex(title)}", *_tabular(rows)]
    return "".join(f"{line}\n" for line in lines).encode()
