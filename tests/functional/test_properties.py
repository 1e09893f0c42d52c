"""Laws that hold for any input. The examples are seeded, so every run tries the same ones."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pfe_framework as pfe
from forging import rewrite

PLACES = [("blst", "bls12-381"), ("portable", "bls12-381"), ("portable", "bn254")]
GROUPS = st.sampled_from([pfe.group(*place) for place in PLACES])
SCALARS = st.one_of(
    st.integers(-3, 3), st.integers(0, 2**256), st.integers(0, 256).map(lambda k: 2**k)
)
FUNCTIONAL = [s.name for s in pfe.schemes() if s.family in ("inner-product", "quadratic")]
pytestmark = pytest.mark.filterwarnings("ignore::pfe_framework.LeakageWarning")


@settings(max_examples=60)
@given(GROUPS, st.sampled_from(["scalar", "g1", "g2", "gt"]), SCALARS, SCALARS, SCALARS)
def test_the_group_laws(G, kind, r, s, k):
    a, b = G.lift(kind, G.scalars([r, s]))
    assert G.encode(a + b) == G.encode(b + a) == G.encode(G.lift(kind, G.scalars(r + s)))
    assert G.encode((a - b) * G.scalars(k)) == G.encode(G.lift(kind, G.scalars((r - s) * k)))
    assert G.is_identity(G.decode(kind, G.encode(a), ()) - a)


@settings(max_examples=40)
@given(GROUPS, st.lists(st.tuples(SCALARS, SCALARS), max_size=14), st.integers(1, 20))
def test_bilinearity_prepared_or_plain(G, pairs, uses):
    p, q = (G.lift(kind, G.scalars([e[i] for e in pairs])) for i, kind in enumerate(("g1", "g2")))
    expected = G.encode(G.lift("gt", G.scalars(sum(a * b for a, b in pairs))))
    assert G.encode(G.pair((p, q))) == G.encode(G.pair((p, G.prepare_pairing(q, uses)))) == expected


@settings(max_examples=40)
@given(st.sampled_from(FUNCTIONAL), st.sampled_from(PLACES), st.data())
def test_a_batch_prepared_or_not_equals_one_by_one(name, place, data):
    scheme, quadratic = pfe.scheme(name, *place), name in ("bcfg", "sgp")
    m, k, n = (data.draw(st.integers(1, 3)) for _ in range(3))
    shapes = (m, n), (k, n, n) if quadratic else (k, n)
    x, y = (data.draw(arrays(np.int64, shape, elements=st.integers(-40, 40))) for shape in shapes)
    master, rng = scheme.setup(n), pfe.SeededRng(b"")
    keys, rows = scheme.keygen(master, y), scheme.encrypt(master, x, rng=pfe.SeededRng(b""))
    assert list(rows) == [scheme.encrypt(master, row, rng=rng) for row in x]
    expected = (np.einsum("mi,kij,mj->mk", x, y, x) if quadratic else x @ y.T).tolist()
    assert scheme.decrypt(keys, rows).tolist() == expected
    ready = scheme.prepare(keys, uses=data.draw(st.integers(1, 30)))
    assert [[scheme.decrypt(key, row) for key in ready] for row in rows] == expected


@functools.cache
def samples():
    sgp, swe, ecies = map(pfe.scheme, ("sgp", "swe", "ecies"))
    master, signer = sgp.setup(1), swe.keygen()
    low_rank = sgp.keygen(
        master, pfe.LowRank([[1]], [[2]], [[3]]), ids=["a"], columns=["b"], scale=2
    )
    locked = [
        swe.encrypt([signer.public_key], b"m", tag=b"t", threshold=1, chunk_bits=c)
        for c in (None, 8)
    ]
    made = [
        master,
        master.public_key,
        low_rank,
        sgp.encrypt(master, [1]),
        signer,
        signer.public_key,
    ]
    return [*made, swe.sign(signer, b"t"), *locked, ecies.keygen(), ecies.keygen().public_key]


NAMES = "n rank kind scale columns ids batch two-sided setup tags length chunk-bits proof salt"
VALUES = st.one_of(
    st.none(), st.integers(0, 3), st.integers(0, 2**64 - 1), st.floats(), st.binary(max_size=9)
)
KINDS = st.sampled_from(
    ["key", "ciphertext", "master-key", "public-key", "secret-key", "signature"]
)


def check_reading(data):
    """A file may be refused. But what was read must survive being stored again."""
    try:
        loaded = pfe.loads(data)
    except pfe.Error:
        return
    assert pfe.loads(pfe.dumps(loaded)) == loaded


@settings(max_examples=500)
@given(
    st.integers(0, 10),
    st.dictionaries(st.sampled_from(NAMES.split()), VALUES | KINDS, max_size=2),
    st.tuples(st.integers(0, 600), st.integers(0, 8), st.binary(max_size=8)),
)
def test_the_reader_gives_an_object_or_one_of_our_errors(index, fields, edit):
    start, removed, added = edit
    data = rewrite(
        samples()[index], lambda body: body[:start] + added + body[start + removed :], **fields
    )
    check_reading(data)


def test_an_object_that_cannot_be_read_again_is_a_failure(monkeypatch):
    data = pfe.dumps(samples()[0])
    monkeypatch.setattr(pfe, "dumps", lambda _: data[:-1])
    with pytest.raises(pfe.FormatError):
        check_reading(data)


@given(st.lists(st.text(), max_size=3), st.text(), st.floats(1e-3, 1e3))
def test_any_labels_come_back(ids, column, scale):
    opt = pfe.scheme("opt")
    batch = opt.encrypt(
        opt.setup(1), np.full((len(ids), 1), 1000), ids=ids, columns=[column], scale=scale
    )
    loaded = pfe.loads(pfe.dumps(batch))
    assert (loaded.ids, loaded.columns, loaded.scale) == (tuple(ids), (column,), scale)
