"""The owner's side: scores follow the metric, within the bounds, at the recall that it reports."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import pairwise_distances

import pfe_framework as pfe
from pfe_framework._core.storage.header import pack_header
from pfe_framework._core.storage.segments import Reader, Writer
from pfe_framework._jobs.search import partitions

DICE = np.random.default_rng(5)
CLUMPS = np.eye(4, 6).repeat(10, axis=0) * 12 + DICE.normal(size=(40, 6))
BITS = DICE.integers(0, 2, (40, 6)).astype(bool)
CLEAR = {
    "cosine": lambda x, q: 1 - pairwise_distances(x, q, "cosine"),
    "dot": lambda x, q: x @ q.T,
    "euclidean": lambda x, q: pairwise_distances(x, q, "sqeuclidean"),
    "hamming": lambda x, q: (x[:, None] != q).sum(axis=2),
}


@pytest.mark.parametrize("metric", CLEAR)
def test_a_scan_gives_the_clear_integer_ranking(opt, path, metric):
    x = BITS if metric == "hamming" else CLUMPS + 1000 * (metric == "euclidean")
    indexer = pfe.Indexer.from_sample(x, metric)
    master, ids = opt.setup(indexer.n), [f"{i:02}" for i in range(40)]
    with pfe.Index(path) as index:
        index.add(indexer.encrypt(opt, master, x, ids=ids))
        hits = index.search(indexer.query(opt, master, x[:2]), k=40)
    whole, sign = indexer.integers(x), 1 if metric in ("euclidean", "hamming") else -1
    exact = np.rint(CLEAR["dot" if metric == "cosine" else metric](whole, whole[:2]))
    low, high = indexer.bounds
    for j, own in enumerate(hits):
        order = np.argsort(sign * exact[:, j], kind="stable")
        assert own.ids == tuple(ids[i] for i in order)
        assert own.scores == pytest.approx(exact[order, j] / (indexer.scale or 1) ** 2, 1e-12)
        assert own.scores == pytest.approx(CLEAR[metric](x, x[:2])[order, j], abs=high / 25)
        assert low <= own.scores.min() <= own.scores.max() <= high


def test_a_vector_longer_than_the_samples_is_still_ranked(opt, path):
    indexer = pfe.Indexer.from_sample([[1, 2], [3, 1]], "dot")
    master, index = opt.setup(2), pfe.Index(path)
    index.add(indexer.encrypt(opt, master, [[1, 2], [500, 0], [3, 1]], ids=[1, 2, 3]))
    assert list(index.search(indexer.query(opt, master, [2, 1]))) == [
        ("2", 1000),
        ("3", 7),
        ("1", 4),
    ]


def test_unit_vectors_take_13_bits_whatever_rounding_does():
    sample = DICE.normal(size=(300, 8)) @ DICE.normal(size=(8, 384))
    indexer = pfe.Indexer.from_sample(sample, capacity=300)
    assert indexer.scale == 63
    assert 8000 < (indexer.bounds[1] - indexer.bounds[0]) * 63**2 < 2**13
    rounds_up = np.r_[np.ones(300), np.zeros(84)]  # 3.64 becomes 4 in every entry
    lengths = (indexer.integers([*sample, rounds_up, rounds_up * 1e-200]) ** 2).sum(axis=1)
    assert lengths.max() <= indexer.bounds[1] * 63**2
    assert lengths[-1] == lengths[-2] > 0
    assert indexer.integers(sample[0]).shape == (384,)


def test_the_reported_recall_is_true_and_a_higher_aim_is_met():
    sample = DICE.normal(size=(200, 32))
    rough, fine = (
        pfe.Indexer.from_sample(sample, "dot", **o) for o in ({"scale": 1}, {"recall": 0.999})
    )
    true, found = (
        np.argsort(np.diag([np.inf] * 200) - x @ x.T)[:, :10]
        for x in (sample, rough.integers(sample))
    )
    share = np.mean([np.isin(a, b).mean() for a, b in zip(true, found, strict=True)])
    assert rough.recall == pytest.approx(share, abs=0.02)
    assert rough.recall < 0.9 < 0.999 < fine.recall
    assert pfe.Indexer.from_sample([[1.5]]).recall == 1
    assert pfe.Indexer.from_sample(np.ones((2, 50_000))).scale > 63


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_partitions_narrow_a_search(opt, path, metric):
    indexer = pfe.Indexer.from_sample(CLUMPS, metric, partitions=4, recall=0.7)
    master, index = opt.setup(indexer.n), pfe.Index(path)
    index.add(indexer.encrypt(opt, master, CLUMPS, ids=range(40)))
    assert "1 of 4 partitions" in repr(indexer)
    hits = index.search(indexer.query(opt, master, CLUMPS[[3, 25]]), k=40)
    assert [sorted(map(int, ids)) for ids in hits.ids] == [[*range(10)], [*range(20, 30)]]
    for probes, rows in ((2, 20), (99, 40)):
        assert len(index.search(indexer.query(opt, master, CLUMPS[3], probes=probes), 40)) == rows


@pytest.fixture(scope="module")
def made(opt):
    frame = pd.DataFrame(CLUMPS, columns=list("abcdef"))
    indexer, master = pfe.Indexer.from_sample(frame, partitions=4, recall=0.7), opt.setup(6)
    rows = indexer.encrypt(opt, master, frame[:3], ids=[1, 2, 3])
    return indexer, master, rows, indexer.query(opt, master, frame[:2])


def test_everything_saves_and_loads(opt, made, path):
    indexer, master, rows, query = made
    for obj in (indexer, rows, query):
        assert (
            pfe.loads(
                pfe.dumps(obj, passphrase="p") if obj is rows else pfe.dumps(obj), passphrase="p"
            )
            == obj
        )
        assert repr(pickle.loads(pickle.dumps(obj))) == repr(obj)
    pfe.save(indexer, path.with_name("indexer"))
    assert path.with_name("indexer").stat().st_mode & 0o777 == 0o600
    again, index = pfe.load(path.with_name("indexer")), pfe.Index(path)
    index.add(pfe.loads(pfe.dumps(rows), backend="portable"))
    assert len(index) == len(rows)
    assert list(index.search(again.query(opt, master, CLUMPS[1]))) == list(index.search(query)[1])


def test_chosen_rows_keep_their_partitions(opt, made, path):
    indexer, master, *_ = made
    rows = indexer.encrypt(opt, master, CLUMPS[::10], ids=list("abcd"))
    for some, places in (
        (rows[-1], [3]),
        (rows[::-2], [3, 1]),
        (rows[[2, 0]], [2, 0]),
        (rows[rows.partitions == rows.partitions[1]], [1]),
        (rows.select(["d", "a"]), [3, 0]),
        (list(rows)[2], [2]),
    ):
        assert some.ciphertexts == rows.ciphertexts[places]
        assert some.partitions.tolist() == rows.partitions[places].tolist()
    pfe.Index(path).add(rows.select("c"))
    hits = pfe.Index(path).search(indexer.query(opt, master, CLUMPS[[0, 20]]))
    assert hits.ids == ((), ("c",))


def test_partitions_keep_the_recall_for_queries_outside_the_sample():
    """With many small partitions, a row's own one is much closer to it than to a new query."""
    dice = np.random.default_rng(8)
    sample, queries = (dice.normal(size=(count, 64)) for count in (1200, 600))
    sample /= np.linalg.norm(sample, axis=1, keepdims=True)
    indexer = pfe.Indexer.from_sample(sample, partitions=300, recall=0.3)  # it aims at 0.34
    homes = partitions.homes_of(sample, indexer._centres)[:, None]
    probed = partitions.probed_by(queries, indexer._centres, indexer.probes, "cosine")
    true = np.argsort(pairwise_distances(queries, sample))[:, :10]
    assert 0.3 < (homes[true] == probed[:, None]).any(axis=2).mean() < 0.45


