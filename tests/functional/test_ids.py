"""One rule turns an id into text, under every scheme, in Python and in the commands."""

import uuid
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import pfe_framework as pfe

DAY, DECOMPOSED, COMPOSED = "2026-01-31", "Zu\u0308rich", "Z\u00fcrich"


@pytest.fixture(params=["opt", "als", "mcfe"])
def owner(request):
    scheme = pfe.scheme(request.param)
    if request.param == "mcfe":
        return scheme, scheme.client_key(scheme.setup([2]), 0)
    return scheme, scheme.setup(2)


@pytest.mark.parametrize(
    ("ids", "text"),
    [
        ([DECOMPOSED], COMPOSED),
        ([7.0], "7"),
        ([date(2026, 1, 31)], DAY),
        ([datetime(2026, 1, 31)], DAY),
        (pd.to_datetime([DAY]), DAY),
        (pd.Series(pd.to_datetime([DAY])), DAY),
        (np.array([DAY], "datetime64[D]"), DAY),
        (pa.array([date(2026, 1, 31)]), DAY),
        ([datetime(2026, 1, 31, 12)], f"{DAY} 12:00:00"),
        (np.array([f"{DAY}T12"], "datetime64[ns]"), f"{DAY} 12:00:00"),
        (np.array([f"{DAY}T00:00:00.000000001"], "datetime64[ns]"), f"{DAY} 00:00:00.000000001"),
        ([pd.Timestamp(f"{DAY}T00:00:00.000000001")], f"{DAY} 00:00:00.000000001"),
        ([datetime(2026, 1, 31, tzinfo=UTC)], f"{DAY} 00:00:00+00:00"),
        ([uuid.UUID(int=1)], "00000000-0000-0000-0000-000000000001"),
    ],
)
def test_in_python(owner, ids, text):
    scheme, key = owner
    rows = scheme.encrypt(key, [[1, 2]], ids=ids)
    assert rows.ids == rows.select(ids).ids == (text,)


def test_a_missing_date_is_no_id(owner):
    scheme, key = owner
    with pytest.raises(pfe.InputError, match=r"ids\[0\]"):
        scheme.encrypt(key, [[1, 2]], ids=[pd.NaT])


def test_in_the_commands(owner, cli):
    pfe.save(owner[1], "key.pfe")
    book = openpyxl.Workbook()
    for row in (("id", "a", "b"), (date(2026, 1, 31), 1, 2), (7.0, 3, 4), (DECOMPOSED, 5, 6)):
        book.active.append(row)
    book.save("t.xlsx")
    Path("t.csv").write_text(f"id,a,b\n{DAY},1,2\n7,3,4\n{DECOMPOSED},5,6\n", encoding="utf-8")
    for kind in ("xlsx", "csv"):
        cli(f"encrypt key.pfe t.{kind} --id-column id -o {kind}.pfe")
        assert pfe.load(f"{kind}.pfe").ids == (DAY, "7", COMPOSED)


def test_a_stored_id_keeps_its_bytes_and_is_found_in_either_form(opt, tmp_path):
    rows = opt.encrypt(opt.setup(2), [[1, 2], [3, 4]])
    old = rows._with(replace(rows._contents, ids=(DECOMPOSED, "other")))
    stored, index = pfe.loads(pfe.dumps(old)), pfe.Index(tmp_path / "index.db")
    for form in (DECOMPOSED, COMPOSED):
        assert stored.select(form).ids == (DECOMPOSED,)
        index.add(stored, replace=True)
        assert (form in index, list(index)) == (True, [DECOMPOSED, "other"])
        index.remove([form])
        assert list(index) == ["other"]
