"""A survey's TOML, its limits, and what makes two surveys the same."""

from decimal import Decimal

import pytest
from pay_surveys import board, committee, survey_of, toml

import pfe_framework as pfe


def measure(inside, name="x"):
    return toml(measures=f"[measures]\n{name} = {{ {inside} }}")


def groups(lines):
    return toml(groups=f"[groups]\n{lines}")


@pytest.mark.parametrize(
    ("span", "step"),
    [
        ("min = 10000, max = 1000000", "100"),
        ("min = 0, max = 16384", "1"),
        ("min = 0, max = 16385", "10"),
        ("min = -1, max = 1", "0.001"),
        ("min = 0, max = 1.6384", "0.0001"),
        ("min = 0, max = 1e-11", "1e-12"),
        ("min = -9e14, max = 9e14", "1e12"),
    ],
)
def test_the_default_step_is_the_least_power_of_ten_that_leaves_16384(span, step):
    assert survey_of(measure(span)).questions.measures[0].step == Decimal(step)


@pytest.mark.parametrize(
    ("value", "steps"), [("-1.5", 0), ("-1.375", 0), ("-1.125", 2), ("-1.3749", 1), ("2", 14)]
)
def test_a_value_goes_to_the_nearest_step_and_a_tie_to_the_even_one(value, steps):
    (only,) = survey_of(measure("min = -1.5, max = 2, step = 0.25")).questions.measures
    assert only.steps(Decimal(value)) == steps


SAME = {
    "a byte order mark": "\ufeff" + toml(),
    "comments and other line ends": ("# ours\n" + toml()).replace("\n", "\r\n"),
    "defaults spelled out": toml("min_rows = 10\nmin_contributors = 3\nmax_rows = 1_000_000"),
    "other numerals": toml()
    .replace("10000,", "1e4, step = 100.00,")
    .replace("n = 0,", "n = -0.0,"),
    "contributors in another order": toml(names=["Dune", "Cato", "Acme", "Borealis"]),
}


@pytest.mark.parametrize("case", SAME)
def test_the_same_terms_give_the_same_file(case):
    assert pfe.dumps(survey_of(SAME[case])) == pfe.dumps(survey_of(toml()))


def test_both_forms_of_an_accent_give_the_same_survey():
    assert survey_of(toml(round="\u00e9t\u00e9")) == survey_of(toml(round="e\u0301te\u0301"))


@pytest.mark.parametrize(
    "text",
    [
        toml(round="2027-Q1"),
        toml("min_rows = 11"),
        toml("min_contributors = 4"),
        toml("max_rows = 5000"),
        toml('organiser = "The guild"'),
        toml('send_to = "the office"'),
        toml().replace("dollars", "cents"),
        toml().replace('"f", "m"', '"m", "f"'),
        toml(names=["Acme", "Borealis", "Cato"]),
    ],
    ids=range(9),
)
def test_every_term_changes_the_fingerprint(text):
    assert survey_of(text).fingerprint != survey_of(toml()).fingerprint


def test_the_committee_changes_the_fingerprint():
    other = pfe.Survey.from_toml(toml(), board(1)[1][0].committee)
    assert other.fingerprint != survey_of(toml()).fingerprint


def test_numbers_and_dates_serve_as_names():
    survey = survey_of(groups("grade = [1, 2]").replace('"2026-Q4"', "2026-12-31"))
    assert (survey.round, survey.questions.groups) == ("2026-12-31", [("1",), ("2",)])


def many(count):
    return str(list(range(count)))