def test_another_indexers_rows_and_queries_are_refused(opt, made, path):
    indexer, master, rows, _ = made
    other, index = (
        pfe.Indexer.from_sample(CLUMPS, partitions=3, scale=indexer.scale),
        pfe.Index(path),
    )
    index.add(rows)
    with pytest.raises(pfe.MismatchError, match="use one indexer"):
        index.add(other.encrypt(opt, master, CLUMPS[0], ids=9))
    with pytest.raises(pfe.MismatchError, match="use one indexer"):
        index.search(other.query(opt, master, CLUMPS[0]))


def test_bad_input_is_refused(opt, sgp, made):
    (indexer, master, *_), fit = made, pfe.Indexer.from_sample
    for call, message in (
        (lambda: fit(CLUMPS, "manhattan"), "metric must be"),
        (lambda: fit(CLUMPS, recall=90), "recall must be"),
        (lambda: fit(CLUMPS, capacity=0), "capacity must be"),
        (lambda: fit(CLUMPS, partitions=41), "as many rows"),
        (lambda: fit(CLUMPS, scale=1e9), "too large to find"),
        (lambda: fit(CLUMPS[0]), "a table"),
        (lambda: fit(CLUMPS[:0]), "a table"),
        (lambda: fit([[1, 2], [3]]), "ragged"),
        (lambda: fit([["1", "2"]]), "real numbers"),
        (lambda: fit([[1, None]]), "real numbers"),
        (lambda: fit([[1, 2], [3, np.nan]]), r"sample\[1, 1\] is NaN"),
        (lambda: fit([[1, 10**400]]), "too large"),
        (lambda: fit(np.ma.masked_equal([[1, 2]], 2)), "is masked"),
        (lambda: fit([[1, 2], [0, 0]]), r"sample\[1\] is all zeros"),
        (lambda: fit([[1, 2]], "hamming"), "not a bit"),
        (lambda: fit(BITS, "hamming", scale=2), "no scale"),
        (lambda: fit([[1, 2]] * 2, "euclidean"), "all alike"),
        (lambda: fit(CLUMPS, "dot").integers(CLUMPS * 1e12), "far too long"),
        (lambda: fit(CLUMPS).query(opt, master, CLUMPS, probes=1), "no partitions"),
        (lambda: indexer.integers([1, 2]), r"shape \(6,\)"),
        (lambda: indexer.integers(pd.DataFrame(CLUMPS, columns=list("bacdef"))), "another order"),
        (lambda: indexer.encrypt(opt, master, CLUMPS, ids=None), "need ids"),
        (lambda: indexer.encrypt(opt, opt.setup(5), CLUMPS[0], ids=1), "n = 6, not 5"),
        (lambda: indexer.query(sgp, sgp.setup(6), CLUMPS[0]), "inner-product scheme"),
    ):
        with pytest.raises(pfe.Error, match=message):
            call()


@pytest.mark.parametrize(
    ("which", "fields", "message"),
    [
        (0, {"metric": "manhattan"}, "upgrade"),
        (0, {"revision": 2}, "upgrade"),
        (0, {"later": b""}, "upgrade"),
        (0, {"kind": "other"}, "no files of the kind"),
        (0, {"probes": 5}, "indexer is not valid"),
        (0, {"scale": float("nan")}, "indexer is not valid"),
        (2, {"reach": b"\1" * 16}, "bounds are not valid"),
        (2, {"partitions": 2}, "partitions are not valid"),
        (0, {"target": 2.0}, "indexer is not valid"),
        (3, {"partitions": 0}, "partitions are not valid"),
        (3, {"partitions": 9}, "partitions are not valid"),
        (3, {"holds": pack_header({})}, "no valid scheme"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(made, which, fields, message):
    writer = Writer(file := io.BytesIO(), made[which].header_fields() | fields)
    writer.finish(made[which].write_body(writer))
    assert Reader(io.BytesIO(file.getvalue())).count
    with pytest.raises(pfe.FormatError, match=message):
        pfe.loads(file.getvalue())
