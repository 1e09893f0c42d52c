"""Quotes, encodings and comments in text, as real exports have them."""

import numpy as np
import pandas as pd
import pytest
from table_files import W, read, refused, saved

from pfe_framework._tables import csv_files

BY_NAME = {"id_column": "id", "columns": ["a,b"]}


@pytest.fixture(params=[7, 1 << 15], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(csv_files, "_CHARACTERS_AT_ONCE", request.param)


@pytest.mark.parametrize(
    ("data", "rows"),
    [
        ('id\tnote\ta\tb\nr1\t"open\t1\t2\nr2\tpipe 20"\t3\t4\n', W),
        ('id,a,b,note\nr1,1,2,"\n\nr2,3,4,"\n', W),
        ('id,a,b\n"r1,1,2\nr2",3,4\n', W),
        ('id,a,b,"note\nr1,1,2,x"\nr2,3,4,y\n', W),
    ],
)
def test_rows_between_two_stray_quotes_are_not_lost(data, rows):
    refused("takes in the next lines.*--no-multiline", data, **BY_NAME)
    assert read(data, multiline=False, **BY_NAME).values == rows
    assert read(data, multiline=True, **BY_NAME).rows == 1


def test_swallowed_rows_are_noticed_with_gaps_or_text_among_them():
    refused("takes in", 'id,note,a,b\nr1,"x,NA,\nr2,y",3,4\n', **BY_NAME)
    refused("takes in", '"Title\nr1,1,2\nx"\nid,a,b\nr2,3,4\n', id_column="id")
    refused("takes in", 'id,a,b,note\nr1,1,2,"x\nmore\nr2,3,4,y"\n', **BY_NAME)


def test_quoted_line_breaks_are_text():
    data = 'id,note,a,b\r\n"r\r\n1","hello, world\nfoo, bar",1,2\r\nr2,"\n\n",3,4\r\n'
    table = read(data, **BY_NAME)
    assert (table.values, table.ids) == (W, ["r\r\n1", "r2"])
    refused("row 8, column 3", data + "r3,x,y,5\n", **BY_NAME)


@pytest.mark.parametrize("note", ['"Hi" she said', r'"say \"hi\", twice"'])
def test_a_stray_quote_that_ends_on_its_line_is_text(note):
    table = read(f'id,note,a,b\n"r,""1""",{note},1,2\nr2,,3,4\n', **BY_NAME)
    assert (table.values, table.ids) == (W, ['r,"1"', "r2"])


def test_an_unclosed_quote_is_refused():
    data = 'id,note,a,b\nr1,"open,1,2\nr2,,3,4\n'
    refused("row 2 has a stray or unclosed quote.*--no-multiline", data, **BY_NAME)
    assert read(data, multiline=False, **BY_NAME).values == W


def test_an_unclosed_quote_is_followed_only_so_far(monkeypatch):
    monkeypatch.setattr(csv_files, "_CHARACTERS_AT_ONCE", 7)
    monkeypatch.setattr(csv_files, "MAX_ROW_CHARACTERS", 100)
    refused("row 1 has a stray", '"x\n' + "words\n" * 9 + '"\n1,2\n', multiline=True)


@pytest.mark.parametrize(
    "note", ['"' + "w " * 70_000 + '"', "1;2;3;4;5;6;7;8", "a\fb\x1cc\u2028d", "1 2 3 4 5 6 7"]
)
def test_what_an_unused_column_holds_never_matters(note):
    data = f"a,b,note\n1,2,{note}\n3,4,{note}\n"
    assert read(data, columns=["a,b"]).values == read(data, columns=["1-2"]).values == W


def test_bytes_in_an_unused_column_never_matter():
    for mark in (b"", b"\xef\xbb\xbf"):
        assert read(mark + b"a,b,c\n1,2,\x81\xff\n3,4,\xe9\n", columns=["a,b"]).values == W


def test_nul_bytes_may_stand_where_rows_were_lost():
    refused("row 2 holds NUL bytes", "a,b,c\n1,2,x\0\0y\n3,4,\n", columns=["a,b"])


@pytest.mark.parametrize("name", ["Köln", "größe", "Café", "José Muñoz", "à côté", "Åsa", "µg/m³"])
def test_windows_1252(name):
    assert read(f"id,a,b\n{name},€1,2\n".encode("cp1252"), id_column="id").ids == [name]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("北京", "gbk"),
        ("李", "gbk"),
        ("Иван", "cp1251"),
        ("Αθήνα", "cp1253"),
        ("서울", "cp949"),
        ("東京", "cp932"),
    ],
)
def test_other_encodings_are_refused_until_they_are_named(name, encoding):
    data = ("id,a,b\n" + "plain,1,2\n" * 200 + f"{name},3,4\n").encode(encoding)
    refused("row 202, column 1 .*--encoding", data, id_column="id")
    assert read(data, id_column="id", encoding=encoding).ids[-1] == name


