"""The page reads a spreadsheet as Python does."""

import json
import random

import pytest

from pfe_schemes.surveys.sheets import Fault
from pfe_schemes.surveys.terms import Terms
from surveys.sheet_cases import CASES, DAMAGED, Case, check, outcome

READ = "([terms, hex]) => harness.read(terms, new Blob([harness.hexToBytes(hex)]))"
PIECES = [
    *('"', '""', ",", ";", "\t", "\n", "\r\n", " ", "\u00a0", ".", "-", "(", ")", "%", "$", "€"),
    *("0", "1", "000", ",5", ".5", "e1", "'", "Total", "#", ":", "é", "ß", "İ", "_", "\u200b"),
]


def page_outcome(harness, case):
    terms = json.loads(Terms.from_toml(case.toml).encoded())
    read = harness.evaluate(READ, [terms, case.data.hex()])
    if "refusal" in read:
        return None, [read["refusal"]]
    if "faults" in read:
        shown = dict(terms["groups"])
        return None, [
            str(
                Fault(
                    f["row"], f["column"], f["problem"], f["holds"] if f["column"] in shown else ""
                )
            )
            for f in read["faults"]
        ]
    return [(g, *s) for g, s in zip(read["groups"], read["steps"], strict=True)], read["notes"]


@pytest.mark.parametrize("name", CASES)
def test_a_spreadsheet_is_read_or_refused_as_its_case_says(harness, name):
    check(CASES[name], *page_outcome(harness, CASES[name]))


@pytest.mark.parametrize("name", [name for name in CASES if name not in DAMAGED])
def test_both_readers_use_the_same_words(harness, name, tmp_path):
    assert page_outcome(harness, CASES[name]) == outcome(CASES[name], tmp_path)


def mutated(case: Case, chance: random.Random) -> Case:
    text = case.data.decode()
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(text))
        text = text[:at] + chance.choice(["", *PIECES]) + text[at + chance.choice([0, 0, 1, 3]) :]
    return case._replace(data=text.encode())


@pytest.mark.parametrize("seed", range(5))
def test_both_readers_agree_on_mistyped_files(harness, seed, tmp_path):
    chance = random.Random(seed)
    short = (case for case in CASES.values() if len(case.data) < 400)
    texts = [case for case in short if "\ufffd" not in case.data.decode(errors="replace")]
    for _ in range(200):
        case = mutated(chance.choice(texts), chance)
        assert page_outcome(harness, case) == outcome(case, tmp_path), case.data


def test_a_file_past_the_limit_is_refused(harness):
    read = harness.evaluate("harness.read({}, new Blob([new Uint8Array(2 ** 26 + 1)]))")
    assert "over 64 MiB" in read["refusal"]
