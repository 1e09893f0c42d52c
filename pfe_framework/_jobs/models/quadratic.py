"""Models of degree 2, as integers that a quadratic scheme can score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from ..._core.aliases import Integers, Reals
from ..._core.errors import ShapeError
from ..._functional.families.form_inputs import check_dense
from ..._functional.forms import LowRank
from ..._inputs.label_order import check_factors
from ..._inputs.numbers import column_names
from .build_model import build
from .cell_reader import CellReader
from .earlier_encoder import places_in
from .encoder import Encoder
from .formulas import Domain, Folding, Mixed, Single
from .given_table import GivenTable
from .layout import RowLayout
from .links import labels_of
from .model import Model
from .options import check_options
from .read_estimator import read_estimator
from .sample import ModelSample, ModelSource, Truth, read_sample
from .score_forms import FactoredForms, Version, count_keys


def _factor(given: Any, name: str) -> tuple[Reals, bool]:
    """Returns a factor as a matrix of finite numbers, and whether it was given as a matrix."""
    table = GivenTable.of(given, name)
    if not (table.count and table.width):
        raise ShapeError(f"{name} is empty")
    blocks = CellReader(table, RowLayout.plain(table.width, None)).blocks()
    return np.concatenate([reals for _, reals, _ in blocks]), table.is_batch


def _labels(given: Any, scores: Reals) -> tuple[Any, Any]:
    """Returns the classes and each row's label, or None for both if no classes are given."""
    if given is None:
        return None, None
    classes = np.array(list(given) if np.iterable(given) else given)
    count = 2 if scores.ndim == 1 else scores.shape[1]
    if classes.shape != (count,):
        raise ShapeError(f"classes must list {count} labels: one for each row of D, or two for one")
    return classes, labels_of(classes, scores, one_score=scores.ndim == 1)


def _read_factors(P: Any, D: Any, given: Any, classes: Any, kept: Encoder | None) -> ModelSource:
    table = read_sample(given)
    p, _ = _factor(P, "P")
    d, has_rows = _factor(D, "D")
    check_factors(P, D, None)
    rank, width = p.shape
    if d.shape[1] != rank:
        raise ShapeError(f"D must have the shape ({rank},) or (k, {rank}), not {d.shape}")
    features = column_names(P) or table.names
    layout = RowLayout.plain(width, features if len(features or ()) == width else None)
    sample = ModelSample(table, layout)
    with np.errstate(over="ignore", invalid="ignore"):  # such scores are refused later
        scores = np.concatenate([(reals @ p.T) ** 2 @ d.T for _, reals in sample.blocks()])
    scores = scores if has_rows else scores[:, 0]
    known, labels = _labels(classes, scores)

    inputs = tuple(map(Single.input, range(width)))
    places = {at: at for at in range(width)}
    domains = [Domain() for _ in inputs]
    for domain, term in zip(domains, inputs, strict=True):
        domain.use(term)
    if kept is not None:
        places = places_in(kept, layout, domains)
        sample = ModelSample.under(kept, table, layout, places)

    def fold(offsets: Reals) -> FactoredForms:
        folding = Folding(sample.layout, offsets, domains, places)
        hidden = folding.linear([Mixed(inputs, row, 0) for row in p])
        return FactoredForms(d, hidden, hidden)

    truth = Truth(scores, labels, known, features, "model of factors")
    return ModelSource(sample, truth, fold, FactoredForms)