def test_files_of_two_encodings_that_were_joined_are_refused():
    refused("--encoding", "id,a,b\nKöln à,1,2\n".encode() + b"Caf\xe9,3,4\n", id_column="id")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("id,a,b\nあ\u3000,1,2\n".encode("shift_jis"), BY_NAME, "row 2, column 1 .*--encoding"),
        (b"\x81,b\n1,2\n", {}, "the name of column 1 is not text"),
        ("价,b\n1,2\n".encode("gbk"), {"columns": ["价,b"]}, "may need --encoding"),
        (b"\xff,b\n1,2\n", {"encoding": "utf-8"}, "not utf-8 text"),
        ("id,a,b\nx\0,1,2\n", BY_NAME, "row 2 holds NUL"),
        ("%%MatrixMarket matrix coordinate\n2 2 1\n1 1 5\n", {}, "Matrix Market"),
    ],
)
def test_text_that_cannot_be_kept_is_refused(data, options, message):
    refused(message, data, **options)


def test_names_and_ids_as_other_systems_store_them():
    assert read("gro\u0308sse,b\n1,2\n", columns=["b,grösse"]).values == [[2, 1]]
    assert read("x,1,2\n\ufeffy,3,4\n", id_column="1").ids == ["x", "y"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"header": "a b"}, ("a", "b")),
        ({"header": "a,b", "delimiter": ","}, ("a", "b")),
        ({"header": "a\tb", "delimiter": "\t", "footer": "the end, 2026"}, ("a", "b")),
        ({"header": "a b", "comments": ""}, ("a", "b")),
        ({"header": "run 7, at 3.5 K\n" * 60 + "\na b", "footer": "so there"}, ("a", "b")),
        ({"header": "three whole words here", "footer": "#"}, None),
        ({"header": "a b", "delimiter": ","}, None),
        ({"header": "made,by,us", "delimiter": ",", "comments": "#", "footer": "x,y,z"}, None),
    ],
)
def test_what_numpy_writes(options, names):
    table = read(saved(lambda file: np.savetxt(file, W, **options)))
    assert (table.values, table.columns) == (W, names)


def test_comments_among_rows():
    assert read("a,b\n1,2\n# a remark\n####\n3,4\n").values == W
    for data in ("1,2\n# 5,6\n3,4\n", "1 2\n# 5 6\n3 4\n"):
        refused("row 2 starts with #, but looks like data", data)
        assert read(data, drop_rows=["comment"]).values == W
        assert read(data, keep_rows=["comment"]).values == [[1, 2], [5, 6], [3, 4]]
    assert read("# id a b\n# in metres\nx 1 2\n", **BY_NAME).ids == ["x"]
    assert read("# a b\n1 2\n", header=False).columns is None
    assert (read("# a,b\n").columns, read("Title\n\n#n\n5\n", 1).columns) == (("a", "b"), ("#n",))


def test_a_hash_may_start_a_name_an_id_or_an_error():
    assert read("#,a,b\n#12,1,2\n#tag,3,4\n", id_column="#").ids == ["#12", "#tag"]
    assert read("# 1 2\nthe 3 4\n", id_column="1").ids == ["#", "the"]
    data = "id,a,b\n# 5,1,2,\nx,3,4,\n"
    refused("row 2 starts with #", data, id_column="id")
    assert read(data, id_column="id", keep_rows=["comment"]).ids == ["# 5", "x"]
    for row in ("#N/A,#N/A", "####,####", "#ERR,#ERR", "#5"):
        refused("row 3, column", f"a,b\n1,2\n{row}\n")


def test_what_r_writes():
    table = read('"a" "b"\n"r1" 1 2\n"r2" 3 4\n')
    assert (table.values, table.summary) == (W, "with a header, and an index")
    assert read('"a" "b"\n"7" 1 2\n"9" 3 4\n', id_column="", columns=["b,a"]).ids == ["7", "9"]
    assert read('"","a","b"\n"1",1,2\n"2",3,4\n').values == W
    for unquoted in ("a\tb\ng1\t1\t2\ng2\t3\t4\n", "a b\n1 1 2\n2 3 4\n"):
        assert read(unquoted).values == W
    assert read("a,b\nx,1,2\n", names=["b", "a"]).values == [[2, 1]]
    refused("row 2, column 4 is outside", "id,a,b\nx,1,2,9\n", **BY_NAME)
    for doubtful in ("a,b\n1,5,2\n2,5,4\n", "a,b\nx,1,2\nx,3,4\n"):
        refused("row 2, column 3 is outside", doubtful)


