"""Encrypting once and retraining later, by parties who share only files."""

import dataclasses
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from people import NUMBERS, TEXTS, people, pipeline
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pfe_framework as pfe

X, RISK = people(600)
CANCER = load_breast_cancer(return_X_y=True)
OWNERS = [["plan", "age"], ["note", "visits", "income"], ["city"]]
STORED = Path(__file__).parents[1] / "release-2"
from_sklearn = pfe.LinearModel.from_sklearn


@pytest.fixture(scope="module")
def als():
    return pfe.scheme("als", backend="blst")


WITHOUT = "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'scipy', 'pandas']))\n"
OWNER = """
import csv, pfe_framework as pfe
rows, key = list(csv.DictReader(open("people.csv"))), pfe.load("public.pfe")
pfe.save(pfe.load("encoder.pfe").encrypt(pfe.scheme("als"), key, rows), "rows.pfe")
"""
ANALYST = """
import numpy as np, pfe_framework as pfe
for name in ("first", "second"):
    model, keys = pfe.load(name + ".pfe"), pfe.load(name + "-keys.pfe")
    np.save(name, model.predict_proba(model.decrypt(pfe.scheme("als"), keys, pfe.load("rows.pfe"))))
"""


def test_three_folders_and_a_refit(als, python, tmp_path):
    owner, analyst = tmp_path / "owner", tmp_path / "analyst"
    owner.mkdir()
    analyst.mkdir()
    first = pipeline(strategy="mean").fit(X[:200], RISK[:200] > 0)
    second = pipeline(strategy="mean").fit(X, RISK > 0)
    imputers = [one[0].named_transformers_["numbers"][0] for one in (first, second)]
    assert (imputers[0].statistics_ != imputers[1].statistics_).all()
    model = from_sklearn(first, X[:200])
    master, rows = als.setup(model.n), people(40, seed=5)[0]
    assert rows[["age", "income", "city"]].isna().any().all()

    pfe.save(master.public_key, owner / "public.pfe")
    pfe.save(model.encoder, owner / "encoder.pfe")
    rows.to_csv(owner / "people.csv")
    python("-c", WITHOUT + OWNER, cwd=owner)
    shutil.copy(owner / "rows.pfe", analyst)

    newer = from_sklearn(second, X, after=pfe.loads(pfe.dumps(model)))
    for name, one in (("first", model), ("second", newer)):
        pfe.save(one, analyst / f"{name}.pfe")
        pfe.save(one.keygen(als, master), analyst / f"{name}-keys.pfe")
    python("-c", WITHOUT + ANALYST, cwd=analyst)
    for name, estimator in (("first", first), ("second", second)):
        odds = np.load(analyst / f"{name}.npy")
        assert np.abs(odds - estimator.predict_proba(rows)).max() <= 0.005


def cancer(count):
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    return estimator.fit(CANCER[0][:count], CANCER[1][:count]), CANCER[0][:count]


def test_a_refit_is_refused_unless_it_comes_after_the_first(opt):
    old, (estimator, sample) = from_sklearn(*cancer(200)), cancer(569)
    master, x = opt.setup(old.n), CANCER[0][:3]
    rows, new = old.encrypt(opt, master, x), from_sklearn(estimator, sample)
    old_keys, keys = old.keygen(opt, master), new.keygen(opt, master, allow_disclosure=True)
    for call in (
        lambda: opt.decrypt(keys, rows),
        lambda: new.decrypt(opt, keys, rows),
        lambda: new.decrypt(opt, keys, rows, assume_fit=True),
        lambda: old.decrypt(opt, keys, rows),
        lambda: new.decrypt(opt, old_keys, rows),
    ):
        with pytest.raises(pfe.MismatchError, match="different encoders"):
            call()

    kept = from_sklearn(estimator, sample, after=old)
    assert kept.encoder == old.encoder
    scores = kept.decrypt(opt, kept.keygen(opt, master, allow_disclosure=True), rows)
    assert np.abs(scores - estimator.decision_function(x)).max() <= kept.max_error <= 0.02
    with pytest.raises(pfe.MismatchError, match="another model's"):
        kept.decrypt(opt, old_keys, rows)


