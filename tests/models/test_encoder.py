"""What an encoder reads, what it shows, and its files."""

import csv
import hashlib
import io
import json
import pickle
import struct
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from people import NUMBERS, TEXTS, people, pipeline
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer

import pfe_framework as pfe
from forging import rewrite

X, RISK = people()
MODEL = pfe.LinearModel.from_sklearn(pipeline().fit(X, RISK > 0), X, noise=False)
ENCODER = MODEL.encoder
ROW = {"age": 30, "city": "Lima", "income": None, "plan": "plus", "visits": 2}


def one_hot(x, **options):
    estimator = make_pipeline(OneHotEncoder(**options), Ridge()).fit(x, range(len(x)))
    return pfe.LinearModel.from_sklearn(estimator, x, noise=False).encoder


def test_a_row_becomes_values_and_flags():
    named = dict(zip(ENCODER.encoded_columns, ENCODER.encode(ROW).tolist(), strict=True))
    for name, at in (("age", 0), ("visits", -2)):
        assert named.pop(name) == (ROW[name] - MODEL.offsets[at]) * MODEL.input_scales[at]
    set_flags = {name: value for name, value in named.items() if value}
    assert set_flags == {"city=Lima": 1, "income (missing)": 1, "plan=plus": 1, "(bias)": 1}
    assert ENCODER.columns == ("age", "city", "income", "plan", "visits")
    assert (ENCODER.n, ENCODER.width, ENCODER.widths) == (15, 7, None)
    assert repr(ENCODER).startswith("<encoder, 5 columns, n=15, ")


def test_only_its_precision_depends_on_the_weights():
    steps = pipeline(strategy="mean", drop="first")[0], SelectKBest(k=2), LogisticRegression()
    other = pfe.LinearModel.from_sklearn(make_pipeline(*steps).fit(X, X.visits % 3), X).encoder
    assert (other.inputs, other.ranges) == (ENCODER.inputs, ENCODER.ranges)


def test_it_shows_round_ranges_and_no_real_value():
    x = np.round(np.random.default_rng(0).lognormal(10, 0.8, (300, 2)), 2)
    moved = x.copy()
    moved[x.argmax(axis=0), [0, 1]] += 123.45
    moved[x.argmin(axis=0), [0, 1]] -= 12.34
    estimator = Ridge().fit(x, x.sum(axis=1))
    first, second = (
        pfe.LinearModel.from_sklearn(estimator, sample, tolerance=500).encoder
        for sample in (x, moved)
    )
    assert pfe.dumps(first) == pfe.dumps(second)
    for column, (low, high) in first.ranges.items():
        assert low < x[:, column].min() < x[:, column].max() < high
        assert low % 10_000 == high % 10_000 == 0


def test_a_column_that_never_varies_does_not_show_its_value():
    x = np.c_[np.arange(9), np.full(9, 53_211.17)]
    low, high = pfe.LinearModel.from_sklearn(Ridge().fit(x, range(9)), x).encoder.ranges[1]
    assert low % 10_000 == high % 10_000 == 0


