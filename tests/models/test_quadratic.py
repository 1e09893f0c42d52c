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
from pfe_framework._jobs.models import precision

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
    scores = model.decrypt(scheme, model.keygen(scheme, master, allow_disclosure=True), rows)
    assert 0 < np.abs(scores - model.clear_scores(x)).max() <= model.noise * (1 + 1e-9)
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
    score = getattr(estimator.fit(*data), "decision_function", None) or estimator.predict
    theirs = score(x)
    model = from_sklearn(estimator, x, tolerance=np.ptp(theirs) / 100)
    rounding = np.abs(model.clear_scores(x) - theirs).max()
    assert rounding + model.noise == pytest.approx(model.max_error)
    assert 0.75 * model.tolerance < model.noise < model.max_error <= model.tolerance
    assert np.abs(encrypted(scheme, model, x[:2]) - theirs[:2]).max() <= model.max_error
    if isinstance(x, np.ndarray):
        others = np.round(within(x)) if (x % 1 == 0).all() else within(x)
        sizes = np.abs(score(others)).reshape(len(others), -1).max(axis=1)
        others = others[sizes < min(np.abs(model.bounds)) - model.tolerance]
        errors = np.abs(model.clear_scores(others) - score(others)) + model.noise
        assert errors.max() <= min(model.error_bound, model.tolerance)
    if model.classes is not None:
        odds = model.predict_proba(model.clear_scores(x))
        assert np.abs(odds - estimator.predict_proba(x)).max() <= rounding / 2
        assert model.agreement > 0.99


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_default_tolerance_holds_in_any_unit(unit):
    x, y = DIABETES[0][:, 2:6], DIABETES[1] * unit
    estimator = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(x, y)
    model = from_sklearn(estimator, x)
    assert model.max_error <= model.tolerance == pytest.approx(estimator.predict(x).std() / 50)
    assert np.ptp(model.bounds) * model.scale < 2**48


def test_a_model_says_whether_its_tolerance_is_proved_or_measured(cli):
    estimator = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(*DIABETES)
    measured, proved = (from_sklearn(estimator, DIABETES[0], tolerance=t) for t in (1, 100))
    assert (measured.is_guaranteed, proved.is_guaranteed) == (False, True)
    with pytest.raises(pfe.OutOfRangeError, match="was not measured"):
        measured.clear_scores(within(DIABETES[0]))
    for model, words in ((measured, "as measured on its sample"), (proved, "for every row")):
        pfe.save(model, "model.pfe")
        assert words in cli("inspect model.pfe").out


def test_a_measured_rounding_is_checked_again_on_the_whole_sample(monkeypatch):
    estimator = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(*DIABETES)
    monkeypatch.setattr(precision, "_MARGIN", 0.05)  # as if the trial rows had been lucky
    with pytest.raises(pfe.InputError, match="one of the sample's rows"):
        from_sklearn(estimator, DIABETES[0])


def test_later_versions_score_the_same_ciphertexts(sgp):
    x, y = IRIS
    first = QuadraticDiscriminantAnalysis().fit(x[::2], y[::2])
    old = from_sklearn(first, x[::2], tolerance=10)
    master, estimator = sgp.setup(old.n), QuadraticDiscriminantAnalysis().fit(x, y)
    rows = old.encrypt(sgp, master.public_key, x[::50])
    new = pfe.loads(pfe.dumps(from_sklearn(estimator, x, tolerance=10, after=old)))
    keys = new.keygen(sgp, master, allow_disclosure=True)
    assert np.abs(new.decrypt(sgp, keys, rows) - estimator.decision_function(x[::50])).max() <= 10
    factored = from_factors(P, D, x, tolerance=30, after=new)
    scores = factored.decrypt(sgp, factored.keygen(sgp, master, allow_disclosure=True), rows)
    assert np.abs(scores - (x[::50] @ P.T) ** 2 @ D.T).max() <= factored.max_error
    assert pfe.loads(pfe.dumps(factored)).disclosure.versions == 3


@pytest.mark.parametrize("scheme", ["sgp", "bcfg"])
@pytest.mark.parametrize(("tolerance", "keeps_factors"), [(1, False), (200, True)])
def test_real_factors(scheme, tolerance, keeps_factors):
    model = from_factors(P, D, SAMPLE, classes=["no", "yes"], tolerance=tolerance)
    theirs = (SAMPLE @ P.T) ** 2 @ D.T
    assert (model.projection is not None) == keeps_factors
    assert np.abs(encrypted(scheme, model, SAMPLE[:2]) - theirs[:2]).max() <= tolerance
    labels = model.predict(theirs[:2])
    assert labels.tolist() == [["no", "yes"][i] for i in theirs[:2].argmax(axis=1)]
    others = within(SAMPLE)
    errors = np.abs(model.clear_scores(others) - (others @ P.T) ** 2 @ D.T) + model.noise
    assert errors.max() <= tolerance


@pytest.mark.parametrize("tolerance", [1, 200], ids=["dense", "factored"])
def test_each_key_adds_a_noise_column_of_its_own(sgp, tolerance):
    first = from_factors(P, D, SAMPLE, tolerance=tolerance)
    second = from_factors(P, D[::-1], SAMPLE, tolerance=tolerance, after=first)
    master, row = sgp.setup(first.n), first.encode(SAMPLE[0])
    encrypted_row = sgp.encrypt(master, row, encoded_by=first.encoder.fingerprint)
    added = [
        model.decrypt(sgp, model.keygen(sgp, master, allow_disclosure=True), encrypted_row)
        - model.clear_scores(SAMPLE[0])
        for model in (first, second)
    ]
    assert np.rint(np.ravel(added) * first.scale).tolist() == row[5:9].tolist()


def test_factors_of_any_size_and_with_names():
    sizes = np.array([1e-6, 0, 1e5])
    p = pd.DataFrame(P * sizes[:, None], columns=list("abcd"))
    d = D[0] / np.where(sizes, sizes, 1) ** 2
    x = pd.DataFrame(SAMPLE, columns=list("abcd"))[list("dcba")]
    model, theirs = from_factors(p, d, x, classes=[False, True]), (SAMPLE @ p.to_numpy().T) ** 2 @ d
    assert model.max_error <= theirs.std() / 50
    assert abs(encrypted("sgp", model, x.iloc[0]) - theirs[0]) <= model.max_error
    assert from_factors(P, 0 * D, SAMPLE[0], noise=False).max_error == 0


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
        (lambda: model.keygen(opt, opt.setup(model.n)), "needs a quadratic scheme, not opt"),
        (lambda: model.clear_scores(SAMPLE * 1e9), "outside the range"),
        (lambda: model.predict_proba([1, 2]), "no probabilities"),
    ):
        with pytest.raises(pfe.Error, match=message):
            call()
