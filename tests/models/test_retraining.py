"""Encrypting once and retraining later, by parties who share only files."""

import copy
import dataclasses
import pickle
import shutil
from dataclasses import replace

import numpy as np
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
    model = from_sklearn(first, X[:200], bits=12)
    master, rows = als.setup(model.n), people(40, seed=5)[0]
    assert rows[["age", "income", "city"]].isna().any().all()

    pfe.save(master.public_key, owner / "public.pfe")
    pfe.save(model.encoder, owner / "encoder.pfe")
    rows.to_csv(owner / "people.csv")
    python("-c", WITHOUT + OWNER, cwd=owner)
    shutil.copy(owner / "rows.pfe", analyst)

    newer = from_sklearn(second, X, encoder=pfe.load(owner / "encoder.pfe"))
    for name, one in (("first", model), ("second", newer)):
        pfe.save(one, analyst / f"{name}.pfe")
        pfe.save(one.keygen(als, master), analyst / f"{name}-keys.pfe")
    python("-c", WITHOUT + ANALYST, cwd=analyst)
    for name, estimator in (("first", first), ("second", second)):
        odds = np.load(analyst / f"{name}.npy")
        assert np.abs(odds - estimator.predict_proba(rows)).max() < 0.001


def test_a_pipeline_with_text_or_missing_cells_has_close_probabilities_by_default():
    first, second = pipeline().fit(X[:200], RISK[:200] > 0), pipeline().fit(X, RISK > 0)
    old = from_sklearn(first, X[:200])
    for model, estimator in ((old, first), (from_sklearn(second, X, encoder=old.encoder), second)):
        ours = model.predict_proba(model.clear_scores(X))
        assert np.abs(ours - estimator.predict_proba(X)).max() < 0.001
    assert from_sklearn(first, X, 8).encoder.bits == from_sklearn(*cancer(200)).encoder.bits == 8
    far = pipeline(Ridge()).fit(X, RISK + 1e8)
    assert 8 < from_sklearn(far, X).encoder.bits < old.encoder.bits


def cancer(count):
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    return estimator.fit(CANCER[0][:count], CANCER[1][:count]), CANCER[0][:count]


@pytest.mark.parametrize(("count", "bits"), [(569, 12), (200, 14), (200, 8)])
def test_a_refit_or_other_bits_is_refused_unless_it_keeps_the_encoder(opt, count, bits):
    old, (estimator, sample) = from_sklearn(*cancer(200), 12), cancer(count)
    master, x = opt.setup(old.n), CANCER[0][:3]
    rows, new = old.encrypt(opt, master, x), from_sklearn(estimator, sample, bits)
    keys = new.keygen(opt, master)
    for call in (
        lambda: opt.decrypt(keys, rows),
        lambda: new.decrypt(opt, keys, rows),
        lambda: old.decrypt(opt, keys, rows),
        lambda: new.decrypt(opt, old.keygen(opt, master), rows),
    ):
        with pytest.raises(pfe.MismatchError, match="different encoders"):
            call()

    kept = from_sklearn(estimator, sample, bits, encoder=old.encoder)
    assert kept.encoder == old.encoder
    assert np.abs(kept.weights[:, :-1]).max() // (2 ** (bits - 1) - 1) == 1
    scores = kept.decrypt(opt, kept.keygen(opt, master), rows)
    assert np.abs(scores - estimator.decision_function(x)).max() <= kept.max_error
    assert kept.max_error < 40 / 2 ** min(bits, 12) * 2
    with pytest.raises(pfe.MismatchError, match="another model's"):
        kept.decrypt(opt, old.keygen(opt, master), rows)


def test_keys_that_show_other_weights_are_refused_even_at_the_same_scale(als):
    model = from_sklearn(*cancer(200), 12)
    mirrored, master = dataclasses.replace(model, weights=-model.weights), als.setup(model.n)
    rows = model.encrypt(als, master.public_key, CANCER[0][:2])
    with pytest.raises(pfe.MismatchError, match="another model's"):
        model.decrypt(als, mirrored.keygen(als, master), rows)


