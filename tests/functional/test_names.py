"""Column names and ids."""

import io

import pandas as pd
import pytest

import pfe_framework as pfe
from pfe_framework.plugin import check_same_columns


def test_data_frames_with_other_columns_are_refused(opt):
    master = opt.setup(2)
    keys = opt.keygen(master, pd.DataFrame({"Age": [1], "net pay": [2]}))
    assert opt.decrypt(keys, opt.encrypt(master, pd.DataFrame({"age": [3], "NetPay": [4]}))) == 11
    for columns, message in ((["net pay", "age"], "another order"), (["age", "tax"], "'tax' only")):
        with pytest.raises(pfe.MismatchError, match=message):
            opt.decrypt(keys, opt.encrypt(master, [3, 4], columns=columns))


@pytest.mark.parametrize("labels", [{"ids": ["a"]}, {"ids": [None, 2]}, {"columns": "ab"}])
def test_bad_labels_are_refused(opt, labels):
    with pytest.raises(pfe.InputError):
        opt.encrypt(opt.setup(2), [[1, 2], [3, 4]], **labels)


def test_names_count_in_forms_second_vectors_and_series(opt, sgp):
    F, rows = (
        pd.DataFrame([[1, 0], [0, 0]], columns=["a", "b"]),
        pd.DataFrame({"b": [10], "a": [1]}),
    )
    master, secret = sgp.setup(2), opt.setup(2)
    for call in (
        lambda: sgp.decrypt(sgp.keygen(master, F), sgp.encrypt(master, rows)),
        lambda: sgp.decrypt(sgp.keygen(master, pfe.LowRank(F, [1, 1])), sgp.encrypt(master, rows)),
        lambda: sgp.encrypt(master, F[:1], rows),
        lambda: opt.decrypt(opt.keygen(secret, F.iloc[0]), opt.encrypt(secret, rows)),
    ):
        with pytest.raises(pfe.MismatchError, match="another order"):
            call()
    assert len(opt.encrypt(secret, pd.Series([[1, 2], [3, 4], [5, 6]], index=list("xyz")))) == 3


def test_a_doubled_name_does_not_stand_for_one():
    with pytest.raises(pfe.MismatchError, match="2 against 1"):
        check_same_columns(("a", "a"), ("a",))


def test_an_index_that_pandas_read_back_as_a_column_is_refused(opt):
    frame = pd.read_csv(io.StringIO(pd.DataFrame({"a": [5, 6]}).to_csv()))
    with pytest.raises(pfe.InputError, match="looks like a saved index"):
        opt.encrypt(opt.setup(2), frame)
    assert opt.encrypt(opt.setup(1, columns=["a"]), frame).columns == ("a",)