def test_keys_that_show_other_weights_are_refused_even_at_the_same_scale(als):
    model = from_sklearn(*cancer(200))
    mirrored, master = dataclasses.replace(model, weights=-model.weights), als.setup(model.n)
    rows = model.encrypt(als, master.public_key, CANCER[0][:2])
    with pytest.raises(pfe.MismatchError, match="another model's"):
        model.decrypt(als, mirrored.keygen(als, master), rows)


def test_a_refit_may_use_other_steps_and_fewer_columns(als):
    old = from_sklearn(pipeline().fit(X, RISK > 0), X)
    x = X.rename(columns=str.upper)
    hot = OneHotEncoder(drop="first", handle_unknown="ignore")
    steps = make_column_transformer((hot, ["PLAN"]), (SimpleImputer(), ["INCOME"]))
    estimator = make_pipeline(steps, Ridge()).fit(x[["PLAN", "INCOME"]], RISK)
    new = from_sklearn(estimator, x, after=old)
    master = als.setup(old.n)
    keys = new.keygen(als, master, allow_disclosure=True)
    scores = new.decrypt(als, keys, old.encrypt(als, master.public_key, X[:5]))
    assert np.abs(scores - estimator.predict(x[["PLAN", "INCOME"]][:5])).max() <= new.tolerance
    assert set(new.disclosure.spread_left) == {*NUMBERS, *TEXTS}
    assert from_sklearn(estimator, x[["PLAN", "INCOME"]], after=old).disclosure is None


def test_ranges_leave_room_for_a_column_that_will_grow():
    """In the first rows nobody had gained anything."""
    dice = np.random.default_rng(0)
    x = np.column_stack([dice.normal(size=600), dice.integers(0, 50_000, 600)])
    x[:200, 1] = 0
    y = x[:, 0] + x[:, 1] / 2e4 + dice.normal(size=600) > 0.5
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    ranges = {1: (0, 60_000)}
    old = from_sklearn(estimator.fit(x[:200], y[:200]), x[:200], ranges=ranges)
    new = from_sklearn(estimator.fit(x, y), x, after=old, ranges=ranges, versions=4, noise=True)
    assert np.abs(new.clear_scores(x) - estimator.decision_function(x)).max() <= 0.02 - new.noise


def refit(old, new, sample=None):
    """Each is a pipeline and its rows."""
    exact = {"tolerance": 1e-6, "noise": False}
    first = from_sklearn(old[0].fit(old[1], RISK[: len(old[1])]), old[1], **exact)
    estimator = new[0].fit(new[1], RISK[: len(new[1])])
    return from_sklearn(estimator, new[1] if sample is None else sample, after=first, **exact)


def one_hot(x, unknown="error"):
    return make_pipeline(OneHotEncoder(handle_unknown=unknown), Ridge()), x


CITIES = X[["city"]].dropna()
FEWER, VISITS = CITIES[CITIES.city != "Graz"], X[["visits"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (one_hot(FEWER, "ignore"), one_hot(CITIES, "ignore"), "'Graz' in the column 'city', which"),
        (one_hot(CITIES), one_hot(FEWER), "'Graz' in the column 'city', for which the estimator"),
        (one_hot(CITIES, "ignore"), one_hot(CITIES), "any unknown categories in the column"),
        (one_hot(X[["city"]]), one_hot(CITIES), "missing cells in the column 'city'"),
        (one_hot(VISITS, "ignore"), (Ridge(), VISITS), "reads it as numbers"),
        ((Ridge(), VISITS), one_hot(VISITS), "any numbers in the column 'visits'"),
        ((Ridge(), VISITS), (Ridge(), X[["visits", "member"]]), "uses the column 'member'"),
        ((Ridge(), VISITS.to_numpy()), (Ridge(), X[["visits", "member"]]), "for 1 column,"),
    ],
    ids=lambda _: "",
)
def test_a_refit_that_would_score_stored_rows_wrongly_is_refused(old, new, message):
    with pytest.raises(pfe.MismatchError, match=message):
        refit(old, new)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (one_hot(FEWER), one_hot(CITIES), "'Graz' in the column 'city', which the encoder lacks"),
        (one_hot(CITIES), one_hot(X[["city"]]), "takes missing cells in the column 'city'"),
        (one_hot(CITIES, "ignore"), one_hot(FEWER, "ignore"), "'Graz' .* has not seen"),
    ],
    ids=lambda _: "",
)
def test_a_refit_that_differs_but_scores_stored_rows_rightly_warns(old, new, message):
    with pytest.warns(UserWarning, match=message):
        model = refit(old, new)
    assert np.abs(model.clear_scores(old[1]) - new[0].predict(old[1])).max() < 1e-6