def test_a_refit_may_use_other_steps_and_fewer_columns_of_a_wider_range(als):
    old = from_sklearn(pipeline().fit(X, RISK > 0), X, 14)
    x = X[["plan", "income"]].assign(income=X.income * 50).rename(columns=str.upper)
    steps = (OneHotEncoder(drop="first", handle_unknown="ignore"), [0]), (SimpleImputer(), [1])
    estimator = make_pipeline(make_column_transformer(*steps), Ridge()).fit(x, x.INCOME.fillna(0))
    new = from_sklearn(estimator, x, encoder=old.encoder)
    master, some = als.setup(old.n), X.assign(income=X.income * 50).nlargest(2, "income")
    scores = new.decrypt(als, new.keygen(als, master), old.encrypt(als, master.public_key, some))
    assert scores == pytest.approx(estimator.predict(x.loc[some.index]), rel=0.01)
    assert scores.min() > 10 * X.income.max()


@pytest.mark.parametrize("early", [0, 3])
def test_a_refit_keeps_the_weight_of_a_column_that_has_outgrown_the_encoder(als, early):
    """In the first rows nobody had gained anything, or much."""
    dice = np.random.default_rng(0)
    x = np.column_stack([dice.normal(size=600), dice.integers(0, 50_000, 600)])
    x[:200, 1] = dice.integers(0, early + 1, 200)
    y = x[:, 0] + x[:, 1] / 2e4 + dice.normal(size=600) > 0.5
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    old = from_sklearn(estimator.fit(x[:200], y[:200]), x[:200], 12)
    new = from_sklearn(estimator.fit(x, y), x, encoder=old.encoder)
    assert new.max_error <= new.error_bound < 0.005
    master = als.setup(old.n)
    scores = new.decrypt(als, new.keygen(als, master), old.encrypt(als, master.public_key, x[-2:]))
    assert np.abs(new.predict_proba(scores) - estimator.predict_proba(x[-2:])).max() < 0.001


def refit(old, new, sample=None):
    """Each is a pipeline and its rows."""
    encoder = from_sklearn(old[0].fit(old[1], RISK[: len(old[1])]), old[1], 14).encoder
    estimator = new[0].fit(new[1], RISK[: len(new[1])])
    return from_sklearn(estimator, new[1] if sample is None else sample, encoder=encoder)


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


def test_other_wrong_encoders_and_samples():
    model = from_sklearn(estimator := pipeline().fit(X, RISK > 0), X, owners=OWNERS)
    with pytest.raises(pfe.InputError, match="not LinearModel"):
        from_sklearn(estimator, X, encoder=model)
    with pytest.raises(pfe.MismatchError, match="the whole encoder"):
        from_sklearn(estimator, X, encoder=model.encoder.part(0))
    with pytest.raises(pfe.MismatchError, match="keeps the owners"):
        from_sklearn(estimator, X, encoder=model.encoder, owners=OWNERS[::-1])
    assert from_sklearn(estimator, X, encoder=model.encoder, owners=OWNERS).n == model.n
    with pytest.raises(pfe.MismatchError, match="none of the sample's rows"), pytest.warns():
        refit(one_hot(FEWER), one_hot(CITIES), CITIES[CITIES.city == "Graz"])
    with pytest.raises(pfe.InputError, match="make a new encoder"):
        refit((Ridge(), VISITS), (Ridge(), VISITS * 1e12 + 1e13), VISITS * 1e14)
    flat = Ridge().fit(VISITS, 0 * RISK + 3)
    assert set(from_sklearn(flat, VISITS).clear_scores(VISITS * 9)) == {3}
    with pytest.raises(pfe.InputError, match="too far outside the encoder's ranges"):
        from_sklearn(flat, VISITS * 1e18, encoder=from_sklearn(flat, VISITS).encoder)


