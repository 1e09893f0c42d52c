"""A model's sample: the ranges that make an encoder, and the check of the finished model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.aliases import Flags, Integers
from .._base.caller import warn
from .._base.errors import InputError, MismatchError
from .._base.limits import whole_number
from .._base.once import once_property
from .cells import Cells
from .encoder import MOST_BITS, Encoder, largest
from .layout import Layout, Reals
from .model import Model
from .tables import Table

SomeModel = TypeVar("SomeModel", bound=Model)


class Default(int):
    """Tells a `bits` that was left out from the same number given."""


def check_bits(bits: Any) -> int:
    if (number := whole_number(bits, "bits", 2)) > MOST_BITS:
        raise InputError(f"bits is at most {MOST_BITS}")
    return int(number)


def read_sample(given: Any) -> Table:
    if not (table := Table.of(given, "sample")).count:
        raise InputError("the sample has no rows")
    return table


def check_encoder(given: object) -> Encoder | None:
    if given is not None and not isinstance(given, Encoder):
        raise InputError(f"encoder must be a model's encoder, not {type(given).__name__}")
    if given is not None and given._part_of is not None:
        raise MismatchError("a model needs the whole encoder, not one owner's part of it")
    return given


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """What the model stands for, and its results on the sample."""

    scores: Reals
    labels: NDArray[Any] | None
    classes: NDArray[Any] | None
    features: tuple[str, ...] | None
    name: str
    link: str | None = None


class Sample:
    """Typical rows, as a layout reads them."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._cells, self.layout = Cells(table, layout), layout
        self.kept: Encoder | None = None
        self._into = np.arange(layout.n - 1)

    @classmethod
    def under(cls, kept: Encoder, table: Table, own: Layout, places: Mapping[int, int]) -> Self:
        """As an earlier encoder reads the inputs of its `own` layout, which have these `places`.

        That encoder's other inputs have no weight, so the sample may lack them.
        """
        numbers = [places[one.position] for one in own.inputs]
        inputs = (
            replace(kept.inputs[which], name=one.name, position=one.position)
            for which, one in zip(numbers, own.inputs, strict=True)
        )
        sample, starts = cls(table, Layout(tuple(inputs), own.width)), kept._layout.starts
        sample._into = np.concatenate([np.arange(starts[i], starts[i + 1]) for i in numbers])
        sample.layout, sample.kept = kept._layout, kept
        return sample

    def blocks(self) -> Iterator[tuple[Integers, Reals]]:
        """Rows' positions, and their numbers and flags; less any that a kept encoder refuses."""
        count = 0
        for rows, reals, sound in self._cells.blocks(skip=self.kept is not None):
            if self.kept is not None:
                reals, own = np.full((sound.sum(), self.layout.n - 1), np.nan), reals[sound]
                reals[:, self._into] = own
            count += len(reals)
            yield rows.start + np.flatnonzero(sound), reals
        if not count:
            raise MismatchError(
                "the encoder takes none of the sample's rows; check that it was made for this data"
            )

    @once_property
    def ranges(self) -> tuple[Reals, Reals, Flags]:
        """Each integer's least and greatest number before scaling, and whether all are whole."""
        size = self.layout.n - 1
        low, high, whole = np.full(size, np.nan), np.full(size, np.nan), np.ones(size, np.bool_)
        for _, reals in self.blocks():
            low, high = np.fmin(low, np.fmin.reduce(reals)), np.fmax(high, np.fmax.reduce(reals))
            whole &= ((reals == np.rint(reals)) | np.isnan(reals)).all(axis=0)
        return np.nan_to_num(low), np.nan_to_num(high), whole

    def encoder(self, bits: int) -> Encoder:
        """It spreads each number's range over so many bits, and keeps whole numbers exact."""
        if self.kept is not None:
            return self.kept
        (low, high, whole), numbers = self.ranges, self.layout.numbers
        offsets = np.where(whole, np.rint((low + high) / 2), (low + high) / 2)
        reach = np.maximum(high - offsets, offsets - low)
        scales = largest(bits) / np.where(reach > 0, reach, 1)
        scales = np.where(whole & (scales >= 1), np.floor(scales), scales)
        grid = np.where(numbers, offsets, 0), np.where(numbers, scales, 1)
        return Encoder(bits, self.layout, *grid)

    @once_property
    def _furthest(self) -> Reals | float:
        """How large each integer gets under a kept encoder, whose ranges this sample may pass."""
        if (kept := self.kept) is None:
            return 0
        sizes = [np.abs(kept._scaled(reals)).max(axis=0, initial=0) for _, reals in self.blocks()]
        if (furthest := np.rint(np.max(sizes, axis=0))).max() >= 2.0**62:
            raise InputError(
                "the sample is too far outside the encoder's ranges; make a new encoder"
            )
        return np.asarray(furthest)

    def reaches(self, encoder: Encoder) -> tuple[Reals, Reals]:
        """How large each integer is in its ranges or in this sample, and how far it is rounded."""
        numbers = np.append(encoder._layout.numbers, False)
        reach = np.maximum(np.where(numbers, largest(encoder.bits), 1.0), self._furthest)
        return reach, np.where(numbers, 0.5, 0.0)

    def model(
        self, cls: type[SomeModel], encoder: Encoder, truth: Truth, **fields: Any
    ) -> SomeModel:
        """With these weights, scale, bounds and bound on its error; and the error it has here."""
        # As in release 1, `features` alone then names the columns, and may be replaced.
        is_plain = self.layout == Layout.plain(
            len(truth.features or encoder.inputs), truth.features
        )
        model = cls(
            offsets=encoder._offsets.copy(),
            input_scales=encoder._scales.copy(),
            classes=truth.classes,
            features=truth.features,
            max_error=0,
            agreement=None,
            _one_score=truth.scores.ndim == 1,
            _layout=None if is_plain else self.layout,
            _bits=encoder.bits,
            _link=truth.link,
            _estimator=truth.name,
            **fields,
        )
        error, same, count = 0.0, 0, 0
        for rows, reals in self.blocks():
            scores = model._scores(np.rint(encoder._scaled(reals)).astype(np.int64))
            error = np.abs(scores - truth.scores[rows]).max(initial=error)
            count += len(rows)
            if truth.labels is not None:
                same += int(np.count_nonzero(model.predict(scores) == truth.labels[rows]))
        agreement = None if truth.labels is None else same / count
        return replace(model, max_error=float(error), agreement=agreement)


def warn_of_lost_scores(reals: Reals, rounded: Any) -> None:
    """Each has a row of weights for each score. All scores share one scale, set by the largest."""
    if len(lost := np.flatnonzero(reals.any(axis=1) & ~rounded.any(axis=1))):
        warn(
            f"the scale rounds every weight of score {lost[0]} to zero, since other scores are "
            "far larger; use more bits, or make a separate model for that score",
            UserWarning,
        )
