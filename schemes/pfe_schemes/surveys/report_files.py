"""A report as CSV, as Parquet and as a page. Other people's text stays text in each."""

import html
import io
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pfe_framework as pfe
from pfe_framework import plugin

from .questions import Measure
from .wording import group_names

if TYPE_CHECKING:
    from .report import SurveyReport

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1, h2, li, .plot th { overflow-wrap: anywhere; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #8884; text-align: right; }
.text, .plot th { text-align: left; }
.plot { width: 100%; }
.plot th { width: 30%; font-weight: normal; }
.plot th, .plot td { border: 0; padding: 0 .7rem 0 0; }
svg { display: block; width: 100%; height: 28px; overflow: visible; }
.grid { stroke: #8885; }
.spread { stroke: #4a90d9; stroke-width: 3; }
circle { fill: #1f6fc4; }
text { fill: currentColor; font-size: 12px; text-anchor: middle; }
"""
_MOST_INTERVALS = 5


def _csv_cell(value: str | float) -> str:
    if isinstance(value, str):
        return plugin.csv_text(value)
    return "" if math.isnan(value) else repr(value)


def _csv(report: "SurveyReport") -> bytes:
    rows = [report.survey.questions.report_columns, *report._values()]
    return "".join(",".join(map(_csv_cell, row)) + "\n" for row in rows).encode()


def _parquet(report: "SurveyReport") -> bytes:
    modules = "pyarrow", "pyarrow.parquet"
    arrow, parquet = (plugin.require(name, "tables", "writing Parquet") for name in modules)
    questions, file = report.survey.questions, io.BytesIO()
    types = [arrow.string()] * len(questions.groupings) + [arrow.int64()] * 2
    types += [arrow.float64()] * (len(questions.report_columns) - len(types))
    about = {"title": report._heading, "notes": "\n".join(report._notes())}
    schema = arrow.schema(zip(questions.report_columns, types, strict=True), about)
    parquet.write_table(arrow.Table.from_pylist(report.rows, schema), file)
    return file.getvalue()


def _ticks(low: float, high: float) -> dict[float, str]:
    """Returns a few round numbers that enclose a range, with their labels."""
    exponent = math.floor(math.log10((high - low) / _MOST_INTERVALS))
    gaps = (factor * 10.0**exponent for factor in (1, 2, 5, 10, 20))
    gap = next(gap for gap in gaps if gap * _MOST_INTERVALS >= high - low)
    ticks = (i * gap for i in range(math.floor(low / gap), math.ceil(high / gap) + 1))
    return {tick: f"{tick:,.{max(0, -math.floor(math.log10(gap)))}f}" for tick in ticks}


def _plot(report: "SurveyReport", measure: Measure) -> Iterator[str]:
    """Yields a table with a drawing in each row, so that long names wrap on any screen."""
    names, rows = group_names(report.survey.questions), report.rows
    figures = [(row[f"{measure.name}_mean"], row[f"{measure.name}_sd"]) for row in rows]
    low, high = min(mean - sd for mean, sd in figures), max(mean + sd for mean, sd in figures)
    margin = max(float(measure.step), abs(low) * 1e-12, abs(high) * 1e-12) / 2
    ticks = _ticks(low - margin, high + margin)

    def x(value: float) -> str:
        return f"{5 + 90 * (value - min(ticks)) / (max(ticks) - min(ticks)):.2f}%"

    grid = "".join(f'<line class="grid" x1="{x(t)}" x2="{x(t)}" y2="28"/>' for t in ticks)
    unit = f" ({measure.unit})" if measure.unit else ""
    yield f"<h2>{html.escape(measure.name + unit)}</h2>"
    yield "<p>A dot is a group's mean. Its line reaches one standard deviation to each side.</p>"
    yield '<table class="plot">'
    for group, (mean, sd) in zip(report._totals, figures, strict=True):
        yield (
            f'<tr><th scope="row">{html.escape(names[group])}</th><td><svg role="img" '
            f'aria-label="mean {mean:.6g}, standard deviation {sd:.6g}">{grid}'
            f'<line class="spread" x1="{x(mean - sd)}" x2="{x(mean + sd)}" y1="14" y2="14"/>'
            f'<circle cx="{x(mean)}" cy="14" r="6"/></svg></td></tr>'
        )
    labels = "".join(f'<text x="{x(tick)}" y="16">{text}</text>' for tick, text in ticks.items())
    yield f"<tr><td></td><td><svg>{labels}</svg></td></tr></table>"


def _table_row(cells: Sequence[str], tag: str, texts: int) -> str:
    classes = ("text" if at < texts else "number" for at in range(len(cells)))
    pairs = zip(classes, map(html.escape, cells), strict=True)
    return "<tr>" + "".join(f'<{tag} class="{c}">{cell}</{tag}>' for c, cell in pairs) + "</tr>"


def _page(report: "SurveyReport") -> bytes:
    questions, heading = report.survey.questions, html.escape(report._heading)
    (header, *rows), texts = report._cells(), len(questions.groupings)
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{heading}</title>\n<style>{_STYLE}</style>\n<h1>{heading}</h1>",
        '<div class="wide" tabindex="0"><table>',
        _table_row(header, "th", texts),
        *(_table_row(row, "td", texts) for row in rows),
        "</table></div>\n<ul>",
        *(f"<li>{html.escape(note)}</li>" for note in report._notes()),
        f"<li>The survey's fingerprint is {report.survey.fingerprint}.</li>\n</ul>",
    ]
    if rows:
        lines += (line for measure in questions.measures for line in _plot(report, measure))
    return "\n".join([*lines, "</html>\n"]).encode()


_ENCODERS = {".csv": _csv, ".parquet": _parquet, ".pq": _parquet, ".html": _page, ".htm": _page}


def encoder_for(path: Path) -> Callable[["SurveyReport"], bytes]:
    if path.suffix.lower() not in _ENCODERS:
        raise pfe.InputError(
            f"a report is saved as .csv, .parquet or .html, and not as {path.name}"
        )
    return _ENCODERS[path.suffix.lower()]
