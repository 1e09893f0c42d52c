"""Tables as people save them give the same numbers as clean ones, or a message that says where."""

import numpy as np
import pandas as pd
import pytest
from table_files import W, given, read, refused, saved, workbook

import pfe_framework as pfe
from pfe_framework._tables.files import File
from pfe_framework._tables.options import Options
from pfe_framework._tables.table import Table, read_numeric_heading

CLEAN = "größe,b\n1.5,-2\n1200,0.25\n"
EXPECTED = [[150, -200], [120000, 25]]
ODD = 2**53 + 1


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        *(
            CLEAN.encode(e)
            for e in ("cp1252", "utf-32", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        ),
        CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1200", "１２００"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "  größe    b\n    1.5   -2 \n   1200  .25\n",
        '"größe", "b"\n"1,5", \u22122\n" 1 200 ",+2.5E-1',
        'größe,b\n1.5,-2\n"1,200.0",0.25\n',
        "größe;b\n1,500;-2\n1.200,0;0,25\n",
        "\n\ngröße,b\n\n1.5,-2\n\n1200,0.25\n,\n\n",
        "Sales 2024\ngröße, b\n1.500, -2\n1200, 0.25\n",
        "Report\n2024-01-01\n" + CLEAN,
        'größe,b\n"1.5" , -2\n1200,"0.25" \n',
        "Sales in 2024\n\n" + CLEAN,
        "Sales,\nexported today,\n" + CLEAN,
        CLEAN.replace("\n", ",\n"),
        ",größe,b\n,1.5,-2\n,1200,0.25\n",
        saved(
            workbook(
                [["Title"], [], [None, "größe", "b"], [None, 1.5, -2], [None, "1200", 0.25]]
            ).save
        ),
        saved(pd.DataFrame({"größe": [1.5, 1200], "b": [-2, 0.25]}, index=["x", "y"]).to_parquet),
    ],
)
def test_the_same_table_saved_differently(data):
    table = read(data, scale=100)
    assert (table.values, table.columns) == (EXPECTED, ("größe", "b"))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(2,), (4, 2), (2, 2, 2)])
def test_npy(tmp_path, shape, order):
    array = np.asarray(np.arange(np.prod(shape)).reshape(shape) + ODD, ">i8", order=order)
    np.save(tmp_path / "t.npy", array)
    with (tmp_path / "t.npy").open("rb") as file:
        ((_, values),) = Table(File(file, "t.npy"), 2, Options(matrices=True)).blocks(9)
    assert values.tolist() == array.reshape(-1, 2).tolist()


@pytest.mark.parametrize("scale", [None, 1])
def test_large_integers_never_pass_through_floats(scale):
    text = f"{ODD},1.0\n{ODD}.0,TRUE\n9.007199254740993e15,1\n"
    parquet = saved(pd.DataFrame({"a": [ODD], "b": [1.0]}).to_parquet)
    assert read(text, scale=scale).values + read(parquet, scale=scale).values == [[ODD, 1]] * 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('a,b\n1,2\n"1,234",4\n', r"row 3, column 1 \('a'\) is ambiguous"),
        ("a;b\n1;1,234\n", r"row 2, column 2 \('b'\) is ambiguous"),
        ("a;b\n1;1.234\n", "ambiguous"),
        ("a\tb\n1,5\t1.234\n", "ambiguous"),
        ("a,b\n1,\n", r"row 2, column 2 \('b'\) is empty"),
        ("1,2\n\n3,secret\n", "row 3, column 2 is not a number"),
        ("1,2\n3,NaN\n", "row 2, column 2 is missing"),
        ("nan,nan\n3,4\n", "row 1, column 1 is missing"),
        ("1,2\n$5%,6\n", "row 2, column 1 is not a number"),
        ("a,2\n3,4\n", "row 1, column 1 is not a number.*--header"),
        ("1,2\n3\n5,6\n", "row 2, column 2 is missing"),
        ("1,2\n3,4,5\n", "row 2, column 3 is outside"),
        ("7\n1,2\n3,4\n", "row 1 has 1 column,"),
        ("1,2\n3,0.5\n", "row 2, column 2 is not a whole number; give --scale"),
        ("1,1.0000000000000000001\n", "not a whole"),
        ("a;b\n1,0;2,\n", "row 2, column 2 .*is not a number"),
        ("1,1_000\n", "not a number"),
        (f"1,{2**63}\n", "row 1, column 2 is outside int64"),
        ("1,1e99999999999999999999999\n", "too large"),
        ('1,2\n"3,4\n5,6\n', "row 2 has a stray or unclosed quote"),
        ("0,1\n3,4\n", "--header or --no-header"),
        (",a\n0,5\n1,6\n", "column 1 has no name"),
        ("a,b,c\n1,2,3\n", "3 columns .*but 2 are needed"),
        ("1,2\n3,(-4)\n", "row 2, column 2 is not a number"),
        ("a,b\n1,2\0\n", "NUL bytes"),
        ("a,b\n\n#DIV/0!,#DIV/0!\n1,2\n", "row 3, column 1"),
        ("1,2\n3,4,\n", "row 2, column 3 is outside"),
        ("", "no rows"),
        (b"\x81\x8d\0\1\2", "not CSV"),
        ("```csv\na,b\n1,2\n```\n", "code fence"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"PK\3\4 and no more", "not a valid .xlsx"),
        (b"PAR1\x15\0", "not a valid Parquet"),
        (saved(lambda file: np.save(file, np.array([[{}, 1]]))), "real numbers"),
        (saved(lambda file: np.save(file, np.ones((9, 2))))[:-1], "cut short"),
        (saved(pd.DataFrame({"a": [1, None], "b": [1, 2]}).to_parquet), r"row 2, column 1 \('a'\)"),
        (saved(workbook([[1, 2]], [[3, 4]]).save), "--sheet"),
        (saved(workbook([[1, 2], [3]]).save), "row 2, column 2 is empty"),
    ],
)
def test_what_is_unclear_is_refused(data, message):
    with pytest.raises(pfe.InputError, match=f"t.csv: .*{message}") as caught:
        read(data)
    assert "secret" not in str(caught.value)


