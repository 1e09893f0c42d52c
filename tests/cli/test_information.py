"""`pfe inspect`, the listings and the demo."""

import numpy as np
from running import write

import pfe_framework as pfe


def test_inspect_shows_labels_and_no_control_characters(ready):
    write(x="\x1b[2Ja,b\n1,2\n")
    ready("encrypt master.pfe x.csv -o rows.pfe --scale 1000")
    facts = dict(line.split(maxsplit=1) for line in ready("inspect rows.pfe").out.splitlines())
    assert (facts["kind"], facts["count"], facts["scale"]) == ("ciphertext batch", "1", "1000")
    assert facts["setup"] == pfe.load("master.pfe").setup_id.hex()
    assert facts["columns"] == r"\x1b[2Ja, b"


def test_listings(cli):
    assert "quadratic" in cli("schemes").out
    assert "bn254" in cli("backends").out
    assert pfe.__version__ in cli("--version").out


def test_the_demo_reports_a_wrong_score(cli, monkeypatch):
    monkeypatch.setattr(pfe.LinearModel, "decrypt", lambda *_, **__: np.zeros((1, 10)))
    cli("demo --images 1", fails="differ from the clear ones")
