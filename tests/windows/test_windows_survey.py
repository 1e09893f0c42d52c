"""A contributor answers a survey on Windows, and trustees open the totals there."""

import numpy as np

import pfe_framework as pfe
from pfe_schemes.surveys.trial import approvals, set_up

TOML = """
title = "Pay"
round = "1"
contributors = ["Acme", "Bo", "Zoë"]
min_rows = 6
[measures]
pay = { min = 0, max = 90000, step = 10 }
"""
SHEET = "Staff\r\nName;Pay\r\nA;52.000,00 €\r\nB;{}\r\n"


def test_answers_from_the_command_open_to_their_mean(cli, tmp_path):
    tr = pfe.scheme("trustees")
    shares = set_up(tr, ["ann", "bo"], 4)
    survey = pfe.Survey.from_toml(TOML, shares[0].committee)
    pfe.save(survey, "survey.pfe")
    pays = {"Acme": 30000, "Bo": 41000, "Zoë": 65010}
    for name, pay in pays.items():
        (tmp_path / f"{name}.csv").write_bytes(SHEET.format(pay).encode("cp1252"))
        cli(f"survey answer survey.pfe {name}.csv --name {name} -o {name}.pfe -q")
    answers = [pfe.load(f"{name}.pfe") for name in pays]
    first = survey.request(answers)
    second = survey.next(first, approvals(tr, shares, first, answers))
    (row,) = survey.report(second, approvals(tr, shares, second, answers)).rows
    assert np.isclose(row["pay_mean"], np.mean([52000] * 3 + list(pays.values())))
