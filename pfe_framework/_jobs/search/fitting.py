"""What an indexer learns from its sample: a rounding, partitions, and how far those can be trusted.

A larger collection has closer neighbours, which rounding confuses more easily. So the recall for
one is measured on the sample with a coarser rounding.
"""

import bisect
import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from ..._core.aliases import Integers
from ..._core.errors import InputError
from ..._core.once import lock_for
from . import partitions
from .metrics import Metric, Reals, squares
from .recall import NEIGHBOURS, Recall, RecallTrial
from .rounding import Rounding

USUAL_RECALL = 0.9
USUAL_CAPACITY = 100_000
_BITS = (13, 16, 19, 24, 30)  # three scores of 13 bits share a pairing product, and two of 19
_QUERIES = 500
_QUERIES_OF_A_CHECK = 100
_FEWEST_TO_JUDGE = 4 * NEIGHBOURS  # rows; a smaller sample gets the finest rounding
_FEWEST_TO_CHECK = 8
_MOST_RECENT = 2000  # rows
_MOST_RECENT_NUMBERS = 1 << 22
_DOUBT = 5  # so that a sample of 100 rows gets a margin of a half, and one of 10,000 a twentieth
_DOUBT_OF_PARTITIONS = 50  # so that a sample of 100 rows must reach 0.96, for a target of 0.9
_MOST_CAPACITY = 10**7  # unless more is asked for


@dataclass(frozen=True)
class Promise:
    """What searches must achieve."""

    recall: float
    """The target, or 0 if the user chose the scale, and asked for no recall."""
    capacity: int | None
    """The most rows for which that holds, or None for any number."""
    sample_rows: int


@dataclass(frozen=True, eq=False)
class Fit:
    """All that an indexer has learnt from its sample."""

    rounding: Rounding
    centres: Reals
    probes: int | None
    recall: float
    promise: Promise | None
    """The promise, or None if the indexer's file has none."""


def _roundings(sample: Reals, metric: Metric, scale: object) -> list[Rounding]:
    """Returns the roundings to choose from, the coarsest first. Small integers stay as they are."""
    centre = sample.mean(axis=0) if metric == "euclidean" else np.zeros(sample.shape[1])
    if metric == "hamming":
        if scale is not None:
            raise InputError("bits need no scale; leave it out for the hamming metric")
        return [Rounding(1, centre, math.sqrt(len(centre)), len(centre), is_exact=True)]
    is_whole = metric != "cosine" and np.array_equal(sample, np.rint(sample))
    centre = np.rint(centre) if is_whole else centre
    radius = 1.0 if metric == "cosine" else float(np.sqrt(squares(sample - centre).max()))
    if scale is not None:
        return [Rounding.at_scale(scale, centre, radius)]
    if not 1e-30 < radius < 1e30:
        raise InputError("no scale suits the sample: its vectors are all alike, or tiny, or huge")
    choices = list(filter(None, (Rounding.for_bits(b, metric, centre, radius) for b in _BITS)))
    if is_whole and choices[-1].scale >= 1:
        return [Rounding.at_scale(1, centre, radius, is_exact=True)]
    return choices if len(sample) >= _FEWEST_TO_JUDGE else choices[-1:]


