"""`pfe.Disclosure`: how much a model's scores show about a row."""

from collections.abc import Mapping
from dataclasses import dataclass

from typing_extensions import override

from ..._core.errors import PolicyError, counted, option

FEWEST_CANDIDATES = 16
LEAST_SPREAD = 0.1
_MANY = 1e9
_WAY_ON = "If the data owners accept that, pass " + option("allow_disclosure=True")


@dataclass(frozen=True)
class Disclosure:
    """An estimate of what someone learns about a row from its scores, if they know the weights.

    It covers a model and all of its earlier versions together. It is a guard, and not a proof.
    `str` gives it in plain words.
    """

    candidates: float
    """How many plausible rows fit one row's scores. Fewer than 16 is too much disclosure."""
    spread_left: Mapping[str | int, float]
    """The share of each column's standard deviation, by name or else position, that stays
    unknown. Less than 0.1 for any column is too much disclosure."""
    versions: int = 1
    """How many versions of the model the estimate covers."""
    safe_tolerance: float | None = None
    """A tolerance for the newest version that would end too much disclosure, if there is one."""

    @property
    def is_too_much(self) -> bool:
        """Whether `keygen` refuses the model, under a scheme whose keys show their weights."""
        return self.candidates < FEWEST_CANDIDATES or self._weakest()[1] < LEAST_SPREAD

    def _weakest(self) -> tuple[str, float]:
        key = min(self.spread_left, key=self.spread_left.__getitem__)
        label = f"the column {key!r}" if isinstance(key, str) else f"column {key} (from 0)"
        return label, self.spread_left[key]

    def _rows_left(self) -> str:
        count = int(float(f"{min(self.candidates, _MANY):.2g}"))
        rows = "over a billion" if self.candidates > _MANY else f"about {count:,}"
        rows += " plausible row" if count == 1 else " plausible rows"
        return f"narrow a row down to {rows}"

    def _spread_left(self) -> str:
        label, left = self._weakest()
        return f"leave {left:.1%} of the spread of {label} unknown"

    def _faults(self) -> str:
        """Returns the figures that are too much, as the end of a sentence about the scores."""
        faults = [self._rows_left()] if self.candidates < FEWEST_CANDIDATES else []
        if self._weakest()[1] < LEAST_SPREAD:
            faults.append(self._spread_left())
        return ", and ".join(faults)

    @override
    def __str__(self) -> str:
        return f"scores {self._rows_left()}, and {self._spread_left()}"


def check_disclosure(estimate: Disclosure | None, *, has_noise: bool) -> None:
    """Refuses to make keys that would give the rows away."""
    if estimate is None:
        raise PolicyError(
            "the analyst may be able to work out the rows, since this model has no estimate of "
            "what its scores disclose. It was stored by version 0.2, or its sample lacked columns "
            "of an earlier version. Make it again with from_sklearn, from a sample with all "
            "columns. " + _WAY_ON
        )
    if not estimate.is_too_much:
        return
    remedies = []
    if estimate.safe_tolerance is not None:
        remedies.append(f"with tolerance={estimate.safe_tolerance:g} or more")
    if not has_noise:
        remedies.append("with noise, for a new setup, and have the rows encrypted again")
    elif estimate.versions > 1:
        remedies.append("without after=, for a new setup that gets only new rows")
    together = "its"
    if estimate.versions > 1:
        together = f"with those of {counted(estimate.versions - 1, 'earlier version')}, its"
    remedy = f"Make the model {', or '.join(remedies)}"
    if not remedies:
        remedy = (
            "No tolerance helps, since the sample has too few different rows; use a larger one, or "
            "more columns"
        )
    raise PolicyError(
        f"this model's keys would let the analyst work out too much about each row: {together} "
        f"scores {estimate._faults()}. {remedy}. " + _WAY_ON
    )