def test_a_delimiter_at_the_end_of_each_row():
    assert read("a,b,c\n1,2,x,\n3,4,y,\n", columns=["a,b"]).values == W
    refused("row 2, column 4 is outside", "a,b,c\n1,234,5,\n2,345,6,\n", columns=["a,b"])


def test_whole_numbers_with_exponents_are_exact():
    assert read("1.000000000000000000e+00,2.0\n3e0,40e-1\n").values == W
    for cell in ("1e-400", "0." + "0" * 400 + "1", "1.00000000000000001"):
        refused("not a whole", f"2.0,{cell}\n")


def test_the_decimal_mark_is_learnt_from_the_whole_file():
    start = "a\tb\n1.234\t0.5\n" + "0.5\t2.25\n" * 3
    assert read(start, scale=1000).values[0] == [1234, 500]
    for late in ("1,5", "1.234.567"):
        refused("row 2, column 1 .*ambiguous", start + f"{late}\t1\n", scale=1000)


def test_ids_that_are_punctuation_do_not_hide_the_delimiter():
    assert read("Orders of 2026\n\n#;a;b\n#1;1;2\n#2;3;4\n", id_column="#").values == W
    words = read('" 1 2\n, 3 4\n', header=False, id_column="1")
    assert (words.ids, words.values) == (['"', ","], W)


@pytest.mark.parametrize(
    "data",
    [
        'a,b,c,note\n1,2,3,"x\n4,oops,6,y"\n',
        'a,b,c,note\n1,2,3,"x\n4,5,6,big, red"\n',
        'note,a,b,c\n"big, red, new,1,2,3\ny",4,5,6\n',
    ],
)
def test_swallowed_rows_are_noticed_though_they_have_other_faults(data):
    refused("takes in", data, 3, columns=["a,b,c"])


def test_an_address_of_several_lines_is_no_row():
    data = 'id,address,a,b\n7,"Flat 2, 12, Main St\nLondon, UK",1,2\n'
    assert read(data, **BY_NAME).values == W[:1]
    assert read('a,address\n5,"Flat 2\n12, Main St, London"\n', 1, columns=["a"]).values == [[5]]


@pytest.mark.parametrize(
    "form",
    [
        "[{},{}]",
        "[{}, {}]",
        "{{{},{}}}",
        "[ {}.  {}.]",
        "[{}.0e+00\n {}.0e+00]",
        "[np.float32({}.0), np.float32({}.0)]",
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_vector_in_one_cell(form, delimiter):
    frame = pd.DataFrame({"id": ["x", "y"], "v": [form.format(*row) for row in W], "n": [5, 6]})
    data = frame.to_csv(sep=delimiter, index=False)
    assert read(data, columns=["v"]).values == W
    table = read(data, 3, id_column="id")
    assert (table.values, table.columns) == ([[1, 2, 5], [3, 4, 6]], ("v[0]", "v[1]", "n"))
    for header in (True, False):
        assert read(frame["v"].to_csv(sep=delimiter, index=False, header=header)).values == W


def test_long_vectors_in_one_cell():
    vectors = np.random.default_rng(0).normal(size=(3, 3072))
    data = pd.DataFrame({"v": vectors.tolist()}).to_csv()
    assert read(data, 3072, reals=True).values == vectors.tolist()
    refused("NumPy shortened", pd.DataFrame({"v": list(vectors)}).to_csv(), 3072, reals=True)


@pytest.mark.parametrize("cell", ["[3]", "[3,4,5]", "", "7", "[3,]", "[3,nan]"])
def test_a_bad_vector_in_one_cell_is_refused(cell):
    refused("row 3, column 2", f'id,v\nx,"[1,2]"\ny,"{cell}"\n', id_column="id")


@pytest.mark.parametrize("header", [None, False])
def test_word_vectors_that_start_with_their_size(header):
    table = read('3 2\ntotal 1 2 \n" 3 4 \n# 5 6 \n', id_column="1", header=header)
    assert (table.ids, table.values) == (["total", '"', "#"], [*W, [5, 6]])
    cut = "3 2\ncat 1 2\ndog 3 4\n"
    refused("says 3 rows, but it has 2.*--skip-rows 1", cut, id_column="1", header=header)
    assert read(cut, id_column="1", header=header, skip_rows=1).values == W


def test_a_column_of_euros_in_windows_1252():
    data = ("a;b\n" + "€ 52.000,00;€1.000,00\n" * 20).encode("cp1252")
    assert read(data).values == [[52000, 1000]] * 20
