"""The best few of scores that come a block at a time."""

import heapq
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Label = TypeVar("Label", str, int)


class Ranking(Generic[Label]):
    """The k largest scores, or the k smallest. Equal scores go by their labels, least first."""

    def __init__(self, k: int, *, smallest: bool) -> None:
        self._k, self._sign = k, 1 if smallest else -1
        self._held: list[tuple[Any, Label]] = []

    def offer(self, labels: Sequence[Label], scores: NDArray[Any]) -> None:
        """Takes a block's scores, and leaves out those that are masked."""
        rows, values = np.flatnonzero(~np.ma.getmaskarray(scores)), np.ma.getdata(scores)
        if len(rows) > self._k:
            some, place = values[rows], self._k - 1 if self._sign > 0 else -self._k
            edge = np.partition(some, place)[place]
            rows = rows[some <= edge if self._sign > 0 else some >= edge]
        pairs = zip(values[rows].tolist(), rows.tolist(), strict=True)
        self._held += [(self._sign * score, labels[row]) for score, row in pairs]
        if len(self._held) > 2 * self._k:
            self._held = heapq.nsmallest(self._k, self._held)

    def best(self) -> list[tuple[Label, Any]]:
        """Returns labels and scores, best first."""
        return [(label, self._sign * score) for score, label in sorted(self._held)[: self._k]]