def test_options_settle_what_is_unclear():
    assert read("0,1\n3,4\n", header=True).values == [[3, 4]]
    assert read("0,1\n3,4\n", header=False).values == [[0, 1], [3, 4]]
    assert read("1,234;1\n", decimal=".").values == [[1234, 1]]
    assert read("1,234;1.234\n", decimal=",", scale=1000).values == [[1234, 1234000]]
    assert read("1.234,1\n", scale=1000).values == [[1234, 1000]]
    assert read("1,5\n", width=1, delimiter=";", scale=10).values == [[15]]
    assert read("ж,b\n1,2\n".encode("cp1251"), encoding="cp1251").columns == ("ж", "b")
    assert read(saved(workbook([[1, 2]], [[3, 4]]).save), sheet="s1").values == [[3, 4]]
    assert read("Title\n1,2\n3,4\n").values == [[1, 2], [3, 4]]
    assert read("Year:,2024\n\na,b,c\n1,2,3\n", width=3).values == [[1, 2, 3]]
    assert read("Title\nid,2020\nr,5\n", width=1, id_column="id", header=True).values == [[5]]
    assert read("a\n1,5\n2,5\n", width=1, decimal=",", scale=10).values == [[15], [25]]
    assert read("3,4\n\n1,2\n", skip_rows=1).values == [[1, 2]]
    assert read(saved(workbook([[1.23456789012345e17, 1]]).save)).values == [
        [123456789012345000, 1]
    ]
    assert read("a,b\n").values == []


def test_a_bad_cell_in_one_column_is_not_taken_for_a_header():
    with pytest.raises(pfe.InputError, match="row 2, column 1"):
        read("x\noops\n1\n", width=1)


def test_columns_and_ids_by_name():
    data = 'Net Pay,note,ID,"a,b"\n1,any text,007,2\n3,,=1+1,4\n'
    table = read(data, id_column="id", columns=["a,b", "netpay"])
    assert (table.values, table.ids) == ([[2, 1], [4, 3]], ["007", "=1+1"])
    assert table.columns == ("a,b", "Net Pay")
    assert read("id,2020,2021\n1,2,3\n", id_column="id").columns == ("2020", "2021")
    with pytest.raises(pfe.InputError, match="among its 3; its first row may not be"):
        read("alice,73000,41\nbob,52000,35\n", id_column="id")
    with pytest.raises(pfe.ShapeError, match="row 2, column 4 is outside"):
        read("a,b,note\n1,234,5,\n", columns=["a,b"])
    assert read(",a,b\n0,5,6\n", id_column="").ids == ["0"]
    with pytest.raises(pfe.InputError, match=r"no columns named 'tax', among .*'Net Pay'"):
        read(data, columns=["note,tax"])


def test_an_id_keeps_the_zeros_of_its_format():
    book = workbook([["id", "a", "b"], [7, 1, 2]])
    book["s0"]["A2"].number_format = "000"
    assert read(saved(book.save), id_column="id").ids == ["007"]


@pytest.mark.parametrize("rows", ["x,1,2\nTotal:,9,9\n", "x,1,2\ny,1,2\nz,1,2\nall,3,6\n"])
def test_a_row_of_totals_is_refused_until_an_option_settles_it(rows):
    data, count = "id,a,b\n" + rows, rows.count("\n")
    refused("total; pass either --keep-rows total", data, id_column="id")
    refused("pass either", data, id_column="id", keep_rows=["total"], drop_rows=["total"])
    assert read(data, id_column="id", keep_rows=["total"]).rows == count
    assert read(data, id_column="id", drop_rows=["total"]).values == [[1, 2]] * (count - 1)


