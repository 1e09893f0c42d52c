"""A header is never data, nor data a header, in silence. No message shows a value."""

import datetime

import numpy as np
import openpyxl.styles
import pandas as pd
import pytest
from table_files import W, parquet, read, refused, saved, workbook

import pfe_framework as pfe


def bold_header(rows):
    book = workbook(rows)
    for cell in book["s0"][1]:
        cell.font = openpyxl.styles.Font(bold=True)
    return saved(book.save)


@pytest.mark.parametrize(
    ("data", "width"),
    [
        ('"2021","2022"\n1,2\n3,4\n', 2),
        ("2022,2021\n1,2\n3,4\n", 2),
        ('"7","5"\n1,2\n3,4\n', 2),
        ("(1),(2)\n7,2\n3,4\n", 2),
        ("25%,75%\n7,2\n3,4\n", 2),
        ("10,20\n0.5,2.5\n3.5,0.5\n", 2),
        ("1,2,3,4\n5,1,7,0\n", 4),
        ("400.5,402.5,409\n1,7,2\n3,2,4\n", 3),
        (saved(workbook([["7", "5"], *W]).save), 2),
        (bold_header([[7, 5], *W]), 2),
        ("1,2,3\n5,1,7\n0,0,2\n2,4,6\n9,3,1\n", 3),
        ("1,2,3,4\n5,1,7,0\n2,3,4,5\n1,1,2,1\n4,1,2,2\n", 4),
        ("1,2\n50,61\n70,48\n55,90\n81,83\n", 2),
        ("2021,2019,2020\n1,7,2\n", 3),
        ("7157,672,1956\n0.5,2.5,1.5\n3.5,0.5,0.5\n", 3),
        ("1,2,4,8,12,24,48,72\n9,30,2,80,0,5,5,7\n", 8),
    ],
    ids=range(16),
)
def test_numbers_that_may_be_a_header_are_refused(data, width):
    refused("header of numbers.*--header or --no-header", data, width, scale=2)
    rows = read(data, width, header=False, scale=2).rows
    assert read(data, width, header=True, scale=2).rows == rows - 1


def test_another_column_may_give_a_header_of_numbers_away():
    for data in ("id,7,5\nx,1,2\n", "patient,7,5\n101,1,2\n", "User ID,7,5\nx,1,2\n"):
        refused("header of numbers", data, id_column="1")
    for corner in ("", "Name"):
        refused("header of numbers", f"{corner},7,5\nx,1,2\n", columns=["2-"])


@pytest.mark.parametrize(
    "data",
    [
        "2020,2021\n1999,2005\n",
        '"1","2"\n"3","4"\n',
        '"1,5","2,5"\n3,4\n',
        "1,2\n3,4\n5,6\n",
        "5,1\n",
        "1,2,3\n4,5,6\n7,8,9\n1,0,5\n",
        "0,0,0\n0.5,2.5,1.5\n3.5,0.5,0.5\n",
        "39,56\n30.5,7.5\n-4.5,50.5\n",
    ],
)
def test_ordinary_numbers_are_data(data):
    assert read(data, None, scale=2).columns is None


def test_a_second_row_of_names_is_refused():
    columns = pd.MultiIndex.from_product([["sales"], [2020, 2021]])
    refused("--header", pd.DataFrame(W, None, columns).to_csv())
    data = "a,a,b\n1,2,1\n5,9,7\n"
    refused("row 2 may hold more names.*--skip-rows 1 --header", data, 3)
    assert read(data, 3, skip_rows=1, header=True).values == [[5, 9, 7]]
    assert read("a,a,b\n5,5,7\n", 3).rows == read(data, 3, header=True).rows - 1


@pytest.mark.parametrize(
    "mark", ["\\N", "NULL", "?", ".", "-", "<NA>", "-nan", "1.#INF", "#DIV/0!", "#WERT!", "Err:502"]
)
def test_a_first_row_of_marks_is_data_that_is_missing(mark):
    refused("row 1, column 1 is missing", f"{mark},{mark}\n1,2\n")
    refused("row 1, column 2 is missing", f"x,{mark}\ny,2\n", 1, id_column="1")


