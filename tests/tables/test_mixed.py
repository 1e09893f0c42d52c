"""Tables with text and missing values, and columns that a caller picks."""

import numpy as np
import pandas as pd
import pytest

import pfe_framework as pfe
from pfe_framework._tables.mixed import Column, open_mixed
from pfe_framework._tables.options import Options
from pfe_framework._tables.table import open_input, open_table, read_heading

FRAME = pd.DataFrame(
    {"id": ["x", "y", "z"], "a,b": [1.5, None, 3], "note": "", "town": ["Ulm", "Bonn", None]}
)
COLUMNS = [Column("town", text=True), Column("a,b")]


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_text_and_missing_values(tmp_path, kind):
    path = tmp_path / f"t.{kind}"
    save = {"csv": FRAME.to_csv, "parquet": FRAME.to_parquet, "xlsx": FRAME.to_excel}[kind]
    save(path, index=False)
    with open_mixed(path, COLUMNS, Options(id_column="id")) as table:
        (block,) = table.blocks(5)
    assert (table.rows, table.columns, block.ids) == (3, ("town", "a,b"), ["x", "y", "z"])
    assert block.columns[0].tolist() == ["Ulm", "Bonn", None]
    np.testing.assert_array_equal(block.columns[1], [1.5, np.nan, 3])
    assert block.place(1, 0) == f"{path}: row {3 - (kind == 'parquet')}, column 4 ('town')"


def test_exact_names_and_an_unknown_width(tmp_path):
    (path := tmp_path / "t.csv").write_text('a,"a,b",b,id\n1,2,3,x\n')
    with open_input(path) as given:
        assert read_heading(given, Options(id_column="id")) == (("a", "a,b", "b"), 3)
        with open_table(given, 2, Options(), names=["b", "a,b"]) as table:
            assert [values.tolist() for _, values in table.blocks(1)] == [[[3, 2]]]


@pytest.mark.parametrize("cell", ["inf", "1e999", "secret"])
def test_a_bad_number_is_not_a_missing_one(tmp_path, cell):
    (path := tmp_path / "t.csv").write_text(f"a\n1\n{cell}\n")
    with pytest.raises(pfe.InputError, match="row 3"), open_mixed(path, [Column("a")], Options()):
        pass
