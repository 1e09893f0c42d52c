"""The tables of trustees and of surveys.

They need Node.js, the `web` group of pyproject.toml, and `chromium` or the browser in PFE_BROWSER.
"""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import command, duration, markdown, timed

import pfe_framework as pfe
import schemes
from pfe_schemes.surveys.trial import set_up

PEOPLE, N, TRIES = 1000, 32, 3
CONTRIBUTORS = 100, 1000
NAMES = [f"employer-{number}" for number in range(max(CONTRIBUTORS))]
TOML = f"""
title = "Pay survey"
round = "1"
contributors = {NAMES}
[groups]
job = {list(range(25))}
sex = ["f", "m"]
[measures]
pay = {{ min = 10000, max = 1000000 }}
tenure = {{ min = 0, max = 60 }}
hours = {{ min = 0, max = 80 }}
"""


def staff() -> pd.DataFrame:
    dice = np.random.default_rng(0)
    columns = {
        "job": dice.integers(25, size=PEOPLE),
        "sex": dice.choice(["f", "m"], PEOPLE),
        "pay": dice.integers(20_000, 200_000, PEOPLE),
        "tenure": dice.integers(40, size=PEOPLE),
        "hours": dice.integers(10, 60, PEOPLE),
    }
    return pd.DataFrame(columns)


def trustees() -> str:
    figures = schemes.bench("trustees", options="--no-peers --seconds 3", passes=1)
    steps = {
        "Deal, check all the deals, and finish": "deal and finish",
        "Approve a model, with a sample of 2,000 rows": "approve one model",
        "Check four approvals, and make the key": "combine",
    }
    rows = (
        [step, duration(figures["trustees", 1000, op]["ms"] / 1e3)] for step, op in steps.items()
    )
    return markdown(["5 trustees, n = 1,000, one thread", "Time"], rows)


def _page_rows(survey: pfe.Survey) -> list[list[str]]:
    """Times the page from opening it to the saved answer, which must then pass its checks."""
    from playwright.sync_api import Page, sync_playwright

    def answer(page: Page, name: str) -> Path:
        page.goto(Path("page.html").resolve().as_uri())
        page.set_input_files("#file", name)
        page.select_option("#name", label=NAMES[0])
        page.click("#lock")
        with page.expect_download() as download:
            page.click("#save")
        return download.value.path()

    command("survey page survey.pfe -o page.html")
    rows = []
    with sync_playwright() as playwright:
        program = shutil.which(os.environ.get("PFE_BROWSER", "chromium"))
        browser = playwright.chromium.launch(executable_path=program)
        where = f"on the page, in Chromium {browser.version.partition('.')[0]}"
        for name, sort in (("staff.csv", "CSV"), ("staff.xlsx", "a workbook")):
            runs = [timed(answer, browser.new_page(offline=True), name) for _ in range(TRIES)]
            for path, _ in runs:
                survey.check(pfe.load(path))
            least = min(seconds for _, seconds in runs)
            rows.append([f"Answer from {sort} {where}", duration(least), ""])
    return rows


def _approval_row(survey: pfe.Survey, count: int) -> list[str]:
    """Each count has a setup of its own, since a trustee approves only one set of answers."""
    Path(folder := f"answers-{count}").mkdir()
    table = staff()[:100]
    for name in NAMES[:count]:
        pfe.save(survey.answer(table, name=name), Path(folder, f"{name}.pfe"))
    command(f"survey request survey.pfe {folder} -o request.pfe --force")
    seconds, memory = command(f"survey approve share.pfe request.pfe {folder} -o {count}.pfe --yes")
    return [f"`pfe survey approve`, {count:,} answers", duration(seconds), memory]


def _new_survey() -> pfe.Survey:
    share, *_ = set_up(pfe.scheme("trustees"), ["ann", "bo", "cy", "di"], N)
    pfe.save(share, "share.pfe", overwrite=True)
    pfe.save(survey := pfe.Survey.from_toml(TOML, share.committee), "survey.pfe")
    return survey


def table() -> str:
    staff().to_csv("staff.csv", index=False)
    staff().to_excel("staff.xlsx", index=False)
    rows = _page_rows(_new_survey())
    line = f"survey answer survey.pfe staff.csv --name {NAMES[0]} -o answer.pfe --force"
    seconds, memory = min(command(line) for _ in range(TRIES))
    rows.append(["`pfe survey answer`, from CSV", duration(seconds), memory])
    rows += (_approval_row(_new_survey(), count) for count in CONTRIBUTORS)
    return markdown(["50 groups, 3 measures, all cores", "Time", "Peak memory"], rows)
