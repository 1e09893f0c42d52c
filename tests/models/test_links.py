"""Estimators that are a linear function followed by a link or a rescaling."""

import warnings

import numpy as np
import pytest
from scipy import special
from sklearn import ensemble, linear_model, model_selection, multioutput, naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import pfe_framework as pfe

DICE = np.random.default_rng(0)
X, UNSEEN = DICE.uniform(1, 5, (300, 4)), DICE.uniform(0, 6, (100, 4))
SIGNAL = (X - 3) @ [[0.5, 0.1], [-0.3, 0.4], [0.2, -0.4], [0.1, 0.2]] + DICE.normal(
    0, 0.3, (300, 2)
)
POSITIVE = np.exp(SIGNAL)
TWO, THREE = SIGNAL[:, 0] > 0, np.array(["a", "b", "c"])[np.digitize(SIGNAL[:, 0], [-0.4, 0.4])]


def converted(estimator, y, **options):
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(X, y)
    return pfe.loads(pfe.dumps(pfe.LinearModel.from_sklearn(estimator, X, **options)))


def on_targets(regressor=None, **how):
    return TransformedTargetRegressor(regressor or Ridge(), check_inverse=False, **how)


def logarithm():
    return FunctionTransformer(np.log, np.exp, check_inverse=False)


REGRESSORS = {
    "poisson": (PoissonRegressor(), POSITIVE[:, 0]),
    "gamma": (make_pipeline(StandardScaler(), linear_model.GammaRegressor()), POSITIVE[:, 0]),
    "tweedie": (linear_model.TweedieRegressor(power=1.5), POSITIVE[:, 0]),
    "several counts": (multioutput.MultiOutputRegressor(PoissonRegressor()), POSITIVE),
    "scaled target": (on_targets(transformer=StandardScaler()), 50 + POSITIVE[:, 0]),
    "scaled targets": (on_targets(transformer=MinMaxScaler()), POSITIVE * [1, 3]),
    "log": (on_targets(func=np.log, inverse_func=np.exp), POSITIVE),
    "log10": (on_targets(func=np.log10, inverse_func=lambda s: 10**s), POSITIVE[:, 0]),
    "log1p": (on_targets(func=np.log1p, inverse_func=np.expm1), POSITIVE[:, 0]),
    "root": (on_targets(func=np.sqrt, inverse_func=np.square), POSITIVE[:, 0]),
    "logit": (on_targets(func=special.logit, inverse_func=special.expit), special.expit(SIGNAL)),
    "log, scaled": (on_targets(transformer=make_pipeline(logarithm(), StandardScaler())), POSITIVE),
    "partial least squares": (PLSRegression(), SIGNAL),
    "ransac": (linear_model.RANSACRegressor(random_state=0), SIGNAL[:, 0]),
    "bagging": (ensemble.BaggingRegressor(Ridge(), 3, random_state=0), SIGNAL[:, 0]),
    "chain": (multioutput.RegressorChain(Ridge()), SIGNAL),
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_predictions_are_the_estimators(name):
    estimator, y = REGRESSORS[name]
    model = converted(estimator, y, tolerance=1e-3)
    ours, theirs = model.predict(model.clear_scores(UNSEEN)), estimator.predict(UNSEEN)
    assert ours.shape == theirs.shape
    assert np.allclose(ours, theirs, rtol=1e-3, atol=1e-3)
    with pytest.raises(pfe.InputError, match="has no probabilities"):
        model.predict_proba(model.clear_scores(X))


def calibrated(**options):
    return CalibratedClassifierCV(LinearSVC(random_state=0), **{"ensemble": False} | options)


CLASSIFIERS = {
    "calibrated": (calibrated(), TWO),
    "calibrated, three classes": (make_pipeline(StandardScaler(), calibrated()), THREE),
    "naive bayes": (naive_bayes.MultinomialNB(), TWO),
    "naive bayes, three classes": (naive_bayes.MultinomialNB(), THREE),
    "several labels": (OneVsRestClassifier(LogisticRegression()), SIGNAL > 0),
    "several outputs": (
        multioutput.MultiOutputClassifier(LogisticRegression()),
        np.where(SIGNAL > 0, ["yes", "up"], ["no", "down"]),
    ),
}
if "temperature" in CalibratedClassifierCV.__doc__:
    CLASSIFIERS["temperature"] = calibrated(method="temperature"), TWO
    CLASSIFIERS["temperature, three classes"] = calibrated(method="temperature"), THREE


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_labels_and_probabilities_are_the_estimators(name):
    estimator, y = CLASSIFIERS[name]
    model = converted(estimator, y, tolerance=1e-3)
    scores, theirs = model.clear_scores(UNSEEN), estimator.predict_proba(UNSEEN)
    theirs = np.transpose([one[:, 1] for one in theirs]) if isinstance(theirs, list) else theirs
    assert np.abs(model.predict_proba(scores) - theirs).max() < 1e-3
    assert np.array_equal(model.predict(scores), estimator.predict(UNSEEN))


class Cautious(LogisticRegression):
    def predict(self, x):
        return self.decision_function(x) > 1


class Capped(Ridge):
    def predict(self, x):
        return np.minimum(super().predict(x), 1)


class Doubled(Ridge):
    def predict(self, x):
        return np.c_[super().predict(x), super().predict(x)]


class Unsure(naive_bayes.MultinomialNB):
    def predict_proba(self, x):
        return np.full((len(x), 2), 0.5)


REFUSED = {
    "its own threshold": (Cautious(), TWO, "does not choose the class with the highest score"),
    "a cap": (Capped(), SIGNAL[:, 0], "predictions of this Capped are not one linear function"),
    "more outputs": (Doubled(), SIGNAL[:, 0], "not one linear function"),
    "a tree": (DecisionTreeRegressor(), SIGNAL[:, 0], "does not act as a linear function"),
    "a vote": (ensemble.RandomForestClassifier(3), THREE, "does not act as a linear function"),
    "other probabilities": (Unsure(), TWO, "no known link"),
    "isotonic": (calibrated(method="isotonic"), TWO, "'isotonic', which is no known link"),
    "an ensemble": (calibrated(ensemble=True), TWO, "averages the probabilities of 5 models"),
    "ranks": (on_targets(transformer=QuantileTransformer()), POSITIVE, "cannot undo"),
    "outputs of three classes": (
        multioutput.MultiOutputClassifier(LogisticRegression()),
        np.c_[THREE, THREE],
        "a model for each output",
    ),
}
if hasattr(model_selection, "FixedThresholdClassifier"):
    REFUSED["a fixed threshold"] = (
        model_selection.FixedThresholdClassifier(LogisticRegression(), threshold=0.5001),
        TWO,
        "a threshold of its own",
    )


@pytest.mark.parametrize("name", REFUSED)
def test_an_estimator_that_a_model_cannot_follow_is_refused_with_the_reason(name):
    estimator, y, message = REFUSED[name]
    with pytest.raises(pfe.InputError, match=message):
        converted(estimator, y)
