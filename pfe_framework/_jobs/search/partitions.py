"""Groups of similar vectors, of which a query searches only a few."""

import math
from collections.abc import Iterator

import numpy as np

from ..._core.aliases import Integers
from ..._core.extras import require
from .metrics import Metric, Reals, closeness
from .recall import RecallTrial

_BRANCHES = 32
_MOST_AT_ONCE = 128  # centres that one run of k-means finds
_ROWS_FOR_A_CENTRE = 64  # at most, in one run
_ROUNDS = 20
_SCORES_AT_ONCE = 1 << 18


def _k_means(rows: Reals, count: int) -> Reals:
    some = np.random.default_rng(0).permutation(len(rows))[: _ROWS_FOR_A_CENTRE * count]
    distinct = np.unique(rows[some], axis=0)
    if len(distinct) <= count:
        return np.resize(distinct, (count, rows.shape[1]))
    k_means = require("sklearn.cluster", "search", "partitioning").KMeans
    fitted = k_means(count, n_init=1, max_iter=_ROUNDS, random_state=0).fit(rows[some])
    return np.asarray(fitted.cluster_centers_)


def _centres(rows: Reals, count: int) -> Reals:
    """Returns so many centres. Many are found group by group, as one k-means takes rows × count."""
    if count <= _MOST_AT_ONCE or len(rows) <= count:
        return _k_means(rows, count)
    branches = _k_means(rows, min(math.ceil(2 * count / _MOST_AT_ONCE), _BRANCHES))
    groups = homes_of(rows, branches)
    sizes = np.bincount(groups)
    counts = np.diff(np.cumsum(sizes) * count // len(rows), prepend=0)
    if counts.max() > 0.9 * count:  # the rows are too alike to be told apart, so any halves will do
        groups, counts = np.arange(len(rows)) % 2, np.array([count - count // 2, count // 2])
    return np.vstack([_centres(rows[groups == i], int(n)) for i, n in enumerate(counts) if n])


def cluster(trial: RecallTrial, count: int) -> Reals:
    """Returns the centres of so many partitions.

    A row pulls its centre towards it, and so would find its neighbours more easily than a new
    query does. The trial's queries therefore stay out.
    """
    centres = _centres(np.delete(trial.rows, trial.queries, axis=0), count)
    if trial.metric == "cosine":
        centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-30)
    return centres


def _closeness(vectors: Reals, centres: Reals, *, by_distance: bool) -> Iterator[Reals]:
    """Yields the closeness of some of the vectors at a time to each centre."""
    origin = centres.mean(axis=0) if by_distance else 0
    moved, step = centres - origin, max(_SCORES_AT_ONCE // len(centres), 16)
    for start in range(0, max(len(vectors), 1), step):
        yield closeness(vectors[start : start + step] - origin, moved, by_distance=by_distance)


def homes_of(vectors: Reals, centres: Reals) -> Integers:
    """Returns each row's partition."""
    blocks = _closeness(vectors, centres, by_distance=True)
    return np.concatenate([scores.argmax(axis=1) for scores in blocks])


def probed_by(queries: Reals, centres: Reals, count: int, metric: Metric) -> Integers:
    """Returns so many partitions for each query, the closest first."""
    blocks = _closeness(queries, centres, by_distance=metric != "dot")
    return np.vstack([np.argsort(-scores, axis=1, kind="stable")[:, :count] for scores in blocks])


def turns(trial: RecallTrial, candidates: Integers, centres: Reals) -> Integers:
    """Returns how many partitions a query searches before the one of each of its candidates."""
    rows, places = np.unique(candidates, return_inverse=True)
    own = homes_of(trial.rows[rows], centres)[places.reshape(candidates.shape)]
    order = probed_by(trial.rows[trial.queries], centres, len(centres), trial.metric)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(len(centres))[None], axis=1)
    return np.take_along_axis(ranks, own, axis=1)
