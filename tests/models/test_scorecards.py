"""Bins, splines and logarithms, which the encoder applies on the data owner's side."""

import contextlib
import re
import warnings

import numpy as np
import pytest
from people import NUMBERS, people
from scipy import special
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    RobustScaler,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)

import pfe_framework as pfe

from_sklearn = pfe.LinearModel.from_sklearn
X, RISK = people(500)
UNSEEN = people(300, seed=1)[0]
UNSEEN = UNSEEN.assign(age=UNSEEN.age * 1.1 - 3)


def scorecard(*steps, x=X, columns=NUMBERS):
    numbers = make_pipeline(SimpleImputer(strategy="median"), *steps)
    parts = make_column_transformer((numbers, columns), (OneHotEncoder(), ["plan"]))
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(parts, LogisticRegression(max_iter=999)).fit(x, RISK[: len(x)] > 0)


def assert_follows(model, estimator, *tables):
    loaded = pfe.loads(pfe.dumps(model))
    for x in tables:
        errors = np.abs(loaded.clear_scores(x) - estimator.decision_function(x))
        assert errors.max() + model.noise <= model.tolerance


STEPS = {
    "quantile bins": [KBinsDiscretizer()],
    "even bins": [KBinsDiscretizer(7, encode="onehot-dense", strategy="uniform")],
    "numbered bins": [KBinsDiscretizer(encode="ordinal", strategy="kmeans"), StandardScaler()],
    "scaled, then bins": [StandardScaler(), KBinsDiscretizer(4)],
    "bins, then one-hot": [KBinsDiscretizer(encode="ordinal"), OneHotEncoder(drop="first")],
    "weight of evidence": [KBinsDiscretizer(encode="ordinal"), TargetEncoder()],
    "log, then bins": [FunctionTransformer(np.log1p), KBinsDiscretizer(3)],
    "threshold": [Binarizer(threshold=3)],
    "scaled threshold": [StandardScaler(), Binarizer()],
    "splines": [SplineTransformer()],
    "splines at quantiles": [SplineTransformer(4, 2, knots="quantile", include_bias=False)],
    "straight splines": [SplineTransformer(degree=1, extrapolation="linear")],
    "continued splines": [SplineTransformer(extrapolation="continue"), StandardScaler()],
    "periodic splines": [SplineTransformer(6, extrapolation="periodic")],
    "scaled, then splines": [StandardScaler(), SplineTransformer(extrapolation="linear")],
    "log1p": [FunctionTransformer(np.log1p), StandardScaler()],
    "a function of one's own": [FunctionTransformer(lambda x: np.log10(x + 1) * 2)],
    "root and line": [make_union(FunctionTransformer(np.sqrt), StandardScaler())],
    "units": [FunctionTransformer(lambda x, unit: x / unit, kw_args={"unit": [10, 1e4, 1]})],
}


@pytest.mark.parametrize("name", STEPS)
def test_scores_are_the_pipelines(name):
    estimator = scorecard(*STEPS[name])
    assert_follows(from_sklearn(estimator, X), estimator, X, UNSEEN)


def test_a_scorecard_under_encryption_from_a_table(cli):
    steps = make_union(KBinsDiscretizer(3), SplineTransformer(), FunctionTransformer(np.log1p))
    estimator = scorecard(steps)
    pfe.save(from_sklearn(estimator, X), "model.pfe")
    UNSEEN[:9].to_csv("x.csv", index=False)
    cli("setup als --from model.pfe -o master.pfe --public public.pfe")
    cli("keygen master.pfe model.pfe -o keys.pfe")
    cli("encrypt public.pfe x.csv --encoder model.pfe -o rows.pfe")
    scores = list(map(float, cli("decrypt keys.pfe rows.pfe").out.split()[1:]))
    assert scores == pytest.approx(estimator.decision_function(UNSEEN[:9]), abs=0.02)


def test_bins_take_any_number_and_show_no_extreme():
    estimator = scorecard(KBinsDiscretizer(), columns=["income"])
    model = from_sklearn(estimator, X)
    assert_follows(model, estimator, X.assign(income=1e15), X.assign(income=-7))
    assert repr(float(X.income.max())).encode() not in pfe.dumps(model.encoder)


