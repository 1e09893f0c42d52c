"""How long a survey's page takes to answer: `python docs/benchmarks/survey_page.py`.

It needs Node.js, the `web` group of pyproject.toml, and `chromium` or the browser in PFE_BROWSER.
"""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import command, duration, markdown, timed

import pfe_framework as pfe
from pfe_schemes.surveys.trial import set_up

PEOPLE, N, TRIES = 1000, 32, 3
TOML = f"""
title = "Pay survey"
round = "1"
contributors = ["Acme", "Borealis", "Cato"]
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


def table() -> str:
    """Times the page from opening it to the saved answer, which must then pass its checks."""
    from playwright.sync_api import Page, sync_playwright

    shares = set_up(pfe.scheme("trustees", ledger=":memory:"), ["ann", "bo", "cy", "di"], N)
    survey = pfe.Survey.from_toml(TOML, shares[0].committee)
    pfe.save(survey, "survey.pfe")
    command("survey page survey.pfe -o page.html")
    staff().to_csv("staff.csv", index=False)
    staff().to_excel("staff.xlsx", index=False)

    def answer(page: Page, name: str) -> Path:
        page.goto(Path("page.html").resolve().as_uri())
        page.set_input_files("#file", name)
        page.select_option("#name", label="Acme")
        page.click("#lock")
        with page.expect_download() as download:
            page.click("#save")
        return download.value.path()

    rows = []
    with sync_playwright() as playwright:
        program = shutil.which(os.environ.get("PFE_BROWSER", "chromium"))
        browser = playwright.chromium.launch(executable_path=program)
        for name in ("staff.csv", "staff.xlsx"):
            runs = [timed(answer, browser.new_page(offline=True), name) for _ in range(TRIES)]
            for path, _ in runs:
                survey.check(pfe.load(path))
            rows.append([f"`{name}`", duration(min(seconds for _, seconds in runs))])
        header = (
            f"50 groups, 3 measures, {PEOPLE:,} people",
            f"The page, in Chromium {browser.version}",
        )
    return markdown(header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(table())