@dataclass(frozen=True, eq=False, repr=False)
class QuadraticModel(Model):
    """A model of degree 2, converted to integers so that it can score encrypted rows.

    Make one with `from_sklearn` or `from_factors`. Use it as you would a `LinearModel`, but with a
    quadratic scheme such as "sgp".

    For an encoded row z, each matrix F of `weights` gives the score z·F·zᵀ, divided by `scale`. If
    the model has a `projection` P, each row d of `weights` gives `d @ (P @ z) ** 2` instead, to
    which its key adds one of the noise columns.
    """

    projection: Integers | None = None
    """The integer matrix P of a model that keeps the factors of `from_factors`, or else None."""
    kind: ClassVar[str] = "quadratic-model"
    _degree: ClassVar[int] = 2

    @classmethod
    def from_sklearn(
        cls,
        estimator: Any,
        sample: Any,
        bits: int | None = None,
        *,
        tolerance: float | None = None,
        ranges: Mapping[Any, tuple[float, float]] | None = None,
        after: Self | None = None,
        versions: int | None = None,
        noise: bool | None = None,
    ) -> Self:
        """Converts a fitted scikit-learn model of degree 2. This needs the `models` extra.

        The estimator is a fitted `QuadraticDiscriminantAnalysis`, or a pipeline with
        `PolynomialFeatures(2)` before a linear model. The other arguments, and the errors, are
        those of `LinearModel.from_sklearn`.
        """
        options = check_options(cls, bits, tolerance, ranges, after, versions, noise)
        return build(cls, read_estimator(estimator, sample, 2, options), options)

    @classmethod
    def from_factors(
        cls,
        P: Any,
        D: Any,
        sample: Any,
        bits: int | None = None,
        *,
        classes: Any = None,
        tolerance: float | None = None,
        ranges: Mapping[Any, tuple[float, float]] | None = None,
        after: Self | None = None,
        versions: int | None = None,
        noise: bool | None = None,
    ) -> Self:
        """Converts a model whose scores are `D @ (P @ x) ** 2`.

        That is a neural network with one hidden layer, whose activation is squaring. The keys keep
        this low-rank form, which is much faster for long rows. Short rows get a whole matrix
        instead, if the factors would make scores too large to find quickly.

        P has the hidden layer's weights, as real numbers of shape (r, features). D has the output
        weights, of shape (k, r) for k scores, or (r,) for one. `classes` gives labels for
        `predict`: one for each row of D, or two if there is a single score. The other arguments are
        those of `LinearModel.from_sklearn`.
        """
        options = check_options(cls, bits, tolerance, ranges, after, versions, noise)
        return build(cls, _read_factors(P, D, sample, classes, options.kept), options)

    @classmethod
    @override
    def _whole_rows(cls, version: Version, encoder: Encoder, noise: Integers) -> dict[str, Any]:
        data, n = encoder._data_places, encoder.n
        if version.projection is not None:
            projection = np.zeros((len(version.projection), n), np.int64)
            projection[:, data] = version.projection
            return {"weights": version.weights, "projection": projection}
        check_dense(n, "QuadraticModel.from_factors")
        weights = np.zeros((len(version.weights), n, n), np.int64)
        weights[:, data[:, None], data] = version.weights
        for key, places in enumerate(noise.T):
            weights[key, data[-1], places] = 1  # the noise times the constant 1
        return {"weights": weights}

    @property
    @override
    def _version(self) -> Version:
        data = self.encoder._data_places
        if self.projection is None:
            return Version(self.weights[:, data[:, None], data], self.scale)
        return Version(self.weights, self.scale, self.projection[:, data])

    @override
    def _function(self) -> object:
        if self.projection is None:
            return self.weights / self.scale  # the scale brings back these very integers
        if not self.encoder._noise.columns:
            return LowRank(self.projection, self.weights / self.scale)
        # No square gives the noise the weight 1. So each key gets one more unit, which multiplies
        # its noise column by the constant 1.
        keys = len(self.weights)
        first = count_keys(self._earlier)
        noise, constant = np.zeros((2, keys, self.n), np.int64)
        noise[range(keys), self.encoder._noise_places[0, first : first + keys]] = 1
        constant[:, self.encoder._data_places[-1]] = 1
        return LowRank(
            P=np.vstack([self.projection, noise]),
            D=np.hstack([self.weights, np.eye(keys)]) / self.scale,
            Q=np.vstack([self.projection, constant]),
        )
