"""A setup that names its columns picks them from a table, in any order and among others."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_framework import stream

NAMES = ("a", "b", "c")
X, Y = np.array([[1, 2, 3], [40, 50, 60]]), np.array([[1, 10, 100], [7, 0, -1]])
F = np.array([[1, 2, 3], [4, 5, 6], [7, 8, 10]])
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]


def table(values, order, make=pd.DataFrame):
    """Other letters are further columns, of text."""
    known = dict(zip(NAMES, values.T.tolist(), strict=True))
    return make({name: known.get(name.lower(), ["text"] * len(values)) for name in order})


@pytest.fixture(scope="module")
def als():
    return pfe.scheme("als")


@pytest.fixture(scope="module")
def master(als):
    return als.setup(3, columns=iter(NAMES))


@pytest.fixture(scope="module")
def square(sgp):
    return sgp.setup(3, columns=NAMES)


@pytest.mark.parametrize("make", FRAMES)
@pytest.mark.parametrize("order", ["abc", "cab", "zbca", "aCzB"])
def test_frames_are_matched_by_name(als, master, make, order):
    rows = als.encrypt(master.public_key, table(X, order, make))
    keys = als.keygen(master, table(Y, "bzca", make))
    assert rows.columns == keys.columns == NAMES
    assert als.decrypt(keys, rows).tolist() == (X @ Y.T).tolist()


def test_other_inputs(als, master):
    frame, key = table(X, "cab"), als.keygen(master, Y[0])
    assert als.decrypt(key, als.encrypt(master, frame.iloc[0])) == 321
    for x, columns in [
        (X, None),
        (X.tolist(), NAMES),
        (pd.DataFrame(X), None),
        (pl.DataFrame(X), NAMES),
        (frame, NAMES),
        (frame, frame.columns),
        (frame.assign(z=0).rename(columns={"z": 7}), None),
        ([frame.iloc[0], frame.iloc[1, ::-1]], None),
        (list(frame.itertuples()), None),
        (pd.DataFrame(X, columns=[4, 2, 9]), None),
        (table(X, "abc").rename(columns={"b": "old"}), NAMES),
    ]:
        rows = als.encrypt(master, x, columns=columns)
        assert (rows.columns, als.decrypt(key, rows).tolist()) == (NAMES, [321, 6540])


def test_each_block_of_a_stream_is_matched(als, master):
    keys = stream.keygen(als, master, [table(Y[:1], "cba"), Y[1:]], columns=iter(NAMES)).whole()
    rows = stream.encrypt(als, master, [table(X, "bca"), table(X, "zacb", pl.DataFrame), X])
    assert als.decrypt(keys, rows).tolist() == (X @ Y.T).tolist() * 3
    assert stream.encrypt(als, master, []).whole().columns == NAMES


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["a", "A"], ["A", "a"]),
        (["a", "A"], ["A", "a "]),
        (["1", "0"], [0, 1]),
        (["é", "e"], ["e", "e\u0301"]),
        (["^a$", "*"], ["*", "^a$"]),
    ],
)
def test_unusual_names(opt, names, labels):
    master = opt.setup(2, columns=names)
    polars = pl.DataFrame([[2, 1]], list(map(str, labels)), orient="row")
    for frame in (pd.DataFrame([[2, 1]], columns=labels), polars):
        assert opt.decrypt(opt.keygen(master, [1, 10]), opt.encrypt(master, frame)) == [21]


@pytest.mark.parametrize(
    ("x", "columns", "message"),
    [
        (table(X, "cza"), None, "lacks the setup's column 'b'"),
        (table(X, "c", pa.table), None, "lacks the setup's column 'a', 'b'"),
        (table(X, "abc")[["a", "b", "c", "b"]], None, "not clear which column of . is 'b'"),
        (table(X, "cab").rename(columns={"b": "old"}), NAMES, "lacks the setup's column 'b'"),
        (pd.concat({"group": table(X, "cab")}, axis=1), None, "lacks the setup's column"),
        (table(X, "cab").rename(columns=str.encode), None, "lacks the setup's column"),
        (X, ["b", "a", "c"], "another order"),
        (X, ["a", "b", "z"], "'z' only in the argument"),
        (X, ["a", "b", "c", "(bias)"], "expected 3 columns"),
        ([table(X, "cba").iloc[0], [1, 2, 3]], None, "could be in either order"),
        (table(X, "cba").assign(a=[1, None]), None, r"\[1, 'a'\] is missing"),
        ([[1, 2, 3], [None, 5, 6]], None, r"\[1, 0\] is missing"),
    ],
)
def test_what_cannot_be_matched_is_named(als, master, x, columns, message):
    for make in (als.encrypt, als.keygen):
        with pytest.raises(pfe.Error, match=message):
            make(master, x, columns=columns)


def test_a_stored_index_and_columns_of_vectors(opt, als, master):
    indexed = pa.Table.from_pandas(table(X, "cab").set_axis(pd.Index([7, 3], name="id")))
    moved = indexed.select([3, 0, 1, 2])
    for x in (moved, pl.from_arrow(moved), pa.table({"v": X.tolist()})):
        assert als.decrypt(als.keygen(master, Y[0]), als.encrypt(master, x)).tolist() == [321, 6540]
    own = opt.setup(3, columns=["v[0]", "v[1]", "a"])
    for make in FRAMES:
        x = make({"a": [3], "tags": [["x"]], "v": [[1, 2]]})
        assert opt.decrypt(opt.keygen(own, Y[0]), opt.encrypt(own, x)) == [321]
        with pytest.raises(pfe.InputError, match=r"x\[5"):
            opt.encrypt(own, make({"a": [3] * 6, "v": [[1, 2]] * 5 + [None]}))
        with pytest.raises(pfe.MismatchError, match="part of a vector"):
            opt.encrypt(own, make({"a": [3], "v": [[1, 2, 3]]}))


@pytest.mark.parametrize(
    "labels", [[2021, 2022], [1, 2], [2021.0, 2020.0], pd.to_datetime(["2021", "2020"])]
)
def test_labels_that_are_not_text_must_fit_too(opt, labels):
    master = opt.setup(2, columns=["2020", "2021"])
    with pytest.raises(pfe.MismatchError, match="lacks the setup's column '2020'"):
        opt.encrypt(master, pd.DataFrame([[1, 2]], columns=labels))
    assert (
        opt.decrypt(opt.keygen(master, [1, 10]), opt.encrypt(master, pd.DataFrame([[1, 2]]))) == 21
    )


def test_one_label_does_not_serve_two_names(opt):
    with pytest.raises(pfe.MismatchError, match="not clear"):
        opt.encrypt(opt.setup(2, columns=["ab", "AB"]), pd.DataFrame({"Ab": [1]}))


@pytest.mark.parametrize("columns", [["a"], ["a", "a"], ["a", " "], "ab", [1, 2]])
def test_bad_names_are_refused_at_setup(opt, columns):
    with pytest.raises(pfe.InputError):
        opt.setup(2, columns=columns)


def test_keys_keep_the_names(als, master, cli):
    public = master.public_key
    for key in (master, public):
        copies = pfe.loads(pfe.dumps(key)), pickle.loads(pickle.dumps(key))
        assert {k.columns for k in (*copies, key.on(pfe.group("portable")))} == {NAMES}
        with pytest.raises(pfe.FormatError, match="number of column names"):
            pfe.loads(rewrite(key, columns=["a"]))
    assert als.prepare(public).columns == NAMES
    pfe.save(public, "public.pfe")
    assert "a, b, c\n" in cli("inspect public.pfe").out


def test_names_change_nothing_else(als):
    plain, named = (als.setup(3, columns=c, rng=pfe.SeededRng(b"")) for c in (None, NAMES))
    assert plain.columns is plain.public_key.columns is None
    assert rewrite(named, columns=None) == pfe.dumps(plain)
    assert rewrite(named.public_key, columns=None) == pfe.dumps(plain.public_key)


def forms():
    labelled, order = pd.DataFrame(F, NAMES, NAMES), [2, 0, 1]
    both = labelled.iloc[order, order]
    wider = both.reindex(index=list("czab"), columns=list("czab"), fill_value=9)
    yield from (F, F.tolist(), labelled, both, labelled.iloc[order, ::-1], wider)
    yield [labelled.iloc[i] for i in range(3)]
    yield both.set_axis(range(3), axis=1)
    crossed = labelled.iloc[order, ::-1]
    yield from (crossed.reset_index(), pa.Table.from_pandas(crossed))
    for frame in (both, wider, both.assign(z="text"), crossed.reset_index()):
        yield from (make(frame.to_dict("list")) for make in FRAMES)


@pytest.mark.parametrize("form", list(forms()), ids=lambda _: "")
def test_forms_are_matched_on_both_sides(sgp, square, form):
    rows = sgp.encrypt(square.public_key, table(X, "cba"), table(Y, "bzac"))
    expected = ((X @ F) * Y).sum(axis=1).tolist()
    assert sgp.decrypt(sgp.keygen(square, form), rows).tolist() == expected
    assert sgp.decrypt(sgp.keygen(square, [form, form]), rows).T.tolist() == [expected] * 2


def test_factors_are_matched(sgp, square):
    key = sgp.keygen(square, pfe.LowRank(table(Y, "cab"), [2, 3], table(X, "zbca", pl.DataFrame)))
    expected = ((X @ Y.T) * (X @ X.T)) @ [2, 3]
    assert sgp.decrypt(key, sgp.encrypt(square, table(X, "bac"))).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (pd.DataFrame(F, list("abz"), NAMES), "F lacks the setup's row 'c'"),
        (table(X, "cab"), "must have the shape"),
        (table(X, "cab").iloc[0], "must have the shape"),
        ([table(F, "cab").iloc[i] for i in range(3)], "as one table"),
        (pfe.LowRank(table(Y, "cab"), [1, 1], X), "could be in either order"),
        (pfe.LowRank(table(Y, "cab"), [1, 0.5]), r"D\[1\] is not a whole"),
    ],
)
def test_forms_that_cannot_be_matched(sgp, square, form, message):
    with pytest.raises(pfe.Error, match=message):
        sgp.keygen(square, form)


def test_an_indexer_keeps_to_the_setups_order(als, master):
    moved = table(X, "cab")
    for sample, vectors in ((moved, X), (X, moved)):
        indexer = pfe.Indexer.from_sample(sample, metric="dot")
        with pytest.raises(pfe.MismatchError, match="another order"):
            indexer.encrypt(als, master, vectors, ids=[1, 2])
        with pytest.raises(pfe.MismatchError, match="another order"):
            indexer.query(als, master, vectors, allow_disclosure=True)
    assert len(indexer.query(als, master, table(X, "abc"), allow_disclosure=True).key) == 2
