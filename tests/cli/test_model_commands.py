"""The commands take the files of encoders and models."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from fitted import patients, pipeline
from running import cells, write
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

import pfe_framework as pfe

X, RISK = patients(120)
ROWS, NUMBERS = X[:6], X[["age", "ward"]]
LABELS = np.array(["=1+1", "007", 'a,"b"'])[np.digitize(RISK, [-0.5, 1])]
STORED = Path(__file__).parents[1] / "release-2"
ENCRYPT = "encrypt public.pfe x.csv --encoder encoder.pfe -o rows.pfe --force"
DECRYPT = "decrypt keys.pfe rows.pfe --model model.pfe"


NOISY = {"noise": True, "tolerance": 0.5}


def linear(estimator, y, x=X, **options):
    """Without noise unless it is asked for, so that outputs can be compared exactly."""
    return pfe.LinearModel.from_sklearn(estimator.fit(x, y), x, **{"noise": False} | options)


@pytest.fixture(scope="module")
def model():
    return linear(pipeline(), LABELS)


def deploy(cli, model, rows=ROWS, scheme="als", **how):
    pfe.save(model, "model.pfe")
    pfe.save(model.encoder, "encoder.pfe")
    pd.DataFrame(rows).to_csv("x.csv", index=False, **how)
    cli(f"setup {scheme} --from model.pfe -o master.pfe --public public.pfe")
    cli("keygen master.pfe - --allow-disclosure -o keys.pfe", stdin=Path("model.pfe").read_bytes())
    cli(ENCRYPT)


@pytest.fixture
def ready(cli, model):
    deploy(cli, model)
    return cli


def numbers(text, start=0):
    return [list(map(float, row[start:])) for row in cells(text)[1:]]


def test_labels_stay_text(ready, model):
    scores = model.clear_scores(ROWS)
    labels = model.predict(scores).tolist()
    assert len(set(labels)) == 3
    header, *rows = cells(out := ready(DECRYPT).out)
    assert header == ["label", "score_007", "score_=1+1", 'score_a,"b"']
    assert [row[0] for row in rows] == ["'=1+1" if one == "=1+1" else one for one in labels]
    assert '\n"007",' in out
    assert numbers(out, 1) == scores.tolist() == numbers(ready("decrypt keys.pfe rows.pfe").out)
    ready(f"{DECRYPT} --probabilities -o out.parquet")
    table = pq.read_table("out.parquet").to_pydict()
    assert table.pop("label") == labels
    assert np.array_equal(np.array([*table.values()]).T, model.predict_proba(scores))


def test_probabilities_in_other_outputs(ready, model):
    expected = model.predict_proba(model.clear_scores(ROWS))
    assert "no room for the labels" in ready(f"{DECRYPT} --probabilities -o out.npy").err
    assert np.array_equal(np.load("out.npy"), expected)
    best = cells(ready(f"{DECRYPT} --probabilities --top 1").out)[1]
    assert best[:3] == ["probability_007", "1", str(expected[:, 0].argmax() + 1)]


def test_a_row_that_misses_the_bounds_has_no_label(ready):
    ROWS[:2].assign(age=[150, 50]).to_csv("x.csv", index=False)
    ready(ENCRYPT)
    narrow = f"{DECRYPT} --bounds -4 4"
    ready(narrow, fails="on row 1 is not within the bounds")
    _, far, near = cells(ready(f"{narrow} --probabilities --allow-misses").out)
    assert (far, all(near)) == ([""] * 4, True)
    ready(f"{narrow} --allow-misses -o out.parquet")
    assert pq.read_table("out.parquet")["label"].null_count == 1
    assert all(cells(ready(DECRYPT).out)[1])


@pytest.mark.parametrize("y", [np.where(RISK > 0, 1, -1), RISK > 0])
def test_labels_that_are_not_text(cli, y):
    deploy(cli, model := linear(pipeline(RidgeClassifier()), y))
    labels = model.predict(model.clear_scores(ROWS)).tolist()
    header, *rows = cells(cli(DECRYPT).out)
    assert (header, [row[0] for row in rows]) == (["label", "score"], list(map(str, labels)))
    cli(f"{DECRYPT} -o out.parquet")
    assert pq.read_table("out.parquet")["label"].to_pylist() == labels
    cli(f"{DECRYPT} --probabilities", fails="RidgeClassifier has no probabilities")


@pytest.mark.parametrize(
    ("y", "header"),
    [(RISK, "prediction\n"), (np.c_[RISK, -RISK], "prediction_0,prediction_1\n")],
)
def test_regressors(cli, y, header):
    deploy(cli, model := linear(pipeline(Ridge()), y))
    assert (out := cli(DECRYPT).out).startswith(header)
    assert numbers(out) == model.clear_scores(ROWS).reshape(len(ROWS), -1).tolist()


@pytest.mark.parametrize(
    ("scheme", "make"),
    [
        ("sgp", lambda: (make_pipeline(PolynomialFeatures(2), Ridge()).fit(NUMBERS, RISK),)),
        ("bcfg", lambda: (QuadraticDiscriminantAnalysis().fit(NUMBERS, LABELS),)),
        ("sgp", lambda: ([[0.01, -0.3], [0.02, 0.1]], [[1.5, -1], [0.25, 2]])),
    ],
)
def test_quadratic_models(cli, scheme, make):
    given, cls = make(), pfe.QuadraticModel
    convert = cls.from_sklearn if len(given) == 1 else cls.from_factors
    model = convert(*given, NUMBERS, tolerance=1, noise=False)
    deploy(cli, model, scheme=scheme)
    scores = model.clear_scores(ROWS).reshape(len(ROWS), -1)
    assert numbers(cli(DECRYPT).out, model.classes is not None) == scores.tolist()
    cli(f"{ENCRYPT} x.csv", fails="an encoder takes one table")
    cli(f"setup als -n {model.n} -o other.pfe")
    cli("keygen other.pfe model.pfe -o k.pfe", fails="needs a quadratic scheme")
    cli(f"setup mcfe -n {model.n} -o many.pfe")
    cli("mcfe keygen many.pfe --model model.pfe -o k.pfe", fails="not a linear model")


@pytest.mark.parametrize(
    "save",
    [
        lambda x: x.to_csv("t", index=False, sep=";", decimal=",", encoding="cp1252"),
        lambda x: x.to_csv("t", na_rep="N/A", float_format="%.3f"),
        lambda x: x.iloc[:, ::-1].rename(columns=str.upper).to_csv("t", index=False, sep="\t"),
        lambda x: x.to_csv("t", index=False, header=False),
        lambda x: Path("t").write_text(unicodedata.normalize("NFD", x.to_csv()), "utf-8"),
        lambda x: x.astype({"town": "category"}).to_parquet("t"),
        lambda x: (x.to_excel("t.xlsx", index=False), Path("t.xlsx").rename("t")),
    ],
)
def test_any_table(ready, model, save):
    save(X[:12])
    ready("encrypt public.pfe t --encoder model.pfe -o rows.pfe --force")
    assert numbers(ready(DECRYPT).out, 1) == model.clear_scores(X[:12]).tolist()


def test_a_table_with_no_rows(ready):
    ready(ENCRYPT.replace("x.csv", "-"), stdin=b"age,dose,town,ward\n")
    assert len(cells(ready(f"{DECRYPT} --probabilities").out)) == 1


def test_a_model_that_was_fitted_without_names(cli):
    x = X.assign(unused="text").iloc[:, [4, 0, 1, 2, 3]].to_numpy()
    deploy(cli, model := linear(pipeline(columns=[1, 2, 3, 4]), LABELS, x), x[:6], header=False)
    assert numbers(cli(DECRYPT).out, 1) == model.clear_scores(x[:6]).tolist()
    assert "column 2 " in cli("inspect encoder.pfe").out
    ROWS.assign(town="Paris").to_csv("x.csv", index=False)
    cli(
        f"{ENCRYPT} --columns age,age,dose,town,ward",
        fails="row 2, column 3 ('town') is the unseen",
    )


def test_a_first_row_without_numbers_is_not_lost(cli):
    x = X.to_numpy()
    model = linear(pipeline(columns=[0, 1, 2, 2]), LABELS, x[:, :3])
    deploy(cli, model, x[:2, :3], header=False)
    for first in ("NA,NA,York", ",,York", "NA,,"):
        write(x=f"{first}\n50,30,York\n")
        cli(ENCRYPT)
        assert len(pfe.load("rows.pfe")) == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("7,Paris,30,50", "x.csv: row 3, column 2 ('town') is the unseen category 'Paris'"),
        ("3,York,30,50", "row 3, column 1 ('ward') is the unseen category"),
        (",York,30,50", "row 3, column 1 ('ward') is missing"),
        ("7,York,much,50", "row 3, column 3 ('dose') is not a number"),
        ("7,York,30,1e30", "row 3, column 4 ('age') is outside the range from -"),
    ],
)
def test_a_bad_cell_is_named(ready, row, message):
    write(x=f"ward,town,dose,age\n7,York,30,50\n{row}\n")
    ready(ENCRYPT, fails=message)


def test_a_category_that_the_model_ignores_gets_one_warning(cli):
    deploy(cli, model := linear(pipeline(unseen="ignore"), LABELS))
    (x := ROWS[:4].assign(town=["York", "york", None, "Paris"])).to_csv("x.csv", index=False)
    (warning,) = cli(f"{ENCRYPT} -q").err.splitlines()
    assert "row 3, column 3 ('town')" in warning
    assert "1 more" in warning
    assert numbers(cli(DECRYPT).out, 1) == model.clear_scores(x).tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (ENCRYPT.replace("x.csv", "short.csv"), "no columns named 'town'"),
        (ENCRYPT.replace("public", "small"), "encoder.pfe: this encoder needs a setup with n ="),
        (ENCRYPT.replace("rows.pfe", "encoder.pfe"), "also an input"),
        (f"{ENCRYPT} --scale 10", "its own scales"),
        (f"{ENCRYPT} --columns age", "cannot be used with --columns"),
        ("encrypt encoder.pfe x.csv -o r.pfe", "an encoder goes after --encoder"),
        ("encrypt public.pfe x.csv --encoder keys.pfe -o r.pfe", "where an encoder or"),
        ("keygen master.pfe encoder.pfe -o k.pfe", "it holds an encoder, where a linear model"),
        ("keygen model.pfe master.pfe -o k.pfe", "a model goes after the master key"),
        ("keygen small.pfe model.pfe -o k.pfe", "needs a setup with n ="),
        ("keygen master.pfe model.pfe --scale 2 -o k.pfe", "takes no --scale"),
        ("keygen master.pfe model.pfe --projection x.csv -o k.pfe", "its own factors"),
        ("setup als --from encoder.pfe --id-column id -o m.pfe", "is not a table"),
        ("decrypt keys.pfe rows.pfe --probabilities", "only be used with --model"),
        (f"{DECRYPT} --pairwise", "cannot be used with --pairwise"),
        (f"{DECRYPT} -o model.pfe", "also an input"),
    ],
)
def test_refusals(ready, line, message):
    write(short="age,dose,ward\n1,2,7\n")
    ready("setup als -n 2 -o small.pfe")
    ready(line, fails=message)


def test_another_model_gives_no_labels(ready, model):
    pfe.save(linear(pipeline(), LABELS[::-1], after=model), "model.pfe")
    ready(DECRYPT, fails="model.pfe: these keys are another model's")


def test_inspect_lists_a_marker_of_missing_values_beside_the_numbers(cli):
    x = NUMBERS.assign(age=np.where(np.arange(120) % 9, np.arange(120), -999))
    estimator = make_pipeline(SimpleImputer(missing_values=-999), Ridge())
    pfe.save(linear(estimator, RISK, x).encoder, "encoder.pfe")
    assert ", or -999" in cli("inspect encoder.pfe").out


def test_scores_of_over_32_bits_need_no_bounds_even_without_the_model(cli):
    model = linear(Ridge(), RISK, NUMBERS + 0.5, noise=True, tolerance=1e-4)
    deploy(cli, model, NUMBERS[:6] + 0.5)
    keys, rows = pfe.load("keys.pfe"), pfe.load("rows.pfe")
    scores = pfe.scheme("als").decrypt(keys, rows).ravel()
    assert np.abs(scores).max() * keys.scale > 2**32
    assert list(map(float, cli("decrypt keys.pfe rows.pfe").out.split()[1:])) == scores.tolist()


def test_a_missing_id_column_is_named_under_an_encoder(ready):
    ready(f"{ENCRYPT} --id-column nobody", fails="'nobody'")


def test_inspect(ready, model, monkeypatch):
    shown = ready("inspect encoder.pfe").out
    assert model.encoder.fingerprint.hex() in shown
    assert "'NA', 'St. Ives, Cornwall', 'York', 'Zürich'; may be empty\n" in shown
    assert "labels" not in shown
    assert "after --encoder in pfe encrypt" in shown
    assert "'007', '=1+1'" in ready("inspect model.pfe").out
    pfe.save(model, "model.pfe", passphrase="secret")
    assert "007" not in ready("inspect model.pfe").out
    monkeypatch.setenv("PFE_PASSPHRASE", "secret")
    ready("keygen master.pfe model.pfe --allow-disclosure -o keys.pfe --force")
    wide = np.random.default_rng(0).normal(size=(3, 103))
    pfe.save(linear(Ridge(), [1, 2, 3], wide), "wide.pfe")
    assert " 3 more\n" in ready("inspect wide.pfe").out


@pytest.fixture
def shared(cli):
    """A model whose columns have two owners, each with its table and its part of the encoder."""
    owners = [["town", "age"], ["dose", "ward"]]
    pfe.save(model := linear(pipeline(), LABELS, owners=owners, **NOISY), "model.pfe")
    for i, columns in enumerate(owners):
        pfe.save(model.encoder.part(i), f"part{i}.pfe")
        ROWS[columns][:: (-1) ** i].to_csv(f"own{i}.csv", index_label="id")
    assert ",".join(map(str, model.encoder.widths)) in cli("inspect model.pfe").out
    return model


def encrypt_own(cli, i, encoder, **outcome):
    options = f"--encoder {encoder} --id-column id --scope may"
    cli(f"encrypt client{i}.pfe own{i}.csv {options} -o rows{i}.pfe --force", **outcome)


def assert_scored(cli, model):
    out = cli("decrypt keys.pfe rows0.pfe rows1.pfe --model model.pfe --probabilities").out
    errors = np.abs(numbers(out, 2) - model.predict_proba(model.clear_scores(ROWS)))
    assert 0 < errors.max() <= model.noise / 2


@pytest.mark.parametrize(
    "keygen", ["mcfe keygen master.pfe --scope= --model", "keygen master.pfe --scope="]
)
def test_mcfe(cli, shared, keygen):
    cli("setup mcfe --from model.pfe -o master.pfe")
    for i, encoder in enumerate(["part0.pfe", "model.pfe"]):
        cli(f"mcfe client-key master.pfe {i} -o client{i}.pfe")
        encrypt_own(cli, i, encoder)
    encrypt_own(cli, 0, "part1.pfe", fails="owner 1's, but the key is client 0's")
    cli(f"{keygen} model.pfe --scope may -o keys.pfe")
    assert_scored(cli, shared)


def test_dmcfe(cli, shared):
    cli("dmcfe join --from model.pfe -o secret.pfe --card card.pfe", fails="your own part")
    for i in range(2):
        cli(f"dmcfe join --from part{i}.pfe -o secret{i}.pfe --card card{i}.pfe")
    cli("dmcfe roster card0.pfe card1.pfe -o roster.pfe")
    agreed = pfe.load("roster.pfe").fingerprint.hex()
    for i in range(2):
        cli(f"dmcfe client-key secret{i}.pfe roster.pfe --fingerprint {agreed} -o client{i}.pfe")
        encrypt_own(cli, i, f"part{i}.pfe")
    request = "dmcfe request roster.pfe rows0.pfe rows1.pfe -o request.pfe --model"
    owners = [["town", "age"], ["dose", "ward"]]
    pfe.save(linear(pipeline(), LABELS[60:], X[60:], owners=owners, noise=True), "other.pfe")
    cli(f"{request} other.pfe", fails="different encoders")
    assert shared.encoder.fingerprint.hex() in cli(f"{request} model.pfe").err
    for i in range(2):
        prompt = cli(f"dmcfe approve client{i}.pfe request.pfe --yes -o share{i}.pfe").err
        assert f"By the requester's estimate, the model's {shared.disclosure}" in prompt
        assert "×" not in prompt
    assert "'age' ×" in cli("dmcfe read roster.pfe request.pfe").out
    assert f"{shared.disclosure.candidates:.2g}" in cli("inspect request.pfe").out
    cli("dmcfe combine share0.pfe share1.pfe -o keys.pfe")
    assert_scored(cli, shared)


def test_a_miss_names_its_score(ready):
    ready(f"{DECRYPT} --probabilities --bounds 1000 1001", fails="score_007 on row 1 is not")


def test_rows_that_name_no_encoder_are_refused_unless_they_are_said_to_fit(ready, model):
    np.save("raw.npy", model.encode(ROWS))
    ready("encrypt public.pfe raw.npy -o raw.pfe")
    for line in ("decrypt keys.pfe raw.pfe --model model.pfe", "decrypt keys.pfe raw.pfe raw.pfe"):
        ready(line, fails="--assume-fit")
        last = cells(ready(f"{line} --assume-fit").out)[-1]
        assert list(map(float, last[-3:])) == model.clear_scores(ROWS)[-1].tolist()


def test_keys_that_would_give_the_rows_away_are_refused(cli):
    pfe.save(linear(pipeline(), LABELS, noise=True, tolerance=0.001), "model.pfe")
    assert "too much: scores narrow a row down to about" in cli("inspect model.pfe").out
    cli("setup als --from model.pfe -o master.pfe")
    cli("keygen master.pfe model.pfe -o keys.pfe", fails="--allow-disclosure")
    cli("keygen master.pfe model.pfe -o keys.pfe --allow-disclosure")
    assert "not known, so its keys need" in cli("inspect", STORED / "linear.model.pfe").out


def test_a_request_that_would_give_the_rows_away_is_refused_and_else_marked(cli):
    owners = [["town", "age"], ["dose", "ward"]]
    pfe.save(model := linear(pipeline(), LABELS, owners=owners), "model.pfe")
    dmcfe = pfe.scheme("dmcfe")
    pfe.save(dmcfe.roster([dmcfe.join(n).card for n in model.encoder.widths]), "roster.pfe")
    line = "dmcfe request roster.pfe --model model.pfe --scope= -o request.pfe"
    cli(line, fails="--allow-disclosure")
    assert "since by the requester's own estimate" in cli(f"{line} --allow-disclosure").err


def test_rows_with_ids_get_the_same_scores_each_time(cli):
    deploy(cli, linear(pipeline(), LABELS, **NOISY))
    ROWS.to_csv("x.csv", index_label="id")
    outputs = []
    for options in ("--id-column id", "--id-column id", "", ""):
        cli(f"{ENCRYPT} {options}")
        outputs.append(cli(DECRYPT).out)
    assert outputs[0] == outputs[1]
    assert outputs[2] != outputs[3]


def test_a_regressor_with_a_link_writes_its_predictions(cli):
    deploy(cli, linear(estimator := pipeline(PoissonRegressor()), np.exp(RISK), tolerance=0.001))
    assert np.ravel(numbers(cli(DECRYPT).out)) == pytest.approx(estimator.predict(ROWS), rel=0.002)


def test_a_classifier_with_several_outputs(cli):
    estimator = pipeline(OneVsRestClassifier(LogisticRegression()))
    deploy(cli, linear(estimator, np.c_[RISK > 0, X.age > 40]))
    assert cli(DECRYPT).out.startswith("score_0,score_1\n")
    out = cli(f"{DECRYPT} --probabilities").out
    assert out.startswith("probability_0,probability_1\n")
    assert np.abs(numbers(out) - estimator.predict_proba(ROWS)).max() <= 0.005


@pytest.mark.parametrize("save", ["to_csv", "to_excel"])
@pytest.mark.parametrize(
    ("fitted", "written"),
    [
        (["false", "true"], [False, True]),
        (["false", "true"], ["FALSE", "TRUE"]),
        ([False, True], ["FALSE", "TRUE"]),
        (pd.cut([5, 40], [0, 30, 60]),) * 2,
    ],
    ids=["typed truths", "text truths", "truths", "intervals"],
)
def test_truth_values_and_intervals_as_they_are_saved(cli, fitted, written, save):
    x = pd.DataFrame({"member": fitted, "visits": [3, 3]})
    hot = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    deploy(cli, linear(hot, [10, 20], x), x)
    getattr(x.assign(member=written), save)(
        "t.xlsx" if save == "to_excel" else "t.csv", index=False
    )
    assert not cli(ENCRYPT.replace("x.csv", str(next(Path().glob("t.*")))), "-q").err
    assert np.ravel(numbers(cli(DECRYPT).out)) == pytest.approx([10, 20], abs=0.1)


def test_categories_that_differ_only_in_spaces_are_not_guessed(cli):
    x = pd.DataFrame({"city": ["Lima", "Oslo", "Oslo "], "visits": 3})
    deploy(cli, linear(make_pipeline(OneHotEncoder(), Ridge()), [1, 2, 3], x), x[:1])
    x.to_csv("x.csv", index=False, quoting=2)
    cli(ENCRYPT, fails="row 3, column 1 ('city') could be either of two categories")


def test_an_encoder_for_a_table_that_is_too_wide_is_refused_at_once(cli):
    deploy(cli, model := linear(Ridge(), [1, 2], [[0], [1]]), [[1]], header=False)
    wide = replace(model.encoder, _layout=replace(model.encoder._layout, width=2**32 - 1))
    pfe.save(wide, "encoder.pfe")
    cli(ENCRYPT, fails="a table of 4,294,967,295 columns")


def test_a_setup_with_other_names_than_the_encoder(ready, model):
    names = ",".join(f"c{i}" for i in range(model.n))
    Path("master.pfe").unlink()
    ready(f"setup als --columns {names} -o master.pfe --public public.pfe --force")
    for line in (ENCRYPT, "keygen master.pfe model.pfe --allow-disclosure -o k.pfe"):
        ready(line, fails="the setup and the encoder have different columns")


def test_a_score_outside_the_models_bounds_is_explained(cli, model):
    deploy(cli, replace(model, bounds=(0, 1e-3)))
    cli(DECRYPT, fails="The model's own bounds, (0, 0.001)")
