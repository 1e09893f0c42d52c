"""A report's figures, against pandas and statsmodels, and its files."""

import csv
import math
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import statsmodels.formula.api as statsmodels
from pay_surveys import Round, finished, rounded, staff

import pfe_framework as pfe


def open_rows(this):
    return rounded(this.tables).query("job != 'director'")


@pytest.mark.parametrize("n", [1, 8, 100])
def test_the_table_equals_that_of_pandas(n):
    this = Round(n=n)
    groups = open_rows(this).groupby(["job", "sex"])
    expected = groups.agg(
        count=("pay", "size"),
        pay_mean=("pay", "mean"),
        pay_sd=("pay", "std"),
        tenure_mean=("tenure", "mean"),
        tenure_sd=("tenure", "std"),
    )
    expected.insert(1, "contributors", 3)
    expected["pay_tenure_corr"] = [group.pay.corr(group.tenure) for _, group in groups]
    pd.testing.assert_frame_equal(this.report.table, expected.reset_index(), rtol=1e-12)


def ungrouped(measures, **columns):
    table = pd.DataFrame(columns)
    return Round([table[at::3] for at in range(3)], groups="", measures=f"[measures]\n{measures}")


@pytest.mark.parametrize(
    ("terms", "values"),
    [
        ("min = -40.5, max = -0.5, step = 0.25", [-40.5, -0.5, -7.25, -20.0]),
        ("min = 1e12, max = 1000000000010, step = 1", [10**12 + i for i in (0, 1, 10, 3)]),
        ("min = 0, max = 16777, step = 1", [16777, 16777, 0, 16777]),
        ("min = 0, max = 1e-9", [1e-12, 5e-10, 1e-9, 0]),
    ],
    ids=["negative and fractional", "far from zero", "at both ends", "tiny"],
)
def test_figures_are_exact_in_any_range(terms, values):
    report = ungrouped(f"x = {{ {terms} }}", x=values * 3).report
    (row,), spread = report.rows, np.std(np.array(values * 3) - values[0], ddof=1)
    assert (row["x_mean"], row["x_sd"]) == pytest.approx((np.mean(values), spread), 1e-14, 0)


@pytest.fixture(scope="module")
def degenerate():
    ranges = "".join(f"{name} = {{ min = -50, max = 50, step = 1 }}\n" for name in "xyzc")
    x = np.arange(12)
    return ungrouped(ranges, x=x, y=7 - 2 * x, z=x**2 % 7, c=[5] * 12).report


def test_a_constant_has_no_spread_and_no_correlation(degenerate):
    (row,) = degenerate.rows
    assert (row["c_mean"], row["c_sd"], row["x_y_corr"]) == (5, 0, -1)
    assert math.isnan(row["x_c_corr"])


def test_the_report_says_who_took_part_what_is_closed_and_how_it_was_rounded():
    report = finished().report
    assert report.contributors == ("Acme", "Borealis", "Cato")
    assert report.closed == {("director", "f"): "too few rows", ("director", "m"): "no rows"}
    assert report.steps == {"pay": 100, "tenure": 1}
    assert str(report).splitlines()[8:] == [
        "Took part: 'Acme', 'Borealis' and 'Cato'.",
        "Did not take part: 'Dune'.",
        "Closed (too few rows): 'director / f'.",
        "Closed (no rows): 'director / m'.",
        "A group opens only with at least 10 rows from 3 contributors.",
        "Measure 'pay' ('dollars a year'), from 10000 to 1000000, rounded to steps of 100.",
        "Measure 'tenure', from 0 to 60, rounded to steps of 1.",
    ]


def test_short_forms():
    assert repr(finished().report) == "<survey report of 'Pay survey', 4 of 6 groups open>"
    inbox = finished().survey.collect(finished().answers)
    assert repr(inbox) == "<survey answers from 3 contributors>"


def test_the_table_says_that_it_needs_pandas(monkeypatch):
    report = finished().report
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(pfe.PluginError, match="pip install pandas, or use rows"):
        _ = report.table


