"""The files of surveys: round trips, damage, known answers and frozen samples."""

import hashlib
import json
import pickle
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from pay_surveys import finished

import pfe_framework as pfe
from forging import rewrite
from pfe_schemes.surveys.checks import rounds as known

TESTS = Path(__file__).parents[1]


def sample(kind):
    return finished().answers[0] if kind == "answer" else getattr(finished(), kind)


@pytest.mark.parametrize("kind", ["survey", "answer", "first", "second"])
def test_an_object_survives_its_file_and_its_pickle(kind):
    assert pfe.loads(pfe.dumps(sample(kind))) == sample(kind)
    assert pickle.loads(pickle.dumps(sample(kind))) == sample(kind)


def with_terms(old, new):
    terms = finished().survey._terms
    changed = terms.replace(old, new)
    assert changed != terms
    return rewrite(
        finished().survey, lambda body: body[: -8 - len(terms)] + len(changed).to_bytes(8) + changed
    )


def with_mark(mark):
    at = sum(8 + len(pfe.dumps(approval)) for approval in finished().second._approvals)
    return rewrite(finished().second, lambda body: body[: -at - 1] + mark + body[-at:])


DAMAGED = {
    "terms with a space": (lambda: with_terms(b'"round":', b'"round": '), "not canonical"),
    "terms with another numeral": (lambda: with_terms(b'"100"', b'"100.0"'), "not canonical"),
    "terms with a key twice": (
        lambda: with_terms(b'"min_rows":10', b'"min_rows":1,"min_rows":10'),
        "not canonical",
    ),
    "terms that are no JSON": (lambda: with_terms(b"{", b"["), "cannot be read"),
    "terms of another shape": (lambda: with_terms(b'"100"', b"100"), "cannot be read"),
    "terms past a limit": (
        lambda: with_terms(b'"min_contributors":3', b'"min_contributors":1'),
        "min_contributors must be",
    ),
    "other terms than the header's": (
        lambda: with_terms(b'"min_rows":10', b'"min_rows":1'),
        "header's survey is not",
    ),
    "a false title": (lambda: rewrite(sample("survey"), title="Other"), "header's title"),
    "an unknown kind": (lambda: rewrite(sample("survey"), kind="poll"), "of the kind 'poll'"),
    "another curve": (lambda: rewrite(sample("answer"), curve="bn254"), "header's curve"),
    "a control character": (lambda: rewrite(sample("answer"), contributor="\x1b"), "no survey has"),
    "a huge answer": (lambda: rewrite(sample("answer"), lambda _: bytes(5 << 20)), "no survey has"),
    "a stranger in a request": (
        lambda: rewrite(sample("first"), contributors=["Acme", "Cato", "Eve"]),
        "does not invite",
    ),
    "one name twice": (
        lambda: rewrite(sample("first"), contributors=["Acme", "Acme", "Borealis", "Cato"]),
        "does not invite",
    ),
    "too few answers": (lambda: rewrite(sample("first"), contributors=["Acme"]), "too few answers"),
    "names out of order": (
        lambda: rewrite(sample("first"), contributors=["Cato", "Acme", "Borealis"]),
        "header's contributors",
    ),
    "a third step": (lambda: rewrite(sample("second"), step=3), "header's step"),
    "a mark of 2": (lambda: with_mark(b"\2"), "list of groups"),
    "a further group": (lambda: with_mark(b"\1"), "header's request"),
    "countless approvals": (lambda: rewrite(sample("second"), approvals=1 << 60), "of approvals"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_wrong_file_is_refused(case):
    made, message = DAMAGED[case]
    with pytest.raises(pfe.FormatError, match=message):
        pfe.loads(made())


def test_the_known_answers_are_unchanged():
    folder = files(known.__package__)
    digest = hashlib.sha256(folder.joinpath("known_answers.json").read_bytes()).hexdigest()
    assert f"`{digest}`" in folder.joinpath("known_answers.md").read_text()


@pytest.mark.slow
def test_the_known_answers_are_those_of_the_plain_implementation(python):
    assert json.loads(python(TESTS / "trustees" / "plain_surveys.py").stdout) == known.KNOWN_ANSWERS


@pytest.mark.slow
def test_the_conformance_suite_runs_the_checks_of_surveys(python):
    line = "-m pfe_framework conformance --scheme trustees --backend blst -n 0"
    done = python(*line.split(), env={"PYTEST_ADDOPTS": "-k survey"})
    assert "8 passed" in done.stdout


def frozen(name):
    return pfe.load(TESTS / "release-3" / f"survey.{name}.pfe")


@pytest.fixture
def old(ledger):
    """The scheme with the frozen ledger, and the frozen answers."""
    shutil.copy(TESTS / "release-3" / "survey.sqlite", ledger)
    return pfe.scheme("trustees"), [frozen(f"answer-{at}") for at in range(3)]


def test_the_frozen_files_still_give_their_report(old):
    (tr, answers), survey, second = old, frozen("survey"), frozen("second")
    assert survey.request(answers) == frozen("first")
    approvals = [tr.approve(frozen("share"), second, answers), frozen("approval")]
    (row,) = survey.report(second, approvals).rows
    assert (row["job"], row["count"], row["pay_mean"]) == ("clerk", 6, (0 + 1 + 2 + 3 * 10.5) / 6)


def test_the_frozen_ledger_still_refuses_another_set(old):
    (tr, answers), survey = old, frozen("survey")
    answers.append(survey.answer({"job": ["clerk"], "pay": [1]}, name="Cato"))
    with pytest.raises(pfe.PolicyError, match="another set of answers"):
        tr.approve(frozen("share"), survey.request(answers), answers)