def test_missing_cells_may_first_appear_in_a_refit():
    def filling(x):
        steps = SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore"), Ridge()
        return make_pipeline(*steps), x

    new = filling(X[["city"]])
    model = refit(filling(CITIES), new)
    assert np.abs(model.clear_scores(new[1]) - new[0].predict(new[1])).max() < 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"owners": OWNERS[::-1]}, "keeps the owners"),
        ({"noise": False}, "leave out noise="),
        ({"versions": 5}, "leave out versions="),
        ({"ranges": {"age": (0, 5000)}}, "leave out ranges="),
    ],
)
def test_a_later_version_cannot_change_the_encoder(options, message):
    model = from_sklearn(estimator := pipeline().fit(X, RISK > 0), X, owners=OWNERS)
    assert from_sklearn(estimator, X, after=model, owners=OWNERS).n == model.n
    with pytest.raises(pfe.MismatchError, match=message):
        from_sklearn(estimator, X, after=model, **options)


def test_after_takes_a_model():
    model = from_sklearn(*cancer(200))
    with pytest.raises(pfe.InputError, match="previous LinearModel, not Encoder"):
        from_sklearn(*cancer(200), after=model.encoder)


def test_a_sample_of_which_the_encoder_takes_no_row():
    with pytest.raises(pfe.MismatchError, match="none of the sample's rows"), pytest.warns():
        refit(one_hot(FEWER), one_hot(CITIES), CITIES[CITIES.city == "Graz"])


def test_a_refit_may_be_about_four_times_as_steep():
    estimator, x = cancer(569)
    old, first = from_sklearn(estimator, x), estimator[-1].coef_
    for factors in np.random.default_rng(0).uniform(3.5, 4, (20, 30)):
        estimator[-1].coef_ = first * factors
        assert from_sklearn(estimator, x, after=old).error_bound <= old.tolerance


def test_a_refit_that_is_too_steep_for_the_encoder_names_a_tolerance_that_fits():
    estimator, x = cancer(200)
    old = from_sklearn(estimator, x)
    estimator[-1].coef_ *= 100
    with pytest.raises(pfe.InputError, match="encoder of after= rounds too coarsely") as caught:
        from_sklearn(estimator, x, after=old)
    least = float(re.search(r"tolerance=([\d.]*\d)", str(caught.value))[1])
    assert from_sklearn(estimator, x, after=old, tolerance=least).is_guaranteed


def test_keys_and_rows_without_fingerprints_still_give_their_scores(opt):
    old = pfe.load(STORED / "linear.model.pfe")
    x = {"age": [25, 61], "income": [18.5, 24], "city": ["Oslo", "Lima"]}
    master, wanted = opt.setup(old.n), old.clear_scores(x).tolist()
    rows = opt.encrypt(master, old.encode(x))
    keys = opt.keygen(master, old.weights / old.scale, scale=old.scale)
    with pytest.raises(pfe.MismatchError, match="assume_fit=True"):
        old.decrypt(opt, keys, rows)
    assert old.decrypt(opt, keys, rows, assume_fit=True).tolist() == wanted
    assert old.decrypt(opt, old.keygen(opt, master), [rows], assume_fit=True).tolist() == wanted
    assert old.decrypt(opt, keys, old.encrypt(opt, master, x)).tolist() == wanted


