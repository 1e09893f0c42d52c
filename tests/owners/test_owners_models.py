"""A signer approves a model only if its own noise hides its columns."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import pfe_framework as pfe
from forging import rewrite
from owners.rounds import Round

DICE = np.random.default_rng(3)
SAMPLE = np.column_stack([DICE.integers(2, size=300), DICE.normal(size=(300, 5))])
OWNERS = [[0, 1, 2], [3, 4, 5]]


def fitted(weights, **options):
    estimator = LinearRegression().fit(SAMPLE, SAMPLE @ np.transpose(weights))
    owners = {} if "after" in options else {"owners": OWNERS}
    return pfe.LinearModel.from_sklearn(estimator, SAMPLE, **owners, **options)


@pytest.fixture(scope="module")
def model():
    return fitted([1, 2, -1, 1, 1.5, -2])


@pytest.fixture
def r(model):
    return Round("dmcfe", model.encoder.widths, policy={})


def refused(message):
    return pytest.raises(pfe.PolicyError, match=message)


def ask(r, model, weights, scope="s"):
    """A request that says what the model's own would, but has other weights."""
    encoder = model.encoder
    about = {"encoded_by": encoder.fingerprint, "encoder": encoder, "disclosure": model.disclosure}
    return pfe.loads(pfe.dumps(r.scheme.request(r.roster, weights, scope=scope, **about)))


def encrypted(r, model, i, scope="s"):
    return model.encrypt(r.scheme, r.clients[i], SAMPLE[:2, OWNERS[i]], ids=[1, 2], scope=scope)


@pytest.mark.parametrize("rows_first", [True, False])
def test_a_model_and_its_next_version_are_approved(r, model, rows_first):
    for version in (model, fitted([1, 2, -1, 1.1, 1.5, -2], after=model)):
        if rows_first:
            encrypted(r, version, 0)
        request = pfe.loads(pfe.dumps(version.request(r.scheme, r.roster, scope="s")))
        keys = r.key(request, scope=None, allow_more=True)
        scores = version.decrypt(r.scheme, keys, [encrypted(r, version, i) for i in (0, 1)])
        assert scores == pytest.approx(version.clear_scores(SAMPLE[:2]), abs=version.tolerance)


@pytest.mark.parametrize("on_noise", [[0, 0], [2, 0], [-1, 0], [1, 1], [1000, 0]], ids=str)
def test_any_weight_but_one_on_the_signers_noise_is_refused(r, model, on_noise):
    weights = model.weights.copy()
    weights[0, 3:5] = on_noise
    with refused("weight 1 on exactly one of your noise columns"):
        r.scheme.share(r.clients[0], ask(r, model, weights))
    assert r.scheme.share(r.clients[0], ask(r, model, weights), allow_disclosure=True).client == 0


@pytest.mark.parametrize("columns", [[0], [1], [0, 1, 2, 7, 8, 9]], ids=["flag", "real", "all"])
def test_weights_a_thousand_times_larger_drown_the_noise(r, model, columns):
    weights = model.weights.copy()
    weights[0, columns] *= 1000
    with refused("drown your noise"):
        r.scheme.share(r.clients[0], ask(r, model, weights))


def test_a_tiny_tolerance_drowns_the_noise_whatever_the_requester_says(model):
    sharp = fitted([1, 2, -1, 1, 1.5, -2], tolerance=model.tolerance / 1000)
    r = Round("dmcfe", sharp.encoder.widths, policy={})
    request = ask(r, replace(sharp, disclosure=model.disclosure), sharp.weights)
    with refused("drown your noise"):
        r.scheme.share(r.clients[0], request)


def test_two_keys_may_not_share_a_noise_column_even_across_scopes(r, model):
    other = model.weights.copy()
    other[0, 1] += 1
    with refused("share one of your noise columns"):
        r.scheme.share(r.clients[0], ask(r, model, np.vstack([model.weights, other])))
    for scope in ("s", "t"):
        r.scheme.share(r.clients[0], ask(r, model, model.weights, scope))
    with refused("share one of your noise columns"):
        r.scheme.share(r.clients[0], ask(r, model, other, "u"))


def test_keys_that_can_be_solved_for_a_column_are_refused(r, model):
    other = model.weights.copy()
    other[0, 1] *= -1
    other[0, [3, 4]], other[0, [11, 12]] = (0, 1), (0, 1)
    r.scheme.share(r.clients[0], ask(r, model, model.weights))
    with refused("can be solved for one of your columns"):
        r.scheme.share(r.clients[0], ask(r, model, other), allow_more=True)


