"""A trustee judges a model by its integer weights and a sample of its own."""

import dataclasses

import numpy as np
import pytest
from committees import SAMPLE, Board, als, applicants, fitted, machine, versions, with_weights
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pfe_framework as pfe

tr = machine()
FIRST, SECOND = versions()


@pytest.fixture
def board():
    return Board(encoder=FIRST.encoder)


def refusal(board, request, sample=SAMPLE):
    with pytest.raises(pfe.PolicyError, match="'ann' refuses this request") as caught:
        board.machines[0].approve(board.shares[0], pfe.loads(pfe.dumps(request)), sample=sample)
    return str(caught.value)


def test_a_model_and_its_next_version_score_the_same_rows(board):
    table = applicants(5, seed=3)[0]
    rows = board.committee.encoder.encrypt(als, board.committee.public_key, table)
    request = None
    for model, who in (FIRST, (0, 1, 2)), (SECOND, (1, 2, 3)):
        request = board.request(model, after=request)
        keys = tr.combine(request, board.approvals(request, SAMPLE, who))
        assert_allclose(model.decrypt(als, keys, rows), model.clear_scores(table), atol=model.noise)


@pytest.mark.parametrize("owners", [None, [range(6), range(6, 13)]], ids=["whole", "in parts"])
def test_a_model_with_several_scores(owners):
    x, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(x[::2], y[::2])
    model = pfe.LinearModel.from_sklearn(pipeline, x[::2], owners=owners)
    board = Board(2, encoder=model.encoder)
    request = board.request(model)
    keys = tr.combine(request, board.approvals(request, x[1::2]))
    scores = model.decrypt(als, keys, model.encrypt(als, board.committee.public_key, x[:4]))
    assert keys.ids == ("0", "1", "2")
    assert_allclose(scores, pipeline.decision_function(x[:4]), atol=model.tolerance)


def test_check_says_what_the_key_opens_and_what_all_keys_disclose(board):
    first = board.request(FIRST)
    alone, together = (
        board.machines[0].check(board.shares[0], request, SAMPLE)
        for request in (first, board.request(SECOND, after=first))
    )
    assert "for 1 key. A key opens one score" in together
    assert "lists 1 earlier key" in together
    assert "by your own sample of 400 rows: their scores narrow a row down to" in together
    assert alone.splitlines()[-1] != together.splitlines()[-1]


def test_check_says_which_columns_raw_weights_open():
    board = Board(2, columns=["age", "dose", "pulse"])
    request = board.request([1, 1, 2], after=board.request([0, 1, 2]))
    words = board.machines[0].check(board.shares[0], request, allow_disclosure=True)
    assert "2 independent equations about the 3 numbers" in words
    assert "warning: the keys can be solved for 'age' of every row" in words


def test_a_model_whose_weights_drown_its_noise_is_refused_though_its_own_figures_are_good(board):
    hostile = with_weights(FIRST, times=1000)
    assert not hostile.disclosure.is_too_much
    assert "they drown the noise" in refusal(board, board.request(hostile))


def test_the_list_of_earlier_keys_is_judged_too(board):
    request = board.request(SECOND, after=board.request(with_weights(FIRST, times=1000)))
    assert "they drown the noise" in refusal(board, request)


@pytest.mark.parametrize(
    "noise", [[0, 0, 0, 0], [1000, 0, 0, 0], [1, 1, 0, 0], [-1, 0, 0, 0], [2, -1, 0, 0]], ids=str
)
def test_a_key_needs_the_weight_1_on_one_noise_column(board, noise):
    request = board.request(with_weights(FIRST, noise=noise))
    assert "lacks the weight 1 on exactly one noise column" in refusal(board, request)


def test_a_key_for_the_noise_alone_is_refused_beside_the_model(board):
    request = board.request(with_weights(FIRST, times=0), after=board.request(FIRST))
    assert "share a noise column" in refusal(board, request)


def test_a_request_that_was_never_completed_uses_up_its_noise_column(board):
    first = board.request(FIRST)
    abandoned = board.request(SECOND, after=first)
    board.approve(0, abandoned, SAMPLE)
    sibling = fitted(700, 2, after=FIRST)[1]
    assert "share a noise column" in refusal(board, board.request(sibling, after=abandoned))
    third = fitted(700, 2, after=SECOND, tolerance=0.1)[1]
    assert board.approve(0, board.request(third, after=abandoned), SAMPLE).name == "ann"


def test_keys_that_pass_alone_are_refused_together(board):
    small = SAMPLE[:7]
    first = board.request(FIRST)
    assert board.approve(1, board.request(SECOND), small).name == "bo"
    assert board.approve(0, first, small).name == "ann"
    message = refusal(board, board.request(SECOND, after=first), small)
    assert "together, the keys' scores" in message
    assert "needs a tolerance" in message