def assert_same_fit(fit, table, formula):
    theirs = statsmodels.ols(formula, table).fit()
    names = [
        n.replace("[T.", "=").rstrip("]").replace("Inter", "inter") for n in theirs.params.index
    ]
    assert fit.coefficients == pytest.approx(dict(zip(names, theirs.params, strict=True)), 1e-9)
    assert fit.standard_errors == pytest.approx(dict(zip(names, theirs.bse, strict=True)), 1e-9)
    assert (fit.count, fit.r_squared) == pytest.approx((theirs.nobs, theirs.rsquared), abs=1e-12)


@pytest.mark.parametrize(
    ("measure", "on"),
    [
        ("pay", ["tenure", "sex"]),
        ("pay", ["job", "tenure", "sex"]),
        ("tenure", ["sex", "pay"]),
        ("pay", ["job"]),
        ("pay", []),
    ],
)
def test_a_regression_equals_that_of_statsmodels_on_the_open_groups(measure, on):
    fit = finished().report.regress(measure, on=on)
    assert_same_fit(fit, open_rows(finished()), f"{measure} ~ {' + '.join(on) or 1}")


def test_a_regression_with_negative_values_and_fractional_steps():
    dice = np.random.default_rng(0)
    x, z = dice.integers(-80, 0, 30) / 4, dice.integers(0, 99, 30)
    columns = {"x": x, "z": z, "y": (3 * x + z / 9 + dice.normal(size=30)).round(1)}
    terms = (
        "x = {min=-20.5, max=0, step=0.25}\ny = {min=-99, max=99, step=0.1}\nz = {min=0, max=99}"
    )
    fit = ungrouped(terms, **columns).report.regress("y", on=("z", "x"))
    assert_same_fit(fit, pd.DataFrame(columns), "y ~ z + x")


def test_the_baseline_is_the_first_category_that_is_open():
    groups = '[groups]\njob = ["director", "technical", "clerical"]'
    fit = Round(groups=groups).report.regress("pay", on="job")
    assert (fit.baselines, [*fit.coefficients]) == (
        {"job": "technical"},
        ["intercept", "job=clerical"],
    )


def test_a_perfect_fit_has_no_error(degenerate):
    fit = degenerate.regress("y", on="x")
    assert fit.coefficients == pytest.approx({"intercept": 7, "x": -2})
    assert fit.standard_errors == pytest.approx({"intercept": 0, "x": 0}, abs=1e-7)


def test_a_constant_has_no_r_squared(degenerate):
    assert math.isnan(degenerate.regress("c", on="x").r_squared)


@pytest.mark.parametrize(
    ("measure", "on", "message"),
    [
        ("z", ["x", "y"], "'y' follows from the terms before it"),
        ("z", ["x", "c"], "'c' has only one value"),
        ("z", ["X"], "Did you mean 'x'"),
        ("w", ["x"], "cannot use 'w'"),
        ("z", None, "cannot use 'None'"),
        ("z", ["x", "x"], "each column once"),
        ("z", ["z"], "each column once"),
    ],
)
def test_a_regression_that_has_no_answer_is_refused(degenerate, measure, on, message):
    with pytest.raises(pfe.InputError, match=message):
        degenerate.regress(measure, on=on)


@pytest.mark.parametrize(
    ("sex", "message"),
    [
        (lambda table: np.where(table.job == "clerical", "f", "m"), "'sex=m' follows from"),
        ("f", "'sex=f' has only one value"),
    ],
    ids=["alike", "one category"],
)
def test_groupings_that_cannot_be_told_apart_are_refused(sex, message):
    report = Round([staff(at).assign(sex=sex) for at in range(3)]).report
    with pytest.raises(pfe.InputError, match=message):
        report.regress("pay", on=["job", "sex"])


def test_a_regression_needs_more_rows_than_coefficients():
    measures = "[measures]\n" + "".join(f"{name} = {{ min = 0, max = 9 }}\n" for name in "xyz")
    tables = [{"x": [at], "y": [at**2], "z": [1 + at % 2]} for at in range(3)]
    report = Round(tables, more="min_rows = 3", groups="", measures=measures).report
    with pytest.raises(pfe.InputError, match="3 open rows are too few for 3 coefficients"):
        report.regress("z", on=["x", "y"])