@pytest.mark.parametrize(
    "row",
    [
        "61kg,high",
        "5 years,6 years",
        "USD 5,USD 6",
        "120/80,1/2",
        "missing,n.a.",
        "gone,gone",
        "5 kg,6 kg",
        "#REF!,x",
        "*,**",
    ],
)
def test_a_first_row_that_may_be_data_is_refused(row):
    refused("may be names, or values", f"{row}\n1,2\n3,4\n")
    assert read(f"{row}\n1,2\n3,4\n", header=True).values == W


def test_other_first_rows_that_could_vanish():
    refused("row 1 is empty", ",\n1,2\n")
    refused("row 1 may be a title", "missing,\n1,2\n")
    refused("row 1 may be a title", "x,,\ny,5,6\n", id_column="1")
    refused("may be names", "1" * 40_000 + "x\n5\n", 1)
    refused("row 1, column 1 is empty", '""\n1\n', 1)
    refused("row 1, column 1 holds a spreadsheet's", saved(workbook([["#REF!"] * 2, *W]).save))
    refused("row 2, .*holds units", "a,b\nkg,m\n1,2\n")
    assert read("NA,EU\n1,2\n").columns == ("NA", "EU")
    day = datetime.date(2026, 1, 1)
    refused("is a date or a time.*--header", saved(workbook([[day, 1], *W]).save))


def test_named_columns_find_their_header():
    above = "".join(f"setting {i},{i}\n" for i in range(60))
    assert read(above + "x,a,b\n0,1,2\n0,3,4\n", columns=["a,b"]).values == W
    assert read("left,right\na,b\n1,2\n3,4\n", columns=["a,b"]).values == W
    refused("no columns named 'a'", "1,2\na,b\n3,4\n", columns=["a,b"])


def test_columns_by_position():
    table = read("cat 1 2\ndog 3 4\n", header=False, id_column="1")
    assert (table.values, table.ids, table.columns) == (W, ["cat", "dog"], None)
    assert read("x,1,2\ny,3,4\n", columns=["2-"]).values == W
    assert read("x,1,2\ny,3,4\n", id_column="1").values == W
    assert read("5,a,b\n9,2,1\n", columns=["3,2"]).columns == ("b", "a")
    assert read("x,a,b\n9,1,2\n", columns=["a,3"], id_column="1").ids == ["9"]
    array = saved(lambda file: np.save(file, np.array([[7, 1, 2], [8, 3, 4]])))
    assert (read(array, id_column="1").ids, read(array, columns=["2,3"]).values) == (["7", "8"], W)
    refused("only the columns 1 to 3", array, columns=["3-4"])
    refused("takes one column", array, id_column="1-2")
    refused("rows 1 and 2 have the same id", "secret,5,6\n" * 2, id_column="1", ids_needed_by="x")


def test_a_name_comes_before_a_position():
    assert read("0,1,2\n9,1,2\n", columns=["1,2"], header=True).values == [[1, 2]]
    refused("no columns named '3'", "0,1,2\n9,1,2\n", columns=["2,3"], header=True)
    assert read("id,2020,2021\n9,1,2\n", columns=["2020,2021"]).values == W[:1]
    for data, columns in (("1,2,3", "2,3"), ("0,1,2", "1,2")):
        refused("--header or --no-header", f"{data}\n9,1,2\n", columns=[columns])
    refused("--header or --no-header", "1,5,7\n2,6,8\n", id_column="1")


def test_an_index_is_left_out_or_refused():
    frame = pd.DataFrame(W, columns=["a", "b"])
    for data in (frame.to_csv(), saved(frame.to_excel), pd.DataFrame(W).to_csv()):
        assert read(data).values == W
    for name in ("Unnamed: 0", "index", "ID"):
        refused("column 1 looks like an index", f"{name},a\n7,5\n")
        assert read(f"{name},a\n7,5\n", columns=[f"{name},a"]).values == [[7, 5]]
    refused("column 1 looks like an index", "".join(f"{i},5\n" for i in range(9)), scale=10)


