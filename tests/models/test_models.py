"""Fitted scikit-learn models, scored under encryption."""

import pickle
import sys

import numpy as np
import pytest
from sklearn import datasets, linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import pfe_framework as pfe

CANCER = datasets.load_breast_cancer(return_X_y=True, as_frame=True)  # features of many sizes
IRIS = datasets.load_iris(return_X_y=True)
NAMED_IRIS = IRIS[0], np.array(["setosa", "versicolor", "virginica"])[IRIS[1]]
DIABETES = datasets.load_diabetes(return_X_y=True, scaled=False)


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (make_pipeline(StandardScaler(), linear_model.LogisticRegression()), CANCER),
        (
            make_pipeline(StandardScaler(with_mean=False), linear_model.RidgeClassifier()),
            NAMED_IRIS,
        ),
        (make_pipeline(StandardScaler(with_std=False), linear_model.Ridge()), DIABETES),
        (linear_model.LinearRegression(fit_intercept=False), DIABETES),
        (linear_model.LinearRegression(), datasets.load_linnerud(return_X_y=True)),
    ],
)
def test_encrypted_scores_follow_the_estimator(opt, estimator, data):
    x, _ = data
    estimator.fit(*data)
    theirs = getattr(estimator, "decision_function", estimator.predict)(x)
    model = pfe.LinearModel.from_sklearn(estimator, x)
    rounding = np.abs(model.clear_scores(x) - theirs).max()
    assert model.max_error == pytest.approx(rounding + model.noise)
    assert 0.75 * model.tolerance < model.noise < model.max_error <= model.error_bound
    assert model.error_bound <= model.tolerance

    master, some = opt.setup(model.n), x[:: len(x) // 5]
    keys = pfe.loads(pfe.dumps(model.keygen(opt, master)))
    scores = pickle.loads(pickle.dumps(model)).decrypt(opt, keys, model.encrypt(opt, master, some))
    assert np.abs(scores - theirs[:: len(x) // 5]).max() <= model.max_error
    if model.classes is None:
        assert model.predict(scores).shape == estimator.predict(some).shape
    else:
        assert model.predict(scores).tolist() == estimator.predict(some).tolist()
        assert model.agreement > 0.99


def test_one_row_and_rows_far_outside_the_sample(opt):
    x, y = NAMED_IRIS
    model = pfe.LinearModel.from_sklearn(linear_model.RidgeClassifier().fit(x, y), x)
    master = opt.setup(model.n)
    keys = model.keygen(opt, master)
    assert keys.ids == ("setosa", "versicolor", "virginica")
    assert model.predict(model.decrypt(opt, keys, model.encrypt(opt, master, x[0]))) == "setosa"
    with pytest.raises(pfe.MismatchError):
        model.decrypt(opt, keys[0], model.encrypt(opt, master, x[:2]))
    with pytest.raises(pfe.InputError, match="outside the range"):
        model.encrypt(opt, master, x[0] * 1000)
    with pytest.raises(pfe.OutOfRangeError, match="The model's own bounds"):
        model.decrypt(opt, keys, model.encrypt(opt, master, x[0]), bounds=(5, 6))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVC(kernel="linear"), "not one linear function"),
        (SVC(kernel="linear", decision_function_shape="ovo"), "not one linear function"),
        (SVC(), "no coef_"),
        (make_pipeline(MinMaxScaler(clip=True), linear_model.Ridge()), "MinMaxScaler"),
    ],
)
def test_what_is_not_linear_is_refused(estimator, message):
    with pytest.raises(pfe.InputError, match=message):
        pfe.LinearModel.from_sklearn(estimator.fit(*IRIS), IRIS[0])


def test_bad_inputs_are_refused():
    x, y = CANCER
    estimator = linear_model.RidgeClassifier().fit(x, y)
    model = pfe.LinearModel.from_sklearn(estimator, x)
    assert np.array_equal(model.clear_scores(x.iloc[:, ::-1]), model.clear_scores(x))
    for rows in (np.ones(3), np.full(30, np.nan), ["text"] * 30):
        with pytest.raises(pfe.InputError):
            model.encode(rows)
    for sample, bits in ((x, 1), (x, 25), (x[:0], 8)):
        with pytest.raises(pfe.InputError):
            pfe.LinearModel.from_sklearn(estimator, sample, bits)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.preprocessing", None)
    with pytest.raises(pfe.PluginError, match=r"pip install 'pfe-framework\[models\]'"):
        pfe.LinearModel.from_sklearn(None, None)


def test_what_cannot_be_scored_is_refused():
    x, y = CANCER
    estimator = linear_model.RidgeClassifier().fit(x, y)
    model = pfe.LinearModel.from_sklearn(estimator, x)
    assert repr(model).startswith("<LinearModel, n=35, 1 keys")
    for error, message, call in (
        (pfe.InputError, "outside the range", lambda: model.clear_scores(x * 100)),
        (pfe.InputError, "NaN", lambda: model.predict([np.nan])),
        (
            pfe.MismatchError,
            "not clear which column",
            lambda: model.encode(x.iloc[:, [0, *range(30)]]),
        ),
    ):
        with pytest.raises(error, match=message):
            call()
    with pytest.raises(pfe.InputError, match="not fitted"):
        pfe.LinearModel.from_sklearn(make_pipeline(StandardScaler(), estimator), x)
