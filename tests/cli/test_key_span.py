"""`pfe keygen` refuses keys whose public weights can be solved for a column."""

import numpy as np
import pytest
from running import write
from sklearn.linear_model import LinearRegression

import pfe_framework as pfe


def keygen(cli, weights, options="", **expected):
    write(w="\n".join(",".join(map(str, row)) for row in weights))
    return cli(f"keygen master.pfe w.csv -o keys.pfe --force {options}", **expected)


@pytest.fixture
def als(cli):
    cli("setup als --columns age,dose,pulse,weight -o master.pfe")
    return cli


def test_keys_are_counted_one_command_after_another(als):
    rows = [[5, -10, 3, 1], [6, -9, 3, 2], [5, -11, 4, 7], [1, 1, 1, -9]]
    for row in rows[:3]:
        keygen(als, [row])
    keygen(als, [np.sum(rows[:3], axis=0), rows[0]])  # these show nothing new
    keygen(als, rows[3:], fails="with the setup's earlier keys, these keys would let")
    keygen(als, rows[3:], "--allow-disclosure")
    assert pfe.load("keys.pfe").functions.weights.tolist() == rows[3:]


@pytest.mark.parametrize("step", [1, 2**31 - 1, 2**61 - 1])
def test_two_keys_that_differ_in_one_column_are_refused(als, step):
    keygen(als, [[1, 2, 3, 4]])
    keygen(als, [[1, 2 + step, 3, 4]], fails="column 'dose'")


def test_a_refused_table_or_a_bad_output_records_nothing(als):
    weights = [[1, 2, 3, 4], [0, 0, 9, 0]]
    keygen(als, weights, "--no-header", fails="these keys would let their holder work out")
    write(w="1,2,3,4")
    als("keygen master.pfe w.csv -o nowhere/keys.pfe", fails="nowhere")
    keygen(als, [[1, 2, 3, 5]])


def test_an_allowed_key_still_counts(als):
    keygen(als, [[1, 0, 0, 0]], "--allow-disclosure")
    keygen(als, [[1, 1, 1, 1]])
    keygen(als, [[3, 0, 0, 2]], fails="column 'weight'")


def test_each_setup_has_a_span_of_its_own(als):
    keygen(als, [[1, 2, 3, 4]])
    pfe.save(pfe.scheme("als").setup(4), "master.pfe", overwrite=True)
    keygen(als, [[1, 2, 3, 5]])
    keygen(als, [[1, 2, 3, 4]], fails="column 4 of every row")


def test_hidden_weights_are_not_counted(cli, ledger):
    cli("setup opt -n 2 -o master.pfe")
    keygen(cli, [[1, 0], [0, 1]])
    assert not ledger.exists()


@pytest.mark.parametrize("name", ["sgp", "bcfg"])
def test_quadratic_keys_are_counted_whether_dense_or_factored(cli, name):
    cli(f"setup {name} -n 3 -o master.pfe")
    keygen(cli, [[0, 0, 0], [0, 5, 0], [0, 0, 0]], fails="column 2")
    keygen(cli, [[1, 4, 0], [0, 4, 0], [0, 0, 1]])  # (a + 2b)² + c²
    write(p="1,2,0\n0,0,1\n")
    keygen(cli, [[3, 3]], "--projection p.csv")
    keygen(cli, [[1, 2]], "--projection p.csv", fails="column 3")


@pytest.fixture
def deployed(cli):
    """A model and its master key, and the model's weights without their noise."""
    x = np.random.default_rng(0).normal(size=(200, 5))
    model = pfe.LinearModel.from_sklearn(LinearRegression().fit(x, x.sum(axis=1)), x)
    pfe.save(pfe.scheme("als").setup(model.n), "master.pfe")
    pfe.save(model, "model.pfe")
    return np.where(np.arange(model.n) < 6, model.weights, 0)


def test_a_models_keys_count_against_later_ones(cli, deployed):
    cli("keygen master.pfe model.pfe -o first.pfe")
    keygen(cli, deployed, fails="column 7")


def test_earlier_keys_count_against_a_models(cli, deployed):
    keygen(cli, deployed)
    cli("keygen master.pfe model.pfe -o second.pfe", fails="column 7")
