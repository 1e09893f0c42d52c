"""Looks a little beyond the bounds for results that missed them, to say which bounds would do."""

import math
import time
from collections.abc import Iterator

import numpy as np

from ..._core.errors import InputError, Wording
from ..._core.groups.arrays import Array
from ..._core.groups.costs import costs_of
from ..._core.groups.logs import discrete_logs
from ..._core.limits import INT64_MAX, INT64_MIN
from ..._inputs.bounds import DEFAULT_REACH, Bounds, Units
from ..batches import Ciphertext, Key
from ..codec import Block
from ..family import SomeFamily
from .search import Outcome, Search, Terms

_MICROSECONDS = 300_000  # for decrypting the misses again, and as much for each wider search
_NEAR = 1 << 24  # is searched whatever the clock says, so that its advice is always the same
_REACHES = (1 << 12, _NEAR, 1 << 32, 1 << 36, 1 << 38, 1 << 40)


def _round_up(number: float) -> float:
    """Rounds up to a power of ten or zero, which leaves room for other rows, and shows little."""
    return 10 ** math.floor(math.log10(number) + 1) if number > 0 else 0


class Misses:
    """Keeps the first few misses of one call."""

    def __init__(
        self, family: SomeFamily, keys: Key, like: Ciphertext, units: Units, bounds: Bounds
    ) -> None:
        self._family, self._keys, self._like = family, keys, like
        self._units, self._bounds = units, bounds
        self._kept: list[tuple[Block, Block, int]] = []

    def keep(self, rows: Block, own_keys: Block | None, outcome: Outcome) -> None:
        """Keeps the misses among these rows' results, while there is room."""
        if not outcome.miss and np.count_nonzero(outcome.found) == outcome.found.size:
            return
        keys, like = self._keys, self._like
        costs = costs_of(keys.setup.construction.G)
        each = 2 * costs.call + costs.product + like._contents.width * costs.fresh_pair
        room = 1 + int(_MICROSECONDS / (each + keys._contents.clear_bytes * costs.weighted))
        places = np.array([outcome.miss]) if outcome.miss else np.argwhere(~outcome.found)
        for row, column in places[: room - len(self._kept)].tolist():
            i, output = divmod(column, keys._results_each)
            key = keys._contents[i : i + 1] if own_keys is None else own_keys[row : row + 1]
            self._kept.append((rows[row : row + 1].encoded(), key, output))  # a view keeps a block

    def _values(self) -> Iterator[tuple[Array, Array]]:
        keys, like = self._keys, self._like
        search = Search.of(self._family, keys, like, Terms(self._bounds, rows=1, pairwise=True))
        for row, key, output in self._kept:
            values, base = search.values(key.decoded(keys._contents), row.decoded(like._contents))
            bases = base.broadcast(values.shape)
            yield values.reshape(values.size)[output], bases.reshape(values.size)[output]

    def _find(self) -> list[int]:
        """Returns those of the results that a moment's search finds."""
        bounds, construction = self._bounds, self._keys.setup.construction
        found: list[int] = []
        step = costs_of(construction.G).giant_step
        reused, width = not construction.base_varies, bounds.high - bounds.low
        reaches = [
            reach
            for reach in _REACHES
            if width < 2 * reach and math.isqrt(reach) * step < _MICROSECONDS
        ]
        left = list(self._values()) if reaches else []
        deadline = time.monotonic() + _MICROSECONDS / 1e6
        for reach in reaches:
            span = max(bounds.low - reach, INT64_MIN), min(bounds.high + reach, INT64_MAX)
            tried, left = left, []
            for value, base in tried:
                if reach > _NEAR and time.monotonic() > deadline:
                    return found
                log, is_found = discrete_logs(value, base, *span, reused=reused)
                if is_found:
                    found.append(int(log))
                else:
                    left.append((value, base))
        return found

    def _holding(self, least: int, most: int) -> tuple[float, float]:
        """Returns bounds that hold these integers, and all that the caller's did."""
        units, bounds = self._units, self._bounds
        low, high = bounds.shown
        exact = min(units.number(least), low), max(units.number(most), high)
        low = -_round_up(-exact[0]) if least < bounds.low else low
        high = _round_up(exact[1]) if most > bounds.high else high
        try:
            return units.bounds((low, high)).shown
        except InputError:  # they lie so far from zero that round ones are too wide
            return exact

    def advice(self, total: int | None) -> str:
        """Returns a sentence for the error. `total` counts all misses, if they are known."""
        units, searched = self._units, (self._bounds.low, self._bounds.high)
        if not (found := self._find()):
            return (
                f"It is not known which bounds would be wide enough. {units.widest()}; larger "
                f"results need smaller {'scales' if units.scaled else 'values'}"
            )
        low, high = self._holding(min(found), max(found))
        which = "it" if total in (1, None) else "them all"
        if total is None:
            which += ", though later rows may need more"
        elif len(found) < total:
            which = f"{len(found)} of them, though the others may need more"
        bounds = Wording(f"bounds=({low}, {high})", f"--bounds {low} {high}")
        advice = "Giving " + bounds + f" would include {which}"
        if units.scaled and searched == (-DEFAULT_REACH, DEFAULT_REACH):
            times = _round_up(max(map(abs, found)) / DEFAULT_REACH)
            advice += f"; scales whose product is {times:,} times smaller would do the same"
        return advice