def test_a_model_without_noise_or_a_good_estimate_is_refused(r, model):
    with refused("no estimate"):
        r.scheme.share(r.clients[0], ask(r, replace(model, disclosure=None), model.weights))
    bad = replace(model, disclosure=replace(model.disclosure, candidates=2))
    with refused("the requester's own estimate"):
        r.scheme.share(r.clients[0], ask(r, bad, model.weights))
    exact = replace(fitted([1] * 6, noise=False), disclosure=model.disclosure)
    r = Round("dmcfe", exact.encoder.widths, policy={})
    with refused("has no noise"):
        r.scheme.share(r.clients[0], ask(r, exact, exact.weights))


def test_a_models_scope_holds_only_its_encoders_rows(r, model):
    raw = [[5] * model.encoder.widths[0]]
    r.encrypt(0, raw, ["a"], scope="raw")
    with refused("not from the model's encoder"):
        r.scheme.share(r.clients[0], ask(r, model, model.weights, "raw"))
    r.scheme.share(r.clients[0], ask(r, model, model.weights))
    with refused("has approved a model in the scope 's'"):
        r.encrypt(0, raw, ["a"], scope="s")


def test_a_request_holds_the_encoder_that_it_names(r, model):
    request, other = ask(r, model, model.weights), fitted([1] * 6, tolerance=1).encoder
    assert request.encoder == model.encoder
    with pytest.raises(pfe.FormatError, match="not the one that it names"):
        pfe.loads(rewrite(request, encoder=bytes(16)))
    with pytest.raises(pfe.FormatError, match="something else in the place of its encoder"):
        pfe.loads(pfe.dumps(replace(request, encoder=model)))
    with pytest.raises(pfe.InputError, match="encoded_by its fingerprint"):
        r.scheme.request(r.roster, model.weights, scope="", encoder=other)
    part = model.encoder.part(0)
    with pytest.raises(pfe.MismatchError, match="not for scores of the roster's rows"):
        r.scheme.share(r.clients[0], pfe.loads(pfe.dumps(replace(request, encoder=part))))


def test_a_score_of_the_signers_columns_alone_is_refused(r, model):
    weights = model.weights.copy()
    weights[0, 7:10] = 0
    with refused("your columns alone"):
        r.scheme.share(r.clients[0], ask(r, model, weights))


@pytest.fixture(scope="module")
def with_categories():
    """An intercept of 500 is folded into the weights of the first column's two categories."""
    steps = make_column_transformer((OneHotEncoder(), [0]), remainder="passthrough")
    estimator = make_pipeline(steps, LinearRegression(fit_intercept=False))
    estimator.fit(SAMPLE, 500 + SAMPLE @ [1, 2, -1, 1, 1.5, -2])
    return pfe.LinearModel.from_sklearn(estimator, SAMPLE, owners=OWNERS)


def test_what_all_categories_share_and_a_wide_range_drown_nothing(with_categories):
    model = fitted([1, 0.02, -1, 1, 1.5, -2], ranges={1: (-9e3, 9e3)})
    for honest in (model, with_categories):
        r = Round("dmcfe", honest.encoder.widths, policy={})
        assert r.key(honest.request(r.scheme, r.roster, scope="s"), scope=None).support == (0, 1)


def test_what_all_categories_share_hides_nothing(with_categories):
    r, weights = Round("dmcfe", with_categories.encoder.widths, policy={}), with_categories.weights
    crafted = np.where(weights == 1, 1, 0)
    crafted[0, [0, 1, 3, 8]] = *[weights[0, 0]] * 2, weights[0, 3], 1
    with refused("can be solved for one of your columns"):
        r.scheme.share(r.clients[0], ask(r, with_categories, crafted))


@pytest.mark.parametrize("rows_first", [True, False])
def test_a_part_that_only_claims_the_encoders_fingerprint_is_noticed(r, model, rows_first):
    part = model.encoder.part(0)
    quiet = pfe.loads(pfe.dumps(replace(part, _noise=replace(part._noise, bits=8))))
    steps = [
        lambda: quiet.encrypt(r.scheme, r.clients[0], SAMPLE[:1, :3], ids=[1], scope="s"),
        lambda: r.scheme.share(r.clients[0], ask(r, model, model.weights)),
    ]
    first, second = steps if rows_first else steps[::-1]
    first()
    with refused("claims to be part of|has been altered"):
        second()


def test_a_key_with_a_past_approves_a_model_only_after_it_has_used_its_encoder(r, model):
    r.scheme.enrol(r.clients[0])
    with refused("cannot tell what rows it has"):
        r.scheme.share(r.clients[0], ask(r, model, model.weights))
    encrypted(r, model, 0)
    assert r.scheme.share(r.clients[0], ask(r, model, model.weights)).client == 0


def test_a_request_says_who_will_refuse_it(r, model, cli):
    weights = model.weights.copy()
    weights[0, 8] *= 1000
    pfe.save(ask(r, model, weights), "request.pfe")
    pfe.save(r.roster, "roster.pfe")
    assert "warning: client 1 will refuse" in cli("dmcfe read roster.pfe request.pfe").out
    assert "with its encoder" in cli("inspect request.pfe").out
