"""Models of degree 2, as integers that a quadratic scheme can score."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from .._base.aliases import Integers
from .._base.alignment import check_factors
from .._base.errors import InputError, ShapeError
from .._base.numbers import column_names
from .._format.header import Value, pack_integers
from .._format.segments import Writer
from .._functional.forms import LowRank
from .budgets import TWELVE, Dense, Factored, choose, score_bits
from .cells import Cells
from .encoder import Encoder
from .fitting import Fit, evaluate
from .folding import Folding
from .layout import Layout, Reals
from .matching import places_in
from .model import TOO_FAR, Model
from .sample import Sample, Truth, check_encoder, read_sample
from .tables import Table
from .terms import Domain, Mixed, Single


def _factor(given: Any, name: str) -> tuple[Reals, bool]:
    """A matrix of finite numbers, and whether it was given as one."""
    table = Table.of(given, name)
    if not (table.count and table.width):
        raise ShapeError(f"{name} is empty")
    blocks = Cells(table, Layout.plain(table.width, None)).blocks()
    return np.concatenate([reals for _, reals, _ in blocks]), table.is_batch


def _labels(given: Any, scores: Reals) -> tuple[Any, Any]:
    """The classes, and each row's."""
    if given is None:
        return None, None
    classes = np.array(list(given) if np.iterable(given) else given)
    if classes.shape != (count := 2 if scores.ndim == 1 else scores.shape[1],):
        raise ShapeError(f"classes must list {count} labels: one for each row of D, or two for one")
    return classes, classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


@dataclass(frozen=True, eq=False, repr=False)
class QuadraticModel(Model):
    """A model of degree 2, converted to integers so that it can score encrypted rows.

    Make one with `from_sklearn` or `from_factors`. Use it as you would a `LinearModel`, but with a
    quadratic scheme such as "sgp".

    For an encoded row z, each matrix F of `weights` gives the score z·F·zᵀ, divided by `scale`. If
    the model has a `projection` P, each row d of `weights` gives `d @ (P @ z) ** 2` instead.
    """

    projection: Integers | None = None
    """The integer matrix P of a model from `from_factors`, and otherwise None."""
    kind: ClassVar[str] = "quadratic-model"
    _degree: ClassVar[int] = 2

    @classmethod
    def from_sklearn(
        cls, estimator: Any, sample: Any, bits: int = TWELVE, *, encoder: Encoder | None = None
    ) -> Self:
        """Converts a fitted scikit-learn model of degree 2. This needs the `models` extra.

        Args:
            estimator: A fitted `QuadraticDiscriminantAnalysis`, or a pipeline with
                `PolynomialFeatures(2)` before a linear model.
            sample: Typical input, such as the training data. It sets the range of each column.
            bits: The precision. Scores become integers of up to 3 × `bits` bits, and at most 42,
                which are divided between inputs and weights to give the least error. Each further
                bit makes the search for a result almost three times as long.
            encoder: An earlier model's encoder, so that this model can score the rows that were
                encrypted for that one. `bits` then defaults to what suits that encoder's precision.

        Raises:
            InputError: A step of the pipeline is not supported.
            MismatchError: The estimator needs something that `encoder` does not encode.
        """
        bits, fit = score_bits(bits, encoder), Fit(estimator, sample, 2, encoder)
        chosen, fields = choose(
            fit.sample, fit.truth.scores, bits, lambda one: iter([Dense(fit.quadratic(one))])
        )
        return fit.sample.model(cls, chosen, fit.truth, **fields)

    @classmethod
    def from_factors(
        cls,
        P: Any,
        D: Any,
        sample: Any,
        bits: int = TWELVE,
        *,
        encoder: Encoder | None = None,
        classes: Any = None,
    ) -> Self:
        """Converts a model whose scores are `D @ (P @ x) ** 2`.

        That is a neural network with one hidden layer, whose activation is squaring. The keys keep
        this low-rank form, which is much faster for long rows.

        Args:
            P: The hidden layer's weights, as real numbers of shape (r, features).
            D: The output weights, of shape (k, r) for k scores, or (r,) for one.
            sample: Typical input, such as the training data.
            bits: The precision, as for `from_sklearn`.
            encoder: An earlier model's encoder, as for `from_sklearn`.
            classes: Labels for `predict`: one for each row of D, or two if there is a single score.
        """
        bits, kept, table = score_bits(bits, encoder), check_encoder(encoder), read_sample(sample)
        (p, _), (d, has_rows) = _factor(P, "P"), _factor(D, "D")
        check_factors(P, D, None)
        if d.shape[1] != (rank := len(p)):
            raise ShapeError(f"D must have the shape ({rank},) or (k, {rank}), not {d.shape}")
        width, features = p.shape[1], column_names(P) or table.names
        layout = Layout.plain(width, features if len(features or ()) == width else None)
        rows = Sample(table, layout)
        with np.errstate(over="ignore", invalid="ignore"):  # such scores are refused below
            scores = np.concatenate([(reals @ p.T) ** 2 @ d.T for _, reals in rows.blocks()])
        scores = scores if has_rows else scores[:, 0]
        known, labels = _labels(classes, scores)
        truth = Truth(scores, labels, known, features, "model of factors")

        inputs, places = tuple(map(Single.input, range(width))), {at: at for at in range(width)}
        domains = [Domain() for _ in inputs]
        for domain, term in zip(domains, inputs, strict=True):
            domain.use(term)
        if kept is not None:
            places = places_in(kept, layout, domains)
            rows = Sample.under(kept, table, layout, places)

        def choices(one: Encoder) -> Iterator[Factored]:
            hidden = Folding(one, domains, places).linear([Mixed(inputs, row, 0) for row in p])
            return Factored.choices(hidden, d)

        chosen, fields = choose(rows, scores, bits, choices)
        return rows.model(cls, chosen, truth, **fields)

    @override
    def _function(self) -> object:
        weights = self.weights / self.scale  # the scale brings back these very integers
        return weights if self.projection is None else LowRank(self.projection, weights)

    def _evaluate(self, rows: Any, size: Any = np.asarray) -> Any:
        if self.projection is None:
            return evaluate(size(self.weights), size(rows))
        return (size(rows) @ size(self.projection).T) ** 2 @ size(self.weights).T

    @override
    def _integer_scores(self, rows: Integers) -> Integers:
        # Terms may pass int64 and cancel. Integers wrap, so a sum that fits comes out right.
        reals = np.atleast_2d(rows).astype(np.float64)
        doubt = self._evaluate(reals, np.abs) * 2.0**-40
        if (np.abs(self._evaluate(reals)) + doubt >= 2.0**62).any():
            raise InputError(TOO_FAR)
        scores: Integers = self._evaluate(np.atleast_2d(rows))
        return scores if rows.ndim == 2 else scores[0]

    @override
    def header_fields(self) -> dict[str, Value]:
        rank = None if self.projection is None else len(self.projection)
        return {**super().header_fields(), "rank": rank}

    @override
    def write_body(self, writer: Writer) -> int:
        count = super().write_body(writer)
        if self.projection is not None:
            writer.write(pack_integers(self.projection))
        return count
