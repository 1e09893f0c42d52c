"""A row's statistics, from clocks that the test sets, and the tables that show them."""

import csv
import io
import itertools
import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from pfe_framework._bench import measure, tables
from pfe_framework.benchmarks import Bench, Figure

PLAIN = Figure("opt", "plain", "bn254", 1, 1, 1, "setup", 1.0)
SHORT = "bench --scheme opt --length 2 --seconds 0 --no-peers"


@pytest.fixture
def timed(monkeypatch, opt):
    """Gives the figure of runs that take so many seconds each, with two busy threads."""

    def run(durations, **options):
        now, steps = [0], itertools.chain(durations, itertools.repeat(1))
        clocks = SimpleNamespace(perf_counter=lambda: now[0], process_time=lambda: 2 * now[0])
        monkeypatch.setattr(measure, "time", clocks)

        def call():
            now[0] += next(steps)

        bench = Bench(opt, (1,), (1,), False, measure.Stopwatch(sum(durations), {}))
        bench.time("call", call, **options)
        return bench.figures[0]

    return run


def test_the_statistics_are_for_each_item(timed):
    f = timed([100, 1, 8, 2, 7, 3, 6, 4, 5], batch=1000)
    assert (f.ms, f.median_ms, f.iqr_ms, f.runs, f.cpu_ms) == (1, 5, 7 - 3, 9, 10)


@pytest.mark.parametrize(("runs", "has_spread"), [(1, False), (7, False), (8, True)])
def test_a_spread_needs_eight_runs(timed, runs, has_spread):
    assert (timed(range(1, runs + 1)).iqr_ms is not None) == has_spread


def test_the_number_of_runs_has_a_limit(timed, monkeypatch):
    monkeypatch.setattr(measure, "_MOST_RUNS", 3)
    assert timed([1] * 10).runs == 3


@pytest.mark.parametrize(
    ("ms", "shown"), [(0.12345, "0.123"), (12.344, "12.34"), (1234.4, "1,234")]
)
def test_a_time_is_rounded_to_suit_its_size(ms, shown):
    (section,) = tables.sections([replace(PLAIN, ms=ms)])
    assert section.tables == [[["operation", "n", "ms"], ["setup", "1", shown]]]


@pytest.mark.parametrize(("count", "shown"), [(1200, "1,200"), (4 / 3, "1.33"), (2e-4, "0.00020")])
def test_a_count_is_never_rounded_to_a_whole_number(count, shown):
    (section,) = tables.sections([replace(PLAIN, operations={"pairs": count, "hashes": 0})])
    assert section.tables[1] == [["operation", "n", "pairs"], ["setup", "1", shown]]


def test_each_setting_has_a_section():
    figures = [PLAIN, replace(PLAIN, backend="-", threads=2), replace(PLAIN, n=2)]
    assert [(title, len(rows)) for title, (rows,) in tables.sections(figures)] == [
        ("opt on plain, bn254, threads=1, batch=1", 3),
        ("opt, bn254, threads=2, batch=1", 2),
    ]


def test_the_terminal_shows_times_and_then_counts_and_sizes(cli):
    title, *lines = (line.split() for line in cli(SHORT, "--backend=blst").out.splitlines())
    assert title[:3] == ["opt", "on", "blst"]
    assert lines[0] == ["operation", "n", "ms", "median", "runs", "cpu"]
    assert " ".join(lines[7]) == "operation n mul1 mul2 pairs exps logs G1 G2 bytes"
    assert ["keygen", "2", "0", "6", "0", "0", "0", "0", "6", "576"] in lines


def test_the_csv_has_the_numbers_of_the_json(cli):
    rows = list(csv.DictReader(io.StringIO(cli(SHORT, "--csv=-", "--json=t.json").out)))
    figures = json.loads(Path("t.json").read_text())["figures"]
    for row, figure in zip(rows, figures, strict=True):
        expected = figure | figure["operations"] | figure["sizes"]
        assert {name: cell for name, cell in row.items() if name != "method"} == {
            name: "" if expected.get(name) is None else str(expected[name])
            for name in row.keys() - {"method"}
        }
    assert "milliseconds per item" in rows[0]["method"]


def test_a_plugins_text_stays_text_in_a_spreadsheet():
    figure = replace(PLAIN, operation='=1+"1",\x1b', peers_ms={"@peer": 2.0})
    (row,) = csv.DictReader(io.StringIO(tables.to_csv([figure], ["-note"]).decode()))
    assert row["operation"] == '\'=1+"1",\\x1b'
    assert (row["'@peer ms"], row["method"]) == ("2.0", "'-note")


def test_latex_has_the_method_and_both_tables(cli):
    cli(SHORT, "--latex=t.tex")
    text = Path("t.tex").read_text()
    assert text.startswith("% Times are on ")
    assert re.findall(r"\\begin{tabular}{(\w+)}", text) == ["l" + "r" * 5, "l" + "r" * 9]
    assert "\nkeygen & 2 & 0 & 6 & 0 & 0 & 0 & 0 & 6 & 576 \\\\\n" in text


def test_a_plugins_text_stays_text_in_latex():
    figure = replace(PLAIN, operation="[a_1] & 5% \\end{x}")
    lines = tables.to_latex([figure], ["one\ntwo"]).decode().splitlines()
    assert lines[0] == r"% one\textbackslash{}ntwo"
    assert r"{[}a\_1{]} \& 5\% \textbackslash{}end\{x\} & 1 & 1.00 \\" in lines


@pytest.mark.parametrize(
    ("options", "problem"),
    [("--csv - --latex -", "only one"), ("--csv t --json t", "different path")],
)
def test_two_reports_cannot_share_an_output(cli, options, problem):
    cli(f"{SHORT} {options}", fails=problem)
