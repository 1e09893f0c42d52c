"""Models of degree 2, with no scale or bounds chosen by hand."""

import numpy as np
import pandas as pd
import pytest
from people import NUMBERS, people, pipeline
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import pfe_framework as pfe

DIABETES = datasets.load_diabetes(return_X_y=True)
IRIS = datasets.load_iris(return_X_y=True)
X, RISK = people()
DICE = np.random.default_rng(0)
P, D, SAMPLE = DICE.normal(size=(3, 4)), DICE.normal(size=(2, 3)), DICE.normal(5, 2, (200, 4))
from_sklearn, from_factors = pfe.QuadraticModel.from_sklearn, pfe.QuadraticModel.from_factors


def within(x, count=2000):
    """Rows from all over the sample's ranges, whether or not they are like its own."""
    return np.random.default_rng(1).uniform(x.min(axis=0), x.max(axis=0), (count, x.shape[1]))


def encrypted(name, model, x):
    scheme, model = pfe.scheme(name, backend="blst"), pfe.loads(pfe.dumps(model))
    master = scheme.setup(model.n)
    rows = model.encoder.encrypt(scheme, master.public_key, x)
    scores = model.decrypt(scheme, model.keygen(scheme, master), rows)
    assert np.array_equal(scores, model.clear_scores(x))
    return scores


SQUARED = make_pipeline(SimpleImputer(), StandardScaler(), PolynomialFeatures(include_bias=False))


@pytest.mark.parametrize(
    ("scheme", "estimator", "data"),
    [
        ("sgp", make_pipeline(PolynomialFeatures(2), LinearRegression()), DIABETES),
        (
            "bcfg",
            make_pipeline(PolynomialFeatures(interaction_only=True), StandardScaler(), Ridge()),
            datasets.load_linnerud(return_X_y=True),
        ),
        ("sgp", make_pipeline(PCA(3), PolynomialFeatures(), SelectKBest(k=5), Ridge()), IRIS),
        ("bcfg", QuadraticDiscriminantAnalysis(), IRIS),
        ("sgp", QuadraticDiscriminantAnalysis(reg_param=0.1), (IRIS[0], IRIS[1] == 1)),
        ("sgp", pipeline(QuadraticDiscriminantAnalysis(reg_param=0.1)), (X, RISK > 0)),
        ("sgp", pipeline(make_pipeline(PolynomialFeatures(), Ridge())), (X, RISK)),
        (
            "bcfg",
            make_pipeline(
                make_column_transformer((SQUARED, NUMBERS), (OneHotEncoder(), ["city"])),
                LogisticRegression(),
            ),
            (X, RISK > 0),
        ),
        ("sgp", Ridge(), IRIS),
    ],
    ids=lambda _: "",
)
@pytest.mark.filterwarnings("ignore::UserWarning:sklearn", "ignore::RuntimeWarning:sklearn")
def test_it_follows_the_estimator_within_the_error_that_it_reports(scheme, estimator, data):
    x = data[0]
    model = from_sklearn(estimator.fit(*data), x)
    score = getattr(estimator, "decision_function", None) or estimator.predict
    theirs = score(x)
    assert model.max_error == pytest.approx(np.abs(model.clear_scores(x) - theirs).max())
    assert model.max_error < 0.002 * np.ptp(theirs)
    assert np.abs(encrypted(scheme, model, x[:2]) - theirs[:2]).max() <= model.max_error
    if isinstance(x, np.ndarray):
        others = model.clear_scores(within(x))
        assert np.abs(others - score(within(x))).max() <= model.error_bound
        assert model.bounds[0] <= others.min() <= others.max() <= model.bounds[1]
    if model.classes is not None:
        odds = model.predict_proba(model.clear_scores(x))
        assert np.abs(odds - estimator.predict_proba(x)).max() < 0.005
        assert model.agreement > 0.99


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_more_bits_give_less_error_and_bounds_that_can_still_be_searched(unit):
    x, y = DIABETES[0][:, 2:6], DIABETES[1] * unit
    estimator = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(x, y)
    models = [from_sklearn(estimator, x, bits) for bits in (6, 10, 14, 24)]
    errors = [model.max_error / unit for model in models]
    assert errors[0] > 8 * errors[1] > 64 * errors[2] == 64 * errors[3]
    assert errors[3] < 0.05
    assert all(np.ptp(model.bounds) * model.scale < 2**48 for model in models)


@pytest.mark.parametrize("bits", [8, 12, 14])
def test_a_refit_is_by_default_as_precise_as_its_encoder_and_no_slower_than_it_needs(bits):
    estimator = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(*DIABETES)
    old = from_sklearn(estimator, DIABETES[0], bits)
    new = from_sklearn(estimator, DIABETES[0], encoder=old.encoder)
    assert new.max_error < 1.5 * old.max_error
    assert new.scale < 16 * old.scale


def test_a_refit_with_a_wider_sample_has_a_bound_that_holds_for_it():
    x, y = DIABETES[0][:, 2:4], DIABETES[1]
    estimator = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(x, y)
    new = from_sklearn(estimator, x, encoder=from_sklearn(estimator, x / 30).encoder)
    assert new.max_error <= new.error_bound


