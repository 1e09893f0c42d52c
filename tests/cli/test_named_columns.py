"""The commands pick a table's columns by the names in the setup."""

import numpy as np
import pandas as pd
import pytest
from running import cells, write

import pfe_framework as pfe


@pytest.fixture
def named(cli):
    write(first="id,age,dose\np1,61,20\n", w="dose,note,age\n-1,text,2\n")
    made = cli("setup als --from first.csv --id-column id -o master.pfe --public public.pfe")
    assert "2 columns: 'age', 'dose'" in made.err
    assert "setup does not name: 'note'" in cli("keygen master.pfe w.csv -o keys.pfe").err
    return cli


def scores(cli, rows="rows.pfe"):
    return [row[-1] for row in cells(cli(f"decrypt keys.pfe {rows}").out)[1:]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("age,dose\n61,20\n", ""),
        ("town,Dose,AGE\nYork,20,61\n", ""),
        (",dose,age\n0,20,61\n", ""),
        ("dose;id;age\n20;p1;61\n", "--id-column id"),
        ("dose,age\n20,61\n", "--columns age,dose"),
        ("61,20\n", ""),
        ("61,20\n", "--no-header"),
    ],
)
def test_a_table_in_any_order(named, text, options):
    named(f"encrypt public.pfe - -o rows.pfe {options}", stdin=text.encode())
    assert pfe.load("rows.pfe").columns == ("age", "dose")
    assert scores(named) == ["102"]


def test_other_formats(named):
    pd.DataFrame({"dose": [20], "town": ["York"], "age": [61]}).to_parquet("x.parquet")
    np.save("x.npy", [[61, 20]])
    for name in ("x.parquet", "x.npy"):
        named(f"encrypt public.pfe {name} -o rows.pfe --force")
        assert scores(named) == ["102"]


def test_names_that_are_numbers(cli):
    write(w="2021,2020\n1,10\n", x="2019,2020,2021\n7,8,9\n")
    cli("setup opt --columns 2020,2021 -o master.pfe")
    cli("keygen master.pfe w.csv -o keys.pfe")
    cli("encrypt master.pfe x.csv -o rows.pfe")
    assert scores(cli) == ["89"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("age,weight\n61,20\n", "", "no columns named 'dose'"),
        ("0,1\n61,20\n", "", "--header or --no-header"),
        ("0,1\n61,20\n", "--header", "no columns named 'age'"),
        (",age\n0,61\n", "", "no columns named 'dose'"),
        ("dose,age\n20,61\n", "--columns dose,age", "another order"),
        ("town,dose,age\nYork,20,\n", "", "row 2, column 3 ('age')"),
    ],
)
def test_what_is_missing_is_named(named, text, options, message):
    write(x=text)
    named(f"encrypt public.pfe x.csv -o rows.pfe {options}", fails=message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("opt", "give --length, --columns or --from"),
        ("opt -n 3 --columns a,b", "expected 3 columns"),
        ("opt --columns a,a", "'a' repeats"),
        ("opt -n 2 --from x.csv", "cannot be used with --length"),
        ("opt -n 2 --id-column id", "only be used with --from"),
        ("opt -n 2 --scale 10", "a setup has no scale"),
        ("opt --from x.csv --from x.csv", "from one --from"),
        ("opt --from ids.csv --id-column id", "has no columns"),
        ("mcfe --from x.csv --from bare.csv", "or none"),
        ("als --from x.csv --public x.csv", "also an input"),
    ],
)
def test_refusals_at_setup(cli, line, message):
    write(x="a,b\n1,2\n", bare="1,2\n", ids="id\np1\n")
    cli(f"setup {line} -o master.pfe", fails=message)


def test_a_table_without_a_header_gives_the_length(cli):
    write(x="5,7,9\n")
    cli("setup opt --from x.csv -o master.pfe")
    assert (pfe.load("master.pfe").n, pfe.load("master.pfe").columns) == (3, None)