class _Fitting:
    """Chooses a rounding and a number of probes that keep the target recall in a trial."""

    def __init__(self, trial: RecallTrial, target: float) -> None:
        self._trial, self._target = trial, target
        self._crowding = trial.crowding()
        # Both give 0.01 for a target of 0.9. The second follows the spread of a measured share.
        self._margin = min((1 - target) / 10, math.sqrt(target * (1 - target)) / 30)

    def candidates(self, rounding: Rounding, rows: int) -> Integers:
        """Returns each query's best rows, as they would be confused among so many."""
        size, sought = len(self._trial.rows), self._trial.sought
        if rounding.is_exact or rows <= size:
            return self._trial.candidates(rounding)
        # In many dimensions scores are about normal, and their gaps shrink at least by this.
        in_the_tail = math.sqrt(math.log(rows / sought) / math.log(size / sought))
        doubt = 1 + _DOUBT / math.sqrt(size)
        coarser = max((rows / size) ** self._crowding, in_the_tail) * doubt
        return self._trial.candidates(rounding, coarser)

    def recall(self, rounding: Rounding, rows: int) -> Recall:
        return self._trial.recall(self._trial.are_true(self.candidates(rounding, rows)))

    def suffices(self, recall: Recall, margins: float) -> bool:
        return recall.mean >= self._target + margins * self._margin and recall.least >= self._target

    def reaches(self, rounding: Rounding, rows: int) -> bool:
        """Returns whether a rounding keeps the recall among so many rows, with some to spare."""
        return self.suffices(self.recall(rounding, rows), 2)

    def choose(self, choices: list[Rounding], wanted: int, *, insist: bool) -> tuple[Rounding, int]:
        """Returns the coarsest rounding for so many rows, or else the finest; and its capacity."""
        for rounding in choices:
            if self.reaches(rounding, wanted):
                return rounding, wanted
        finest, rows, least = choices[-1], wanted, len(self._trial.rows)
        while not insist and rows > least:
            rows = max(rows // 2, least)
            if self.reaches(finest, rows):
                return finest, rows
        raise InputError(
            f"searches of {rows:,} rows would find only about "
            f"{self.recall(finest, rows).mean:.0%} of the nearest neighbours, which is not safely "
            f"above the recall of {self._target:g}: at the scale {finest.scale:g} the vectors are "
            "too close together for their size. Remove outliers, subtract what all vectors share, "
            "or ask for a lower recall or capacity"
        )

    def widen(self, rounding: Rounding, rows: int) -> int:
        """Returns the most rows that a rounding suits, which may be more than were asked for."""
        while 10 * rows <= _MOST_CAPACITY and self.reaches(rounding, 10 * rows):
            rows *= 10
        return rows

    def probes(self, rounding: Rounding, rows: int, centres: Reals) -> tuple[int, Recall]:
        """Returns the fewest probes that keep the recall among so many rows, or else all."""
        candidates = self.candidates(rounding, rows)
        are_true = self._trial.are_true(candidates)
        turns = partitions.turns(self._trial, candidates, centres)
        size = len(self._trial.rows)
        margins = 1 + _DOUBT_OF_PARTITIONS / math.sqrt(size)
        of_all = self._trial.recall(are_true)

        def is_enough(probes: int) -> bool:
            found = self._trial.recall(are_true, turns < probes)
            # Rounding may have used up the margin. Probes that lose nothing more are then enough.
            loses_nothing = size >= _FEWEST_TO_JUDGE and found.mean >= of_all.mean
            return loses_nothing or self.suffices(found, margins)

        probes = bisect.bisect_left(range(1, len(centres)), True, key=is_enough) + 1
        return probes, self._trial.recall(are_true, turns < probes)


def _distinct(rows: Reals) -> Reals:
    """Returns the first of each set of equal rows, in their order."""
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.asarray(rows[np.sort(np.unique(whole_rows, return_index=True)[1])])


def fit(
    sample: Reals,
    metric: Metric,
    *,
    scale: object,
    recall: float | None,
    capacity: int | None,
    partition_count: int | None,
) -> Fit:
    """Fits an indexer to its sample. Raises `InputError` if no rounding keeps the recall."""
    choices, size = _roundings(sample, metric, scale), len(sample)
    is_promised = scale is None or recall is not None or capacity is not None
    target = USUAL_RECALL if recall is None else recall
    centres, queries = np.empty((0, sample.shape[1])), _QUERIES
    if partition_count is not None:
        if partition_count > size:
            raise InputError(
                f"{partition_count} partitions need a sample of at least as many rows, not {size}"
            )
        # A row's copies are always in its own partition, but a new query has no copies.
        sample = _distinct(sample)
        queries = min(_QUERIES, max(len(sample) // 3, 1))
    if len(sample) < 2:  # there is nothing to measure, and any partition is the only one
        promise = Promise(target if is_promised else 0, capacity, size)
        return Fit(choices[-1], centres, None, 1, promise)

    trial = RecallTrial(sample, metric, queries)
    work = _Fitting(trial, target)
    rounding, rows = choices[0], size
    if is_promised and not rounding.is_exact:
        wanted = max(capacity or max(USUAL_CAPACITY, 2 * size), size)
        rounding, rows = work.choose(choices, wanted, insist=capacity is not None)
    if partition_count is None:
        probes, found = None, work.recall(rounding, rows)
    else:
        centres = partitions.cluster(trial, partition_count)
        probes, found = work.probes(rounding, rows, centres)

    if not is_promised:
        return Fit(rounding, centres, probes, found.mean, Promise(0, None, size))
    if probes is None:
        most = None if rounding.is_exact else work.widen(rounding, rows)
        return Fit(rounding, centres, None, found.least, Promise(target, most, size))
    # The probes were chosen by this very measurement, so it says no more than that they suffice.
    promise = Promise(target, None if rounding.is_exact else rows, size)
    return Fit(rounding, centres, probes, min(found.least, target), promise)


def _check_whole(rows: Reals) -> None:
    """Refuses large fractions, for a rounding that has only been tried on whole numbers."""
    is_far = (np.abs(rows - np.rint(rows)) > 0.25).any(axis=1)
    if is_far.any():
        raise InputError(
            f"vector {is_far.argmax()} is far from whole numbers, but the indexer's sample had no "
            "others; round it yourself, or make the indexer from such vectors"
        )


def check_rows(rows: Reals, metric: Metric, fitted: Fit, what: str = "these vectors") -> None:
    """Refuses rows among which searches clearly miss the recall, since the sample misled."""
    promise, rounding = fitted.promise, fitted.rounding
    if promise is None or not promise.recall or len(rows) < _FEWEST_TO_CHECK:
        if rounding.is_exact:
            _check_whole(rows)
        return
    # Neighbours within a few rows lie far apart, and so in other partitions than in a collection.
    has_partitions = fitted.probes is not None and len(rows) >= promise.sample_rows
    if rounding.is_exact and not has_partitions and not (rows % 1).any():
        return
    trial = RecallTrial(rows, metric, _QUERIES_OF_A_CHECK)
    candidates, searched = trial.candidates(rounding), None
    if has_partitions:
        searched = partitions.turns(trial, candidates, fitted.centres) < (fitted.probes or 0)
    found = trial.recall(trial.are_true(candidates), searched)
    chance = math.sqrt(promise.recall * (1 - promise.recall) / (len(trial.queries) * trial.sought))
    if found.mean + 3 * max(found.error, chance) < promise.recall:
        raise InputError(
            f"searches among {what} would find only about {found.mean:.0%} of the nearest "
            f"neighbours, and not the {promise.recall:.0%} that the indexer is for, so they are "
            "unlike its sample; make the indexer from a sample of such vectors"
        )


class RecentRows:
    """The rows that an indexer has lately encrypted, so that small batches are checked together."""

    def __init__(self, metric: Metric, fitted: Fit) -> None:
        self._metric, self._fit = metric, fitted
        capacity = fitted.promise.capacity if fitted.promise else None
        most = min(_MOST_RECENT, _MOST_RECENT_NUMBERS // len(fitted.rounding.centre))
        self._rows: deque[Reals] = deque(maxlen=min(capacity or most, most))
        self._unchecked = 0

    def add(self, rows: Reals) -> None:
        """Keeps these rows, unless searches among them and the earlier ones miss the recall."""
        is_promised = self._fit.promise and self._fit.promise.recall
        loses_nothing = self._fit.rounding.is_exact and not (self._fit.probes or (rows % 1).any())
        if loses_nothing or not is_promised:
            return
        with lock_for((RecentRows, id(self))):
            newest = [row.copy() for row in deque(rows, self._rows.maxlen)]
            unchecked = self._unchecked + len(rows)
            is_due = 8 * unchecked >= len(self._rows) > 0  # which bounds the cost for each row
            if is_due and len(self._rows) + len(newest) >= _FEWEST_TO_CHECK:
                together = np.array(deque([*self._rows, *newest], self._rows.maxlen))
                check_rows(together, self._metric, self._fit, "these vectors and the last ones")
                unchecked = 0
            self._rows.extend(newest)
            self._unchecked = unchecked
