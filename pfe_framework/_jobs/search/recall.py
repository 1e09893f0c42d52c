"""Measures, in the clear, how many of a query's true nearest rows a search would find."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Flags, Integers
from .metrics import Metric, Reals, closeness, is_distance, squares
from .rounding import Rounding

NEIGHBOURS = 10
_CANDIDATES = 64  # for each query, so that partitions can leave some out
_SCORES_AT_ONCE = 1 << 22
_MOST_DIMENSION = 200
_MOST_SURPRISE = 0.2
_RANKS = 2, 6, 18


class Recall(NamedTuple):
    mean: float
    error: float
    """The standard error of the mean."""

    @property
    def least(self) -> float:
        """The mean, less two standard errors."""
        return self.mean - 2 * self.error


def _best(queries: Reals, own: Integers, rows: Reals, count: int, *, by_distance: bool) -> Integers:
    """Returns each query's closest rows, in order. `own` is the row that each one must not find."""
    found, step = np.empty((len(queries), count), np.int64), max(_SCORES_AT_ONCE // len(rows), 8)
    for start in range(0, len(queries), step):
        some = slice(start, start + step)
        scores = closeness(queries[some], rows, by_distance=by_distance)
        scores[np.arange(len(scores)), own[some]] = -np.inf
        top = np.argpartition(scores, -count, axis=1)[:, -count:]
        order = np.argsort(-np.take_along_axis(scores, top, axis=1), axis=1)
        found[some] = np.take_along_axis(top, order, axis=1)
    return found


class RecallTrial:
    """Some of a table's rows as queries, each against all other rows. It needs two or more rows.

    In a short table, a query looks for fewer than 10 rows, since any search would find most of all.
    """

    def __init__(self, rows: Reals, metric: Metric, most_queries: int) -> None:
        self.rows, self.metric = rows, metric
        self.queries = np.random.default_rng(0).permutation(len(rows))[:most_queries]
        self.sought = min(max(len(rows) // 4, 1), NEIGHBOURS)
        self._exact = rows - np.median(rows, axis=0) if is_distance(metric) else rows
        true = self._closest(self._exact[self.queries], self._exact, self.sought)
        edge = self._true_scores(true).min(axis=1, keepdims=True)
        self._edge = edge - 1e-12 * np.abs(edge)  # of rows that tie for the last place, any will do

    def _closest(self, queries: NDArray[Any], rows: NDArray[Any], count: int) -> Integers:
        a, b = queries.astype(np.float64, copy=False), rows.astype(np.float64, copy=False)
        return _best(a, self.queries, b, count, by_distance=is_distance(self.metric))

    def _true_scores(self, found: Integers) -> Reals:
        queries, scores = self._exact[self.queries], np.empty(found.shape)
        for place, column in enumerate(found.T):
            rows = self._exact[column]
            if is_distance(self.metric):
                scores[:, place] = -squares(rows - queries)
            else:
                scores[:, place] = np.einsum("ij,ij->i", rows, queries)
        return scores

    def candidates(self, rounding: Rounding, coarser: float = 1) -> Integers:
        """Returns each query's best rows after rounding, which may be so many times as coarse."""
        scale = rounding.scale / coarser
        rows = (
            rounding(self.rows) if coarser == 1 else np.rint((self.rows - rounding.centre) * scale)
        )
        queries = rows[self.queries]
        if self.metric == "dot" and not rounding.is_exact:
            exact = self.rows[self.queries]
            queries = np.rint(exact * scale * rounding.stretch(exact)[:, None])
        return self._closest(queries, rows, min(_CANDIDATES, len(rows) - 1))

    def are_true(self, candidates: Integers) -> Flags:
        """Returns which of the candidates are among their query's true nearest rows."""
        return np.asarray(self._true_scores(candidates) >= self._edge)

    def recall(self, are_true: Flags, searched: Flags | None = None) -> Recall:
        """Returns the recall of searches that reach the `searched` candidates, or else all."""
        searched = np.ones_like(are_true) if searched is None else searched
        found = are_true & searched & (searched.cumsum(axis=1) <= self.sought)
        shares = found.sum(axis=1) / self.sought
        return Recall(float(shares.mean()), float(shares.std()) / math.sqrt(len(shares)))

    def _dimension(self) -> float:
        """Returns how many dimensions the rows fill, from how fast neighbours grow distant."""
        far = min(NEIGHBOURS, len(self.rows) - 1)
        near, centred = (far + 1) // 2, self.rows - np.median(self.rows, axis=0)
        queries = centred[self.queries]
        found = _best(queries, self.queries, centred, far, by_distance=True)
        inner, outer = (squares(centred[found[:, rank - 1]] - queries) for rank in (near, far))
        known = inner > 0
        if far == near or not known.any():
            return 1
        growth = float(np.median(np.log(outer[known] / inner[known]))) / 2
        dimension = math.log(far / near) / max(growth, 1 / _MOST_DIMENSION)
        return min(max(dimension, 1), self.rows.shape[1])

    def _narrowing(self) -> float:
        """Returns the power of the rows' number by which gaps between the best scores shrink."""
        first, middle, last = _RANKS
        if len(self.rows) <= 2 * last:
            return 0
        scores = self._true_scores(self._closest(self._exact[self.queries], self._exact, last))
        near = scores[:, first - 1] - scores[:, middle - 1]
        whole = scores[:, first - 1] - scores[:, last - 1]
        share = float(np.median(near[whole > 0] / whole[whole > 0])) if whole.any() else 1
        share = min(max(share, 0.01), 0.99)
        # If they did not shrink, the gap after the score of rank r would be as 1/r.
        level = sum(1 / r for r in range(middle, last)) / sum(1 / r for r in range(first, middle))
        return math.log((1 - share) / share / level) / math.log(last / middle)

    def crowding(self) -> float:
        """Returns the power e for which g times the rows act as rounding g^e times as coarse.

        Where rows fill d dimensions, neighbours are g^(1/d) times as close among g times as many,
        and the gaps between their scores shrink by the square of that, or by what is measured.
        The error of a distance shrinks with that distance, but the error of a product does not.
        """
        closer = 1 / self._dimension()
        # The measurement is rough, and takes the edge of a cluster for a very steep narrowing.
        measured = self._narrowing() - 2 / math.sqrt(len(self.queries))
        narrower = min(max(2 * closer, min(measured, 2 * closer + _MOST_SURPRISE)), 2)
        return narrower - closer if is_distance(self.metric) else narrower