FORMS = {
    "reordered": lambda x: x.iloc[:, ::-1].drop(columns="note").assign(tags=[[1]] * len(x)),
    "respelt": lambda x: x.rename(columns=lambda name: name.upper() + " "),
    "nullable": lambda x: x.convert_dtypes(),
    "categorical": lambda x: x.astype("category"),
    "mapping": lambda x: x.to_dict("list"),
    "positions": lambda x: dict(enumerate(x.to_numpy(object).T)),
    "records": lambda x: x.to_dict("records"),
    "structured": lambda x: x.to_records(),
    "lists": lambda x: x.to_numpy(object).tolist(),
    "labelled rows": lambda x: [row[::-1] for _, row in x.iterrows()],
    "named tuples": lambda x: list(x.iloc[:, ::-1].itertuples()),
    "a label that is no text": lambda x: x.iloc[:, ::-1].rename(columns={"note": 0}),
    "unnamed": lambda x: pd.DataFrame(x.to_numpy(object)),
    "masked": lambda x: np.ma.array(x.astype(object).fillna(7).to_numpy(), mask=x.isna()),
    "polars": lambda x: pl.from_arrow(pa.Table.from_pandas(x)),
    "arrow": lambda x: pa.Table.from_pandas(x.astype({"city": "category"})),
    "csv": lambda x: list(csv.DictReader(io.StringIO(x.to_csv()))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_integers(form):
    assert np.array_equal(ENCODER.encode(FORMS[form](X[:60])), ENCODER.encode(X)[:60])


def test_one_row_and_none():
    whole = ENCODER.encode(X)
    for row in (X.iloc[3], X.iloc[3].to_dict(), X.iloc[3].tolist()):
        assert ENCODER.encode(row).tolist() == whole[3].tolist()
    assert ENCODER.encode(X[:0]).shape == (0, ENCODER.n)
    assert ENCODER.encode(ROW | {"age": Decimal(30)}).tolist() == ENCODER.encode(ROW).tolist()


def test_rows_whose_labels_differ_are_refused():
    for other in (X.iloc[1, ::-1], X.iloc[1].tolist()):
        with pytest.raises(pfe.MismatchError, match="rows of x have different labels"):
            ENCODER.encode([X.iloc[0], other])


def test_integer_labels_are_matched_to_names_that_are_numbers():
    x = pd.DataFrame({"2020": [1, 2, 4], "2021": [9, 5, 7]})
    encoder = pfe.LinearModel.from_sklearn(Ridge().fit(x, range(3)), x, noise=False).encoder
    assert np.array_equal(encoder.encode(x.rename(columns=int)[[2021, 2020]]), encoder.encode(x))
    with pytest.raises(pfe.MismatchError, match="lacks the column '2020'"):
        encoder.encode(x.set_axis([2021, 2022], axis=1))


def test_a_column_of_vectors():
    x = np.random.default_rng(0).random((9, 3))
    encoder = pfe.LinearModel.from_sklearn(Ridge().fit(x, range(9)), x, noise=False).encoder
    for given in (pd.Series(list(x)), pd.DataFrame({"v": list(x)}), pl.DataFrame({"v": x})):
        assert np.array_equal(encoder.encode(given), encoder.encode(x))


def test_text_matches_the_categories_that_a_reader_would_make_of_it():
    x = pd.DataFrame(
        {
            "whole": [7, 20],
            "real": np.array([0.1, 2], np.float32),
            "truth": [True, False],
            "padded": [" a", "b "],
            "digits": ["1", "2.5"],
        }
    )
    texts = [
        ["007", Decimal("0.1"), "TRUE", "a", 1.0],
        ["2e1", Decimal("2.0"), " false", " b", 2.5],
    ]
    encoder = pfe.loads(pfe.dumps(one_hot(x)))
    assert np.array_equal(encoder.encode(texts), encoder.encode(x))
    assert all(one.is_text for one in encoder.inputs)


@pytest.mark.parametrize(
    ("categories", "cells"),
    [
        (["false", "true"], ["FALSE", "TRUE"]),
        (["False", "True"], [False, True]),
        (pd.cut([5, 40], [0, 30, 60]), ["(0, 30]", "(30.0, 60.0]"]),
        (pd.cut([5, 40], [0, 30.5, np.inf], right=False), ["[0.0, 30.5)", " [30.5,inf)"]),
        (["(0, 30]", "(30, 60]"], pd.cut([5.5, 40], [0.0, 30.0, 60.0])),
        (["Bern", "Zürich"], ["Bern", "Zu\u0308rich"]),
    ],
    ids=["text truths", "truths", "intervals", "open intervals", "text intervals", "accents"],
)
def test_a_category_matches_however_it_is_written(categories, cells):
    encoder = pfe.loads(pfe.dumps(one_hot(x := pd.DataFrame({"c": categories}))))
    assert encoder.encode(x)[:, :2].tolist() == [[1, 0], [0, 1]]
    assert np.array_equal(encoder.encode(pd.DataFrame({"c": cells})), encoder.encode(x))


def test_a_column_of_truth_values_that_is_used_as_a_number_may_come_as_text():
    x = X[["member"]]
    encoder = pfe.LinearModel.from_sklearn(Ridge().fit(x, RISK), x, noise=False).encoder
    assert np.array_equal(encoder.encode([["TRUE"], ["False"]]), encoder.encode([[1], [0]]))


def test_a_cell_that_could_be_either_of_two_categories_is_refused():
    encoder = one_hot(pd.DataFrame({"c": ["Oslo", "Oslo "]}), handle_unknown="ignore")
    with pytest.raises(pfe.InputError, match="either of two categories"):
        encoder.encode({"c": " Oslo"})


def test_categories_that_look_alike_stay_apart(opt):
    encoder = one_hot(x := pd.DataFrame({"c": ["a", "A", " a"]}))
    assert encoder.encode(x)[:, :3].tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]
    master = opt.setup(encoder.n, columns=encoder.encoded_columns)
    assert len(encoder.encrypt(opt, master, x)) == 3


@pytest.mark.parametrize(
    ("name", "cell", "problem"),
    [
        ("city", "Mars", "is the unseen category 'Mars'"),
        ("city", "x" * 99, r"is the unseen category 'x{39}\.\.\."),
        ("city", ["Oslo"], "is the unseen category"),
        ("income", "1234 euros", "is not a number"),
        ("income", np.datetime64(1234, "ns"), "is not a number"),
        ("income", np.inf, "is not finite"),
        ("income", 10**400, "is not finite"),
        ("income", 1.234e300, "is outside the range from -"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_cell_is_named(name, cell, problem):
    x = X.to_dict("list")
    x[name][200] = cell
    where = list(x).index(name)
    with pytest.raises(pfe.InputError, match=rf"x\[200, {where}\] {problem}.*'{name}'") as caught:
        ENCODER.encode(x)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.row, error.column) == (200, name)
    assert "234" not in str(error)


def test_a_bad_cell_of_a_table_without_names():
    encoder = one_hot(np.array([[1, 5], [2, 6]]))
    many = np.tile([1.0, 5], (300_000, 1))
    many[-1, 1] = 7
    for x, message in (
        (many, r"x\[299999, 1\] is the unseen category 7.0$"),
        ([1, None], r"x\[1\] is missing"),
        (np.array([1, 5], "M8[ns]"), "unseen category"),
        (np.ma.array([1.0, 5], mask=[0, 1]), "is missing"),
    ):
        with pytest.raises(pfe.InputError, match=message):
            encoder.encode(x)


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (X.drop(columns="plan"), pfe.MismatchError, "lacks the column 'plan'"),
        (X[NUMBERS], pfe.MismatchError, "lacks the columns 'city', 'plan'"),
        (X[[*NUMBERS, *TEXTS, "age"]], pfe.MismatchError, "not clear which column of x is 'age'"),
        (X.to_numpy()[:, 1:], pfe.ShapeError, r"shape \(m, 7\), not \(300, 6\)"),
        ([[1] * 7, [1]], pfe.ShapeError, "ragged"),
        (np.ones((2, 2, 7)), pfe.ShapeError, "one row, or rows"),
        (ROW | {"age": [1, 2]}, pfe.ShapeError, "all of one length"),
        ({name: [[1, 2]] for name in ROW}, pfe.ShapeError, "one cell for each row"),
        (ROW | {0: 1}, pfe.InputError, "must be names, or all positions"),
        ("people.csv", pfe.InputError, "a table or one row, not str"),
    ],
    ids=lambda _: "",
)
def test_a_table_of_the_wrong_form_is_refused(x, error, message):
    with pytest.raises(error, match=message):
        ENCODER.encode(x)


def test_files(tmp_path, cli):
    pfe.save(ENCODER, "encoder.pfe")
    pfe.save(MODEL, "model.pfe", passphrase="words")
    assert (tmp_path / "model.pfe").stat().st_mode & 0o077 == 0
    assert b"Lima" not in (tmp_path / "model.pfe").read_bytes()
    model = pfe.load("model.pfe", passphrase="words")
    assert (
        pfe.load("encoder.pfe") == ENCODER == model.encoder == pickle.loads(pickle.dumps(ENCODER))
    )
    for name in ("scale", "bounds", "features", "max_error", "error_bound", "agreement"):
        assert getattr(model, name) == getattr(MODEL, name)
    assert len({model, MODEL}) == 1
    for name in ("encoder.pfe", "model.pfe"):
        assert ENCODER.fingerprint.hex() in cli(f"inspect {name}").out


@pytest.mark.parametrize(
    "labels",
    [
        np.array([3, 200], np.uint8),
        np.array([False, True]),
        np.array([1.0, 2.0], np.float32),
        np.array(["é", "no"]),
        np.array(["yes", "no"], object),
    ],
)
def test_labels_keep_their_type(labels):
    model = pfe.LinearModel.from_sklearn(RidgeClassifier().fit(np.eye(2), labels), np.eye(2))
    classes = pfe.loads(pfe.dumps(model)).classes
    assert (classes.dtype, classes.tolist()) == (model.classes.dtype, model.classes.tolist())


def test_the_fingerprint_is_as_the_manual_defines_it():
    """Stored ciphertexts carry it, so it must never change."""
    x = pd.DataFrame({"c": ['é"[[[[[\\', "a"], "v": [0, 2]})
    columns = make_column_transformer((OneHotEncoder(), ["c"]), remainder="passthrough")
    estimator = make_pipeline(columns, Ridge()).fit(x, [0, 1])
    encoder = pfe.LinearModel.from_sklearn(estimator, x, tolerance=1).encoder
    text = rb'["pfe.model",1,2,null,'
    text += rb'[[0,["a","\u00e9\"[[[[[\\"],"refuse",false],[1,[],"number",false]]]'
    grid = struct.pack(">6d", 0, 0, 1, 1, 1, (2 ** (encoder.bits - 1) - 1) // 4)
    rules = b"[[[[]],[[]]],[0.0,0.0,-3.0],[1.0,1.0,5.0],[true,true,false],4,8]"
    digest = hashlib.sha256(text + grid + rules).digest()
    assert pfe.loads(pfe.dumps(encoder)).fingerprint == digest[:16]


def test_labels_that_are_not_data_can_be_pickled_but_not_saved():
    model = replace(MODEL, classes=np.array([1, 2], "M8[ns]"))
    assert np.array_equal(pickle.loads(pickle.dumps(model)).classes, model.classes)
    with pytest.raises(pfe.InputError, match="labels are text, numbers or booleans"):
        pfe.dumps(model)


def sections(body):
    """The JSON texts of a model's body, with the grid as the third part and the weights last."""
    parts = []
    for is_text in (True, True, False, True, True):
        start, size = (8, int.from_bytes(body[:8])) if is_text else (0, 16 * len(SHARED.offsets))
        parts.append(body[start : start + size])
        body = body[start + size :]
    return [*parts, body]


def joined(layout, rules, grid, model, versions, weights):
    first, second, third, fourth = (
        len(t).to_bytes(8) + t for t in (layout, rules, model, versions)
    )
    return first + second + grid + third + fourth + weights


def variants(value):
    """The value with any one of its parts replaced, or left out."""
    yield from (None, -1, 1, 10**30, 0.5, 1e308, True, "", "object", [], [[]], {})
    for i, part in enumerate(value if isinstance(value, list) else ()):
        yield value[:i] + value[i + 1 :]
        yield from ([*value[:i], other, *value[i + 1 :]] for other in variants(part))


BENT = make_pipeline(FunctionTransformer(np.log1p), SplineTransformer(2, 1, include_bias=False))
SMALL = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["plan"]), (BENT, ["visits"])),
    LogisticRegression(),
).fit(X, (RISK > 0).astype(int))
FIRST = pfe.LinearModel.from_sklearn(SMALL, X, owners=[["visits"], ["plan"]])
SHARED = pfe.LinearModel.from_sklearn(SMALL, X, after=FIRST)