@pytest.fixture(scope="module")
def all_closed():
    return Round([staff(at, 3) for at in range(3)]).report


def test_a_report_with_no_open_group_has_no_regression(all_closed):
    with pytest.raises(pfe.InputError, match="no group is open"):
        all_closed.regress("pay", on="tenure")


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".html"])
def test_a_report_with_no_open_group_is_saved(all_closed, tmp_path, suffix):
    all_closed.save(path := tmp_path / f"report{suffix}")
    assert b"pay_tenure_corr" in path.read_bytes()


@pytest.mark.parametrize(("suffix", "read"), [(".csv", pd.read_csv), (".PARQUET", pd.read_parquet)])
def test_a_saved_table_reads_back(degenerate, tmp_path, suffix, read):
    for report in finished().report, degenerate:
        report.save(path := tmp_path / f"report{suffix}")
        pd.testing.assert_frame_equal(read(path), report.table, rtol=1e-14)


def test_parquet_keeps_the_notes(tmp_path):
    finished().report.save(path := tmp_path / "report.parquet")
    assert (
        b"Closed (no rows): 'director / m'" in pyarrow.parquet.read_schema(path).metadata[b"notes"]
    )


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(pfe.InputError, match=r"not as report\.xlsx"):
        finished().report.save(tmp_path / "report.xlsx")
    assert not list(tmp_path.iterdir())


TAG, FORMULA = "<script>alert(1)</script>", '=HYPERLINK("x",1)'


@pytest.fixture(scope="module")
def hostile():
    groups = f"[groups]\n'@{TAG}' = ['{FORMULA}', '{TAG}', '<b>closed']"
    measures = f"[measures]\n'+{TAG}' = {{ min = -9, max = 9, unit = '{TAG}' }}"
    table = {f"@{TAG}": [FORMULA, TAG] * 4, f"+{TAG}": [-1, -2, -3, -4] * 2}
    return Round([table] * 3, groups=groups, measures=measures, names=[TAG, "<i>", "&lt;"]).report


def test_no_text_becomes_a_formula(hostile, tmp_path):
    hostile.save(path := tmp_path / "report.csv")
    header, first, _ = csv.reader(path.read_text().splitlines())
    assert (header[0], header[3]) == (f"'@{TAG}", f"'+{TAG}_mean")
    assert first[:4] == [f"'{FORMULA}", "12", "3", "-2.0"]


class Page(HTMLParser):
    def __init__(self, report, folder):
        super().__init__()
        self.tags, self.texts = [], []
        report.save(folder / "report.html")
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def test_no_text_becomes_markup(hostile, tmp_path):
    page, plain = Page(hostile, tmp_path), Page(finished().report, tmp_path)
    assert {tag for tag, _ in page.tags} == {tag for tag, _ in plain.tags}
    assert {TAG, FORMULA, f"+{TAG} ({TAG})"} <= set(page.texts)


def test_the_page_loads_nothing(tmp_path):
    attributes = [found for _, found in Page(finished().report, tmp_path).tags]
    assert not any(found.keys() & {"src", "href"} for found in attributes)
    assert any(found.get("content", "").startswith("default-src 'none'") for found in attributes)


def test_the_plot_puts_each_mean_at_its_place_on_the_axis(tmp_path):
    report = ungrouped("x = { min = -50, max = 50 }", x=[-12, 3, 9, 30] * 3).report
    page = Page(report, tmp_path)
    places = [float(found["x"][:-1]) for tag, found in page.tags if tag == "text"]
    labels = list(map(float, [*filter(str.strip, page.texts)][-len(places) :]))
    (dot,) = (float(found["cx"][:-1]) for tag, found in page.tags if tag == "circle")
    assert np.interp(dot, places, labels) == pytest.approx(7.5, abs=0.01)