def test_a_model_stored_without_ranges_refuses_what_would_overflow():
    old = pfe.load(STORED / "linear.model.pfe")
    assert (old.encoder.ranges, old.is_guaranteed) == ({}, False)
    with pytest.raises(pfe.InputError, match="outside int64 once scaled"):
        old.encode({"age": 1e30, "income": 20, "city": "Oslo"})
    with pytest.raises(pfe.InputError, match="scores overflow int64"):
        old.clear_scores({"age": 2.0**62 / old.input_scales[0], "income": 20, "city": "Oslo"})


def test_a_model_that_release_2_stored_can_have_a_later_version(als):
    old, master, rows = (pfe.load(STORED / f"linear.{n}.pfe") for n in ("model", "master", "rows"))
    people = {"age": [25, None, 61], "income": [18.5, 31, 24], "city": ["Oslo", "Lima", "Köln"]}
    x = pd.DataFrame(people).astype({"age": float})
    numbers = SimpleImputer(), ["age", "income"]
    steps = make_column_transformer(numbers, (OneHotEncoder(), ["city"]))
    estimator = make_pipeline(steps, Ridge()).fit(x, [1, 2, 4])
    new = pfe.loads(pfe.dumps(from_sklearn(estimator, x, after=old)))
    assert (new.encoder, new.noise, new.is_guaranteed) == (old.encoder, 0, False)
    with pytest.raises(pfe.PolicyError, match="with noise, for a new setup"):
        new.keygen(als, master)
    scores = new.decrypt(als, new.keygen(als, master, allow_disclosure=True), rows)
    assert np.abs(scores - estimator.predict(x)).max() <= new.tolerance


def test_a_scale_cannot_round_encoded_rows_again(opt):
    estimator, x = cancer(200)
    model = from_sklearn(estimator, x)
    master = opt.setup(model.n)
    rows = model.encrypt(opt, master, x[:2], scale=2)
    scores = model.decrypt(opt, model.keygen(opt, master), rows)
    assert scores == pytest.approx(model.clear_scores(x[:2]), abs=model.noise)
    with pytest.raises(pfe.InputError, match="omit scale="):
        model.encrypt(opt, master, x[:2], scale=0.3)


def test_probabilities_come_from_a_column_of_scores_but_not_from_rows_of_data():
    estimator, x = cancer(200)
    model = from_sklearn(estimator, x)
    scores = model.clear_scores(x)
    assert np.array_equal(model.predict_proba(scores[:, None]), model.predict_proba(scores))
    with pytest.raises(pfe.ShapeError, match="each row has one score"):
        model.predict_proba(x)


@pytest.fixture(scope="module")
def shared():
    estimator = pipeline().fit(X, np.digitize(RISK, [-1, 1]))
    return estimator, from_sklearn(estimator, X, tolerance=0.5, owners=OWNERS)


def test_several_owners_with_an_authority(shared):
    (estimator, model), mc = shared, pfe.scheme("mcfe")
    assert model.encoder.widths == (5 + 12, 4 + 12, 6 + 12)
    master, x, batches = mc.setup(model.encoder.widths), X[:12], []
    for owner, columns in enumerate(OWNERS):
        data = pfe.dumps(model.encoder.part(owner))
        assert (b"Lima" in data) == ("city" in columns)
        own = x[columns][:: -1 if owner else 1]
        key = mc.client_key(master, owner)
        batches.append(pfe.loads(data).encrypt(mc, key, own, ids=own.index, scope="May"))
        assert model.encrypt(mc, key, own.to_numpy(), ids=own.index, scope="May") == batches[-1]
    scores = model.decrypt(mc, model.keygen(mc, master, scope="May"), batches)
    assert np.abs(scores - model.clear_scores(x)).max() > model.noise / 3  # more than one part
    assert np.abs(scores - estimator.decision_function(x)).max() <= model.tolerance

    newer = from_sklearn(pipeline().fit(X[:300], RISK[:300] > 0), X, tolerance=0.5, after=model)
    keys = newer.keygen(mc, master, scope="May", allow_more=True)
    assert np.abs(newer.decrypt(mc, keys, batches) - newer.clear_scores(x)).max() <= newer.noise
    other = from_sklearn(estimator, X, owners=OWNERS)
    batches[1] = other.encrypt(
        mc, mc.client_key(master, 1), X[20:32], ids=range(20, 32), scope="May"
    )
    with pytest.raises(pfe.MismatchError, match="different encoders"):
        mc.decrypt(keys, batches)


