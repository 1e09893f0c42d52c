"""A model's scores as functions of an encoded row z, whose last entry is 1; and their rounding.

Throughout, `reach` is the most that each entry of z can be in size, and `rounding` is the most by
which each is moved. Every method that returns an array gives one entry for each score.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from typing_extensions import override

from ..._core.aliases import Integers, Reals
from .ranges import largest

LARGEST_WEIGHT = 2.0**50  # one below this comes back whole from a division and a product
PROJECTION_BITS = range(3, 25)


@dataclass(frozen=True, eq=False, repr=False)
class Forms(ABC):
    """Weights with a leading axis for the scores."""

    weights: Any

    def rounded(self, scale: float) -> Self:
        """A scale of infinity rounds no weight."""
        if scale == np.inf:
            return self
        return replace(self, weights=np.rint(self.weights * scale) / scale)

    def sizes(self) -> Self:
        """Returns these forms with the size of each weight in its place."""
        return replace(self, weights=np.abs(self.weights))

    @abstractmethod
    def scaled(self, scales: Reals) -> Self:
        """Returns forms with the same scores, for a z whose entries were multiplied by these."""

    @abstractmethod
    def scores(self, z: Any) -> Any:
        """Returns a row of scores for each row of z."""

    def largest(self, reach: Reals) -> Reals:
        """Returns a bound on the size of each score."""
        return np.asarray(self.sizes().scores(reach[None])[0])

    def input_error(self, reach: Reals, rounding: Reals) -> Reals:
        """Returns a bound on how far all rounding but that of `weights` moves each score."""
        return self.largest(reach + rounding) - self.largest(reach)

    def weight_error(self, reach: Reals, scale: float) -> Reals:
        """Returns a bound on how far rounding `weights` to this scale moves each score."""
        return replace(self, weights=self.rounded(scale).weights - self.weights).largest(reach)

    def later_weight_error(self, reach: Reals) -> Reals:
        """Returns the integer steps to allow for that in a later version, with other weights."""
        return replace(self, weights=np.where(self.weights, 0.5, 0)).largest(reach)


class LinearForms(Forms):
    """A row w for each score, which is w·z."""

    @override
    def scaled(self, scales: Reals) -> Self:
        return replace(self, weights=self.weights / scales)

    @override
    def scores(self, z: Any) -> Any:
        return z @ self.weights.T

    @override
    def later_weight_error(self, reach: Reals) -> Reals:
        """Allows every column its mean, and the sum three standard deviations more.

        Rounding moves a weight by a size that is uniform from 0 to 1/2.
        """
        likely = reach.sum() / 4 + 3 * np.sqrt((reach**2).sum() / 48)
        return np.full(len(self.weights), min(likely, reach.sum() / 2))


class DenseForms(Forms):
    """A matrix F for each score, which is z·F·zᵀ."""

    @override
    def scaled(self, scales: Reals) -> Self:
        return replace(self, weights=self.weights / np.outer(scales, scales))

    @override
    def scores(self, z: Any) -> Any:
        return np.stack([((z @ form) * z).sum(axis=-1) for form in self.weights], axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class FactoredForms(Forms):
    """A row d for each score, which is d·(P·z)². `projection` is P, and stands for `exact`."""

    projection: Any
    exact: Any

    def with_whole_projection(self, bits: int) -> Self:
        """Scales P's rows to so many bits and rounds them, with weights that make up for that."""
        steepest = np.abs(self.exact[:, :-1]).max(axis=1)
        most_bias = LARGEST_WEIGHT / largest(PROJECTION_BITS[-1])
        steepest = np.maximum(steepest, np.abs(self.exact[:, -1]) / most_bias)
        scales = largest(bits) / np.where(steepest > 0, steepest, np.inf)
        exact = self.exact * scales[:, None]
        weights = self.weights / np.where(scales > 0, scales, np.inf) ** 2
        return type(self)(weights, np.rint(exact), exact)

    def multiplied_out(self) -> DenseForms:
        forms = np.einsum("kr,ri,rj->kij", self.weights, self.exact, self.exact, optimize=True)
        return DenseForms(np.triu(forms) + np.triu(forms, 1))

    @override
    def sizes(self) -> Self:
        return type(self)(np.abs(self.weights), np.abs(self.projection), self.exact)

    @override
    def scaled(self, scales: Reals) -> Self:
        return type(self)(self.weights, self.projection / scales, self.exact / scales)

    @override
    def scores(self, z: Any) -> Any:
        return (z @ self.projection.T) ** 2 @ self.weights.T

    @override
    def input_error(self, reach: Reals, rounding: Reals) -> Reals:
        size = np.abs(self.exact) @ reach
        shift = np.abs(self.projection - self.exact) @ reach + np.abs(self.exact) @ rounding
        return np.asarray(np.abs(self.weights) @ (shift * (2 * size + shift)))


@dataclass(frozen=True, eq=False, repr=False)
class Version:
    """The integer weights of one version of a model, for a row without its noise columns."""

    weights: Integers
    scale: float
    projection: Integers | None = None

    @classmethod
    def of(cls, forms: Forms, scale: float) -> Self:
        weights = np.rint(forms.weights * scale).astype(np.int64)
        if isinstance(forms, FactoredForms):
            return cls(weights, scale, forms.projection.astype(np.int64))
        return cls(weights, scale)

    @property
    def rank(self) -> int | None:
        return None if self.projection is None else len(self.projection)

    @property
    def forms(self) -> Forms:
        """The forms that give the scores in integer steps."""
        if self.projection is not None:
            return FactoredForms(self.weights, self.projection, self.projection)
        return LinearForms(self.weights) if self.weights.ndim == 2 else DenseForms(self.weights)


def count_keys(versions: Iterable[Version]) -> int:
    return sum(len(version.weights) for version in versions)
