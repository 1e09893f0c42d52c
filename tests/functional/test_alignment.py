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


def test_pairwise_warns_of_ids_in_another_order(opt):
    master = opt.setup(1)
    keys, rows = (make(master, [[1], [2]], ids=["a", "b"]) for make in (opt.keygen, opt.encrypt))
    assert opt.decrypt(keys, rows, pairwise=True).tolist() == [1, 4]
    for given in (rows[::-1], [rows[::-1]]):
        with pytest.warns(UserWarning, match="by position and not by id") as caught:
            assert opt.decrypt(keys, given, pairwise=True).tolist() == [2, 2]
        assert caught[0].filename == __file__


def test_given_columns_are_checked_against_factors(sgp, master):
    with pytest.raises(pfe.MismatchError, match="order"):
        sgp.keygen(master, pfe.LowRank(F, [1, 2]), columns=["b", "a"])
