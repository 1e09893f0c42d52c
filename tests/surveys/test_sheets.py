"""The reader of a contributor's table. sheet_cases.py has the cases that the page shares."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sheet_cases import CASES, CLEAN, NAMES, PEOPLE, ROWS, SHARE, TABLE, book, check, outcome, reads

import pfe_framework as pfe
from pfe_schemes.surveys.sheets import read_rows
from pfe_schemes.surveys.terms import Terms

QUESTIONS = Terms.from_toml(CASES["clean"].toml).questions
FRAME = pd.DataFrame(ROWS, columns=NAMES)
COLUMNS = FRAME.to_dict("list")


def people(table, questions=QUESTIONS, **options):
    rows = read_rows(questions, table, **options)
    return list(map(tuple, np.column_stack([rows.groups, rows.steps]).tolist()))


@pytest.mark.parametrize("name", CASES)
def test_a_spreadsheet_is_read_or_refused_as_its_case_says(name, tmp_path):
    check(CASES[name], *outcome(CASES[name], tmp_path))


FRAMES = {
    "pandas": FRAME,
    "pandas with its own types": FRAME.convert_dtypes().astype({"job": "category"}),
    "pandas with an index": FRAME.set_axis([7, 7, 1]).rename(columns=str.upper),
    "polars": pl.DataFrame(COLUMNS),
    "arrow": pa.table(COLUMNS),
    "lists": COLUMNS,
    "arrays": {name: np.array(column) for name, column in COLUMNS.items()},
    "decimals and text": COLUMNS | {"pay": [Decimal(52000), "$104,500", 48000]},
    "other columns": COLUMNS | {3: [[1], {}, None], "when": [pd.NaT, pd.Timestamp(0), 10**400]},
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_read_like_a_file(name):
    assert people(FRAMES[name]) == PEOPLE


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_short_float_keeps_its_short_digits(make):
    questions = Terms.from_toml(reads("", asks=SHARE).toml).questions
    assert people(make({"share": np.float32([0.0005, 0.0025])}), questions) == [(0, 0), (0, 2)]


@pytest.mark.parametrize("null", [None, np.nan, pd.NA, pd.NaT])
def test_a_frame_s_row_of_nulls_is_refused_and_not_skipped(null):
    table = {name: [*column, null] for name, column in COLUMNS.items()}
    with pytest.raises(pfe.InputError, match='from 0:\n  row 3, column "job": the cell is empty'):
        people(table)


def test_a_frame_may_have_no_rows():
    assert people(FRAME[:0]) == []


def test_parquet_is_read(tmp_path):
    FRAME.to_parquet(tmp_path / "table")
    assert people(str(tmp_path / "table")) == PEOPLE


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ROWS, "a data frame or a path, not list"),
        (COLUMNS | {"pay": [1]}, "one length"),
        (COLUMNS | {"pay": 52000}, "a list or an array"),
        (".", "it is a folder"),
    ],
)
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises(pfe.InputError, match=message):
        people(table)


def test_a_sheet_can_be_chosen(tmp_path):
    (path := tmp_path / "table").write_bytes(book(TABLE[:2], TABLE))
    assert people(path, sheet="S1") == PEOPLE


@pytest.mark.parametrize(
    ("data", "message"),
    [(book(TABLE), 'no sheet "s9", only "s0"'), (CLEAN.encode(), "not a workbook")],
)
def test_a_sheet_that_is_not_there_is_refused(data, message, tmp_path):
    (path := tmp_path / "table").write_bytes(data)
    with pytest.raises(pfe.InputError, match=message):
        people(path, sheet="s9")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "table").open("wb") as file:
        file.truncate((64 << 20) + 1)
    with pytest.raises(pfe.InputError, match="over 64 MiB"):
        people(path)


def test_a_refusal_counts_all_faults_and_shows_no_number():
    with pytest.raises(pfe.InputError, match=r"(?s)correct 30 things.*and 10 more") as caught:
        people(pd.concat([FRAME] * 10).assign(pay=7654321))
    assert "7654321" not in str(caught.value)