@pytest.mark.parametrize(
    "function",
    ["f.csv", "moved.csv", "bare.csv", "d.csv --projection p.csv --right-projection q.csv"],
)
def test_quadratic_forms(cli, function):
    write(x="c,z,a,b\n100,0,1,10\n", y="b,c,a\n2,3,1\n", d="1\n", p="b,c,a\n2,3,1\n")
    write(f="a,b,c\n4,5,7\n8,10,14\n12,15,21\n", bare="4,5,7\n8,10,14\n12,15,21\n")
    write(moved="c,z,a,b\n21,0,12,15\n7,0,4,5\n14,0,8,10\n", q="c,a,b\n7,4,5\n")
    cli("setup sgp --columns a,b --columns c -o master.pfe")
    cli(f"keygen master.pfe {function} -o keys.pfe")
    cli("encrypt master.pfe x.csv y.csv -o rows.pfe")
    assert scores(cli) == [str(321 * 35)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("b,a\n4,3\n2,1\n", "--columns a,b", "without its rows"),
        ("of,b,a\na,2,1\nb,4,3\n", "", "labels its rows in another order"),
        ("of,a,b\na,1,2\nb,3,4\nB,3,4\nA,1,2\n", "--columns a,b", "labels its rows"),
        ("a,b,c,d\n" + "1,2,3,4\n" * 4, "", "looks like one F"),
    ],
)
def test_a_form_whose_rows_are_in_doubt(cli, text, options, message):
    write(f=text, good="of,b,a,z,z\nb,4,3,0,0\na,2,1,0,0\n", x="a,b\n1,10\n")
    cli("setup sgp --columns a,b -o master.pfe")
    cli(f"keygen master.pfe f.csv -o keys.pfe {options}", fails=message)
    cli("keygen master.pfe good.csv -o keys.pfe")
    cli("encrypt master.pfe x.csv -o rows.pfe")
    assert scores(cli) == ["451"]


def test_an_index_keeps_to_the_setups_order(named):
    write(sample="61,20\n47,35\n", x="dose,age\n20,61\n")
    named("index fit sample.csv --length 2 -o indexer.pfe")
    for command in ("encrypt --first-id 0", "query"):
        named(f"index {command} indexer.pfe master.pfe x.csv -o out.pfe", fails="another order")


@pytest.fixture
def owners(cli):
    write(o0="id,income,debt\na,52,10\n", o1="id,claims\na,3\n", w="claims,debt,income\n4,2,-1\n")
    return cli


def scored_by_owners(cli):
    write(o0="debt,town,income,id\n10,York,52,a\n")
    for i in range(2):
        cli(f"encrypt client{i}.pfe o{i}.csv --id-column id -o rows{i}.pfe")
    return scores(cli, "rows0.pfe rows1.pfe")


@pytest.mark.parametrize(
    "shape", ["--from o0.csv --from o1.csv --id-column id", "-n 2,1 --columns income,debt,claims"]
)
def test_mcfe(owners, shape):
    owners(f"setup mcfe {shape} -o master.pfe")
    for i in range(2):
        owners(f"mcfe client-key master.pfe {i} -o client{i}.pfe")
    owners("mcfe keygen master.pfe --model w.csv --scope= -o keys.pfe")
    assert scored_by_owners(owners) == ["-20"]


def test_dmcfe(owners):
    owners("dmcfe join --from o0.csv --from o1.csv -o s.pfe --card c.pfe", fails="one file")
    for i, shape in enumerate(["--from o0.csv --id-column id", "--columns claims"]):
        owners(f"dmcfe join {shape} -o secret{i}.pfe --card card{i}.pfe")
    assert "'income', 'debt'" in owners("dmcfe roster card0.pfe card1.pfe -o roster.pfe").err
    owners("dmcfe request roster.pfe --model w.csv --scope= -o request.pfe")
    agreed = pfe.load("roster.pfe").fingerprint.hex()
    for i in range(2):
        owners(f"dmcfe client-key secret{i}.pfe roster.pfe --fingerprint {agreed} -o client{i}.pfe")
        owners(f"dmcfe approve client{i}.pfe request.pfe --yes --allow-disclosure -o share{i}.pfe")
    owners("dmcfe combine share0.pfe share1.pfe -o keys.pfe")
    assert scored_by_owners(owners) == ["-20"]
