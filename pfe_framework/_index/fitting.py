"""What an indexer learns from its sample: a scale, partitions, and how many of those to probe."""

import bisect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.aliases import Integers
from .._base.errors import InputError
from .._base.extras import require
from .metrics import Metric, Reals, closeness, is_distance, recall, squares
from .rounding import Rounding

NEIGHBOURS = 10
_BITS = (13, 16, 19, 24, 30)  # three scores of 13 bits share a pairing product, and two of 19
_QUERIES = 500
_SCORES = 1 << 23  # of a trial
_ROWS_AT_ONCE = 1024


class Trial:
    """Some of the sample's rows as queries, each against all of its other rows."""

    def __init__(self, sample: Reals, metric: Metric) -> None:
        count = max(min(_QUERIES, len(sample), _SCORES // len(sample)), 1)
        self.queries = np.random.default_rng(0).permutation(len(sample))[:count]
        self.sample, self.metric, self._k = sample, metric, min(NEIGHBOURS, len(sample) - 1)
        self._true = self.scores(sample - sample.mean(axis=0) if is_distance(metric) else sample)

    def scores(self, rows: NDArray[Any]) -> Reals:
        scores = closeness(rows[self.queries], rows, by_distance=is_distance(self.metric))
        scores[np.arange(len(scores)), self.queries] = -np.inf
        return scores

    def recall(self, scores: Reals) -> float:
        return recall(self._true, scores, self._k) if self._k else 1.0


def choose_rounding(trial: Trial, scale: object, aim: float) -> Rounding:
    """The coarsest that reaches the aim, or else the finest. Small integers stay as they are."""
    sample, metric = trial.sample, trial.metric
    centre = sample.mean(axis=0) if metric == "euclidean" else np.zeros(sample.shape[1])
    if metric == "hamming":
        if scale is not None:
            raise InputError("bits need no scale; leave it out for the hamming metric")
        return Rounding(1, centre, float(np.sqrt(len(centre))), len(centre))
    is_whole = metric != "cosine" and np.array_equal(sample, np.rint(sample))
    centre = np.rint(centre) if is_whole else centre
    radius = 1.0 if metric == "cosine" else float(np.sqrt(squares(sample - centre).max()))
    if scale is not None:
        return Rounding.at_scale(scale, centre, radius)
    if not 1e-30 < radius < 1e30:
        raise InputError("no scale suits the sample: its vectors are all alike, or tiny, or huge")
    choices = list(filter(None, (Rounding.for_bits(b, metric, centre, radius) for b in _BITS)))
    if is_whole and choices[-1].scale >= 1:
        return Rounding.at_scale(1, centre, radius)
    good = (one for one in choices if trial.recall(trial.scores(one(sample))) >= aim)
    return next(good, choices[-1])


def cluster(trial: Trial, count: int) -> Reals:
    """The centres of so many partitions.

    A row pulls its centre towards it, and so would find its neighbours more easily than a new
    query does. The trial's queries therefore stay out, if the sample can spare them.
    """
    sample = trial.sample
    if count > len(sample):
        raise InputError(
            f"{count} partitions need a sample of at least as many rows, not {len(sample)}"
        )
    if len(sample) >= max(2 * len(trial.queries), count + len(trial.queries)):
        sample = np.delete(sample, trial.queries, axis=0)
    k_means = require("sklearn.cluster", "search", "partitioning").KMeans
    centres: Reals = k_means(count, n_init=1, random_state=0).fit(sample).cluster_centers_
    if trial.metric == "cosine":
        centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-30)
    return centres


def nearest(vectors: Reals, centres: Reals, count: int, *, by_distance: bool) -> Integers:
    """For each vector, so many partitions, the closest first."""
    found, origin = np.empty((len(vectors), count), np.int64), centres.mean(axis=0) * by_distance
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        scores = closeness(vectors[some] - origin, centres - origin, by_distance=by_distance)
        found[some] = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return found


def choose_probes(trial: Trial, scores: Reals, centres: Reals, aim: float) -> int:
    """The fewest that reach the aim, or else all."""
    sample, count = trial.sample, len(centres)
    homes = nearest(sample, centres, 1, by_distance=True)[:, 0]
    order = nearest(sample[trial.queries], centres, count, by_distance=trial.metric != "dot")
    turns = order.argsort(axis=1)[:, homes]

    def is_enough(probes: int) -> bool:
        return trial.recall(np.where(turns < probes, scores, -np.inf)) >= aim

    return bisect.bisect_left(range(1, count), True, key=is_enough) + 1
