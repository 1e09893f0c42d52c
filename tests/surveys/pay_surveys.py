"""Trustees for sums, a pay survey, and its contributors' tables."""

import dataclasses
import functools
import itertools

import numpy as np
import pandas as pd

import pfe_framework as pfe
from pfe_schemes.surveys.sheets import read_rows
from pfe_schemes.surveys.trial import set_up

TRUSTEES = "ann", "bo", "cy", "di"
NAMES = "Acme", "Borealis", "Cato", "Dune"
GROUPS = """
[groups]
job = ["clerical", "technical", "director"]
sex = ["f", "m"]
"""
MEASURES = """
[measures]
pay = { min = 10000, max = 1000000, unit = "dollars a year" }
tenure = { min = 0, max = 60, step = 1 }
"""
_rounds = itertools.count()


def toml(more="", groups=GROUPS, measures=MEASURES, names=NAMES, round="2026-Q4"):
    listed = ", ".join(f'"{name}"' for name in names)
    head = f'title = "Pay survey"\nround = "{round}"\ncontributors = [{listed}]'
    return "\n".join([head, more, groups, measures])


def staff(seed, rows=40):
    """The last row is that of a female director, so that group has too few rows."""
    dice = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "job": dice.choice(["clerical", "technical"], rows),
            "sex": dice.choice(["f", "m"], rows),
            "tenure": dice.integers(0, 30, rows),
        }
    )
    table.loc[rows - 1, ["job", "sex"]] = "director", "f"
    pay = 30000 + 900 * table.tenure + 15000 * (table.job == "technical")
    return table.assign(pay=(pay + dice.normal(0, 4000, rows)).round(2))


def rounded(tables):
    """All the rows, with pay in steps of 100."""
    table = pd.concat(tables, ignore_index=True)
    return table.assign(pay=table.pay.round(-2))


@functools.cache
def board(n):
    """The scheme, with a ledger in memory, and the four trustees' shares."""
    tr = pfe.scheme("trustees", ledger=":memory:")
    return tr, set_up(tr, TRUSTEES, n)


def committee():
    return board(8)[1][0].committee


def survey_of(text):
    return pfe.Survey.from_toml(text, committee())


class Round:
    """A survey that no ledger knows yet. Each step is taken when it is first asked for."""

    def __init__(self, tables=None, n=8, **terms):
        self.tr, self.shares = board(n)
        text = toml(round=f"round {next(_rounds)}", **terms)
        self.survey = pfe.Survey.from_toml(text, self.shares[0].committee)
        self.tables = list(map(staff, range(3))) if tables is None else tables

    @functools.cached_property
    def answers(self):
        named = zip(self.tables, self.survey.contributors, strict=False)
        return [self.survey.answer(table, name=name) for table, name in named]

    def approve(self, request, j=0, answers=None):
        return self.tr.approve(self.shares[j], request, answers or self.answers)

    @functools.cached_property
    def first(self):
        return self.survey.request(self.answers)

    @functools.cached_property
    def first_approvals(self):
        return [self.approve(self.first, j) for j in range(3)]

    @functools.cached_property
    def second(self):
        return self.survey.next(self.first, self.first_approvals)

    @functools.cached_property
    def second_approvals(self):
        return [self.approve(self.second, j) for j in range(1, 4)]

    @functools.cached_property
    def report(self):
        return self.survey.report(self.second, self.second_approvals, self.answers)

    def cells(self, at=2):
        """The true cells of one contributor, with a row for each group."""
        questions = self.survey.questions
        rows = read_rows(questions, self.tables[at])
        return questions.cells(rows.groups, rows.steps)

    def lie(self, change):
        """Lets the third contributor change its cells before it encrypts them."""
        cells = self.cells()
        change(cells)
        self.answers[2] = self.survey._encrypt(cells, self.answers[2].name)

    def unchecked(self, answers):
        """The first request of an analyst who adds up the answers without checking them."""
        G, size = self.tr.group, 48 * self.survey._cipher.folding.points
        sums = G.stack(G.decode("g1", answer._body[:size]) for answer in answers).sum(0)
        hashes = {answer.name: answer._hash for answer in answers}
        return dataclasses.replace(self.first, _hashes=hashes, _sums=sums)


@functools.cache
def finished():
    """One round for the tests that change nothing in it."""
    return Round()
