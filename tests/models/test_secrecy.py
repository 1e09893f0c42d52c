"""What an analyst who has the model, its keys and the rows can work out."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from people import people, pipeline
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pfe_framework as pfe
from forging import rewrite
from pfe_framework import stream

from_sklearn = pfe.LinearModel.from_sklearn
X, RISK = people(600)
RARELY = 1e-9  # the chance that a test of randomness fails by bad luck


@pytest.fixture(scope="module")
def als():
    return pfe.scheme("als", backend="blst")


@pytest.fixture(scope="module")
def versions():
    first = from_sklearn(pipeline().fit(X[:300], RISK[:300] > 0), X[:300])
    return first, from_sklearn(pipeline().fit(X, RISK > 0), X, after=first)


def steps(model, scores):
    return np.rint(scores * model.scale).astype(np.int64)


def test_a_thousand_rows_fit_the_median_patient_of_the_guide(als):
    study, progress = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    x = pd.DataFrame({"age": study.age, "pressure": study.bp, "sugar": study.s6})
    x["weight"] = pd.cut(study.bmi, [0, 25, 30, 99], labels=["normal", "over", "obese"]).astype(str)
    x.loc[::11, "pressure"] = np.nan
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "pressure", "sugar"]),
        (OneHotEncoder(), ["weight"]),
    )
    estimator = make_pipeline(columns, LogisticRegression())
    model = from_sklearn(estimator.fit(x[:200], (progress > progress.median())[:200]), x[:200])
    master = als.setup(model.n)
    rows = model.encoder.encrypt(als, master.public_key, x[200:])
    scores = model.decrypt(als, model.keygen(als, master), rows)

    # The analyst scores every mixture of values that real patients have, and knows the noise.
    usual = x.iloc[1].to_dict()
    plausible = base = model.clear_scores(usual)
    for name in x:
        changed = model.clear_scores([usual | {name: value} for value in x[name].unique()])
        plausible = np.add.outer(plausible, changed - base)
    ranked = np.sort(plausible, axis=None)
    fitting = ranked.searchsorted(scores + model.noise) - ranked.searchsorted(scores - model.noise)
    assert np.median(fitting) >= 1000
    assert model.disclosure.candidates <= np.median(fitting)


def test_low_digits_are_uniform_and_two_versions_have_independent_noise(als, versions):
    master, same_row = als.setup(versions[0].n), X.iloc[[7] * 640]
    rows, noises = versions[0].encrypt(als, master.public_key, same_row), []
    for model in versions:
        scores = steps(model, model.decrypt(als, model.keygen(als, master), rows))
        assert stats.chisquare(np.bincount(scores % 32, minlength=32)).pvalue > RARELY
        noise = (scores - steps(model, model.clear_scores(same_row))) / (model.noise * model.scale)
        assert stats.kstest(noise, stats.uniform(-1, 2).cdf).pvalue > RARELY
        noises.append((scores % 4, np.floor(2 * noise + 2).astype(int)))
    for first, second in itertools.product(*noises):
        assert stats.chisquare(np.bincount(4 * first + second, minlength=16)).pvalue > RARELY


@pytest.mark.parametrize("seed", range(4))
def test_monthly_retraining_is_refused_before_least_squares_finds_a_column(als, seed):
    dice = np.random.default_rng(seed)
    x = dice.normal(size=(6000, 6)) @ (np.eye(6) + dice.normal(0, 0.1 * seed, (6, 6)))
    x[:, 0] = np.exp(10 + x[:, 0] / 3)
    weights = dice.choice([-1, 1], 6) * dice.uniform(0.4, 0.8, 6) / x.std(axis=0)
    y = (x - x.mean(axis=0)) @ weights + dice.logistic(size=len(x)) > 0
    estimator, applicants = make_pipeline(StandardScaler(), LogisticRegression()), x[-1200:]
    model = from_sklearn(estimator.fit(x[:400], y[:400]), x[:400], versions=12)
    master, rows, seen = als.setup(model.n), model.encode(applicants), [np.ones(len(applicants))]

    def issue_a_year_of_keys(model):
        for month in (slice(start, start + 400) for start in range(400, 4800, 400)):
            model.keygen(als, master)
            seen.append(rows @ model.weights[0] / model.scale)  # as decrypt would give them
            model = from_sklearn(estimator.fit(x[month], y[month]), x[month], after=model)

    with pytest.raises(pfe.PolicyError, match="earlier version"):
        issue_a_year_of_keys(model)
    known = np.transpose(seen)
    residuals = applicants - known @ np.linalg.lstsq(known, applicants)[0]
    assert len(seen) > 2
    assert (residuals.std(axis=0) / applicants.std(axis=0)).min() >= 0.1


def test_a_refusal_names_a_tolerance_that_would_do(als):
    x, y = load_iris(return_X_y=True)
    estimator = LogisticRegression(max_iter=999).fit(x, y)
    model = from_sklearn(estimator, x)
    master = als.setup(model.n)
    with pytest.raises(pfe.PolicyError, match=r"plausible row.*allow_disclosure=True") as caught:
        model.keygen(als, master)
    named = float(re.search(r"tolerance=(\S+)", str(caught.value))[1])
    assert len(from_sklearn(estimator, x, tolerance=named).keygen(als, master)) == 3
    assert from_sklearn(estimator, x, tolerance=named / 2).disclosure.is_too_much
    assert len(model.keygen(als, als.setup(model.n), allow_disclosure=True)) == 3
    with pytest.raises(pfe.InputError, match="True or False"):
        model.keygen(als, master, allow_disclosure="no")


def test_keys_that_hide_their_weights_are_not_refused(opt):
    x, y = load_iris(return_X_y=True)
    model = from_sklearn(LogisticRegression(max_iter=999).fit(x, y), x)
    assert model.disclosure.is_too_much
    assert len(model.keygen(opt, opt.setup(model.n))) == 3


def test_a_score_that_is_mostly_a_category_gives_it_away():
    """No line through the scores tells the middle city, but their clusters do."""
    x = X.fillna({"city": "Oslo"})
    y = x.city.map({"Oslo": 0, "Lima": 10, "Pune": 20, "Graz": 30}) + RISK / 9
    left = from_sklearn(pipeline(Ridge()).fit(x, y), x).disclosure.spread_left
    assert left["city"] < 0.1 < left["age"]


def test_a_version_that_drops_a_column_gives_it_away():
    x = np.random.default_rng(0).normal(size=(500, 9))
    first = from_sklearn(LinearRegression().fit(x, x.sum(axis=1)), x)
    fewer = make_pipeline(make_column_transformer(("passthrough", slice(8))), LinearRegression())
    second = from_sklearn(fewer.fit(x, x[:, :8].sum(axis=1)), x, after=first)
    assert second.disclosure.spread_left[8] < 0.1 < first.disclosure.spread_left[8]


def test_columns_without_weight_hide_nothing():
    dice = np.random.default_rng(0)
    x = np.c_[dice.integers(0, 4, (500, 3)), dice.normal(size=(500, 20))]
    estimator = LinearRegression().fit(x, x[:, :3] @ [1, 1.13, 1.31])
    estimator.coef_[3:] = 0
    assert from_sklearn(estimator, x).disclosure.candidates < 16


def test_one_outlier_does_not_decide_the_estimate():
    x = np.random.default_rng(0).normal(size=(500, 3))
    estimator = LinearRegression().fit(x, x.sum(axis=1))
    x[0, 0] = 1e3
    assert not from_sklearn(estimator, x, tolerance=0.04).disclosure.is_too_much


def test_with_several_owners_only_one_part_of_the_noise_counts():
    estimator = pipeline().fit(X, RISK > 0)
    owners = [["age", "city"], ["income", "plan", "visits"]]
    one, two = from_sklearn(estimator, X), from_sklearn(estimator, X, owners=owners)
    assert two.noise == pytest.approx(one.noise)
    assert two.disclosure.candidates == pytest.approx(one.disclosure.candidates / 2, rel=0.1)


def test_an_encoder_has_noise_for_so_many_versions():
    estimator = pipeline().fit(X, RISK > 0)
    second = from_sklearn(estimator, X, after=from_sklearn(estimator, X, versions=2))
    with pytest.raises(pfe.PolicyError, match="no noise left"):
        from_sklearn(estimator, X, after=second)
    with pytest.raises(pfe.InputError, match="lower versions="):
        from_sklearn(estimator, X, versions=2**20)


@pytest.mark.parametrize("name", ["als", "opt"])
def test_two_keys_never_share_a_noise_column(versions, name):
    scheme, (first, second) = pfe.scheme(name), versions
    rival = from_sklearn(pipeline().fit(X[300:], RISK[300:] > 0), X, after=first)
    master = scheme.setup(first.n)
    for model in (second, first, second):
        model.keygen(scheme, master)
    with pytest.raises(pfe.PolicyError, match="already has keys for another model"):
        rival.keygen(scheme, master)
    rival.keygen(scheme, scheme.setup(first.n))
    rival.keygen(scheme, master, allow_disclosure=True)
    second.keygen(scheme, master)  # the same keys again show nothing new


def test_retraining_without_after_is_refused_even_without_noise(als):
    x = np.random.default_rng(0).normal(size=(400, 30))
    first, second = (
        from_sklearn(Ridge().fit(x, x[:, some].sum(axis=1)), x, noise=False)
        for some in (slice(20), slice(10, 30))
    )
    first.keygen(als, master := als.setup(first.n))
    with pytest.raises(pfe.PolicyError, match="with after="):
        second.keygen(als, master)


def test_keys_that_could_not_be_made_use_no_noise_up(als, versions):
    master = als.setup(versions[0].n)
    with pytest.raises(pfe.ShapeError):
        versions[0].keygen(als, master, ids=["one", "too many"])
    assert from_sklearn(pipeline().fit(X, RISK > 0), X).keygen(als, master)


def test_a_row_with_an_id_always_gets_the_same_noise(als, versions, monkeypatch, tmp_path):
    model, row = versions[0], X.iloc[7].to_dict()
    public = als.setup(model.n).public_key

    def noise(row, key=public, name="ann"):
        return model.encoder.encode(row, key=key, ids=name)[-4:].tolist()

    first = noise(row)
    assert (
        model.encoder.encode([X.iloc[8].to_dict(), row], key=public, ids=[1, "ann"])[
            1, -4:
        ].tolist()
        == first
    )
    others = [
        noise(row, name="bo"),
        noise(row | {"visits": 9}),
        noise(row, als.setup(3).public_key),
    ]
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path / "another owner's"))
    assert all(other != first for other in [*others, noise(row)])
    with pytest.raises(pfe.InputError, match="also needs key="):
        model.encoder.encode(row, ids="ann")


def test_a_secret_key_needs_no_ledger_for_steady_noise(opt, versions, ledger):
    model = versions[0]
    master = opt.setup(model.n)
    first, second = (model.encoder.encode(X[:3], key=master, ids=range(3)) for _ in range(2))
    assert np.array_equal(first, second)
    assert not ledger.exists()


@pytest.mark.parametrize("name", ["als", "opt"])
@pytest.mark.parametrize("y", [np.digitize(RISK, [-1, 1]), np.c_[RISK, X.visits, -RISK]])
def test_keys_in_another_order_are_refused(name, y):
    scheme = pfe.scheme(name)
    model = from_sklearn(pipeline(None if y.ndim == 1 else Ridge()).fit(X, y), X, tolerance=1)
    master = scheme.setup(model.n)
    keys, rows = (
        pfe.loads(pfe.dumps(model.keygen(scheme, master))),
        model.encrypt(scheme, master, X[:2]),
    )
    assert model.decrypt(scheme, keys[[0, 1, 2]], rows).shape == (2, 3)
    with pytest.raises(pfe.MismatchError, match="not in the order"):
        model.decrypt(scheme, keys[[2, 0, 1]], rows)


def test_hidden_keys_without_a_mark_are_taken_only_on_the_callers_word(opt, versions):
    model = versions[0]
    master = opt.setup(model.n)
    keys = opt.keygen(master, model.weights / model.scale, scale=model.scale)
    rows = stream.encrypt(opt, master, [model.encode(X[:2])])
    with pytest.raises(pfe.MismatchError, match="another model's"):
        model.decrypt(opt, keys, rows)
    scores = model.decrypt(opt, keys, rows, assume_fit=True)
    assert scores == pytest.approx(model.clear_scores(X[:2]), abs=model.noise)


def test_a_request_carries_only_a_valid_estimate():
    dmcfe = pfe.scheme("dmcfe")
    roster = dmcfe.roster([dmcfe.join(1).card for _ in range(2)])
    request = dmcfe.request(
        roster, [1, 1], scope="", disclosure=pfe.Disclosure(99.0, {"a": 0.5, "b": 0.2})
    )
    assert pfe.loads(pfe.dumps(request)).disclosure == pfe.Disclosure(99.0, {"b": 0.2})
    with pytest.raises(pfe.FormatError, match="estimate of disclosure"):
        pfe.loads(rewrite(request, candidates=float("nan")))
    with pytest.raises(pfe.InputError, match="that of a model"):
        dmcfe.request(roster, [1, 1], scope="", disclosure=99)


def test_columns_that_hardly_matter_do_not_hide_the_others():
    dice = np.random.default_rng(0)
    answers = dice.integers(2, size=(3000, 14))
    targets = answers @ dice.normal(size=(14, 3)) + dice.normal(0, 0.3, (3000, 3))
    x = np.hstack([answers, dice.normal(50, 10, (3000, 2))])
    assert from_sklearn(LinearRegression().fit(x, targets), x).disclosure.candidates < 16


def test_a_column_that_repeats_another_adds_no_candidates():
    dice = np.random.default_rng(0)
    x = dice.integers([18, 0, 0, 0], [90, 12, 4, 2], (2000, 4))
    targets = (x / x.std(axis=0)) @ dice.normal(size=(4, 2))
    with_birth_year = np.column_stack([x, 2026 - x[:, 0]])
    model = from_sklearn(Ridge().fit(with_birth_year, targets), with_birth_year)
    assert model.disclosure.candidates < 4


def test_a_models_bounds_do_not_tell_the_extreme_rows_scores():
    x = np.random.default_rng(0).normal(size=(200, 3))
    moved = x.copy()
    moved[np.abs(x).sum(axis=1).argmax()] *= 1.0001
    P, d = np.eye(3), [1, 1, 1]
    one, other = (pfe.QuadraticModel.from_factors(P, d, s, tolerance=0.01) for s in (x, moved))
    assert one.bounds == other.bounds


def test_the_refusal_of_a_table_of_few_rows_offers_no_tolerance(als):
    x = np.random.default_rng(0).integers(2, size=(500, 3))
    model = from_sklearn(LinearRegression().fit(x, x @ [1, 2, 4]), x, tolerance=50)
    with pytest.raises(pfe.PolicyError, match=r"about \d plausible rows\. No tolerance helps"):
        model.keygen(als, als.setup(model.n))


def test_a_rival_model_is_named_before_its_disclosure(als, versions):
    master = als.setup(versions[0].n)
    versions[0].keygen(als, master)
    rival = from_sklearn(pipeline().fit(X, RISK > 0), X, tolerance=1e-5)
    with pytest.raises(pfe.PolicyError, match="already has keys for another model"):
        rival.keygen(als, master)


def test_a_ledger_in_memory_lasts_as_long_as_the_process(als, versions, monkeypatch):
    monkeypatch.setenv("PFE_LEDGER", ":memory:")
    model = versions[0]
    public = als.setup(model.n).public_key
    first, again = (model.encoder.encode(X[:1], key=public, ids=["a"]) for _ in range(2))
    assert first.tolist() == again.tolist()
