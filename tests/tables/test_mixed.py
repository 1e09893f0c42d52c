"""Tables with text and missing values, and columns that a caller picks."""

import numpy as np
import pandas as pd
import pytest
from table_files import given, parquet, saved, workbook

import pfe_framework as pfe
from pfe_framework._tables.mixed import MixedColumn as Column
from pfe_framework._tables.mixed import MixedTable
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
    with open_input(path) as file:
        table = MixedTable(file, COLUMNS, Options(id_column="id"))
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


@pytest.mark.parametrize("cell", ["inf", "1e999", "secret", "?"])
def test_a_bad_number_is_not_a_missing_one(cell):
    with pytest.raises(pfe.InputError, match="row 3"):
        columns_of(f"a\n1\n{cell}\n", [Column("a")])


def columns_of(data, columns, **options):
    (block,) = MixedTable(given(data), columns, Options(**options)).blocks(99)
    return [[None if cell != cell else cell for cell in c.tolist()] for c in block.columns]  # noqa: PLR0124


def test_marks_are_missing_unless_they_are_known_or_typed():
    columns = [Column("a"), Column("t", True), Column("k", True, {"NA"})]
    data = "a,t,k\nNA,NA,NA\n,,\n2,x,null\n"
    expected = [[None, None, 2], [None, None, "x"], ["NA", None, None]]
    assert columns_of(data, columns, keep_rows=["empty"]) == expected
    typed = parquet({"a": [1.5, np.nan], "t": ["NA", None], "k": [True, False]})
    assert columns_of(typed, columns) == [[1.5, None], ["NA", None], ["True", "False"]]
    sheet = saved(workbook([["a", "t", "k"], ["#N/A", "#N/A", 7.0]]).save)
    assert columns_of(sheet, columns) == [[None], [None], ["7"]]


def test_numbers_alone():
    for data in ("a\n1.5\n2\n", parquet({"a": [1.5, 2]})):
        assert columns_of(data, [Column("a")]) == [[1.5, 2]]
    with pytest.raises(pfe.InputError, match=r"row 2, .* is infinite"):
        columns_of(parquet({"a": [1, np.inf]}), [Column("a")])


def test_by_position_no_row_is_lost():
    columns = [Column(None), Column(None, True), Column(None)]
    assert columns_of(",x,\n,y,\n", columns) == [[None, None], ["x", "y"], [None, None]]
    assert columns_of("NA,x,NA\n5,y,7\n", columns)[1] == ["x", "y"]
    assert columns_of("a,t,b\n5,y,7\n", columns)[1] == ["y"]
    assert columns_of(saved(workbook([[5, "x"], [6, "y", 7]]).save), columns)[2] == [None, 7]
    with pytest.raises(pfe.InputError, match="--header or --no-header"):
        columns_of("x\ny\n", [Column(None, True)])


PERSON = [Column("age"), Column("town", True, {"Köln"}), Column("dose")]
PEOPLE = "age,town,dose\n30,Köln,1\n40,Ulm,\n"


@pytest.mark.parametrize(
    "data",
    [
        PEOPLE + ",,\n,,\n",
        "Patients\n\n" + PEOPLE,
        PEOPLE.replace("ö", "o\u0308"),
        PEOPLE.replace("30", "$30").replace(",1", ",100%"),
        PEOPLE + "# the end\n",
    ],
)
@pytest.mark.parametrize("by_name", [True, False])
def test_an_encoder_reads_a_table_as_people_save_it(data, by_name):
    columns = PERSON if by_name else [column._replace(name=None) for column in PERSON]
    assert columns_of(data, columns) == [[30, 40], ["Köln", "Ulm"], [1, None]]


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (",,\n50,Ulm,2\n", "empty"),
        ("Total,,1\n", "total"),
        ("50,Ulm,2\n120,,3\n", "total"),
        ("Source: our survey,,\n", "comment"),
        ("# 50,Ulm,2\n", "comment"),
    ],
)
def test_an_encoder_refuses_the_same_doubtful_rows(rows, kind):
    with pytest.raises(pfe.InputError, match=f"--drop-rows {kind}"):
        columns_of(PEOPLE + rows, PERSON)
    ages = [30, 40, 50] if rows.count("\n") == 2 else [30, 40]
    assert columns_of(PEOPLE + rows, PERSON, drop_rows=[kind])[0] == ages


def test_a_first_row_with_only_a_category_is_no_title():
    columns = [Column(None, True), Column(None), Column(None)]
    with pytest.raises(pfe.InputError, match="may be a title"):
        columns_of("Ulm,,\nBonn,5,7\n", columns)
    assert columns_of("Ulm,,\nBonn,5,7\n", columns, header=False)[0] == ["Ulm", "Bonn"]


def test_a_category_must_be_readable():
    with pytest.raises(pfe.InputError, match=r"row 2, .*--encoding"):
        columns_of("t,a\nИван,1\n".encode("cp1251"), [Column("t", True), Column("a")])
