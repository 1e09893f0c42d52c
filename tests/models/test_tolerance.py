"""A score is within the tolerance, or the model or the row is refused with the cause."""

import re

import numpy as np
import pytest
from people import people, pipeline
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

import pfe_framework as pfe

from_sklearn = pfe.LinearModel.from_sklearn
X, RISK = people()


def one_very_rich_person(income=5e7):
    dice = np.random.default_rng(0)
    x = np.c_[dice.lognormal(10, 0.5, 2000), dice.integers(18, 90, 2000)]
    x[0, 0] = income
    y = x[:, 0] / 10000 - x[:, 1] / 20 + dice.normal(size=2000) / 2 > 0
    return make_pipeline(RobustScaler(), LogisticRegression()).fit(x[1:], y[1:]), x


def nearly_equal_columns():
    dice = np.random.default_rng(0)
    x = dice.normal(100, 20, (300, 1)) + dice.normal(0, 0.01, (300, 2))
    return LinearRegression().fit(x, 100 * (x[:, 0] - x[:, 1])), x


def discriminant():
    x, y = datasets.load_breast_cancer(return_X_y=True)
    return LinearDiscriminantAnalysis().fit(x, y), x


def pixels():
    x, y = datasets.load_digits(return_X_y=True)
    return Ridge().fit(x, y), x


def outputs_of_unlike_sizes():
    x, y = datasets.load_iris(return_X_y=True)
    return Ridge().fit(x, np.outer(y, [1e-2, 0, 1])), x


def far_from_zero():
    x, y = datasets.load_iris(return_X_y=True)
    return Ridge().fit(x + 1e6, y + 1e8), x + 1e6


def scores_of(estimator, x):
    return (getattr(estimator, "decision_function", None) or estimator.predict)(x)


@pytest.mark.parametrize(
    "case",
    [
        one_very_rich_person,
        nearly_equal_columns,
        discriminant,
        pixels,
        outputs_of_unlike_sizes,
        far_from_zero,
    ],
)
@pytest.mark.parametrize("noise", [True, False])
def test_it_holds_to_the_corners_of_the_ranges(case, noise):
    estimator, x = case()
    model, dice = from_sklearn(estimator, x, noise=noise), np.random.default_rng(1)
    low, high = np.transpose(list(model.encoder.ranges.values()))
    inside = dice.uniform(low, high, (500, len(low)))
    inside = np.where((x % 1 == 0).all(axis=0), np.trunc(inside), inside)
    rows = np.concatenate([x, inside, np.where(dice.random(inside.shape) < 0.5, low, high)])
    decrypted = (model.encode(rows).astype(object) @ model.weights.T / model.scale).astype(float)
    errors = np.abs(decrypted - scores_of(estimator, rows).reshape(decrypted.shape))
    assert model.is_guaranteed
    assert errors.max() <= model.tolerance


@pytest.mark.parametrize("case", [discriminant, nearly_equal_columns, one_very_rich_person])
def test_the_bound_holds_at_the_corner_where_the_weights_all_err_one_way(case):
    estimator, x = case()
    model = from_sklearn(estimator, x, noise=False)
    low, high = np.transpose(list(model.encoder.ranges.values()))

    def errors(rows):
        return model.clear_scores(rows) - scores_of(estimator, rows)

    rises = errors(np.where(np.eye(len(low)), high, low)) > errors(low[None])
    worst = np.abs(errors(np.where([rises, ~rises], high, low))).max()
    assert model.error_bound / 10 < worst <= model.error_bound <= model.tolerance


def test_the_defaults():
    assert from_sklearn(pipeline().fit(X, RISK > 0), X).tolerance == 0.02
    estimator, x = outputs_of_unlike_sizes()
    least_spread = estimator.predict(x)[:, 0].std()
    assert from_sklearn(estimator, x).tolerance == pytest.approx(least_spread / 50)


def test_bits_make_the_default_finer_as_far_as_that_fits():
    estimator = pipeline().fit(X, RISK > 0)
    coarse, fine, finest = (from_sklearn(estimator, X, bits).tolerance for bits in (4, 14, 24))
    assert fine == pytest.approx(np.ptp(estimator.decision_function(X)) / 2**13)
    assert finest < fine < coarse == 0.02