def test_knots_are_rounded_as_far_as_the_tolerance_allows():
    model = from_sklearn(scorecard(SplineTransformer(), columns=["income"]), X)
    numbers = np.array(re.findall(rb"\d+\.\d+", pfe.dumps(model.encoder)), float)
    for extreme in (X.income.min(), X.income.max()):
        nearest = numbers[np.abs(numbers - extreme).argmin()]
        assert nearest == pytest.approx(extreme, abs=1000)
        assert nearest % 1 == 0


@pytest.mark.parametrize("step", [KBinsDiscretizer(), SplineTransformer()])
def test_a_column_that_never_varied(step):
    estimator = scorecard(step, x=X.assign(visits=2))
    assert_follows(from_sklearn(estimator, X.assign(visits=2)), estimator, UNSEEN)


def test_a_function_of_a_code_for_a_category():
    steps = make_pipeline(TargetEncoder(), FunctionTransformer(np.sqrt), LogisticRegression())
    estimator = steps.fit(X[["city"]], RISK > 0)
    assert_follows(from_sklearn(estimator, X[["city"]]), estimator, UNSEEN[["city"]])


def test_splines_that_refuse_far_numbers_or_take_missing_cells():
    options = {"extrapolation": "error"}
    if "handle_missing" in SplineTransformer().get_params():
        options["handle_missing"] = "zeros"
    x = X[["age"]] if len(options) > 1 else X[["age"]].fillna(50)
    estimator = make_pipeline(SplineTransformer(**options), LogisticRegression()).fit(x, RISK > 0)
    assert_follows(from_sklearn(estimator, x), estimator, x)


def test_a_number_without_a_logarithm_is_refused():
    estimator = scorecard(FunctionTransformer(np.log), columns=["income"])
    model = from_sklearn(estimator, X, ranges={"income": (1e-3, 1e9)})
    assert_follows(model, estimator, X.assign(income=1e-3), X.assign(income=1e9))
    for income, message in (
        (0, "logarithm or root"),
        (-5, "logarithm"),
        (1e30, "0.001 to 1000000000"),
    ):
        with pytest.raises(pfe.InputError, match=f"{message}.*'income'"):
            model.encode(X.assign(income=income))
    with pytest.raises(pfe.InputError, match="has an end for which"):
        from_sklearn(estimator, X, ranges={"income": (0, 1e9)})


@pytest.mark.parametrize("step", [KBinsDiscretizer, SplineTransformer])
def test_a_later_version_needs_the_same_bins_and_knots(step):
    estimator = scorecard(step(), x=X[:200])
    first = from_sklearn(estimator, X[:200])
    estimator[-1].fit(estimator[0].transform(X), RISK > 0)
    assert_follows(from_sklearn(estimator, X, after=first), estimator, X, UNSEEN)
    with pytest.raises(pfe.MismatchError, match="keep the first model's fitted step"):
        from_sklearn(scorecard(step()), X, after=first)


def test_products_of_logarithms():
    estimator = scorecard(FunctionTransformer(np.log1p), StandardScaler(), PolynomialFeatures())
    model = pfe.QuadraticModel.from_sklearn(estimator, X, tolerance=0.1)
    assert_follows(model, estimator, X, UNSEEN)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([PCA(), KBinsDiscretizer()], "comes after a step that mixes"),
        ([FunctionTransformer(lambda x: x / x.sum(axis=1, keepdims=True))], "does not know"),
        ([FunctionTransformer(lambda x: np.log(np.maximum(x, 1)))], "does not know"),
        ([FunctionTransformer(lambda x: np.minimum(x, 1e7))], "does not know"),
        ([FunctionTransformer(lambda x: x[:, :1])], "does not know"),
    ],
    ids=["mixed", "shares", "floor", "cap", "narrower"],
)
def test_what_an_encoder_cannot_reproduce_is_refused(steps, message):
    with pytest.raises(pfe.InputError, match=message):
        from_sklearn(scorecard(*steps), X)


