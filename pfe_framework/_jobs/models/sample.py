"""A model's sample: typical rows, and what the model must give on them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Integers, Reals
from ..._core.errors import InputError, MismatchError
from ..._core.once import once_property
from .cell_reader import CellReader
from .given_table import GivenTable
from .layout import RowLayout
from .ranges import Limits
from .score_forms import Forms

if TYPE_CHECKING:
    from .encoder import Encoder

_MOST_ENTRIES = 1 << 22
_FEWEST_ROWS = 64
_OUTLIERS = 200  # at most one number in so many, at each end of a column


def without_outliers(reals: Reals) -> Reals:
    """Pulls in each column's far outliers, since one huge number would dominate its variance."""
    ranked = np.sort(reals, axis=0)  # NaN comes last
    counts = (~np.isnan(reals)).sum(axis=0)
    columns = np.arange(reals.shape[1])
    few = np.minimum(counts // _OUTLIERS + 1, (counts - 1) // 2)
    low, high = ranked[few, columns], ranked[counts - 1 - few, columns]
    spare = np.where(high > low, high - low, np.inf)
    return np.clip(reals, low - spare, high + spare)


def read_sample(given: Any) -> GivenTable:
    table = GivenTable.of(given, "sample")
    if not table.count:
        raise InputError("the sample has no rows")
    return table


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """The estimator that a model stands for, and its results on the sample."""

    scores: Reals
    labels: NDArray[Any] | None
    classes: NDArray[Any] | None
    features: tuple[str, ...] | None
    name: str
    link: str | None = None


class ModelSample:
    """Typical rows, as a layout reads them."""

    def __init__(self, table: GivenTable, layout: RowLayout) -> None:
        self._cells = CellReader(table, layout)
        self.layout = layout
        self.kept: Encoder | None = None
        self._into = np.arange(layout.n - 1)

    @classmethod
    def under(
        cls, kept: "Encoder", table: GivenTable, own: RowLayout, places: Mapping[int, int]
    ) -> Self:
        """Returns the sample as an earlier encoder reads the inputs of `own`, at these `places`.

        That encoder's other inputs have no weight, so the sample may lack them.
        """
        numbers = [places[one.position] for one in own.inputs]
        inputs = (
            replace(kept.inputs[which], name=one.name, position=one.position)
            for which, one in zip(numbers, own.inputs, strict=True)
        )
        sample = cls(table, RowLayout(tuple(inputs), own.width))
        starts = kept._layout.starts
        sample._into = np.concatenate([np.arange(starts[i], starts[i + 1]) for i in numbers])
        sample.layout, sample.kept = kept._layout, kept
        return sample

    def with_all_inputs(self) -> Self:
        """Returns the same rows, with the kept encoder's inputs that the estimator does not use."""
        if len(self._into) == self.layout.n - 1:
            return self
        sample = type(self)(self._cells.table, self.layout)
        sample.kept = self.kept
        return sample

    def blocks(self) -> Iterator[tuple[Integers, Reals]]:
        """Yields the positions, numbers and flags of the rows that no kept encoder refuses."""
        count = 0
        for rows, reals, sound in self._cells.blocks(skip=self.kept is not None):
            if self.kept is not None:
                own, reals = reals, np.full((len(reals), self.layout.n - 1), np.nan)
                reals[:, self._into] = own
                sound &= ~self.kept._refused(reals).any(axis=1)
                reals = reals[sound]
            count += len(reals)
            yield rows.start + np.flatnonzero(sound), reals
        if not count:
            raise MismatchError(
                "the encoder takes none of the sample's rows; check that it was made for this data"
            )

    @once_property
    def count(self) -> int:
        """How many rows `blocks` yields."""
        if self.kept is None:
            return self._cells.table.count
        return sum(len(rows) for rows, _ in self.blocks())

    def some_rows(self, most: int, fewest: int = _FEWEST_ROWS) -> Reals:
        """Returns the numbers and flags of rows from all through the sample; fewer long ones."""
        most = max(min(most, _MOST_ENTRIES // self.layout.n), fewest)
        chosen = np.random.default_rng(0).permutation(self.count) < most
        parts, start = [], 0
        for _, reals in self.blocks():
            parts.append(reals[chosen[start : start + len(reals)]])
            start += len(reals)
        return np.concatenate(parts)

    @once_property
    def seen(self) -> Limits:
        """Each integer's least and greatest value before scaling, and whether all are whole."""
        seen = Limits.unknown(self.layout.n - 1)
        for _, reals in self.blocks():
            low, high = np.fmin.reduce(reals, initial=np.nan), np.fmax.reduce(reals, initial=np.nan)
            whole = ((reals == np.rint(reals)) | np.isnan(reals)).all(axis=0)
            seen = seen.joined(Limits(low, high, whole))
        return Limits(np.nan_to_num(seen.low), np.nan_to_num(seen.high), seen.whole)


@dataclass(frozen=True, eq=False, repr=False)
class ModelSource:
    """All that a model is made from."""

    sample: ModelSample
    truth: Truth
    fold: Callable[[Reals], Forms]
    """Gives the exact weights for rows from which these offsets have been subtracted."""
    shape: type[Forms]
    """The kind of weights that `fold` gives."""
    gap: float = 0
    """The most by which the scores of those weights differ from the truth's."""
