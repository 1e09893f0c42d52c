"""Surveys for the tests of the page."""

import functools

import pfe_framework as pfe
from pfe_schemes.surveys.trial import set_up

TOML = """
title = "Pay survey"
round = "2026-Q4"
organiser = "Harbour City Employers' Council"
send_to = "survey@council.example"
contributors = ["Acme", "Borealis", "Cato", "Dünen & Söhne"]
[groups]
job = ["clerical", "technical", "manager"]
sex = ["f", "m"]
[measures]
pay = { min = 10000, max = 1000000, unit = "dollars a year" }
tenure = { min = 0, max = 60, step = 1, unit = "years" }
"""


@functools.cache
def shares(n=8):
    return set_up(pfe.scheme("trustees"), ("Ann", "Bo", "Cy", "Di"), n)


def survey_of(toml=TOML, **setup):
    return pfe.Survey.from_toml(toml, shares(**setup)[0].committee)
