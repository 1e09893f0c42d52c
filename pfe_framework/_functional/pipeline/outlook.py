"""Sizes the table of logs for the results still to come, from those of the last tile."""

import numpy as np

from ..._core.aliases import Integers
from ..._core.groups.arrays import Array
from ..._core.groups.logs import expect_logs

_LEAST_SAMPLE = 16
_MOST_AHEAD = 64  # times the sample, so that a few large results cannot cost a huge table


class Outlook:
    """Counts down a search's results. A wrong count changes only the time."""

    def __init__(self, results: int, start: int) -> None:
        self._left = results
        self._start = start
        """The log from which each search goes outwards."""

    def after(self, count: int, found: Integers, base: Array) -> None:
        """Takes note of a tile of `count` results, and the logs of those that were found."""
        self._left -= count
        if found.size >= _LEAST_SAMPLE and self._left > 0:
            typical = float(np.median(np.abs(found - self._start)))
            expect_logs(base, typical * min(self._left, _MOST_AHEAD * found.size))
