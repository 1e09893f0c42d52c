"""Pipelines as people build them, against scikit-learn's own results."""

import datetime
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from people import NUMBERS, TEXTS, people, pipeline
from scipy import sparse
from sklearn import datasets, decomposition, feature_selection, linear_model, preprocessing
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC

import pfe_framework as pfe
from pfe_framework._jobs.models import read_estimator

X, RISK = people()
UNSEEN, _ = people(60, seed=1)
WINE = datasets.load_wine(return_X_y=True)
IRIS = datasets.load_iris(return_X_y=True)


def fitted(estimator, x, y):
    with warnings.catch_warnings(action="ignore"):
        return clone(estimator).fit(x, y)


def follows(estimator, sample, *others):
    """The model, which must give the estimator's scores on all of these rows, saved or not."""
    model = pfe.LinearModel.from_sklearn(estimator, sample, tolerance=0.003, noise=False)
    loaded = pfe.loads(pfe.dumps(model))
    for rows in (sample, *others):
        with warnings.catch_warnings(action="ignore"):
            theirs = getattr(estimator, "decision_function", None) or estimator.predict
            theirs = theirs(rows)
        assert np.abs(model.clear_scores(rows) - theirs).max() < 0.003
        assert np.array_equal(loaded.clear_scores(rows), model.clear_scores(rows))
    assert model.max_error <= model.error_bound <= 0.003
    return model


def columns(*branches, **options):
    return make_pipeline(make_column_transformer(*branches, **options), Ridge())


def imputed(*steps, **options):
    return make_pipeline(SimpleImputer(**options), *steps)


@pytest.mark.parametrize(
    "estimator",
    [
        pipeline(Ridge()),
        pipeline(Ridge(), strategy="mean", drop="first"),
        pipeline(Ridge(), drop="if_binary", sparse_output=False).set_output(transform="pandas"),
        pipeline(Ridge(), drop=["Pune", "plus"]),
        columns((imputed(StandardScaler(), add_indicator=True), NUMBERS)),
        columns((make_pipeline(StandardScaler(), SimpleImputer(add_indicator=True)), NUMBERS)),
        columns((MissingIndicator(), NUMBERS), (OneHotEncoder(), TEXTS)),
        columns((imputed(OneHotEncoder(), strategy="constant", add_indicator=True), TEXTS)),
        columns((imputed(OrdinalEncoder(), StandardScaler(), strategy="most_frequent"), TEXTS)),
        columns((OrdinalEncoder(encoded_missing_value=-1), TEXTS)),
        columns((make_pipeline(OrdinalEncoder(), SimpleImputer(add_indicator=True)), TEXTS)),
        columns((make_pipeline(OrdinalEncoder(), OneHotEncoder()), TEXTS)),
        columns((preprocessing.TargetEncoder(), TEXTS)),
        columns((OneHotEncoder(), ["visits", "member"]), (StandardScaler(), ["visits"])),
        columns((imputed(missing_values=0, add_indicator=True), ["visits"])),
        columns((OneHotEncoder(), [2, -3]), (SimpleImputer(), slice(3, 4)), ("passthrough", [5])),
        columns((OneHotEncoder(), slice("plan", "member")), (SimpleImputer(), slice("age", "age"))),
        columns((OneHotEncoder(), slice("plan", None)), (SimpleImputer(), [])),
        columns((SimpleImputer(), X.columns.isin(NUMBERS))),
        columns((imputed(StandardScaler()), make_column_selector(dtype_include="number"))),
        columns((OneHotEncoder(), TEXTS), ("drop", ["note"]), remainder=imputed(StandardScaler())),
        columns(("drop", ["note", "age", "income", *TEXTS]), remainder="passthrough"),
        make_pipeline(
            ColumnTransformer(
                [
                    ("a", imputed(decomposition.PCA(2), MissingIndicator(features="all")), NUMBERS),
                    ("b", OneHotEncoder(), TEXTS),
                    ("c", "passthrough", ["member"]),
                ],
                transformer_weights={"c": 0},
            ),
            Ridge(),
        ),
        make_pipeline(
            ColumnTransformer(
                [("a", imputed(decomposition.PCA(2)), NUMBERS), ("b", OneHotEncoder(), TEXTS)],
                transformer_weights={"a": 0.01, "b": 3},
                sparse_threshold=0,
            ),
            preprocessing.RobustScaler(),
            decomposition.PCA(5, whiten=True),
            Ridge(),
        ),
        make_pipeline(
            make_column_transformer(
                (SimpleImputer(strategy="most_frequent"), TEXTS),
                (SimpleImputer(), NUMBERS),
                verbose_feature_names_out=False,
            ),
            make_column_transformer(
                (OneHotEncoder(sparse_output=False), TEXTS), remainder=StandardScaler()
            ),
            Ridge(),
        ).set_output(transform="pandas"),
        GridSearchCV(pipeline(Ridge()), {"ridge__alpha": [0.1, 10]}, cv=2),
        pipeline(GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=2)),
    ],
    ids=lambda _: "",
)
def test_numbers_missing_cells_and_text(estimator):
    follows(fitted(estimator, X, RISK), X, UNSEEN)


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", drop="first"),
        OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=50),
        OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3, drop="first"),
        OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=7
        ),
        make_pipeline(
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan),
            SimpleImputer(add_indicator=True),
        ),
        make_pipeline(
            OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
            ),
            SimpleImputer(missing_values=-1, strategy="most_frequent"),
            OneHotEncoder(),
        ),
    ],
    ids=lambda _: "",
)
def test_an_unknown_category_is_scored_as_the_pipeline_scores_it(encoder):
    estimator = columns((encoder, [*TEXTS, "visits"]))
    strange = UNSEEN.assign(city="Mars", visits=UNSEEN.visits + 3)
    strange.loc[::2, "plan"] = np.nan
    follows(fitted(estimator, X, RISK), X, strange)