def test_the_index_of_a_matrix_must_be_in_the_order_of_its_columns():
    assert read(",a,b\na,1,2\nb,3,4\n", matrices=True).values == W
    assert read(",a,b\na,2,1\nb,4,3\n", names=["b", "a"], matrices=True).values == W
    with pytest.raises(pfe.MismatchError, match="another order"):
        read(",a,b\nb,3,4\na,1,2\n", matrices=True)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("secret,73000,41\nbob,52000,35\n", {"id_column": "id"}),
        ("secret,73000,41\nbob,52000,35\n", {"header": True}),
        ("secret,secret2,x\nbob,smith,y\n", {}),
        ("secret,secret2\nbob,smith\n", {}),
        ("secret,NA,unknown\nbob,1,2\n", {"columns": ["a,b"]}),
        ("secret,5\n1,oops\n", {"header": True}),
        ("secret,pending2,\nbob,1,2\n", {"columns": ["a,b"]}),
    ],
)
def test_a_row_of_data_is_never_quoted_as_names(data, options):
    refused("t.csv", data, **options)


def test_a_missing_id_is_refused():
    frame = pd.DataFrame({"id": ["x", None, "y"], "a": [1, 9, 3], "b": [2, 9, 4]})
    for data in (frame.to_csv(index=False), parquet(frame)):
        refused("has no id.*; pass either --keep-rows no-id", data, id_column="id")
        assert read(data, id_column="id", keep_rows=["no-id"]).ids == ["x", "", "y"]
        table = read(data, id_column="id", drop_rows=["no-id"])
        assert (table.ids, table.values) == (["x", "y"], W)
    refused(
        "has no id; x needs",
        parquet({"id": [np.nan], "a": [1]}),
        1,
        id_column="id",
        ids_needed_by="x",
    )


def test_a_total_is_noticed_through_rounding_or_by_an_unused_label():
    refused("total", "a,b\n" + "10.04,20.04\n" * 3 + "30.12,60.12\n", scale=40)
    refused("total", "who,a,b\nx,1,0\nTotal,1,0\n", columns=["a,b"])


def test_a_scale_that_leaves_nothing_is_refused():
    assert read("0,0\n1,0.01\n", scale=10).values == [[0, 0], [10, 0]]
    refused("--scale 10 rounds every value of row 3 to zero", "a,b\n0,0\n0.01,0\n", scale=10)
    forms = np.array([[[0.01, 0], [1, 0]], [[0, 0], [0, 0]], [[0, 0], [0, 0.01]]])
    assert read(saved(lambda f: np.save(f, forms[:2])), matrices=True, scale=10).rows == 4
    refused(
        "the F that starts in row 5", saved(lambda f: np.save(f, forms)), matrices=True, scale=10
    )


@pytest.mark.parametrize(
    "names",
    [
        ("0-9", "10-19"),
        ("<5", "5–10"),
        ("18-64", "65+"),
        ("(0, 10]", "(10, 20]"),
        ("0%-50%", "50%-100%"),
        ("False", "True"),
        ("yes", "no"),
        ("age", "TRUE"),
        ("2026-01", "2026-02"),
        ("31/01/2026", "28/02/2026"),
        ("2020 sales", "2021 sales"),
        ("1st", "2nd"),
    ],
    ids=str,
)
def test_ranges_dates_and_truth_values_may_be_names(names):
    table = read(pd.DataFrame(W, columns=names).to_csv(index=False))
    assert (table.columns, table.values) == (names, W)


def test_truth_values_above_their_like_are_not_names():
    assert read("TRUE,FALSE\nFALSE,TRUE\n").values == [[1, 0], [0, 1]]
    for names in ("True,False", "yes,no"):
        refused("--header or --no-header", f"{names}\n1,0\n0,1\n")
