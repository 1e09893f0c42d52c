"""What version 0.3 stored opens whole in every release, and gives the results in the clear."""

import dataclasses
import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pfe_framework as pfe

FOLDER = Path(__file__).parents[1] / "release-3"
M = SimpleNamespace(**runpy.run_path(str(FOLDER / "make.py")))
CLEAR = json.loads((FOLDER / "clear.json").read_bytes())


def stored(group, *names):
    return [pfe.load(FOLDER / f"{group}.{name}.pfe") for name in names]


def scores_of(group):
    model, keys, rows = stored(group, "model", "keys", "rows")
    return model, model.decrypt(pfe.scheme(keys.scheme), keys, rows)


def test_nothing_is_lost_in_reading():
    paths = sorted(FOLDER.glob("*.pfe"))
    assert paths
    assert [path.name for path in paths if pfe.dumps(pfe.load(path)) != path.read_bytes()] == []


def test_a_scorecard_with_a_link():
    model, scores = scores_of("counts")
    assert_allclose(model.predict(scores), CLEAR["counts"], rtol=0.052)
    assert_allclose(model.clear_scores(M.PEOPLE), scores, atol=model.noise)


def test_a_later_version_with_several_outputs_and_hidden_weights():
    model, scores = scores_of("flags")
    assert_allclose(model.predict_proba(scores), CLEAR["flags"], atol=0.05)
    assert model.disclosure.versions == 2


@pytest.mark.parametrize(("group", "d"), [("dense", M.D[0]), ("factors", M.D)])
def test_a_quadratic_model(group, d):
    model, scores = scores_of(group)
    assert (model.projection is None) == (group == "dense")
    assert_allclose(scores, (M.POINTS @ M.P.T) ** 2 @ d.T, atol=model.tolerance)


def test_a_row_with_an_id_still_gets_the_same_noise(ledger):
    shutil.copy(FOLDER / "ledger.sqlite", ledger)
    als = pfe.scheme("als")
    encoder, master, keys = stored("counts", "encoder", "master", "keys")
    for key, name in ((master, "rows"), (master.public_key, "public-rows")):
        again = encoder.encrypt(als, key, M.PEOPLE, ids=M.IDS)
        assert_array_equal(als.decrypt(keys, again), als.decrypt(keys, *stored("counts", name)))


def test_the_ledger_still_knows_a_setups_keys(ledger, opt):
    shutil.copy(FOLDER / "ledger.sqlite", ledger)
    model, master = stored("flags", "model", "master")
    assert model.keygen(opt, master)
    with pytest.raises(pfe.PolicyError, match="keys for another model"):
        dataclasses.replace(model, weights=-model.weights).keygen(opt, master)


def test_a_request_and_an_owners_part():
    model, part, request = stored("shared", "model", "part", "request")
    assert part == model.encoder.part(1)
    assert str(request.disclosure) == str(model.disclosure)
    assert_array_equal(request.weights, model.weights)


def test_an_index_and_its_indexer(opt, tmp_path):
    vectors = runpy.run_path(str(FOLDER / "make_search.py"))["VECTORS"]
    indexer, master, rows, query = stored("search", "indexer", "master", "rows", "query")
    distances = ((vectors - [2.5, 1.25]) ** 2).sum(axis=1)
    with pfe.Index(shutil.copy(FOLDER / "search.db", tmp_path)) as index:
        assert list(index) == ["0", "1", "2", "4", "5"]
        assert_allclose(index.search(query).scores, sorted(np.delete(distances, 3)), atol=0.01)
        index.add(rows, replace=True)
        index.add(indexer.encrypt(opt, master, [2, 1], ids="new"))
        assert index.search(query, 1).ids == ("new",)
        assert len(index) == 7


def test_an_indexers_capacity(opt, tmp_path):
    indexer, master, rows = stored("fine", "indexer", "master", "rows")
    assert indexer.capacity == 1000
    with pfe.Index(tmp_path / "index.db") as index:
        index.add(rows)
        assert index.search(indexer.query(opt, master, np.ones(4))).ids == ("a",)


def test_a_model_among_named_clients(tmp_path):
    dmcfe = pfe.scheme("dmcfe", ledger=shutil.copy(FOLDER / "named.sqlite", tmp_path))
    model, client, request, share = stored("named", "model", "client", "request", "share")
    keys, *rows = stored("named", "keys", "rows-0", "rows-1", "rows-2")
    assert (client.roster.min_clients, request.encoder) == (3, model.encoder)
    assert dmcfe.share(client, request) == share
    clear = np.random.default_rng(0).normal(size=6).sum()
    assert_allclose(model.decrypt(dmcfe, keys, rows), [clear], atol=model.tolerance)
    with pytest.raises(pfe.MismatchError, match="Zürich"):
        dmcfe.decrypt(keys, rows[:2])
    with pytest.raises(pfe.PolicyError, match="has approved a model"):
        dmcfe.encrypt(client, [0] * client.width, ids="b", scope="scores")


@pytest.mark.parametrize("form", ["default", "chunked"])
def test_a_ciphertext_of_swe_passes_its_proof_and_opens(form):
    swe = pfe.scheme("swe")
    ciphertext, *signatures = stored("witness", form, "signature-1", "signature-3")
    assert swe.verify_ciphertext(ciphertext)
    signers = [signature.key for signature in signatures]
    assert swe.decrypt(swe.aggregate(signatures), ciphertext, signers=signers) == b"bid"
