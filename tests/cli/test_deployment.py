"""A model is deployed among parties who share only files, and retrained."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitted import patients, pipeline

import pfe_framework as pfe
from run_examples import run

pytestmark = pytest.mark.slow

GUIDE = Path(__file__).parents[2] / "docs" / "deploying-a-model.md"
ABSENT = ("sklearn", "pandas", "scipy", "pyarrow", "polars")


@pytest.fixture
def bare(tmp_path):
    """The environment of a machine that has none of the libraries for data."""
    (folder := tmp_path / "bare").mkdir()
    for name in ABSENT:
        (folder / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    paths = filter(None, (str(folder), os.environ.get("PYTHONPATH")))
    return {"PYTHONPATH": os.pathsep.join(paths)}


def test_three_folders(cli, python, bare, tmp_path, monkeypatch):
    authority, owner, analyst = folders = [tmp_path / name for name in ("a", "o", "n")]
    for folder in folders:
        folder.mkdir()
    (x, risk), (private, _) = patients(400), patients(60, seed=1)
    y = np.where(risk > 0, "ill", "well")

    def train(rows, **options):
        estimator = pipeline().fit(x[:rows], y[:rows])
        model = pfe.LinearModel.from_sklearn(estimator, x[:rows], **options)
        pfe.save(model, authority / "model.pfe")
        return estimator, model

    def score(estimator, options="", **outcome):
        """The authority sends the keys and the model to the analyst, who scores the rows."""
        monkeypatch.chdir(authority)
        cli(f"keygen master.pfe model.pfe -o keys.pfe --force {options}")
        for name in ("keys.pfe", "model.pfe"):
            shutil.copy(name, analyst)
        monkeypatch.chdir(analyst)
        cli(
            "decrypt keys.pfe rows.pfe --model model.pfe --probabilities -o out.csv",
            "--force",
            **outcome,
        )
        if outcome:
            return None
        out = pd.read_csv("out.csv", index_col="id")
        assert out.index.tolist() == private.index.tolist()
        is_sure = np.abs(estimator.decision_function(private)) > 0.02
        assert (out.pop("label") == estimator.predict(private))[is_sure].all()
        assert out.columns.tolist() == ["probability_ill", "probability_well"]
        assert np.abs(out.to_numpy() - estimator.predict_proba(private)).max() <= 0.005
        return out.to_numpy()

    estimator, model = train(200)
    monkeypatch.chdir(authority)
    pfe.save(model.encoder, "encoder.pfe")
    cli("setup als --from encoder.pfe -o master.pfe --public public.pfe")
    for name in ("public.pfe", "encoder.pfe"):
        shutil.copy(name, owner)

    private[private.columns[::-1]].assign(note="x").to_csv(owner / "rows.csv", index_label="id")
    for name in ABSENT:
        assert python("-c", f"import {name}", env=bare, check=False).returncode
    line = "-m pfe_framework encrypt public.pfe rows.csv --encoder encoder.pfe --id-column id"
    python(*line.split(), "-o", "rows.pfe", cwd=owner, env=bare)
    shutil.copy(owner / "rows.pfe", analyst)

    before = score(estimator)
    after = score(train(400, after=pfe.load(authority / "model.pfe"))[0])
    assert np.abs(after - before).max() > 0.05
    score(train(400, tolerance=0.2)[0], "--allow-disclosure", fails="different encoders")


def test_the_guide(bare, tmp_path, monkeypatch):
    """None of its commands may need a library for data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PFE_PASSPHRASE", raising=False)
    run(GUIDE, os.environ | bare)
    assert (tmp_path / "analyst" / "newer-keys.pfe").is_file()