def test_the_same_model_may_be_asked_for_again(board):
    first = board.request(FIRST)
    board.approve(0, first, SAMPLE)
    assert board.approve(0, board.request(FIRST, after=first, ids=["again"]), SAMPLE).name == "ann"


def test_a_model_is_refused_without_a_sample(board):
    assert "without a sample, nothing shows" in refusal(board, board.request(FIRST), None)


def test_raw_weights_are_refused_even_if_they_are_a_models(board):
    assert "raw weights" in refusal(board, board.request(FIRST.weights))


def test_a_model_is_refused_if_the_charter_has_no_encoder():
    board = Board(2, n=FIRST.n)
    assert "the charter has no encoder" in refusal(board, board.request(FIRST))


def test_a_model_without_noise_is_refused():
    model = fitted(500, noise=False)[1]
    board = Board(2, encoder=model.encoder)
    assert "the encoder adds no noise" in refusal(board, board.request(model))


def test_allow_disclosure_goes_on_and_keeps_the_warning(board):
    request = board.request(with_weights(FIRST, times=1000))
    words = board.machines[0].check(board.shares[0], request, SAMPLE, allow_disclosure=True)
    assert words.splitlines()[-1].startswith("warning: the weights are so large")


def test_a_model_with_another_encoder(board):
    with pytest.raises(pfe.MismatchError, match=r"the model .* and the charter .* different enc"):
        board.request(fitted(500, 5)[1])


def test_a_model_with_another_length(board):
    with pytest.raises(pfe.ShapeError, match="needs a charter with n = "):
        board.request(fitted(500, versions=2)[1])


def test_a_model_that_calls_the_columns_by_other_names(board):
    layout = FIRST.encoder._layout
    inputs = dataclasses.replace(layout.inputs[0], name="shoes"), *layout.inputs[1:]
    encoder = dataclasses.replace(FIRST.encoder, _layout=dataclasses.replace(layout, inputs=inputs))
    with pytest.raises(pfe.MismatchError, match=r"'shoes'.* only in the request"):
        board.request(dataclasses.replace(FIRST, encoder=encoder))


def test_a_model_takes_no_scale(board):
    with pytest.raises(pfe.InputError, match="its own scale"):
        board.request(FIRST, scale=10)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        pytest.param(SAMPLE.drop(columns="loan"), "'loan'", id="lacks a column"),
        pytest.param(SAMPLE[:0], "has no rows", id="empty"),
        pytest.param(SAMPLE.assign(used=SAMPLE.used * 100), "takes only", id="other units"),
        pytest.param(SAMPLE.assign(home="castle"), "takes none", id="other categories"),
        pytest.param("sample.csv", "not its path", id="a path"),
        pytest.param(SAMPLE[:1], "No tolerance helps", id="one row"),
    ],
)
def test_a_sample_that_cannot_vouch_for_a_model(board, sample, message):
    with pytest.raises(pfe.Error, match=message):
        board.approve(0, board.request(FIRST), sample)


def test_the_few_rows_that_the_encoder_refuses_are_left_out_and_counted():
    sample = SAMPLE.assign(home=["castle"] * 10 + list(SAMPLE.home[10:]))
    assert FIRST.encoder.assess(FIRST.weights, sample)[::2] == (None, 390)


def test_on_the_models_own_sample_the_estimate_is_the_models_but_for_rounding():
    found = SECOND.encoder.assess(np.vstack([FIRST.weights, SECOND.weights]), applicants(900, 1)[0])
    assert found.disclosure.candidates == pytest.approx(SECOND.disclosure.candidates, rel=0.005)
    assert found.disclosure.spread_left == pytest.approx(SECOND.disclosure.spread_left, rel=0.005)


def test_assess_needs_the_newest_models_weights():
    with pytest.raises(pfe.ShapeError, match="weights for 0 keys"):
        FIRST.encoder.assess(FIRST.weights[:0], SAMPLE)


@pytest.mark.parametrize("column", ["home=other", "years"])
def test_a_large_weight_where_the_sample_never_varies(column):
    sample = SAMPLE[SAMPLE.home != "other"].assign(years=5)
    assert FIRST.encoder.assess(FIRST.weights, sample).objection is None
    weights = FIRST.weights.copy()
    weights[0, FIRST.encoder.encoded_columns.index(column)] *= 2000
    name = column.partition("=")[0]
    objection = FIRST.encoder.assess(weights, sample).objection
    assert f"single out values of the column {name!r} that the sample lacks" in objection