def test_a_miss_says_which_bounds_or_bits_would_do(opt):
    estimator, x = cancer(200)
    model = from_sklearn(estimator, x)
    master = opt.setup(model.n)
    keys, rows = model.keygen(opt, master), model.encrypt(opt, master, x[:2] * 40)
    with pytest.raises(pfe.OutOfRangeError, match="fewer bits and the same encoder") as caught:
        model.decrypt(opt, keys, rows)
    bounds = tuple(map(float, str(caught.value).split("bounds=(")[1].split(")")[0].split(",")))
    assert np.array_equal(
        model.decrypt(opt, keys, rows, bounds=bounds), model.clear_scores(x[:2] * 40)
    )

    with pytest.raises(pfe.InputError, match="use 21 bits or fewer"):
        from_sklearn(estimator, x, 24)
    assert from_sklearn(estimator, x, 21).max_error < 1e-4
    with pytest.raises(pfe.InputError, match="at 22 bits"):
        from_sklearn(estimator, x, 22)
    far = Ridge().fit(x, x[:, 0])
    far.intercept_ = 1e30
    with pytest.raises(pfe.InputError, match="centre the model's targets"):
        from_sklearn(far, x)


def test_what_release_1_made_still_works(opt):
    """Its pickles hold ten fields, and its keys and ciphertexts have no fingerprint."""
    estimator, x = cancer(200)
    model = from_sklearn(estimator, x, 12)
    names = "weights scale offsets input_scales bounds classes features max_error agreement"
    fields = {name: getattr(model, name) for name in [*names.split(), "_one_score"]}
    state = pickle.dumps(fields, 2)[2:-1]
    unpickled = pickle.loads(b"\x80\x02cpfe_framework._models\nLinearModel\n)\x81" + state + b"b.")
    master = opt.setup(model.n)
    integers = np.column_stack([np.rint((x[:2] - model.offsets) * model.input_scales), [1, 1]])
    rows = opt.encrypt(master, integers)
    keys = opt.keygen(master, model.weights / model.scale, scale=model.scale)
    wanted = model.clear_scores(x[:2]).tolist()
    for old in (unpickled, pfe.LinearModel(*fields.values()), pfe.loads(pfe.dumps(unpickled))):
        assert old.encoder == model.encoder
        assert old.decrypt(opt, keys, rows).tolist() == wanted
        assert old.decrypt(opt, old.keygen(opt, master), rows).tolist() == wanted
        assert old.decrypt(opt, keys, old.encrypt(opt, master, x[:2])).tolist() == wanted
    newer = from_sklearn(*cancer(569), encoder=unpickled.encoder)
    scores = newer.decrypt(opt, newer.keygen(opt, master), rows)
    assert scores.tolist() == newer.clear_scores(x[:2]).tolist()
    assert copy.deepcopy(model).weights is not model.weights
    assert replace(model, offsets=model.offsets + 1).encoder != model.encoder


def test_a_scheme_written_for_release_1_still_works(opt):
    class Counting:
        rows, decrypt = 0, opt.decrypt

        def keygen(self, master, y, *, scale=None, columns=None, ids=None):
            return opt.keygen(master, y, scale=scale, columns=columns, ids=ids)

        def encrypt(self, key, x, *, scale=None, columns=None, ids=None):
            self.rows += len(x)
            return opt.encrypt(key, x, scale=scale, columns=columns, ids=ids)

    (estimator, x), own = cancer(200), Counting()
    model = from_sklearn(estimator, x)
    master = opt.setup(model.n)
    scores = model.decrypt(own, model.keygen(own, master), model.encrypt(own, master, x[:2]))
    assert (own.rows, scores.tolist()) == (2, model.clear_scores(x[:2]).tolist())