def test_if_nothing_fits_the_least_tolerance_is_named():
    estimator, x = one_very_rich_person(5e9)
    with pytest.raises(pfe.InputError, match="outliers in the sample") as caught:
        from_sklearn(estimator, x)
    least, quick = map(float, re.search(r"=(\S+), and from (\S+)", str(caught.value)).groups())
    assert from_sklearn(estimator, x, tolerance=least).max_error <= least < quick
    with pytest.raises(pfe.InputError, match="cannot be kept within"):
        from_sklearn(estimator, x, tolerance=least / 1.5)


class SinglePrecision(Ridge):
    def predict(self, x):
        return super().predict(x).astype(np.float32)


def test_an_estimator_that_is_less_precise_than_the_tolerance():
    x, y = datasets.load_iris(return_X_y=True)
    with pytest.raises(pfe.InputError, match="own arithmetic is not that precise"):
        from_sklearn(SinglePrecision().fit(x, y), x, tolerance=1e-8)


@pytest.mark.parametrize(
    ("factor", "weight", "message"),
    [(1e307, 1e-307, "numbers that are too large"), (1, 1e-60, "too large or too small")],
)
def test_numbers_that_no_scale_suits(factor, weight, message):
    x = np.array([[1.0], [9]])
    estimator = LinearRegression(fit_intercept=False).fit(x, [1, 9])
    estimator.coef_ *= weight
    with pytest.raises(pfe.InputError, match=message):
        from_sklearn(estimator, x * factor)


def test_a_row_outside_the_sample_is_refused_until_ranges_take_it():
    dice = np.random.default_rng(0)
    x = np.c_[dice.normal(40000, 15000, 1000), np.zeros(1000)]  # a salary, and a rare bonus
    x[500::25, 1] = dice.uniform(1000, 30000, 20)
    estimator, row = LinearRegression().fit(x, x.sum(axis=1)), [40000.0, 25000.5]
    narrow = from_sklearn(estimator, x[:200])
    for call in (narrow.encode, narrow.clear_scores):
        with pytest.raises(pfe.InputError, match=r"x\[1\] is outside the range .* ranges="):
            call(row)
    wide = from_sklearn(estimator, x[:200], ranges={1: (0, 30000)})
    assert wide.clear_scores(row) == pytest.approx(65000.5, abs=wide.tolerance - wide.noise)


def test_whole_numbers_are_not_rounded_and_may_be_all_that_a_long_row_takes(cli):
    estimator, x = pixels()
    model = from_sklearn(estimator, x, tolerance=0.002)
    assert set(model.input_scales) == {1}
    with pytest.raises(pfe.InputError, match="has a fraction"):
        model.encode(x[0] + 0.5)
    pfe.save(model.encoder, "encoder.pfe")
    assert "whole numbers from -" in cli("inspect encoder.pfe").out


def test_a_short_row_takes_fractions_that_its_sample_lacks():
    estimator = pipeline().fit(X, RISK > 0)
    model, x = from_sklearn(estimator, X), X.assign(age=X.age + 0.4, visits=X.visits / 3)
    assert np.abs(model.clear_scores(x) - scores_of(estimator, x)).max() <= 0.02 - model.noise


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"tolerance": bad}, "above zero") for bad in (0, -1, np.nan, np.inf, "0.1", True)),
        ({"versions": 0}, "versions must be a whole number"),
        ({"noise": 0.5}, "True or False"),
        ({"ranges": [(0, 1)]}, "must map columns"),
        ({"ranges": {"city": (0, 1)}}, "no column of numbers"),
        *(({"ranges": {"age": bad}}, "two finite") for bad in (5, (9, 1), (0, np.inf), "19")),
    ],
    ids=str,
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(pfe.InputError, match=message):
        from_sklearn(pipeline().fit(X, RISK > 0), X, **options)


def test_one_outlier_does_not_make_the_default_useless():
    x = np.random.default_rng(0).normal(size=(1000, 5))
    estimator = Ridge().fit(x, x.sum(axis=1))
    usual = from_sklearn(estimator, x).tolerance
    x[0, 0] = 9999
    assert from_sklearn(estimator, x).tolerance < 1.1 * usual


def test_a_later_version_is_told_of_the_first_ones_tolerance():
    x = np.random.default_rng(0).normal(size=(100, 3))
    estimator = Ridge().fit(x, x.sum(axis=1))
    with pytest.raises(pfe.InputError, match=r"after= was made for tolerance=2\b"):
        from_sklearn(estimator, x, after=from_sklearn(estimator, x, tolerance=2))