TWO = "[measures]\n{} = {{ min = 0, max = 1 }}\n{} = {{ min = 0, max = 1 }}\n"
REFUSED = {
    "not TOML": ("title = ", "not valid TOML"),
    "a key twice": (toml('title = "Again"'), "given twice"),
    "a table twice": (toml() + "[groups]", "given twice"),
    "deep nesting": ("a = " + "[" * 100_000, "not valid TOML"),
    "a huge exponent": (measure("min = 0, max = 1e9999999999999999999999"), "not valid TOML"),
    "a long text": (toml() + " " * (4 << 20), "at most 4,194,304"),
    "bytes": (toml().encode(), "the text of its TOML file"),
    "an unknown key": (toml("min_row = 3"), "Did you mean 'min_rows'"),
    "a key like no other": (toml("zzz = 3"), "'zzz'. Its keys are title"),
    "a measure's unknown key": (measure("min = 0, max = 1, units = 'm'"), "Did you mean 'unit'"),
    "a key below [groups]": (groups("min_rows = 5"), r"above the line \[groups\]"),
    "a key below [measures]": (toml() + "min_rows = 5", "above the first line"),
    "no title": (toml().replace('title = "Pay survey"', ""), "needs title"),
    "an empty round": (toml(round=""), "round must be 1 to 64"),
    "a control character": (toml(round="a\\u001b[2J"), "printable"),
    "a flag as a category": (groups("member = [true, false]"), "must be text"),
    "two contributors": (toml(names=["Acme", "Cato"]), "list of 3 to"),
    "a contributor twice": (toml(names=["Acme", "Cato", "Acme"]), "look alike"),
    "names in two cases": (toml(names=["Acme", "Cato", "ACME"]), "look alike"),
    "names in two scripts": (toml(names=["Acme", "Cato", "\u0410cme"]), "look alike"),
    "min_contributors of 2": (toml("min_contributors = 2"), "from 3 to 4"),
    "more needed than invited": (toml("min_contributors = 5"), "from 3 to 4"),
    "min_rows of 0": (toml("min_rows = 0"), "from 1 to 1,000,000"),
    "min_rows as a flag": (toml("min_rows = true"), "whole number"),
    "categories in two cases": (groups('sex = ["f", "F"]'), "both 'f' and 'F'"),
    "no category": (groups("sex = []"), "list of 1 to"),
    "one column twice": (groups('Pay = ["low"]'), "both 'Pay' and 'pay'"),
    "a grouping named count": (groups('count = ["one"]'), "report's columns"),
    "a grouping named like a mean": (groups('pay_mean = ["one"]'), "report's columns"),
    "two correlations of one name": (
        toml(measures=TWO.format("a", "b_c") + TWO.format("a_b", "c").removeprefix("[measures]")),
        "both 'a_b_c_corr'",
    ),
    "a measure named intercept": (measure("min = 0, max = 1", "intercept"), "a regression"),
    "a measure named like a category": (measure("min = 0, max = 1", '"sex=m"'), "a regression"),
    "no measure": (toml(measures=""), r"1 to 16 columns under a line \[measures\]"),
    "no max": (measure("min = 0"), "needs max"),
    "an empty range": (measure("min = 1, max = 1"), "above its min"),
    "a number in quotes": (measure("min = 0, max = '1'"), "without quotes"),
    "infinity": (measure("min = 0, max = inf"), "must be a number"),
    "a huge number": (measure("min = 0, max = 1e999999"), "15 digits"),
    "a huge integer": (measure(f"min = 0, max = 0x{'f' * 2_000_000}"), "15 digits"),
    "a tiny number": (measure("min = 1e-999999, max = 1"), "15 digits"),
    "too many places": (measure("min = 0.1234567890123, max = 1"), "12 after it"),
    "a step of zero": (measure("min = 0, max = 1, step = 0"), "above 0"),
    "a step past the range": (measure("min = 0, max = 1, step = 2"), "at most max"),
    "sums past 2^48": (measure("min = 0, max = 16778, step = 1"), "max_rows to 999,906 or less"),
    "far too many steps": (measure("min = 0, max = 1e9, step = 1"), "narrower range$"),
    "too many groups": (groups(f"a = {many(40)}\nb = {many(40)}"), "would have 1,600"),
    "too many totals": (
        toml(
            groups=f"[groups]\na = {many(1000)}",
            measures="[measures]\n" + "".join(f"m{i} = {{min=0, max=1}}\n" for i in range(5)),
        ),
        "1,000 and 22,000",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_terms_are_refused(case):
    text, message = REFUSED[case]
    with pytest.raises(pfe.InputError, match=message):
        survey_of(text)


def test_fewer_rows_allow_finer_steps():
    text = toml("max_rows = 256", measures="[measures]\nx = { min = 0, max = 1048576, step = 1 }")
    assert survey_of(text).questions.measures[0].top == 1 << 20


def test_a_committee_for_keys_is_refused():
    tr = pfe.scheme("trustees")
    secrets = [tr.join(name) for name in ("ann", "bo")]
    charter = tr.charter([secret.card for secret in secrets], n=2)
    deals = [tr.deal(secret, charter) for secret in secrets]
    share = tr.finish(secrets[0], deals, fingerprint=tr.fingerprint(deals))
    with pytest.raises(pfe.MismatchError, match="charter is for keys"):
        pfe.Survey.from_toml(toml(), share.committee)


def test_a_charter_is_no_committee():
    with pytest.raises(pfe.MismatchError, match="expected a committee"):
        pfe.Survey.from_toml(toml(), committee().charter)
