"""Sizes the table of logs for the results still to come, from the latest ones."""

import numpy as np

from ..._core.aliases import Integers
from ..._core.groups.arrays import Array
from ..._core.groups.logs import expect_logs

FIRST_SAMPLE = 32  # few, since they are searched with a table that is too small
_LATER_SAMPLE = 256
_MOST_AHEAD = 512  # times the sample, so that a few large results cannot cost a huge table


class Outlook:
    """Counts down a search's results. Threads may lose some, which changes only the time."""

    def __init__(self, results: int, start: int) -> None:
        self._left = results
        self._start = start
        """The log from which each search goes outwards."""
        self._distances = np.empty(0)
        self.is_blind = True
        """Whether it still waits for its first sample."""

    def after(self, count: int, found: Integers, base: Array) -> None:
        """Takes note of `count` more results, and the logs of those that were found."""
        self._left -= count
        if self._left <= 0:
            return
        sample = self._distances = np.append(self._distances, np.abs(found - self._start))
        if sample.size >= (FIRST_SAMPLE if self.is_blind else _LATER_SAMPLE):
            self._distances, self.is_blind = np.empty(0), False
            typical = float(np.median(sample))
            expect_logs(base, typical * min(max(self._left, 0), _MOST_AHEAD * sample.size))