def test_a_refit_scores_the_same_ciphertexts(sgp):
    x, y = IRIS
    old = from_sklearn(QuadraticDiscriminantAnalysis().fit(x[::2], y[::2]), x[::2])
    master, estimator = sgp.setup(old.n), QuadraticDiscriminantAnalysis().fit(x, y)
    rows = old.encrypt(sgp, master.public_key, x[::50])
    new = from_sklearn(estimator, x, encoder=old.encoder)
    assert new.predict(new.decrypt(sgp, new.keygen(sgp, master), rows)).tolist() == [0, 1, 2]
    with pytest.raises(pfe.MismatchError, match="different encoders"):
        sgp.decrypt(from_sklearn(estimator, x).keygen(sgp, master), rows)
    factored = from_factors(P, D, x, encoder=old.encoder)
    scores = factored.decrypt(sgp, factored.keygen(sgp, master), rows)
    assert np.abs(scores - (x[::50] @ P.T) ** 2 @ D.T).max() <= factored.max_error


@pytest.mark.parametrize("scheme", ["sgp", "bcfg"])
def test_real_factors(scheme):
    model, theirs = from_factors(P, D, SAMPLE, classes=["no", "yes"]), (SAMPLE @ P.T) ** 2 @ D.T
    assert model.max_error == pytest.approx(np.abs(model.clear_scores(SAMPLE) - theirs).max())
    assert model.max_error < 0.01 * np.ptp(theirs)
    assert (model.projection.shape, model.weights.shape) == ((3, 5), (2, 3))
    labels = model.predict(encrypted(scheme, model, SAMPLE[:2]))
    assert labels.tolist() == [["no", "yes"][i] for i in theirs[:2].argmax(axis=1)]
    others = within(SAMPLE)
    assert np.abs(model.clear_scores(others) - (others @ P.T) ** 2 @ D.T).max() <= model.error_bound


def test_factors_of_any_size_and_with_names():
    sizes = np.array([1e-6, 0, 1e5])
    p = pd.DataFrame(P * sizes[:, None], columns=list("abcd"))
    d = D[0] / np.where(sizes, sizes, 1) ** 2
    x = pd.DataFrame(SAMPLE, columns=list("abcd"))[list("dcba")]
    model, theirs = from_factors(p, d, x, classes=[False, True]), (SAMPLE @ p.to_numpy().T) ** 2 @ d
    assert model.max_error < 0.01 * np.ptp(theirs)
    assert abs(encrypted("sgp", model, x.iloc[0]) - theirs[0]) <= model.max_error
    assert from_factors(P, 0 * D, SAMPLE[0]).max_error == 0


def test_a_score_that_is_rounded_away_gets_a_warning():
    with pytest.warns(UserWarning, match="every weight of score 1 to zero"):
        from_factors(P, D * [[1], [1e-9]], SAMPLE)
    estimator = Ridge().fit(IRIS[0], np.outer(IRIS[1], [1e-4, 0, 1]))
    with pytest.warns(UserWarning, match="every weight of score 0 to zero"):
        pfe.LinearModel.from_sklearn(estimator, IRIS[0])
    assert pfe.LinearModel.from_sklearn(estimator, IRIS[0], 18).weights[0, :-1].any()


def test_what_is_refused(opt, sgp):
    x, y = IRIS
    model, squares = from_factors(P, D, SAMPLE), PolynomialFeatures
    twice = make_pipeline(squares(), StandardScaler(), squares(), Ridge()).fit(x[:, :1], y)
    wide = np.eye(2, 4096)
    for call, message in (
        (lambda: from_sklearn(make_pipeline(squares(3), Ridge()).fit(x, y), x), "of degree 3"),
        (lambda: from_sklearn(twice, x[:, :1]), "PolynomialFeatures multiplies products"),
        (lambda: from_sklearn(Ridge().fit(wide, [0, 1]), wide), "from_factors"),
        (
            lambda: pfe.LinearModel.from_sklearn(QuadraticDiscriminantAnalysis().fit(x, y), x),
            "QuadraticDiscriminantAnalysis is not linear; use QuadraticModel",
        ),
        (lambda: from_factors(P, D.T, SAMPLE), r"D must have the shape \(3,\) or \(k, 3\)"),
        (lambda: from_factors(P[:0], D, SAMPLE), "P is empty"),
        (lambda: from_factors(P * np.nan, D, SAMPLE), r"P\[0, 0\] is missing"),
        (lambda: from_factors(P, D, SAMPLE[:, 1:]), r"sample must have the shape \(m, 4\)"),
        (lambda: from_factors(P, D, SAMPLE * 1e200), "too large"),
        (lambda: from_factors(P, D, SAMPLE, classes=range(3)), "must list 2 labels"),
        (lambda: model.keygen(opt, opt.setup(5)), "needs a quadratic scheme, not opt"),
        (lambda: model.clear_scores(SAMPLE * 1e9), "int64"),
        (lambda: model.predict_proba([1, 2]), "no probabilities"),
    ):
        with pytest.raises(pfe.Error, match=message):
            call()
