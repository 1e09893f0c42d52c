"""`pfe demo --survey`: a whole round, on public data."""

import json
import time
from typing import Annotated, Any

import numpy as np
import typer

import pfe_framework as pfe
from pfe_framework.commands import Backend, Quiet, Threads, note, print_table
from pfe_framework.plugin import require

from ...trustees.commands.common import print_lines
from ..report import SurveyReport
from ..survey import Survey
from ..trial import approvals, set_up

_CLINICS = [f"Clinic {letter}" for letter in "ABCDEFGHIJKL"]
_AGES = {"under 25": 0, "25 to 44": 25, "45 to 59": 45, "60 or more": 60}
_TERMS = f"""
title = "Diabetes after one year"
round = "demo"
contributors = {json.dumps(_CLINICS)}
[groups]
age = {json.dumps(list(_AGES))}
sex = [1, 2]
[measures]
bmi = {{ min = 10, max = 60, step = 0.1 }}
progression = {{ min = 0, max = 400, step = 1 }}
"""
_CREDIT = (
    "442 patients from Efron, Hastie, Johnstone and Tibshirani, Least Angle Regression (2004), "
    "as scikit-learn ships them. The clinics are made up"
)


def _patients() -> dict[str, Any]:
    data = require("sklearn.datasets", "demo", "pfe demo").load_diabetes(scaled=False)
    age, sex, bmi = data.data.T[:3]
    bands = np.array(list(_AGES))[np.digitize(age, list(_AGES.values())) - 1]
    sexes = sex.astype(int).astype(str)
    return {"age": bands, "sex": sexes, "bmi": bmi, "progression": data.target}


def _agrees(report: SurveyReport, patients: dict[str, Any]) -> bool:
    for row in report.rows:
        own = (patients["age"] == row["age"]) & (patients["sex"] == row["sex"])
        bmi, progression = patients["bmi"][own], patients["progression"][own]
        clear = [own.sum(), bmi.mean(), bmi.std(ddof=1), progression.mean()]
        clear += [progression.std(ddof=1), np.corrcoef(bmi, progression)[0, 1]]
        opened = [
            value for name, value in row.items() if name not in ("age", "sex", "contributors")
        ]
        if not np.allclose(opened, clear, rtol=1e-10, atol=0):
            return False
    return bool(report.rows)


def survey_demo(
    survey: Annotated[
        bool, typer.Option("--survey", help="Run the demo in which clinics answer a survey.")
    ] = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """With --survey, each clinic sends one file, and trustees open the sums of large groups."""
    tr = pfe.scheme("trustees", backend, threads=threads, ledger=":memory:")  # not the user's own
    patients, start = _patients(), time.perf_counter()
    if not quiet:
        note(f"Sharing the patients among {len(_CLINICS)} clinics, of which the last stays silent")
    shares = set_up(tr, ("ann", "bo", "cy", "di"), n=8)
    asked = Survey.from_toml(_TERMS, shares[0].committee)
    clinics, answers = np.arange(len(patients["age"])) % len(_CLINICS), []
    for at, name in enumerate(_CLINICS[:-1]):
        table = {column: values[clinics == at].tolist() for column, values in patients.items()}
        answers.append(asked.answer(table, name=name))
    first = asked.request(answers)
    second = asked.next(first, approvals(tr, shares[:3], first, answers))
    report = asked.report(second, approvals(tr, shares[1:], second, answers))
    seconds = time.perf_counter() - start

    if not _agrees(report, {c: values[clinics < len(answers)] for c, values in patients.items()}):
        note("error: the opened figures differ from the clear ones; please report this")
        raise typer.Exit(1)
    fit = report.regress("progression", on=["bmi", "sex"])
    print_lines([*str(report).split("\n"), "", f"Regression of {fit._summary()}"])
    print_table(fit._cells(), right=2)
    print("\nFigures   every count, mean, deviation and correlation equals the clear one")
    print("Trustees  any 3 of 4, and another was absent for each of the two requests")
    print(f"Data      {_CREDIT}")
    print(f"Time      {seconds:.2f} seconds on {tr.backend}, with the trustees' setup")