def test_a_column_that_is_both_a_number_and_a_category():
    estimator = columns(
        (OneHotEncoder(handle_unknown="ignore"), ["visits"]), ("passthrough", ["visits"])
    )
    model = follows(fitted(estimator, X, RISK), X, UNSEEN.assign(visits=UNSEEN.visits - 2))
    assert model.n == 1 + 6 + 1


@pytest.mark.parametrize(
    "encoder",
    [
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan),
        make_pipeline(
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9), OneHotEncoder()
        ),
    ],
)
def test_an_unknown_category_that_a_later_step_refuses(encoder):
    model = follows(fitted(columns((encoder, ["plan"])), X, RISK), X)
    with pytest.raises(pfe.InputError, match="unseen category 'gold'"):
        model.encode({"plan": "gold"})


@pytest.mark.parametrize("blank", [None, "", "?"])
def test_other_marks_of_a_missing_cell(blank):
    x = X[TEXTS].astype(object).where(X[TEXTS].notna(), blank)
    filling = SimpleImputer(missing_values=blank, strategy="constant")
    for steps in ([OneHotEncoder()], [filling, OneHotEncoder()]):
        model = follows(fitted(make_pipeline(*steps, Ridge()), x, RISK), x)
        if blank != "?":
            assert np.allclose(model.clear_scores(X), model.clear_scores(x))


def test_a_mark_among_numbers_does_not_widen_their_range():
    x = X[["age"]].fillna(-9999)
    model = follows(fitted(imputed(Ridge(), missing_values=-9999), x, RISK), x)
    assert model.encoder.ranges["age"][0] > -200


def test_a_pipeline_that_tells_none_from_nan_is_refused():
    x = X[["city"]].astype(object)
    x.iloc[:30] = None
    with pytest.raises(
        pfe.InputError, match="treats None and NaN differently in the column 'city'"
    ):
        pfe.LinearModel.from_sklearn(make_pipeline(OneHotEncoder(), Ridge()).fit(x, RISK), x)
    same = x.fillna(np.nan)
    follows(make_pipeline(OneHotEncoder(), Ridge()).fit(same, RISK), same, same.iloc[:3])


@pytest.mark.parametrize(
    "cell", [[1, 2], ["a"], {"a": 1, "b": "c"}, datetime.date(2020, 1, 1), b"\xff", None]
)
def test_a_column_that_the_pipeline_drops_may_hold_anything(cell):
    x = pl.from_pandas(X).with_columns(other=pl.Series([cell] * len(X)))
    follows(fitted(pipeline(Ridge()), x, RISK), x)


def test_a_column_that_was_empty_is_not_read():
    x = X[NUMBERS].assign(income=np.nan)
    model = follows(fitted(imputed(Ridge()), x, RISK), x)
    assert model.encoder.columns == ("age", "visits")


def test_tables_without_names_and_of_polars():
    rows = X.to_numpy(object)
    estimator = columns((imputed(StandardScaler()), [1, 3]), (OneHotEncoder(), [2, 4]))
    assert follows(fitted(estimator, rows, RISK), rows, rows[:5].tolist()).encoder.columns is None
    frame = pl.DataFrame({name: X[name].dropna()[:200].tolist() for name in TEXTS})
    estimator = make_pipeline(OneHotEncoder(), Ridge())
    follows(fitted(estimator, frame, RISK[:200]), frame)


