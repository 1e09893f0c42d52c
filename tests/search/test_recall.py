"""The recall that an indexer promises holds for new queries on new rows, or a call refuses."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

import pfe_framework as pfe
from pfe_framework._jobs.search import partitions

fit = pfe.Indexer.from_sample


def dice():
    return np.random.default_rng(0)


def closest(queries, rows, metric):
    if metric == "euclidean":
        return queries @ rows.T - (rows**2).sum(axis=1) / 2
    return queries @ rows.T


def recall_of(indexer, queries, rows):
    """In the clear, from the very integers and partitions that would be encrypted."""
    metric = indexer.metric
    if metric == "cosine":
        queries, rows = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (queries, rows))
    asked = [indexer._rounding.of_queries(query[None], metric) for query in queries]
    own = np.vstack([integers / finer for integers, finer in asked])
    scores = closest(own, indexer.integers(rows).astype(float), metric)
    if indexer.probes:
        homes = partitions.homes_of(rows, indexer._centres)
        probed = partitions.probed_by(queries, indexer._centres, indexer.probes, metric)
        scores[~(homes[None, :, None] == probed[:, None]).any(axis=2)] = -np.inf
    true, found = np.sort(exact := closest(queries, rows, metric)), np.argsort(scores)[:, -10:]
    return np.mean(np.take_along_axis(exact, found, axis=1) >= true[:, [-10]] - 1e-9)


TABLES = {
    "digits": lambda: dice().permutation(load_digits().data),
    "scaled digits": lambda: dice().permutation(load_digits().data) / 16,
    "normal, 8": lambda: dice().normal(size=(1800, 8)),
    "normal, 384": lambda: dice().normal(size=(1800, 384)),
    "uniform, 3": lambda: dice().random((1800, 3)),
    "lengths that vary": lambda: dice().normal(size=(1800, 16)) * dice().lognormal(size=(1800, 1)),
}


@pytest.mark.parametrize("groups", [None, 10])
@pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
@pytest.mark.parametrize("table", TABLES)
def test_an_indexer_from_100_rows_keeps_its_recall_on_1500_others(table, metric, groups):
    x = TABLES[table]()
    indexer = fit(x[:100], metric, partitions=groups)
    assert indexer.recall >= 0.9
    assert recall_of(indexer, x[1600:], x[100:1600]) >= max(0.9, indexer.recall - 0.02)


def test_it_holds_among_200_times_the_sample_in_a_plane():
    x = dice().uniform(0, 100, (20_100, 2))
    assert recall_of(fit(x[:100], "euclidean"), x[:100], x[100:]) >= 0.9


@pytest.mark.parametrize(
    ("sample", "metric", "options"),
    [
        (np.vstack([dice().normal(size=(299, 4)), [[999_999] * 4]]), "euclidean", {}),
        (1000 + dice().normal(size=(300, 8)), "cosine", {}),
        (dice().normal(size=(300, 8)), "dot", {"scale": 1, "recall": 0.9}),
        (dice().normal(size=(100, 2)), "cosine", {"capacity": 10**6}),
    ],
    ids=["an outlier", "nearly parallel", "a coarse scale", "too many rows"],
)
def test_a_recall_that_cannot_be_reached_is_refused(sample, metric, options):
    with pytest.raises(pfe.InputError, match=r"not safely above the recall of 0\.9"):
        fit(sample, metric, **options)


@pytest.mark.parametrize(
    ("sample", "rows", "metric"),
    [
        (dice().normal(size=(100, 8)), dice().normal(size=(100, 8)) / 1000, "dot"),
        (dice().normal(size=(100, 8)), dice().normal(size=(20, 8)) / 1000, "euclidean"),
        (dice().normal(size=(100, 30)), load_breast_cancer().data, "cosine"),
        (dice().integers(9, size=(100, 4)), dice().random((100, 4)), "euclidean"),
        (dice().integers(9, size=(100, 4)), [[1.4, 2, 3, 4]], "euclidean"),
    ],
    ids=["short", "crowded", "nearly parallel", "fractions", "one row of fractions"],
)
def test_rows_that_are_unlike_the_sample_are_refused(opt, sample, rows, metric):
    indexer = fit(sample, metric)
    with pytest.raises(pfe.InputError, match="such vectors"):
        indexer.encrypt(opt, opt.setup(indexer.n), rows, ids=range(len(rows)))


@pytest.mark.parametrize("batch", [1, 10])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_small_batches_are_refused_once_together_they_miss_the_recall(opt, metric, batch):
    indexer, x = fit(dice().normal(size=(300, 8)), metric), dice().normal(size=(300, 8))
    master, saved = opt.setup(indexer.n), pfe.dumps(indexer)

    def encrypt(rows):
        own = pfe.loads(saved)
        for start in range(0, len(rows), batch):
            own.encrypt(opt, master, rows[start : start + batch], ids=range(batch))
        return own

    assert pfe.dumps(encrypt(x[:60])) == saved
    with pytest.raises(pfe.InputError, match="these vectors and the last ones"):
        encrypt(1 + x * (0.12 if metric == "cosine" else 0.025))


@pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
def test_copies_in_the_sample_do_not_flatter_the_partitions(metric):
    x = dice().normal(size=(400, 8))
    rows = x[:200].repeat(12, axis=0)
    assert recall_of(fit(rows, metric, partitions=20), x[200:], rows) >= 0.9


def test_small_fractions_are_not_rounded_away_one_row_at_a_time(opt):
    indexer, master = fit(np.eye(4), "dot"), opt.setup(4)
    *first, last = dice().uniform(-0.2, 0.2, (8, 4))
    for row in first:
        indexer.encrypt(opt, master, row, ids=0)
    with pytest.raises(pfe.InputError, match="these vectors and the last ones"):
        indexer.encrypt(opt, master, last, ids=0)


def test_rows_that_the_partitions_do_not_suit_are_refused():
    clumps = np.eye(16).repeat(20, axis=0) * 30 + dice().normal(size=(320, 16))
    indexer = fit(clumps, partitions=16)
    with pytest.raises(pfe.InputError, match="unlike its sample"):
        indexer.integers(dice().normal(size=(320, 16)))


def test_small_batches_that_the_partitions_do_not_suit_are_refused(opt):
    clumps = np.eye(8).repeat(12, axis=0) * 30 + dice().normal(size=(96, 8))
    indexer, master = fit(clumps, partitions=8), opt.setup(8)
    assert indexer.probes == 1
    first, second = dice().normal(size=(2, 48, 8))
    indexer.encrypt(opt, master, first, ids=range(48))
    with pytest.raises(pfe.InputError, match="these vectors and the last ones"):
        indexer.encrypt(opt, master, second, ids=range(48))


def test_an_index_does_not_outgrow_its_indexers_capacity(opt, path):
    x = dice().normal(size=(130, 4))
    indexer = pfe.loads(pfe.dumps(fit(x[:60], partitions=2, capacity=100)))
    master, index = opt.setup(4), pfe.Index(path)

    def rows(start, end):
        return pfe.loads(
            pfe.dumps(indexer.encrypt(opt, master, x[start:end], ids=range(start, end)))
        )

    index.add([rows(0, 50), rows(50, 100)])
    with pytest.raises(pfe.InputError, match=r"101 rows, .* only among 100;"):
        index.add(rows(100, 101))
    index.add(rows(0, 130), replace=True)  # a table that has been checked as a whole
    index.add(rows(7, 8), replace=True)  # which does not grow the index
    assert (indexer.capacity, len(index)) == (100, 130)


def test_the_capacity_is_as_large_as_the_scale_allows():
    assert fit(dice().normal(size=(100, 2))).capacity < 100_000  # these lie on a circle
    assert fit(dice().normal(size=(30, 64))).capacity > 100_000
    assert fit(dice().integers(9, size=(30, 4)), "dot").capacity is None


@pytest.mark.parametrize("noise", [0, 1e-6])
def test_many_partitions_of_rows_that_are_mostly_alike(noise):
    x = np.vstack([1 + noise * dice().normal(size=(900, 3)), dice().normal(size=(10, 3))])
    assert fit(x, "euclidean", partitions=300, scale=100).partitions == 300


def search(opt, path, indexer, rows, queries):
    master = opt.setup(indexer.n)
    with pfe.Index(path) as index:
        index.add(indexer.encrypt(opt, master, rows, ids=range(len(rows))))
        query = pfe.loads(pfe.dumps(indexer.query(opt, master, queries)))
        return index.search(query, 100)


@pytest.mark.parametrize("size", [1, 1000])
def test_a_query_of_fractions_among_whole_numbers(opt, path, size):
    places, here = np.array([[0, 0], [3, 4], [9, 9]]) * size, np.array([1.5, 2]) * size + 0.1
    hits = search(opt, path, fit(places, "euclidean"), places, here)
    assert hits.ids == ("1", "0", "2")
    assert hits.scores == pytest.approx(((places - here) ** 2).sum(axis=1)[[1, 0, 2]], abs=0.1)


@pytest.mark.parametrize("is_whole", [False, True])
@pytest.mark.parametrize("length", [1e-9, 1e-3, 1, 1e9])
def test_a_querys_length_changes_no_dot_ranking(opt, path, length, is_whole):
    rows = dice().normal(size=(40, 8)) * 20
    rows = np.rint(rows) if is_whole else rows
    queries = np.array([rows[3] * length / 7, rows[4] * length / 50, 0 * rows[0]])
    hits = search(opt, path, fit(rows, "dot"), rows, queries)
    for query, own in zip(queries, hits, strict=True):
        true = (rows @ query)[list(map(int, own.ids))]
        assert own.scores == pytest.approx(true, abs=0.03 * abs(true).max())


def test_queries_that_no_one_scale_suits_are_refused(opt):
    indexer = fit(dice().normal(size=(40, 2)), "dot")
    with pytest.raises(pfe.InputError, match="make a query of each"):
        indexer.query(opt, opt.setup(2), [[1e-9, 0], [1e9, 0]])


def test_one_long_row_breaks_no_search(opt, path):
    sample = dice().integers(0, 15_000, (300, 2))
    indexer = fit(sample, "euclidean")
    hits = search(opt, path, indexer, [*sample[:3], [90_000, 7000]], sample[0])
    assert (hits.ids[0], hits.ids[-1]) == ("0", "3")
    assert hits.scores[-1] == ((sample[0] - [90_000, 7000]) ** 2).sum()
    with pytest.raises(pfe.InputError, match="far too long"):
        indexer.integers([10**7, 0])


def test_at_a_fine_scale_every_row_is_its_own_best_match():
    x = 10 + dice().normal(size=(1000, 16))
    integers = fit(x, capacity=1000).integers(x)
    assert ((integers @ integers.T).argmax(axis=1) == np.arange(1000)).all()


def test_a_query_that_the_server_could_read_is_refused():
    als, indexer = pfe.scheme("als"), fit(np.eye(3))
    master = als.setup(3)
    with pytest.raises(pfe.PolicyError, match="the server could read this query"):
        indexer.query(als, master, [1, 0, 0])
    assert indexer.query(als, master, [1, 0, 0], allow_disclosure=True).key.scheme == "als"


@pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean", "hamming"])
def test_an_empty_list_adds_and_finds_nothing(opt, path, metric):
    indexer = fit(np.eye(3), metric, partitions=2)
    assert search(opt, path, indexer, [], []).ids == ()
