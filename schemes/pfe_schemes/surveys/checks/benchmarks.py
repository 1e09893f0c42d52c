"""Times each party's work in a survey of 50 groups and 3 measures, for `pfe bench`."""

import json
from typing import Any

import numpy as np

import pfe_framework as pfe
from pfe_framework.benchmarks import Bench

from ..survey import Survey
from ..trial import approvals, set_up

N = 32
ROWS = 200  # of each contributor
_JOBS, _SEXES = [f"job {number}" for number in range(25)], ["f", "m"]


def terms(contributors: int) -> str:
    return f"""
    title = "Pay survey"
    round = "benchmark"
    contributors = {json.dumps([f"Employer {number}" for number in range(contributors)])}
    max_rows = 1_000_000
    [groups]
    job = {json.dumps(_JOBS)}
    sex = {json.dumps(_SEXES)}
    [measures]
    pay = {{ min = 10000, max = 1000000 }}
    bonus = {{ min = 0, max = 100000 }}
    tenure = {{ min = 0, max = 60, step = 1 }}
    """


def staff(seed: int) -> dict[str, list[Any]]:
    dice = np.random.default_rng(seed)
    return {
        "job": dice.choice(_JOBS, ROWS).tolist(),
        "sex": dice.choice(_SEXES, ROWS).tolist(),
        "pay": (100 * dice.integers(200, 2000, ROWS)).tolist(),
        "bonus": dice.integers(0, 20000, ROWS).tolist(),
        "tenure": dice.integers(0, 40, ROWS).tolist(),
    }


def _time_round(bench: Bench, contributors: int) -> None:
    G = bench.scheme.group
    tr = pfe.scheme("trustees", G, ledger=":memory:")
    shares = set_up(tr, ("ann", "bo", "cy", "di"), N)
    survey = Survey.from_toml(terms(contributors), shares[0].committee)
    file, names, tables = (
        pfe.dumps(survey),
        survey.contributors,
        list(map(staff, range(contributors))),
    )

    def received(file: bytes) -> Any:
        return pfe.loads(file, backend=G.name, threads=G.threads)

    def answer() -> bytes:
        return pfe.dumps(received(file).answer(tables[0], name=names[0]))

    own = bench.time(f"answer a survey, {ROWS} rows", answer, n=N)
    answers = [received(own)]
    answers += (survey.answer(t, name=name) for t, name in zip(tables[1:], names[1:], strict=True))
    first, files = survey.request(answers), list(map(pfe.dumps, answers))
    request = pfe.dumps(first)

    def approve() -> bytes:
        return pfe.dumps(tr.approve(shares[0], received(request), map(received, files)))

    own = bench.time(f"approve {contributors:,} answers", approve, n=N)
    second = survey.next(first, [received(own), *approvals(tr, shares[1:3], first, answers)])
    last = list(map(pfe.dumps, (second, *approvals(tr, shares[1:], second, answers))))

    def is_right(report: Any) -> bool:
        jobs, sexes, pay = (np.hstack([t[c] for t in tables]) for c in ("job", "sex", "pay"))
        groups = (pay[(jobs == row["job"]) & (sexes == row["sex"])] for row in report.rows)
        opened = [row["pay_sd"] for row in report.rows]
        return bool(opened) and np.allclose(opened, [group.std(ddof=1) for group in groups])

    bench.time(
        f"report on {contributors:,} answers",
        lambda: survey.report(received(last[0]), map(received, last[1:])),
        check=is_right,
        n=N,
    )


def run(bench: Bench) -> None:
    """A batch's size is taken as the number of contributors, from 12 up."""
    for contributors in dict.fromkeys(max(batch, 12) for batch in bench.batches):
        _time_round(bench, contributors)
