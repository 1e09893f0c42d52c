"""How a quadratic model shares out the bits of its scores between inputs and weights.

A score is a product of two inputs and a weight, and the search for it takes the square root of its
size. So the size is fixed first, and each way to share it out is tried on the sample.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from typing_extensions import override

from .._base.bounds import Units
from .._base.errors import InputError
from .encoder import Encoder, largest
from .fitting import evaluate
from .layout import Reals
from .sample import Default, Sample, check_bits, warn_of_lost_scores

TWELVE = Default(12)

_MOST_SCORE_BITS = 42
_HEADROOM = 16  # the bounds allow scores this many times the sample's largest
_WIDEST = 2.0**42  # or any score within the encoder's ranges, while a miss still ends in seconds
_EXACT = 2.0**50  # a weight below this comes back whole from a division and a product
_LARGEST_SCORE = 2.0**100
_INPUT_BITS = range(4, 19)
_FACTOR_BITS = range(3, 19)
_TRIAL_ROWS = 500
_WORTH_HALVING = 1.1  # half the scale is taken if the error grows by less than this factor


@dataclass(frozen=True, eq=False, repr=False)
class Forms(ABC):
    """Real weights on an encoder's integers, with a leading axis for the scores."""

    weights: Reals

    def rounded(self, scale: float) -> Self:
        return replace(self, weights=np.rint(self.weights * scale) / scale)

    @abstractmethod
    def scores(self, z: Reals) -> Reals: ...

    @abstractmethod
    def reach(self, reach: Reals) -> Reals:
        """No score is larger, for integers up to these sizes."""

    @abstractmethod
    def error(self, scale: float, reach: Reals, rounding: Reals) -> Reals:
        """No score moves by more, when the weights and such integers are rounded."""

    def fields(self) -> dict[str, Any]:
        return {}


class Dense(Forms):
    @override
    def scores(self, z: Reals) -> Reals:
        return np.asarray(evaluate(self.weights, z))

    @override
    def reach(self, reach: Reals) -> Reals:
        return np.abs(self.weights) @ reach @ reach

    @override
    def error(self, scale: float, reach: Reals, rounding: Reals) -> Reals:
        moved = Dense(self.rounded(scale).weights - self.weights)
        return moved.reach(reach) + self.reach(reach + rounding) - self.reach(reach)


@dataclass(frozen=True, eq=False, repr=False)
class Factored(Forms):
    """Weights on the squares of `exact`·z, for which the whole numbers of `projection` stand."""

    exact: Reals
    projection: Reals

    @classmethod
    def choices(cls, p: Reals, d: Reals) -> Iterator[Self]:
        """For D·(P·z)², with each precision of P. Its rows are scaled, and D makes up for that."""
        steepest = np.abs(p[:, :-1]).max(axis=1)
        steepest = np.maximum(steepest, np.abs(p[:, -1]) / (_EXACT / largest(_FACTOR_BITS[-1])))
        for bits in _FACTOR_BITS:
            scales = largest(bits) / np.where(steepest > 0, steepest, np.inf)
            exact = p * scales[:, None]
            yield cls(d / np.where(scales > 0, scales, np.inf) ** 2, exact, np.rint(exact))

    @override
    def scores(self, z: Reals) -> Reals:
        return (z @ self.projection.T) ** 2 @ self.weights.T

    @override
    def reach(self, reach: Reals) -> Reals:
        return np.abs(self.weights) @ (np.abs(self.projection) @ reach) ** 2

    @override
    def error(self, scale: float, reach: Reals, rounding: Reals) -> Reals:
        moved = replace(self, weights=self.rounded(scale).weights - self.weights)
        size = np.abs(self.exact) @ reach
        shift = np.abs(self.projection - self.exact) @ reach + np.abs(self.exact) @ rounding
        return moved.reach(reach) + np.abs(self.weights) @ (shift * (2 * size + shift))

    @override
    def fields(self) -> dict[str, Any]:
        return {"projection": self.projection.astype(np.int64)}


def score_bits(bits: object, encoder: object) -> int:
    """A kept encoder's inputs may be fine enough to need all. What is not needed is given back."""
    if bits is TWELVE and encoder is not None:
        return _MOST_SCORE_BITS
    return min(3 * check_bits(bits), _MOST_SCORE_BITS)


def _trial_rows(sample: Sample, count: int) -> tuple[Any, Reals]:
    """Rows from all through the sample, and their positions."""
    step = -(-count // _TRIAL_ROWS)
    blocks = [(rows[::step], reals[::step]) for rows, reals in sample.blocks()]
    rows, reals = map(np.concatenate, zip(*blocks, strict=True))
    return rows, reals


def choose(
    sample: Sample, scores: Reals, bits: int, choices: Callable[[Encoder], Iterator[Forms]]
) -> tuple[Encoder, dict[str, Any]]:
    """The encoder and the model's fields with the least error, for scores of so many bits."""
    rows, reals = _trial_rows(sample, len(scores))
    theirs, size = scores[rows].reshape(len(rows), -1), float(np.abs(scores).max())
    if not size < _LARGEST_SCORE:
        raise InputError("the sample's scores are too large for any scale; rescale the model")
    budget = 2.0**bits

    def error_of(forms: Forms, scale: float, z: Reals) -> float:
        """The root of the mean square, which depends less on chance than the largest does."""
        return float(np.sqrt(np.mean((forms.rounded(scale).scores(z) - theirs) ** 2)))

    def trials() -> Iterator[tuple[float, float, Encoder, Forms, Reals]]:
        for encoder in [sample.kept] if sample.kept else map(sample.encoder, _INPUT_BITS):
            z, reach = np.rint(encoder._scaled(reals)), sample.reaches(encoder)[0]
            for forms in choices(encoder):
                scale = budget / (size or forms.reach(reach).max() or 1)
                scale = min(scale, _EXACT / (np.abs(forms.weights).max() or 1), 2.0**128)
                yield error_of(forms, scale, z), float(scale), encoder, forms, z

    least, scale, encoder, forms, z = min(trials(), key=lambda trial: trial[0])
    while size * scale > 2 and error_of(forms, scale / 2, z) <= _WORTH_HALVING * least:
        scale /= 2
    reach, rounding = sample.reaches(encoder)
    error = float(forms.error(scale, reach, rounding).max())
    anywhere = forms.rounded(scale).reach(reach).max() * scale
    end = Units(scale).number(int(max(min(anywhere, _WIDEST), _HEADROOM * size * scale)) + 1)
    weights = np.rint(forms.weights * scale).astype(np.int64)
    warn_of_lost_scores(forms.weights.reshape(len(weights), -1), weights.reshape(len(weights), -1))
    fields = {"weights": weights, "scale": scale, "bounds": (-end, end), "error_bound": error}
    return encoder, fields | forms.fields()