@pytest.mark.parametrize("section", [0, 1, 3, 4])
def test_a_forged_file_is_refused_or_works(section):
    held = []
    rewrite(SHARED, lambda body: held.extend(sections(body)) or body)
    refused = 0
    for value in variants(json.loads(held[section])):
        parts = [*held[:section], json.dumps(value).encode(), *held[section + 1 :]]
        try:
            model = pfe.loads(rewrite(SHARED, lambda _, parts=parts: joined(*parts)))
        except pfe.FormatError:
            refused += 1
            continue
        rows = X[:5].to_numpy(object)
        assert model.encoder.fingerprint == SHARED.encoder.fingerprint
        assert str(model.disclosure)
        assert len(model.predict(model.clear_scores(rows))) == 5
        assert pfe.loads(pfe.dumps(model)) == model
    assert refused > 100


def changed(section, new):
    def change(body):
        parts = sections(body)
        parts[section] = new(parts[section])
        return joined(*parts)

    return rewrite(SHARED, change)


@pytest.mark.parametrize(
    ("forged", "message"),
    [
        (lambda: changed(0, lambda _: b"[" * 100_000), "columns are not valid"),
        (lambda: changed(0, lambda _: b'["]\\\\",' * 100_000), "columns are not valid"),
        (lambda: changed(0, lambda _: ("[" * 100_000).encode("utf-16")), "columns are not valid"),
        (lambda: changed(0, lambda _: pickle.dumps([1])), "columns are not valid"),
        (lambda: changed(0, lambda text: text.replace(b"plan", rb"\ud800")), "columns are not"),
        (lambda: changed(0, lambda text: text.replace(b'"plus"', b"NaN")), "columns are not"),
        (lambda: changed(0, lambda text: text.replace(b"plus", b"gold")), "fingerprint is not"),
        (
            lambda: changed(2, lambda grid: grid[:7] + b"\x01" + grid[8:]),
            "fingerprint is not valid",
        ),
        (lambda: changed(2, lambda grid: b"\xff" * len(grid)), "ranges are not valid"),
        (lambda: changed(5, lambda weights: b"\x80" + weights[1:]), "weights are not valid"),
        (lambda: changed(5, lambda weights: weights[:-1]), "less than its header says"),
        (lambda: changed(5, lambda weights: weights + b"0"), "more than its header says"),
        (lambda: rewrite(ENCODER, lambda body: b"\x7f" + body[1:]), "less than its header says"),
        (lambda: rewrite(ENCODER, bits=99), "sizes are not valid"),
        (lambda: rewrite(ENCODER, n=2), "sizes are not valid"),
        (lambda: rewrite(ENCODER, kind="tree"), "no files of the kind 'tree'"),
        (lambda: rewrite(ENCODER, revision=2), "revision 2"),
        (lambda: rewrite(MODEL, keys=2**60), "sizes are not valid"),
        (lambda: rewrite(MODEL, owner=0), "the field 'owner'"),
        (lambda: pfe.dumps(ENCODER).replace(b"Lima", b"Rome"), "fails its checksum"),
    ],
    ids=lambda _: "",
)
def test_a_damaged_file_is_refused(forged, message):
    with pytest.raises(pfe.FormatError, match=message):
        pfe.loads(forged())


def test_a_column_that_is_used_only_through_a_spline_lists_no_range():
    x = np.linspace(0, 1, 50)[:, None]
    estimator = make_pipeline(SplineTransformer(extrapolation="linear"), Ridge()).fit(x, x**2)
    assert pfe.LinearModel.from_sklearn(estimator, x).encoder.ranges == {}


def test_scores_that_depend_on_no_column_disclose_nothing():
    x = np.random.default_rng(0).random((200, 2))
    model = pfe.LinearModel.from_sklearn(Ridge().fit(x, np.ones(200)), x)
    assert "over a billion" in str(model.disclosure)


def test_an_owner_objects_to_a_flag_whose_weight_drowns_its_noise():
    x = np.random.default_rng(0).integers(2, size=(200, 4))
    estimator = make_pipeline(OneHotEncoder(), Ridge()).fit(x, x.sum(axis=1))
    model = pfe.LinearModel.from_sklearn(estimator, x, owners=[[0, 1], [2, 3]])
    weights = model.weights.copy()
    weights[0, 0] <<= 20
    assert "drown your noise" in model.encoder.noise_objection(weights, 0)