@pytest.mark.parametrize("weight", [2**63 - 1, -(2**63)])
def test_the_largest_weights_are_refused_without_overflow(weight):
    weights = np.vstack([FIRST.weights, FIRST.weights])
    weights[:, :3] = [[weight], [~weight]]
    assert "share a noise column" in FIRST.encoder.assess(weights, SAMPLE).objection


def places(*names):
    return [FIRST.encoder.encoded_columns.index(name) for name in names]


HOMES = places("home=other", "home=owns", "home=rents")


@pytest.mark.parametrize("bias", [0, 2**62], ids=["plainly", "behind a huge bias"])
def test_a_second_key_whose_small_exact_difference_is_a_column(board, bias):
    weights = FIRST.weights.copy()
    weights[0, [*HOMES, *places("(bias)")]] += 0, 1, 2, bias
    second = dataclasses.replace(FIRST, weights=weights)
    differences = FIRST.encoder.encode(SAMPLE) @ (weights - FIRST.weights)[0] - bias
    assert list(np.array(["other", "owns", "rents"])[differences]) == list(SAMPLE.home)
    request = board.request(second, after=board.request(FIRST))
    assert "share a noise column" in refusal(board, request)


def test_a_huge_bias_changes_no_estimate():
    weights = FIRST.weights.copy()
    weights[0, places("(bias)")] = 2**63 - 1
    assert FIRST.encoder.assess(weights, SAMPLE) == FIRST.encoder.assess(FIRST.weights, SAMPLE)


def test_huge_weights_that_cancel_are_refused():
    weights = FIRST.weights.copy()
    weights[0, HOMES] += 2**62
    weights[0, places("(bias)")] -= 2**62
    assert "drown the noise" in FIRST.encoder.assess(weights, SAMPLE).objection


def test_columns_that_the_encoder_rounds_away_hide_nothing():
    encoder, others = FIRST.encoder, places("loan", "age", "years", "used")
    scales, weights = encoder._scales.copy(), FIRST.weights.copy()
    scales[others] /= 2**16
    weights[0, others] *= 2**16
    weights[0, HOMES] = 0
    weights[0, places("age (missing)")] = 0
    coarse = pfe.loads(pfe.dumps(dataclasses.replace(encoder, _scales=scales)))
    assert abs(np.corrcoef(coarse.encode(SAMPLE) @ weights[0], SAMPLE.income)[0, 1]) > 0.999
    assert "of the column 'income' unknown" in coarse.assess(weights, SAMPLE).objection


def test_weights_that_single_out_the_categories_that_the_encoder_ignores():
    layout = FIRST.encoder._layout
    inputs = *layout.inputs[:-1], dataclasses.replace(layout.inputs[-1], others="ignore")
    encoder = dataclasses.replace(FIRST.encoder, _layout=dataclasses.replace(layout, inputs=inputs))
    weights = FIRST.weights.copy()
    assert encoder.assess(weights, SAMPLE).objection is None
    weights[0, HOMES] += 2**40
    assert "single out values of the column 'home'" in encoder.assess(weights, SAMPLE).objection


@pytest.fixture(scope="module")
def counts():
    """Forty columns of whole numbers, of which the first is a flag, and their model."""
    dice = np.random.default_rng(0)
    x = dice.integers(0, [2, 16] + [10] * 38, (1500, 40))
    return x, pfe.LinearModel.from_sklearn(Ridge().fit(x, x @ dice.normal(size=40)), x)


def test_a_fitted_model_of_whole_numbers_passes(counts):
    x, model = counts
    assert model.encoder.assess(model.weights, x).objection is None


@pytest.mark.parametrize(("column", "period"), [(0, 2), (0, 7), (1, 16), (1, 41)])
def test_weights_whose_remainder_is_one_column(counts, column, period):
    """All weights are multiples of the period, in widths of the noise, but for one width."""
    x, model = counts
    encoder, weights = model.encoder, model.weights.copy()
    widths = period * np.random.default_rng(1).choice([-2, -1, 1, 2], 40)
    widths[column] += 1
    weights[0, :40] = np.rint(widths * 2**encoder._noise.bits / encoder._scales)
    found = encoder.assess(weights, x)
    assert not found.disclosure.is_too_much
    assert f"remainder gives away column {column}" in found.objection


def test_a_remainder_is_found_though_the_encoder_rounds_whole_numbers_unevenly(counts):
    x, model = counts
    scales = np.random.default_rng(2).uniform(60, 120, 40)
    encoder, weights = dataclasses.replace(model.encoder, _scales=scales), model.weights.copy()
    widths = 8 * np.random.default_rng(1).choice([-2, -1, 1, 2], 40)
    widths[0] += 3
    weights[0, :40] = np.rint(widths * 2**encoder._noise.bits / scales)
    assert "remainder gives away column 0" in encoder.assess(weights, x).objection