INCOMES = np.random.default_rng(1).lognormal(10, 0.8, (401, 2)).round(2)


def on_incomes(*steps, **options):
    estimator = make_pipeline(*steps, Ridge(0.01)).fit(INCOMES, np.log(INCOMES) @ [1, -1])
    return estimator, from_sklearn(estimator, INCOMES, **options)


@pytest.mark.parametrize("extrapolation", ["linear", "continue", "periodic", "constant"])
def test_rounded_knots_keep_the_tolerance_for_every_number_that_is_taken(extrapolation):
    step = SplineTransformer(extrapolation=extrapolation)
    # Over a wider range, a cubic would need the knots in full, which is refused.
    ranges = None if extrapolation == "continue" else {0: (0, 2e6)}
    estimator, model = on_incomes(step, ranges=ranges)
    errors = []
    for income in np.geomspace(1, 1e12, 100):
        with contextlib.suppress(pfe.InputError, pfe.OutOfRangeError):
            row = [[income, 2e4]]
            errors.append(abs(model.clear_scores(row) - estimator.predict(row)).item())
    assert len(errors) > 40
    assert max(errors) + model.noise <= model.tolerance


@pytest.mark.parametrize(
    "steps",
    [
        (MinMaxScaler(), FunctionTransformer(np.log1p)),
        (MinMaxScaler(), SplineTransformer()),
        (MinMaxScaler(), Binarizer(threshold=0.1)),
        (MaxAbsScaler(), FunctionTransformer(np.log)),
        (RobustScaler(), FunctionTransformer(np.abs)),
        (RobustScaler(), FunctionTransformer(np.square)),
    ],
    ids=str,
)
def test_a_scaler_before_a_curve_shows_nobodys_value(steps):
    estimator, model = on_incomes(*steps)
    assert np.abs(model.clear_scores(INCOMES) - estimator.predict(INCOMES)).max() < model.tolerance
    lines = [op[1:] for op in model.encoder.inputs[0].curves[0] if op[0] == "line"]
    shown = [(value - shift) / slope for slope, shift in lines for value in (0, 1)]
    assert not np.isclose(INCOMES[:, :1], shown, rtol=1e-9, atol=0).any()
    assert from_sklearn(estimator, INCOMES, after=model).encoder == model.encoder


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ([MinMaxScaler(), FunctionTransformer(np.sqrt)], {}),
        ([SplineTransformer()], {"tolerance": 1e-8, "noise": False}),
    ],
    ids=["a root at the least value", "knots with every digit"],
)
def test_a_curve_that_needs_somebodys_exact_value_is_refused(steps, options):
    with pytest.raises(pfe.InputError, match="would have to show the least or the greatest"):
        on_incomes(*steps, **options)


@pytest.mark.parametrize(
    "steps",
    [
        [FunctionTransformer(np.log)],
        [FunctionTransformer(np.log1p)],
        [FunctionTransformer(np.sqrt)],
        [FunctionTransformer(np.square)],
        [StandardScaler(), FunctionTransformer(np.abs)],
        [MinMaxScaler((0.2, 0.8)), FunctionTransformer(special.logit)],
    ],
    ids=str,
)
def test_the_range_of_a_column_under_a_function_is_shown_in_its_own_units(steps):
    _, model = on_incomes(*steps)
    low, high = model.encoder.ranges[0]
    assert low < INCOMES[:, 0].min() < INCOMES[:, 0].max() < high
    assert len(model.encode([[low, 2e4], [high, 2e4]])) == 2
    with pytest.raises(pfe.InputError):
        model.encode([[high * 1.002, 2e4]])


def test_log1p_takes_zero_and_an_error_gives_the_range():
    _, model = on_incomes(FunctionTransformer(np.log1p))
    assert len(model.encode([[0, 0]])) == 1
    with pytest.raises(pfe.InputError, match=r"outside the range from -0\.\d+ to \d+ "):
        model.encode([[1e30, 1]])