def test_a_subtotal_amid_the_rows_is_noticed():
    data = "who,a,b\nx,1,2\nSubtotal,1,2\ny,3,4\n"
    refused("row 3 is a total", data, id_column="who")
    assert read(data, id_column="who", drop_rows=["total"]).values == W


def test_unit_vectors_and_their_sum_are_no_total():
    assert read("1,0,0\n0,1,0\n0,0,1\n1,1,1\n", 3).rows == 4


def test_a_row_of_missing_values_never_goes_unnoticed():
    with pytest.raises(pfe.InputError, match=r"row 3, column 1 \('a'\) is empty"):
        read('a\n1\n""\n3\n', width=1)
    refused("row 2 is empty", saved(workbook([["a", "b"], [], [3, 6]]).save))
    refused("row 3 is empty", "a\n1\n\n3\n", 1)
    for data in (
        "a,b\n1,4\n,\n3,6\n",
        saved(workbook([["a", "b"], [1, 4], [None, None], [3, 6]]).save),
    ):
        refused("row 3 is empty.*--drop-rows empty", data)
        refused("row 3, column 1 .*is empty", data, keep_rows=["empty"])
        assert read(data, drop_rows=["empty"]).values == [[1, 4], [3, 6]]
        assert read(data, 1, id_column="a").ids == ["1", "3"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("1.5;2\n", {"decimal": ","}, "does not have the decimal mark"),
        ("1,2\n", {"header": False, "id_column": "a"}, "no header"),
        ("1,2\n", {"encoding": "nope"}, "no text encoding"),
        ("1,2\n", {"delimiter": "::"}, "one character"),
        ("1,2,\n3,4,\n" * 30 + "5,6,7\n", {}, "row 61, column 3 is outside the table, which"),
        ("1," + "9" * 200_000, {}, "too long for a number"),
        (saved(lambda f: np.save(f, np.ones((1, 3, 2)))), {"matrices": True}, r"\(k, 2, 2\)"),
        (saved(lambda f: np.save(f, np.ones((1, 3)))), {}, "3 columns, but 2"),
        (
            saved(pd.DataFrame({"a": [["x"]], "b": [1]}).to_parquet),
            {},
            r"column 1 \('a'\) is neither",
        ),
    ],
    ids=range(9),
)
def test_options_that_do_not_fit_are_refused(data, options, message):
    with pytest.raises(pfe.InputError, match=message):
        read(data, **options)


def test_binary_ids_are_text():
    data = saved(pd.DataFrame({"id": [b"007"], "a": [1], "b": [2]}).to_parquet)
    assert read(data, id_column="id").ids == ["007"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,234.56", 1234.56),
        ("$1,234", 1234),
        ("-$5", -5),
        ("$-5", -5),
        ("($5.25)", -5.25),
        ("$ (5.25)", -5.25),
        ("(987.65)", -987.65),
        ("1.234,50 €", 1234.5),
        ("-5,5\u00a0€", -5.5),
        ("2.25-", -2.25),
        ("12.5%", 0.125),
        ("7 %", 0.07),
        ("(7%)", -0.07),
    ],
)
def test_currencies_percentages_and_accountants_signs(cell, value):
    assert read(f'a,b\n"{cell}",1\n', reals=True).values == [[value, 1]]
    assert read(f'"{cell}",1\n', reals=True).values == [[value, 1]]


@pytest.mark.parametrize("cell", ["1.234 €", "1,234 €", "$1.234", "(1,234)", "1,234%"])
def test_a_sign_does_not_settle_the_decimal_mark(cell):
    refused("ambiguous", f'a,b\n"{cell}",1\n', reals=True)


def test_a_thousands_mark_is_learnt_from_other_cells():
    assert read('a,b\n"34,000","1,200.5"\n', scale=2).values == [[68000, 2401]]
    assert read("a;b\n34.000;1.200,5\n", scale=2).values == [[68000, 2401]]
    refused("ambiguous", 'a,b\n"34,000",0.5\n', scale=2)


def test_an_id_that_may_have_lost_digits_is_refused_where_rows_are_joined():
    data = saved(pd.DataFrame({"id": [2.0**60], "a": [1], "b": [2]}).to_parquet)
    refused("may have lost digits", data, id_column="id", ids_needed_by="x")


@pytest.mark.parametrize(
    ("data", "message"),
    [("who,a\nx,1\n", "column with no numbers"), ("id,a\n7,1\n", "looks like an index")],
)
def test_a_setup_takes_in_no_column_that_cannot_be_encrypted(data, message):
    with pytest.raises(pfe.InputError, match=message):
        read_numeric_heading(given(data), Options())
    assert read_numeric_heading(given(data), Options(id_column="1")) == (("a",), 1)