def test_a_scale_cannot_round_encoded_rows_again(opt):
    estimator, x = cancer(200)
    model = from_sklearn(estimator, x)
    master = opt.setup(model.n)
    rows = model.encrypt(opt, master, x[:2], scale=2)
    assert model.decrypt(opt, model.keygen(opt, master), rows) == pytest.approx(
        model.clear_scores(x[:2])
    )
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
    return estimator, from_sklearn(estimator, X, 12, owners=OWNERS)


def test_several_owners_with_an_authority(shared):
    (estimator, model), mc = shared, pfe.scheme("mcfe")
    assert model.encoder.widths == (5, 4, 6)
    master, x, batches = mc.setup(model.encoder.widths), X[:12], []
    for owner, columns in enumerate(OWNERS):
        data = pfe.dumps(model.encoder.part(owner))
        assert (b"Lima" in data) == ("city" in columns)
        own = x[columns][:: -1 if owner else 1]
        key = mc.client_key(master, owner)
        batches.append(pfe.loads(data).encrypt(mc, key, own, ids=own.index, scope="May"))
        assert model.encrypt(mc, key, own.to_numpy(), ids=own.index, scope="May") == batches[-1]
    scores = model.decrypt(mc, model.keygen(mc, master, scope="May"), batches)
    assert np.array_equal(scores, model.clear_scores(x))
    assert np.abs(model.predict_proba(scores) - estimator.predict_proba(x)).max() < 0.001

    newer = from_sklearn(pipeline().fit(X[:300], RISK[:300] > 0), X, encoder=model.encoder)
    keys = newer.keygen(mc, master, scope="May", allow_more=True)
    assert np.array_equal(newer.decrypt(mc, keys, batches), newer.clear_scores(x))
    other = from_sklearn(estimator, X, 11, owners=OWNERS)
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
    clients = [dm.client_key(secret, roster) for secret in secrets]
    batches = [
        part.encrypt(dm, client, X[:4][columns], ids=range(4))
        for part, client, columns in zip(parts, clients, OWNERS, strict=True)
    ]
    request = model.request(dm, roster)
    keys = dm.combine([dm.share(client, request) for client in clients])
    assert keys.ids == ("0", "1", "2")
    assert np.array_equal(model.decrypt(dm, keys, batches), model.clear_scores(X[:4]))
    assert "encoder of owner 2" in repr(parts[2])


def test_owners_by_position_and_a_scheme_of_whole_rows(als):
    x = X[["visits", "member"]].to_numpy(float)
    estimator = Ridge().fit(x, RISK)
    model = from_sklearn(estimator, x, 12, owners=[[1], range(1)])
    master = als.setup(model.n)
    scores = model.decrypt(als, model.keygen(als, master), model.encrypt(als, master, x[:4]))
    assert scores == pytest.approx(estimator.predict(x[:4]), abs=1e-3)
    assert model.encoder.part(0).encode([1]).tolist() == [model.encode([0, 1])[0]]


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
        (lambda: model.keygen(mc, master), r"widths \(5, 4, 6\), not \(4, 5, 6\)"),
        (lambda: whole.keygen(mc, master), "make the model with owners="),
        (lambda: whole.encrypt(mc, first, X), "make the model with owners="),
        (lambda: whole.encoder.part(0), "no parts"),
        (lambda: model.encoder.part(3), "no owner 3"),
        (lambda: model.encrypt(mc, first, X), "width 5 for client 0, not 4"),
        (lambda: part.encrypt(mc, second, X), "owner 0's, but the key is client 1's"),
        (lambda: part.encrypt(als, als.setup(5), X), "owner 0's, but the key is no client's"),
        (lambda: whole.encrypt(als, small, X), "n = 15, not 3"),
        (lambda: whole.keygen(als, small), "n = 15, not 3"),
        (lambda: whole.keygen(sgp, sgp.setup(15)), "needs an inner-product scheme, not sgp"),
        (lambda: whole.predict([[1, 2]]), "each row has 3 scores"),
        (lambda: whole.predict_proba("high"), "must be numbers"),
    ):
        with pytest.raises(pfe.Error, match=message):
            call()
