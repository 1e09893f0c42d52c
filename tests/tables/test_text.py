"""Quotes, encodings and comments in text, as real exports have them."""

import numpy as np
import pytest
from table_files import W, read, refused, saved, warned

from pfe_framework._tables import decoding, text

BY_NAME = {"id_column": "id", "columns": ["a,b"]}


@pytest.fixture(params=[7, 1 << 15], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(decoding, "_CHARACTERS_AT_ONCE", request.param)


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
    warned("takes in", '"Title\nr1,1,2\nx"\nr2,3,4\n', skip_rows=1, id_column="1")
    warned("takes in", 'id,a,b,note\nr1,1,2,"x\nmore\nr2,3,4,y"\n', **BY_NAME)


def test_quoted_line_breaks_are_text():
    data = 'id,note,a,b\r\n"r\r\n1","hello, world\nfoo, bar",1,2\r\nr2,"\n\n",3,4\r\n'
    table = read(data, **BY_NAME)
    assert (table.values, table.ids) == (W, ["r\r\n1", "r2"])
    refused("row 8, column 3", data + "r3,x,y,5\n", **BY_NAME)


@pytest.mark.parametrize("note", ['"Hi" she said', '"open', r'"say \"hi\", twice"'])
def test_a_stray_quote_in_an_unused_column_only_warns(note):
    data = f'id,note,a,b\n"r,""1""",{note},1,2\nr2,,3,4\n'
    table = warned("row 2 has a stray or unclosed quote", data, **BY_NAME)
    assert (table.values, table.ids) == (W, ['r,"1"', "r2"])
    refused("row 2 has a stray", data, multiline=True, **BY_NAME)


def test_an_unclosed_quote_is_followed_only_so_far(monkeypatch):
    monkeypatch.setattr(decoding, "_CHARACTERS_AT_ONCE", 7)
    monkeypatch.setattr(text, "MAX_ROW_CHARACTERS", 20)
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
    assert warned("NUL", "a,b,c\n1,2,x\0\0\n3,4,\n", columns=["a,b"]).values == W


def test_a_guessed_encoding_gets_a_warning_if_it_shows():
    assert warned("--encoding", "größe,b\n1,2\n".encode("cp1252")).columns == ("größe", "b")
    joined = "id,a,b\nKöln à,1,2\n".encode() + b"Caf\xe9,3,4\n"
    assert warned("--encoding", joined, id_column="id").ids == ["Köln à", "Café"]
    chinese = "id,a,b\n北京,1,2\n".encode("gbk")
    warned("--encoding", chinese, id_column="id")
    assert read(chinese, id_column="id", encoding="gbk").ids == ["北京"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("id,a,b\nあ\u3000,1,2\n".encode("shift_jis"), BY_NAME, "row 2, column 1 .*--encoding"),
        (b"\x81,b\n1,2\n", {}, "the name of column 1 is not text"),
        ("价,b\n1,2\n".encode("gbk"), {"columns": ["价,b"]}, "may need --encoding"),
        (b"\xff,b\n1,2\n", {"encoding": "utf-8"}, "not utf-8 text"),
        ("id,a,b\nx\0,1,2\n", BY_NAME, "row 2, column 1 .*NUL"),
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
    assert warned("row 2 starts with #, and is skipped", "1,2\n# 5,6\n3,4\n").values == W
    assert read("# id a b\n# in metres\nx 1 2\n", **BY_NAME).ids == ["x"]
    assert read("# a b\n1 2\n", header=False).columns is None
    assert (read("# a,b\n").columns, read("Title\n\n#n\n5\n", 1).columns) == (("a", "b"), ("#n",))


def test_a_hash_may_start_a_name_an_id_or_an_error():
    assert read("#,a,b\n#12,1,2\n#tag,3,4\n", id_column="#").ids == ["#12", "#tag"]
    assert warned("read as data", "# 1 2\nthe 3 4\n", id_column="1").ids == ["#", "the"]
    assert warned("read as data", "id,a,b\n# 5,1,2,\nx,3,4,\n", id_column="id").values == W
    for row in ("#N/A,#N/A", "####,####", "#ERR,#ERR", "#5"):
        refused("row 3, column", f"a,b\n1,2\n{row}\n")


def test_what_r_writes():
    table = read('"a" "b"\n"r1" 1 2\n"r2" 3 4\n')
    assert (table.values, table.summary) == (W, "with a header, and an index")
    assert read('"a" "b"\n"7" 1 2\n"9" 3 4\n', id_column="", columns=["b,a"]).ids == ["7", "9"]
    assert read('"","a","b"\n"1",1,2\n"2",3,4\n').values == W
    for unquoted in ("a\tb\ng1\t1\t2\ng2\t3\t4\n", "a b\n1 1 2\n2 3 4\n"):
        assert warned("row names", unquoted).values == W
    for doubtful in ("a,b\n1,5,2\n2,5,4\n", "a,b\nx,1,2\nx,3,4\n"):
        refused("row 2, column 3 is outside", doubtful)


def test_a_delimiter_at_the_end_of_each_row():
    assert read("a,b,c\n1,2,x,\n3,4,y,\n", columns=["a,b"]).values == W
    warned("split at a comma", "a,b,c\n1,234,5,\n2,345,6,\n", columns=["a,b"])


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
    words = warned("stray", '" 1 2\n, 3 4\n', header=False, id_column="1")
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
    warned("takes in", data, 3, columns=["a,b,c"])


def test_an_address_of_several_lines_is_no_row():
    data = 'id,address,a,b\n7,"Flat 2, 12, Main St\nLondon, UK",1,2\n'
    assert read(data, **BY_NAME).values == W[:1]
    assert read('a,address\n5,"Flat 2\n12, Main St, London"\n', 1, columns=["a"]).values == [[5]]
