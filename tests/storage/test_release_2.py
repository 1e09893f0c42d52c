"""What version 0.2 stored opens whole in every release, and gives the results in the clear."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pfe_framework as pfe

FOLDER = Path(__file__).parents[1] / "release-2"
M = SimpleNamespace(**runpy.run_path(str(FOLDER / "make.py")))
CLEAR = json.loads((FOLDER / "clear.json").read_bytes())
OWNERS = pytest.mark.parametrize("name", ["mcfe", "dmcfe"])
SIGNATURE = (
    "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486"
    "d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92"
)


def stored(group):
    """The objects of the files GROUP.NAME.pfe, by name; and as a list, those named NAME-0, ..."""
    found = {}
    for path in sorted(FOLDER.glob(f"{group}.*.pfe")):
        name, obj = path.stem.removeprefix(f"{group}.").replace("-", "_"), pfe.load(path)
        if name[-1].isdigit():
            found.setdefault(name[:-2], []).append(obj)
        else:
            found[name] = obj
    return SimpleNamespace(**found)


def copy_of(name, folder):
    """Opening a database may change it."""
    return shutil.copy(FOLDER / name, folder)


def test_nothing_is_lost_in_reading():
    paths = sorted(FOLDER.rglob("*.pfe"))
    assert len(paths) == 92
    assert [path.name for path in paths if pfe.dumps(pfe.load(path)) != path.read_bytes()] == []


@pytest.mark.parametrize("name", M.PROTECTED)
def test_a_protected_file(name):
    path = FOLDER / f"{name}.protected"
    assert pfe.load(path, passphrase=M.PASSPHRASE) == pfe.load(FOLDER / f"{name}.pfe")
    with pytest.raises(pfe.Error, match="passphrase"):
        pfe.load(path)


@pytest.mark.parametrize(("name", "curve"), M.NAMED)
def test_a_setup_with_named_columns(name, curve):
    scheme, s = pfe.scheme(name, curve=curve), stored(f"{name}.{curve}")
    assert {obj.columns for obj in vars(s).values()} == {M.COLUMNS}
    for batch in (s.keys, s.rows):
        assert (batch.scale, batch.ids, batch.encoded_by) == (10, M.IDS, M.ENCODER)
    is_quadratic = name in ("sgp", "bcfg")
    clear = np.einsum("ri,kij,rj->rk", M.X, M.F, M.X) if is_quadratic else M.X @ M.Y.T
    assert_allclose(scheme.decrypt(s.keys, s.rows), clear)
    for key in {s.master, getattr(s, "public", s.master)}:
        new = scheme.encrypt(key, M.X, scale=10, encoded_by=M.ENCODER)
        assert new.columns == M.COLUMNS
        assert_allclose(scheme.decrypt(s.keys, new), clear)
    with pytest.raises(pfe.MismatchError, match="encoder"):
        scheme.decrypt(s.keys, scheme.encrypt(s.master, M.X, scale=10, encoded_by=bytes(16)))


def test_single_items_of_als():
    als, s = pfe.scheme("als"), stored("plain_als")
    assert s.master.public_key == s.public
    assert als.decrypt(s.key, s.row) == 3 - 2 * 4
    assert als.decrypt(als.keygen(s.master, [5, 1]), s.row) == 5 * 3 + 4


@OWNERS
def test_the_rows_and_keys_of_several_clients(name):
    scheme, s = pfe.scheme(name), stored(name)
    assert_allclose(scheme.decrypt(s.keys, s.rows), np.hstack(M.ROWS) @ M.WEIGHTS.T)
    assert scheme.decrypt(s.sum_key, s.row).tolist() == (2 * M.ROWS[0][0] - M.ROWS[1][0]).tolist()
    assert (s.keys.scope, s.keys.ids, s.keys.encoded_by) == (b"scores", ("k", "l"), M.ENCODER)
    assert (s.sum_key.form, s.sum_key.support) == ("columns", (0, 1))
    assert [(c.client, c.columns) for c in s.client] == [*enumerate(M.OWN_COLUMNS)]
    for client in s.client:
        scheme.enrol(client)
    again = M.rows_of(scheme, s.client)  # a client's key still derives the same secrets
    assert list(again.values()) == [*s.rows, *s.row]


def test_the_authority_still_derives_the_same_keys():
    mcfe, s = pfe.scheme("mcfe"), stored("mcfe")
    assert (s.master.widths, s.master.columns) == ((2, 2, 1), sum(M.OWN_COLUMNS, ()))
    assert [mcfe.client_key(s.master, i) for i in range(3)] == s.client
    assert mcfe.keygen(s.master, M.WEIGHTS, allow_disclosure=True, **M.SCORES) == s.keys


def test_every_step_of_dmcfe_still_follows_from_the_one_before():
    dmcfe, s = pfe.scheme("dmcfe"), stored("dmcfe")
    assert [secret.card for secret in s.secret] == s.card
    assert dmcfe.roster(s.card, title="Größen") == s.roster
    assert s.roster.names == M.NAMES
    agreed = {"fingerprint": s.roster.fingerprint}
    assert [dmcfe.client_key(secret, s.roster, **agreed) for secret in s.secret] == s.client
    assert (s.request.signers, s.sum_request.signers) == ((0, 1, 2), (0, 1))
    assert s.request.weights.tolist() == (10 * M.WEIGHTS).tolist()
    for request, shares, key in (
        (s.request, s.share, s.keys),
        (s.sum_request, s.sum_share, s.sum_key),
    ):
        made = [dmcfe.share(s.client[i], request, allow_disclosure=True) for i in request.signers]
        assert made == shares
        assert dmcfe.combine(shares) == key
    bare = stored("unnamed")
    assert dmcfe.roster(bare.roster.cards) == bare.roster
    assert (
        dmcfe.client_key(bare.secret, bare.roster, fingerprint=bare.roster.fingerprint).client == 0
    )


@OWNERS
def test_the_ledger_still_refuses_what_it_refused(name, tmp_path):
    s, other, options = stored(name), pfe.Sum([1, 1, 0]), {"scope": "", "min_clients": 2}
    calls = {"another row": lambda scheme: scheme.encrypt(s.client[0], [1, 3], ids="jan")}
    if name == "mcfe":
        calls["another function"] = lambda scheme: scheme.keygen(s.master, other, **options)
    else:
        same = pfe.Sum(M.SHARES_OF_SUM)
        calls["another function"] = lambda scheme: scheme.share(
            s.client[0], other, signers=[0, 1], **options
        )
        calls["other signers"] = lambda scheme: scheme.share(
            s.client[0], same, signers=[0, 1, 2], scope="", allow_disclosure=True
        )
    frozen = pfe.scheme(name, ledger=copy_of("ledger.sqlite", tmp_path))
    with pytest.raises(pfe.PolicyError, match=r"by version 0.2.* pfe enrol KEY"):
        frozen.encrypt(s.client[0], [1, 3], ids="feb")
    frozen.enrol(s.client[0])
    for message, call in calls.items():
        (fresh := pfe.scheme(name, ledger=":memory:")).enrol(s.client[0])
        call(fresh)  # only the record stands in its way
        with pytest.raises(pfe.PolicyError, match=message):
            call(frozen)
    assert frozen.encrypt(s.client[0], [1, 2], ids="jan") == s.row[0]
    assert frozen.encrypt(s.client[0], [1, 3], ids="feb").ids == ("feb",)


def test_an_index_by_distance(opt, tmp_path):
    index = pfe.Index(copy_of("search/index.db", tmp_path))
    indexer, master, rows, query = (
        pfe.load(FOLDER / "search" / f"{name}.pfe")
        for name in ("indexer", "master", "rows", "query")
    )
    assert (rows.partitions[0] == rows.partitions).tolist() == [True] * 3 + [False] * 2
    assert rows.fingerprint == indexer.fingerprint
    assert list(index.search(query)) == [("b", 1.0), ("c", 2.0), ("a", 4.0)]
    index.add(rows, replace=True)
    index.add(indexer.encrypt(opt, master, [9, 7], ids="f"))
    assert list(index.search(indexer.query(opt, master, [9, 8]), 2)) == [("d", 1.0), ("f", 1.0)]


def test_an_index_with_partitions_and_a_removed_row(opt, tmp_path):
    index, s = pfe.Index(copy_of("cosine.db", tmp_path)), stored("cosine")
    assert (s.indexer.metric, s.indexer.columns, s.indexer.partitions) == ("cosine", M.COLUMNS, 2)
    assert list(index) == sorted({*M.VECTOR_IDS} - {"v4"})
    rows, queries = (np.round(30 * v / np.hypot(*v.T)[:, None]) for v in (M.VECTORS, M.QUERIES))
    cosines = [dict(zip(M.VECTOR_IDS, own, strict=True)) for own in queries @ rows.T / 30**2]
    clusters = ["v0", "v1", "v2", "v3", "v5"], M.VECTOR_IDS[6:]
    for hits, clear, near in zip(index.search(s.query, 12), cosines, clusters, strict=True):
        assert dict(list(hits)) == pytest.approx({name: clear[name] for name in near})
    index.add(s.rows, replace=True)
    index.add(s.indexer.encrypt(opt, s.master, M.VECTORS[4], ids="v4"))
    hits = index.search(s.indexer.query(opt, s.master, M.QUERIES[0], probes=2), 12)
    assert dict(list(hits)) == pytest.approx(cosines[0])


def test_an_index_without_an_indexer(tmp_path):
    index, keys = pfe.Index(copy_of("plain.db", tmp_path)), stored("opt.bls12-381").keys
    for hits, clear in zip(index.search(keys), M.Y @ M.X.T, strict=True):
        assert dict(list(hits)) == pytest.approx(dict(zip(M.IDS, clear, strict=True)))


@pytest.mark.parametrize(("name", "scheme"), [("linear", "als"), ("shared", "mcfe")])
def test_a_linear_model(name, scheme):
    scheme, s = pfe.scheme(scheme), stored(name)
    scores = s.model.decrypt(scheme, s.keys, s.rows)
    assert_allclose(scores, CLEAR["scores"], atol=0.01)
    assert_allclose(s.model.predict_proba(scores), CLEAR["probabilities"], atol=0.005)
    assert s.model.predict(scores).tolist() == CLEAR["labels"]
    assert s.model.clear_scores(M.PEOPLE).tolist() == scores.tolist()
    assert s.model.encoder == s.encoder
    if name == "linear":
        rows = s.encoder.encrypt(scheme, s.master.public_key, M.PEOPLE)
    else:
        rows = [
            part.encrypt(scheme, scheme.client_key(s.master, i), M.PEOPLE, ids=list("xyz"))
            for i, part in enumerate(s.part)
        ]
    assert scheme.decrypt(s.keys, rows).tolist() == scores.tolist()


@pytest.mark.parametrize(
    ("name", "clear"),
    [("quadratic", CLEAR["quadratic"]), ("factors", (M.POINTS @ M.P.T) ** 2 @ M.D.T)],
    ids=["quadratic", "factors"],
)
def test_a_quadratic_model(sgp, name, clear):
    s = stored(name)
    scores = s.model.decrypt(sgp, s.keys, s.rows)
    assert_allclose(scores, clear, atol=0.05)
    assert s.model.clear_scores(M.POINTS).tolist() == scores.tolist()
    with pytest.raises(pfe.PolicyError, match="has no estimate"):
        s.model.keygen(sgp, s.master)
    keys = s.model.keygen(sgp, s.master, allow_disclosure=True)
    new = keys, s.encoder.encrypt(sgp, s.master.public_key, M.POINTS)
    assert s.model.decrypt(sgp, s.keys, new[1]).tolist() == scores.tolist()
    assert s.model.decrypt(sgp, new[0], s.rows).tolist() == scores.tolist()
    if name == "factors":
        assert s.model.predict(scores).tolist() == np.take([3, 8], clear.argmax(1)).tolist()


@pytest.mark.parametrize("end", ["age", "age.txt", "pfe"])
def test_a_timelocked_file(end):
    timelock, locked = pfe.scheme("timelock"), (FOLDER / f"timelock.{end}").read_bytes()
    assert timelock.round_of(locked).number == M.ROUND
    assert timelock.decrypt(SIGNATURE, locked) == M.MESSAGE
