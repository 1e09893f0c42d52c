"""Files of format version 1 open whole, in every release."""

import dataclasses
import runpy
from pathlib import Path

import pytest

import pfe_framework as pfe

FOLDER = Path(__file__).parents[1] / "format-1"
MAKE = runpy.run_path(str(FOLDER / "make.py"))


@pytest.mark.parametrize(("name", "curve"), MAKE["CASES"])
def test_every_kind_opens_whole(name, curve):
    stored = {p.name.split(".")[2]: pfe.load(p) for p in FOLDER.glob(f"{name}.{curve}.*.pfe")}
    assert stored == MAKE["objects"](name, curve)
    scheme, quadratic = pfe.scheme(name, curve=curve), "public" in stored
    for batch in (stored["keys"], stored["ciphertexts"]):
        assert (batch.scale, batch.columns, batch.ids) == (10, ("größe", "b"), ("007", "=1"))
    assert scheme.decrypt(stored["key"], stored["ciphertext"]) == (17 if quadratic else -5)
    results = scheme.decrypt(stored["keys"], stored["ciphertexts"]).tolist()
    assert results == ([[0.1, 1], [0.025, -1]] if quadratic else [[0.1, 1], [-0.05, 2]])
    new = scheme.encrypt(stored.get("public", stored["master"]), [1, 0])
    assert scheme.decrypt(stored["key"], new) == 1
    if quadratic:
        assert scheme.decrypt(stored["low-rank"], stored["ciphertext"]) == 98
        assert scheme.decrypt(stored["two-sided"], stored["ciphertext"]).tolist() == [-14]


def test_a_protected_master_key_opens():
    master = pfe.load(FOLDER / "protected.pfe", passphrase="pässphrase")
    assert master == pfe.load(FOLDER / "opt.bls12-381.master.pfe")


def test_the_objects_of_swe_and_ecies_open_whole():
    stored = {p.stem: pfe.load(p) for name in ("swe", "ecies") for p in FOLDER.glob(f"{name}.*")}
    made = MAKE["others"]()
    for name in ("swe.default", "swe.chunked"):  # which were stored without proofs
        made[name] = dataclasses.replace(made[name], _proof=None)
    assert stored == made
    for form in ("default", "chunked"):
        assert pfe.scheme("swe").decrypt([stored["swe.signature"]], stored[f"swe.{form}"]) == b"bid"