def test_several_owners_with_no_authority(shared):
    model, dm = shared[1], pfe.scheme("dmcfe")
    parts = [pfe.loads(pfe.dumps(model.encoder.part(owner))) for owner in range(3)]
    secrets = [dm.join(part.n) for part in parts]
    roster = dm.roster([secret.card for secret in secrets])
    clients = [dm.client_key(secret, roster, fingerprint=roster.fingerprint) for secret in secrets]
    batches = [
        part.encrypt(dm, client, X[:4][columns], ids=range(4))
        for part, client, columns in zip(parts, clients, OWNERS, strict=True)
    ]
    request = model.request(dm, roster, scope="")
    keys = dm.combine([dm.share(client, request) for client in clients])
    assert keys.ids == ("0", "1", "2")
    assert np.abs(model.decrypt(dm, keys, batches) - model.clear_scores(X[:4])).max() <= model.noise
    assert "encoder of owner 2" in repr(parts[2])


def test_owners_by_position_and_a_scheme_of_whole_rows(als):
    x = X[["visits", "member"]].to_numpy(float)
    estimator = Ridge().fit(x, RISK)
    model = from_sklearn(estimator, x, tolerance=1e-3, owners=[[1], range(1)])
    master = als.setup(model.n)
    keys = model.keygen(als, master, allow_disclosure=True)
    scores = model.decrypt(als, keys, model.encrypt(als, master, x[:4]))
    assert scores == pytest.approx(estimator.predict(x[:4]), abs=1e-3)
    assert model.encoder.part(0).encode([1])[0] == model.encode([0, 1])[0]


@pytest.mark.parametrize(
    ("owners", "message"),
    [
        (NUMBERS + TEXTS, "a list of columns for each owner"),
        (2, "a list of columns for each owner"),
        ([NUMBERS, ["city", "town"]], "'town', which is not one of"),
        ([NUMBERS, [*TEXTS, "age"]], "'age' twice"),
        ([NUMBERS, ["city"]], "the column 'plan' to nobody"),
        ([NUMBERS, TEXTS, ["note"]], "owner 2 has no column"),
    ],
)
def test_wrong_owners(shared, owners, message):
    with pytest.raises(pfe.InputError, match=message):
        from_sklearn(shared[0], X, owners=owners)


def test_keys_that_do_not_suit_the_model(shared, als, sgp):
    (estimator, model), mc = shared, pfe.scheme("mcfe")
    whole, part = from_sklearn(estimator, X), model.encoder.part(0)
    master, small = mc.setup([4, 5, 6]), als.setup(3)
    first, second = mc.client_key(master, 0), mc.client_key(master, 1)
    for call, message in (
        (lambda: model.keygen(mc, master), r"widths \(17, 16, 18\), not \(4, 5, 6\)"),
        (lambda: whole.keygen(mc, master), "make the model with owners="),
        (lambda: whole.encrypt(mc, first, X), "make the model with owners="),
        (lambda: whole.encoder.part(0), "no parts"),
        (lambda: model.encoder.part(3), "no owner 3"),
        (lambda: model.encrypt(mc, first, X), "width 17 for client 0, not 4"),
        (lambda: part.encrypt(mc, second, X), "owner 0's, but the key is client 1's"),
        (lambda: part.encrypt(als, als.setup(5), X), "owner 0's, but the key is no client's"),
        (lambda: whole.encrypt(als, small, X), "n = 27, not 3"),
        (lambda: whole.encrypt(als, "public.pfe", X), "the key that encrypts, not str"),
        (lambda: whole.keygen(als, small), "n = 27, not 3"),
        (lambda: whole.keygen(sgp, sgp.setup(15)), "needs an inner-product scheme, not sgp"),
        (lambda: whole.predict([[1, 2]]), "each row has 3 scores"),
        (lambda: whole.predict_proba("high"), "must be numbers"),
    ):
        with pytest.raises(pfe.Error, match=message):
            call()
