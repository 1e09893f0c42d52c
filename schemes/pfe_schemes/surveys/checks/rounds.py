"""What `pfe conformance` checks: a survey has the same bytes and figures on every backend."""

import hashlib
import json
from dataclasses import replace
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import pytest

import pfe_framework as pfe
from pfe_framework.plugin import once

from ..trial import approvals, set_up

pytestmark = pytest.mark.scheme("trustees")
KNOWN_ANSWERS = json.loads(files(__package__).joinpath("known_answers.json").read_bytes())
GIVEN = SimpleNamespace(**KNOWN_ANSWERS["given"])


def table(name: str) -> dict[str, list[Any]]:
    rows = GIVEN.tables[name]
    return {column: [row[at] for row in rows] for at, column in enumerate(GIVEN.columns)}


@once
def made(backend: str) -> SimpleNamespace:
    """Returns all the objects of the known answers' round, from one generator."""
    tr = pfe.scheme("trustees", backend, ledger=":memory:")
    rng = pfe.SeededRng(GIVEN.seed.encode())
    shares = set_up(tr, GIVEN.trustees, rng=rng, **GIVEN.charter)[: GIVEN.charter["threshold"]]
    survey = pfe.Survey.from_toml(GIVEN.toml, shares[0].committee)
    answers = [survey.answer(table(name), name=name, rng=rng) for name in GIVEN.tables]
    first = survey.request(answers)
    firsts = approvals(tr, shares, first, answers, rng)
    second = survey.next(first, firsts)
    seconds = approvals(tr, shares, second, answers, rng)
    return SimpleNamespace(
        survey=[survey],
        answers=answers,
        requests=[first, second],
        approvals=firsts + seconds,
        report=survey.report(second, seconds),
    )


@pytest.mark.parametrize("name", KNOWN_ANSWERS["sha256"])
def test_known_answers(scheme: Any, name: str) -> None:
    stored = map(pfe.dumps, getattr(made(scheme.backend), name))
    assert [hashlib.sha256(file).hexdigest() for file in stored] == KNOWN_ANSWERS["sha256"][name]


def test_the_fingerprint_and_the_receipts_are_the_known_ones(scheme: Any) -> None:
    objects = made(scheme.backend)
    receipts = {answer.name: answer.receipt.replace(" ", "") for answer in objects.answers}
    assert objects.survey[0].fingerprint.replace(" ", "") == KNOWN_ANSWERS["fingerprint"]
    assert receipts == KNOWN_ANSWERS["receipts"]


def test_the_report_has_the_known_figures(scheme: Any) -> None:
    rows = [list(row.values()) for row in made(scheme.backend).report.rows]
    assert rows == [pytest.approx(row, abs=1e-9) for row in KNOWN_ANSWERS["report"]]


def test_an_answer_under_another_name_is_refused(scheme: Any) -> None:
    objects = made(scheme.backend)
    with pytest.raises(pfe.MismatchError, match="'Cato' fails its proofs"):
        objects.survey[0].check(replace(objects.answers[0], name="Cato"))


def test_each_answer_is_fresh(scheme: Any) -> None:
    survey = made(scheme.backend).survey[0]
    first, second = (survey.answer(table("Bo"), name="Bo") for _ in range(2))
    assert first.receipt != second.receipt