def test_the_sample_may_have_any_form_that_an_input_may():
    estimator = pipeline().fit(X, RISK > 0)
    model = pfe.LinearModel.from_sklearn(estimator, X)
    other = X.drop(columns="note").iloc[:, ::-1].rename(columns=str.upper).assign(more=1)
    for sample in (other, X.to_dict("list"), X.to_numpy(object), pl.from_pandas(X)):
        assert pfe.LinearModel.from_sklearn(estimator, sample) == model


def test_a_frame_of_polars_needs_no_pandas(monkeypatch):
    estimator = make_pipeline(StandardScaler(copy=False), Ridge())
    estimator.fit(pl.from_numpy(IRIS[0].copy()), IRIS[1])
    frame = pl.from_numpy(IRIS[0])
    monkeypatch.setattr(read_estimator, "_has_pandas", lambda: False)
    assert pfe.LinearModel.from_sklearn(estimator, frame, tolerance=0.001).max_error < 0.001
    assert np.array_equal(frame.to_numpy(), IRIS[0])


@pytest.mark.parametrize(
    "steps",
    [
        [preprocessing.MinMaxScaler((-2, 5))],
        [preprocessing.MaxAbsScaler(), "passthrough", None, preprocessing.FunctionTransformer()],
        [preprocessing.RobustScaler(with_centering=False)],
        [preprocessing.RobustScaler(with_scaling=False)],
        [StandardScaler(), decomposition.PCA(0.9)],
        [decomposition.IncrementalPCA(4, whiten=True), StandardScaler()],
        [decomposition.TruncatedSVD(5), decomposition.PCA(3)],
        [feature_selection.SelectKBest(k=3), StandardScaler()],
        [feature_selection.VarianceThreshold(0.5), SimpleImputer()],
        [feature_selection.SelectFromModel(Ridge()), preprocessing.PolynomialFeatures(1)],
        [decomposition.PCA(6), feature_selection.SelectKBest(k=2), SimpleImputer()],
        [make_union(decomposition.PCA(2), feature_selection.SelectKBest(k=1))],
    ],
    ids=lambda _: "",
)
def test_affine_steps_fold_into_the_weights(steps):
    estimator = Pipeline([(str(i), step) for i, step in enumerate([*steps, Ridge()])])
    inputs = follows(fitted(estimator, *WINE), WINE[0]).encoder.inputs
    assert len(inputs) == 13
    assert len({one.may_be_missing for one in inputs}) == 1  # nothing shows which were selected


def test_estimators_made_of_others():
    x, y = WINE
    follows(fitted(feature_selection.RFE(Ridge(), n_features_to_select=3), x, y), x)
    follows(fitted(MultiOutputRegressor(Ridge()), x, np.column_stack([y, -y])), x)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_samples(form):
    dense = np.random.default_rng(0).poisson(0.2, (700, 60)) * 0.7
    steps = preprocessing.MaxAbsScaler(copy=False), decomposition.TruncatedSVD(9), Ridge()
    estimator = make_pipeline(*steps).fit(sparse.csr_matrix(dense), dense[:, :9].sum(axis=1))
    model = pfe.LinearModel.from_sklearn(estimator, x := form(dense), tolerance=0.003, noise=False)
    assert np.array_equal(x.toarray(), dense)
    assert model.max_error < 0.003
    assert np.array_equal(model.encode(x), model.encode(dense))
    same = pfe.LinearModel.from_sklearn(estimator, dense, tolerance=0.003, noise=False)
    assert model.encoder == same.encoder


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, lambda x: x.astype(np.float32)])
def test_the_sample_is_never_changed(form):
    x, y = IRIS[0].copy(), IRIS[1]
    x[::7, 1] = np.nan
    steps = SimpleImputer(copy=False), StandardScaler(copy=False), LogisticRegression()
    estimator = make_pipeline(*steps).fit(form(x.copy()), y)
    model = pfe.LinearModel.from_sklearn(estimator, sample := form(x.copy()), tolerance=0.002)
    assert np.array_equal(sample, form(x), equal_nan=True)
    assert model.max_error < 0.002
    model.predict_proba(model.clear_scores(sample))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "last",
    [
        LogisticRegression(),
        linear_model.LogisticRegressionCV(Cs=2, cv=2),
        OneVsRestClassifier(LogisticRegression(solver="liblinear")),
        SGDClassifier(loss="log_loss", alpha=0.1, random_state=0),
        SGDClassifier(loss="modified_huber", alpha=0.01, random_state=0),
        LinearDiscriminantAnalysis(),
    ],
)
def test_probabilities_are_the_estimators(last, classes):
    x, y = IRIS[0], np.array(["a", "b", "c"])[IRIS[1] % classes]
    estimator = fitted(make_pipeline(StandardScaler(), last), x, y)
    options = {"tolerance": 0.002, "ranges": dict.fromkeys(range(4), (-2, 8))}
    model = pfe.loads(pfe.dumps(pfe.LinearModel.from_sklearn(estimator, x, **options)))
    for rows in (x, 6 - x):
        odds = model.predict_proba(model.clear_scores(rows))
        assert np.abs(odds - estimator.predict_proba(rows)).max() < 0.001
    assert model.predict_proba(model.clear_scores(x[0])).shape == (classes,)
    assert model.predict_proba(model.clear_scores(x[:0])).shape == (0, classes)
    assert model.predict(model.clear_scores(x)).tolist() == estimator.predict(x).tolist()


