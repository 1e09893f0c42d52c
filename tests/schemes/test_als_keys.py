"""A key of als is two scalars, and one that was stored as two points still decrypts."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_framework.stream import decrypt

FOLDER = Path(__file__).parents[1] / "release-2"
MADE = runpy.run_path(str(FOLDER / "make.py"))
CURVES = pytest.mark.parametrize("curve", ["bls12-381", "bn254"])


def stored(curve, name):
    return pfe.load(FOLDER / f"als.{curve}.{name}.pfe")


def new_keys(als, curve):
    return als.keygen(stored(curve, "master"), MADE["Y"], scale=10, encoded_by=MADE["ENCODER"])


@CURVES
def test_a_stored_master_key_gives_the_scalars_of_its_stored_keys(curve):
    als = pfe.scheme("als", curve=curve)
    old, new = stored(curve, "keys"), pfe.loads(pfe.dumps(new_keys(als, curve)))
    assert [part.kind for part in (*old.parts, *new.parts)] == ["g2", "g2", "scalar", "scalar"]
    lifted = (als.group.lift("g2", part) for part in new.parts)
    assert list(map(als.group.encode, lifted)) == list(map(als.group.encode, old.parts))
    rows = stored(curve, "rows")
    assert als.decrypt(new, rows).tolist() == als.decrypt(old, rows).tolist()


@CURVES
def test_both_forms_decrypt_a_large_batch(curve):
    als, x = pfe.scheme("als", curve=curve), np.random.default_rng(0).integers(-9, 10, (150, 3))
    x = x[:, : len(MADE["COLUMNS"])]
    rows = als.encrypt(stored(curve, "public"), x, encoded_by=MADE["ENCODER"])
    for keys in (stored(curve, "keys"), new_keys(als, curve)):
        np.testing.assert_allclose(als.decrypt(keys, rows), x @ MADE["Y"].T)
        blocks = [block.values for block in decrypt(als, keys, rows)]
        np.testing.assert_allclose(np.concatenate(blocks), x @ MADE["Y"].T)


def test_both_forms_search_packed_rows(tmp_path):
    als, x = pfe.scheme("als"), np.random.default_rng(0).integers(-9, 10, (40, 3))
    x, curve = x[:, : len(MADE["COLUMNS"])], "bls12-381"
    rows = als.encrypt(stored(curve, "public"), x, ids=range(40), encoded_by=MADE["ENCODER"])
    with pfe.Index(tmp_path / "index.db") as index:
        index.add(rows)
        for keys in (stored(curve, "keys"), new_keys(als, curve)):
            hits = index.search(keys[0], k=40, bounds=(-200, 200))
            np.testing.assert_allclose(hits.scores, np.sort(x @ MADE["Y"][0])[::-1])


def test_a_table_is_built_in_the_group_of_the_keys_results(monkeypatch):
    als, kinds = pfe.scheme("als"), []
    monkeypatch.setattr(
        "pfe_framework._functional.scheme.build_table", lambda base, _: kinds.append(base.kind)
    )
    for keys in (stored("bls12-381", "keys"), new_keys(als, "bls12-381"), None):
        als.build_table(100, key=keys)
    assert kinds == ["gt", "g1", "g1"]


def test_decryption_needs_no_pairing(monkeypatch):
    als = pfe.scheme("als", backend="blst")
    master = als.setup(2)
    monkeypatch.setattr(als.group, "pair", None)
    assert als.decrypt(als.keygen(master, [2, 3]), als.encrypt(master, [4, -5])) == -7


def test_the_two_forms_make_no_batch_together():
    als, curve = pfe.scheme("als"), "bls12-381"
    old = stored(curve, "keys")
    new = als.keygen(
        stored(curve, "master"), MADE["Y"], scale=10, ids=old.ids, encoded_by=old.encoded_by
    )
    with pytest.raises(pfe.MismatchError, match="differ in their key-form"):
        pfe.concatenate([old, new])


@pytest.mark.parametrize(("kind", "form"), [("keygen", b"other"), ("encrypt", b"scalars")])
def test_a_wrong_form_is_refused(kind, form):
    als = pfe.scheme("als")
    made = getattr(als, kind)(als.setup(2), [1, 2])
    with pytest.raises(pfe.FormatError, match="key-form is not valid"):
        pfe.loads(rewrite(made, **{"key-form": form}))
