"""The same labels in another order are refused, by every way in."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pfe_framework as pfe
from misaligned import MISALIGNED, X
from pfe_framework import stream

F = pd.DataFrame([[1, 2], [3, 4]], index=["a", "b"], columns=["a", "b"])


@pytest.fixture(scope="module")
def master(sgp):
    return sgp.setup(2)


@pytest.mark.parametrize("case", MISALIGNED)
def test_misaligned_rows_are_refused(sgp, master, case):
    x, y, options = MISALIGNED[case]
    with pytest.raises(pfe.MismatchError, match="order"):
        sgp.encrypt(master, x, y, **options)
    block = stream.Rows(x, y, ids=options.get("ids"))
    with pytest.raises(pfe.MismatchError, match="order"):
        stream.encrypt(sgp, master, [block], columns=options.get("columns"))


@pytest.mark.parametrize(
    "function",
    [
        F.iloc[::-1],
        [F, F.iloc[::-1]],
        [F, F.iloc[::-1, ::-1]],
        pfe.LowRank(F, [1, 2], F[["b", "a"]]),
        pfe.LowRank(F, [1, 2], F.iloc[::-1]),
        pfe.LowRank(F, pd.Series({"b": 2, "a": 1})),
    ],
    ids=range(6),
)
def test_misaligned_forms_are_refused(sgp, master, function):
    with pytest.raises(pfe.MismatchError, match="order"):
        sgp.keygen(master, function)


def test_inner_products_check_their_names_too(opt):
    master = opt.setup(2)
    for make in (opt.keygen, opt.encrypt):
        with pytest.raises(pfe.MismatchError, match="order"):
            make(master, X, columns=["b", "a"])
        with pytest.raises(pfe.MismatchError, match="order"):
            make(master, [X.iloc[0], X.iloc[1, ::-1]])


@pytest.mark.parametrize(
    "y",
    [
        X,
        X.rename(columns={"a": "b", "b": "c"}),
        X.set_axis([7, 8]),
        X.rename(columns=str.upper),
        X.to_numpy(),
        pl.from_pandas(X),
        pa.table(X),
    ],
    ids=range(7),
)
def test_other_labels_are_no_mistake(sgp, master, y):
    rows = sgp.encrypt(master, X, y, ids=pd.Series(["p", "q"]))
    assert sgp.decrypt(sgp.keygen(master, F), rows).tolist() == [451, 1909]


def paired(opt, key_ids, row_ids):
    master, values = opt.setup(1), [[i + 1] for i in range(len(row_ids))]
    return opt.keygen(master, values, ids=key_ids), opt.encrypt(master, values, ids=row_ids)


@pytest.mark.parametrize("row_ids", ["dcba", "cdab", "abdc", "abcx", "xyza"])
def test_pairwise_refuses_shared_ids_that_do_not_line_up(opt, row_ids):
    keys, rows = paired(opt, list("abcd"), list(row_ids))
    for given in (rows, [rows], [rows[:1], rows[1:2], rows[2:]]):
        with pytest.raises(pfe.MismatchError, match=r"the key '.' would meet the row '.'"):
            opt.decrypt(keys, given, pairwise=True)


def test_a_stream_gives_no_result_before_it_meets_the_ids_in_another_order(opt):
    keys, rows = paired(opt, list("abcd"), list("cdab"))
    results = stream.decrypt(opt, keys, iter([rows[:2], rows[2:]]), pairwise=True)
    with pytest.raises(pfe.MismatchError, match="the key 'a' would meet the row 'c'"):
        next(results)


@pytest.mark.parametrize("key_ids", [list("abcd"), list("wxyz"), None])
def test_pairwise_takes_the_same_ids_or_none_in_common(opt, key_ids):
    keys, rows = paired(opt, key_ids, list("abcd"))
    assert opt.decrypt(keys, rows, pairwise=True).tolist() == [1, 4, 9, 16]
    blocks = stream.decrypt(opt, keys, [rows[:2], rows[2:]], pairwise=True)
    assert [block.values.tolist() for block in blocks] == [[1, 4], [9, 16]]


def test_selected_keys_line_up_with_their_rows(opt):
    keys, rows = paired(opt, list("abc"), list("cab"))
    assert opt.decrypt(keys.select(rows.ids), rows, pairwise=True).tolist() == [3, 2, 6]


def test_given_columns_are_checked_against_factors(sgp, master):
    with pytest.raises(pfe.MismatchError, match="order"):
        sgp.keygen(master, pfe.LowRank(F, [1, 2]), columns=["b", "a"])