@pytest.mark.parametrize(
    "last", [LinearDiscriminantAnalysis(), SGDClassifier(loss="modified_huber", random_state=0)]
)
def test_probabilities_between_classes_that_the_sample_leaves_in_no_doubt(last):
    x, y = datasets.make_blobs(60, centers=50 * np.eye(3), random_state=0)
    model = pfe.LinearModel.from_sklearn(estimator := fitted(last, x, y), x)
    between = np.linspace([50, 0, 0], [0, 50, 0], 20_001)
    theirs = estimator.predict_proba(between)
    assert np.abs(theirs - 0.5).min() < 0.2
    assert np.allclose(model.predict_proba(estimator.decision_function(between)), theirs)


class Tempered(LogisticRegression):
    def predict_proba(self, x):
        return super().predict_proba(x / 2)


@pytest.mark.parametrize("last", [LinearSVC(), Ridge(), SGDClassifier(), Tempered()])
def test_probabilities_that_do_not_follow_from_scores_are_refused_by_name(last):
    model = pfe.LinearModel.from_sklearn(fitted(last, *IRIS), IRIS[0])
    with pytest.raises(pfe.InputError, match=f"this {type(last).__name__} has no probabilities"):
        model.predict_proba(model.clear_scores(IRIS[0]))


class Odd(StandardScaler):
    def transform(self, x):
        return np.tanh(super().transform(x))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([preprocessing.MinMaxScaler(clip=True)], "MinMaxScaler with clip=True"),
        ([preprocessing.Normalizer()], "step Normalizer"),
        ([preprocessing.PowerTransformer()], "step PowerTransformer"),
        ([preprocessing.FunctionTransformer(np.sin)], "step FunctionTransformer"),
        ([make_column_transformer((KNNImputer(), [0]))], "step KNNImputer"),
        ([preprocessing.PolynomialFeatures()], "PolynomialFeatures is not linear; use Quadratic"),
        ([StandardScaler(), OneHotEncoder()], "OneHotEncoder looks for values among numbers"),
        ([decomposition.PCA(), SimpleImputer(missing_values=0)], "SimpleImputer looks for values"),
        ([Odd()], "not one linear function"),
    ],
)
def test_a_step_that_cannot_be_expressed_is_named(steps, message):
    with pytest.raises(pfe.InputError, match=message):
        pfe.LinearModel.from_sklearn(fitted(make_pipeline(*steps, Ridge()), *IRIS), IRIS[0])


def test_other_estimators_that_are_refused():
    x, y = IRIS
    days = pd.DataFrame({"day": pd.to_datetime(y, unit="D")})
    strict = make_pipeline(MissingIndicator(), Ridge()).fit(X[NUMBERS], RISK)
    for estimator, sample, message in (
        (fitted(CalibratedClassifierCV(LinearSVC()), x, y), x, "ensemble=False"),
        (GridSearchCV(Ridge(), {}, refit=False).fit(x, y), x, "GridSearchCV has no best_estim"),
        (make_pipeline(OneHotEncoder(), Ridge()).fit(days, y), days, "not datetime64"),
        (Ridge().fit(x, y), x[:, :3], r"the shape \(m, 4\), not"),
        (make_pipeline(decomposition.PCA(2).fit(x), Ridge().fit(x, y)), x, "takes 4 columns"),
        (strict, X[NUMBERS].assign(visits=np.nan), "cannot score this sample"),
        (make_pipeline(preprocessing.PolynomialFeatures(0), Ridge()).fit(x, y), x, "from 1 to"),
    ):
        with pytest.raises(pfe.InputError, match=message):
            pfe.LinearModel.from_sklearn(estimator, sample)
