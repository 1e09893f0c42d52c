"""Fitted linear models, as integers that an inner-product scheme can score."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._algebra.protocol import Integers
from .._base.bounds import Units
from .._base.errors import InputError, MismatchError, ShapeError
from .._base.extras import require
from .._base.limits import MAX_BOUNDS_WIDTH, whole_number
from .._base.names import check_same_columns
from .._base.numbers import column_names, in_pieces, to_integers
from .._functional.batches import Ciphertext, Key
from .._functional.protocols import DecryptionKey, InnerProductScheme
from .._functional.setup_keys import MasterKey

Reals = NDArray[np.float64]

_HEADROOM = 4  # the bounds allow inputs this many times as far from centre as the sample's
_BIAS_COLUMN = "(bias)"


def _reals(values: Any, features: int, name: str) -> Reals:
    try:
        array = np.ma.asarray(values, dtype=np.float64).filled(np.nan)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a dense table of numbers") from None
    if array.shape[-1:] != (features,) or array.ndim > 2:
        raise ShapeError(f"{name} must have the shape (m, {features}), not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name}{np.argwhere(~np.isfinite(array))[0].tolist()} is not finite")
    return np.asarray(array)


def _affine_map(estimator: Any) -> tuple[Reals, Reals, Any]:
    """The weights and biases on unscaled features, and the estimator at the pipeline's end."""
    scaler = require("sklearn.preprocessing", "models", "LinearModel").StandardScaler
    *before, last = [step for _, step in getattr(estimator, "steps", [(None, estimator)])]
    if not (hasattr(last, "coef_") and hasattr(last, "intercept_")):
        raise InputError(
            f"{type(last).__name__} has no coef_ and intercept_; give a fitted linear model"
        )
    coefficients = last.coef_.toarray() if hasattr(last.coef_, "toarray") else last.coef_
    weights = np.atleast_2d(np.asarray(coefficients, np.float64))
    biases = np.broadcast_to(np.asarray(last.intercept_, np.float64), weights.shape[:1])
    for step in reversed(before):
        if isinstance(step, scaler):
            if not hasattr(step, "scale_"):
                raise InputError("the StandardScaler is not fitted")
            weights = weights / step.scale_ if step.with_std else weights
            biases = biases - weights @ step.mean_ if step.with_mean else biases
        elif step is not None and step != "passthrough":
            raise InputError(
                f"only a StandardScaler can stand before the model, not {type(step).__name__}; "
                "apply that step to the data yourself"
            )
    return weights, biases, last


def _input_grid(sample: Reals, top: int) -> tuple[Reals, Reals]:
    """Offsets and scales that spread each feature over ±top, and keep whole numbers exact."""
    low, high = sample.min(axis=0), sample.max(axis=0)
    whole = (sample == np.rint(sample)).all(axis=0)
    offsets = np.where(whole, np.rint((low + high) / 2), (low + high) / 2)
    reach = np.maximum(high - offsets, offsets - low)
    scales = top / np.where(reach > 0, reach, 1)
    return offsets, np.where(whole & (scales >= 1), np.floor(scales), scales)


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    """A linear classifier or regressor in integers. Make one with `from_sklearn`.

    An input x becomes round((x − offsets)·input_scales), followed by a 1 for the bias. Its scores
    are the products with the rows of `weights`, over `scale`.
    """

    weights: Integers
    scale: float
    offsets: Reals
    input_scales: Reals
    bounds: tuple[float, float]
    """Hold the scores of all inputs up to four times as far from centre as the sample's."""
    classes: NDArray[Any] | None
    features: tuple[str, ...] | None
    max_error: float
    """The largest difference from the estimator's own scores, over the sample."""
    agreement: float | None
    """For a classifier, the share of the sample that it labels as the estimator does."""
    _one_score: bool

    @classmethod
    def from_sklearn(cls, estimator: Any, sample: Any, bits: int = 8) -> Self:
        """Quantises a fitted estimator, alone or in a pipeline behind a `StandardScaler`.

        `sample` is typical input, such as the training data. Inputs in its range, and the weights,
        become signed integers of `bits` bits.
        """
        if whole_number(bits, "bits", 2) > 24:
            raise InputError("bits is at most 24")
        weights, biases, last = _affine_map(estimator)
        names = getattr(estimator, "feature_names_in_", None)
        features = column_names(sample) if names is None else tuple(map(str, names))
        check_same_columns(features, column_names(sample), ("model", "sample"))
        rows = np.atleast_2d(_reals(sample, weights.shape[1], "sample"))
        if not len(rows):
            raise InputError("the sample has no rows")
        classes = getattr(last, "classes_", None)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            theirs = (estimator.predict if classes is None else estimator.decision_function)(rows)
            labels = estimator.predict(rows)
        ours, slack = rows @ weights.T + biases, 1e-5 * (np.abs(rows) @ np.abs(weights.T) + 1e-9)
        if (
            theirs.size != ours.size
            or (np.abs(theirs.reshape(ours.shape) - ours) > slack + 1e-5 * np.abs(ours)).any()
            or (classes is not None and labels.ndim != 1)
            or (getattr(last, "decision_function_shape", None) == "ovo" and len(weights) > 1)
        ):
            raise InputError(
                f"the scores of this {type(last).__name__} are not one linear function for each "
                "class or target"
            )

        top = (1 << (bits - 1)) - 1
        offsets, input_scales = _input_grid(rows, top)
        slopes, intercepts = weights / input_scales, biases + weights @ offsets
        steepest = np.abs(slopes).max() or np.abs(intercepts).max() or 1.0
        scale = float(top / steepest)
        rounded = np.rint(np.column_stack([slopes, intercepts]) * scale)
        reach = np.abs(rounded[:, :-1]).sum(axis=1) * top * _HEADROOM
        low, high = (rounded[:, -1] - reach).min(), (rounded[:, -1] + reach).max()
        if high - low > MAX_BOUNDS_WIDTH or max(-low, high) > 4 * MAX_BOUNDS_WIDTH:
            raise InputError(f"at {bits} bits the scores span more than 2^48 steps; use fewer bits")
        units = Units(scale)
        bounds = units.number(int(low)), units.number(int(high))
        integers, flat = rounded.astype(np.int64), theirs.ndim == 1
        model = cls(integers, scale, offsets, input_scales, bounds, classes, features, 0, 0, flat)
        scores = model.clear_scores(rows)
        agreement = None if classes is None else float(np.mean(model.predict(scores) == labels))
        return replace(model, max_error=float(np.abs(scores - theirs).max()), agreement=agreement)

    @property
    def n(self) -> int:
        """The length to give `setup`: the features, and the bias."""
        return int(self.weights.shape[1])

    def __repr__(self) -> str:
        return (
            f"<LinearModel, n={self.n}, {len(self.weights)} keys, max_error={self.max_error:.3g}>"
        )

    def _columns(self) -> tuple[str, ...] | None:
        return None if self.features is None else (*self.features, _BIAS_COLUMN)

    def encode(self, x: Any) -> Integers:
        """The integers that stand for these inputs. Nothing is clipped."""
        check_same_columns(self.features, column_names(x), ("model", "input"))
        reals = _reals(x, self.n - 1, "x")
        out = np.ones((*reals.shape[:-1], self.n), np.int64)

        def fill(rows: Any) -> None:
            scaled = (reals[rows] - self.offsets) * self.input_scales
            out[rows][..., :-1] = to_integers(scaled, scaled.shape, 1, "x")

        if reals.ndim == 1:
            fill(...)
        else:
            in_pieces(out, fill)
        return out

    def keygen(self, scheme: InnerProductScheme, master: MasterKey, **options: Any) -> Key:
        """A batch of keys, one for each score. Options: `ids`, `rng` and `progress`."""
        if self.classes is not None and len(self.classes) == len(self.weights):
            options.setdefault("ids", map(str, self.classes))
        weights = self.weights / self.scale  # the scale brings back these very integers
        return scheme.keygen(master, weights, scale=self.scale, columns=self._columns(), **options)

    def encrypt(
        self, scheme: InnerProductScheme, master: MasterKey, x: Any, **options: Any
    ) -> Ciphertext:
        """Encrypts `encode(x)`. Options: `ids`, `rng` and `progress`."""
        return scheme.encrypt(master, self.encode(x), columns=self._columns(), **options)

    def decrypt(
        self,
        scheme: InnerProductScheme,
        keys: DecryptionKey,
        ciphertexts: Ciphertext,
        **options: Any,
    ) -> Any:
        """Scores, shaped as the estimator's. Options are those of the scheme's `decrypt`."""
        if not (isinstance(keys, Key) and keys.is_batch) or len(keys) != len(self.weights):
            raise MismatchError("expected the model's whole batch of keys, from its keygen")
        options.setdefault("bounds", self.bounds)
        return self._shaped(scheme.decrypt(keys, ciphertexts, **options))

    def clear_scores(self, x: Any) -> Any:
        """What `decrypt` gives for these inputs, to the bit, computed without encryption."""
        rows = self.encode(x)
        if (np.abs(rows, dtype=np.float64) @ np.abs(self.weights.T) >= 2.0**62).any():
            raise InputError("an input lies so far outside the sample that its scores pass int64")
        return self._shaped(Units(self.scale).numbers(rows @ self.weights.T))

    def _shaped(self, scores: Any) -> Any:
        return scores[..., 0][()] if self._one_score else scores

    def predict(self, scores: Any) -> Any:
        """The labels that these scores stand for; for a regressor, the scores themselves."""
        if self.classes is None:
            return scores
        if np.ma.is_masked(scores) or np.isnan(scores).any():
            raise InputError("some scores are masked or NaN, so their labels are not known")
        scores = np.asarray(scores)
        return self.classes[(scores > 0).astype(int) if self._one_score else scores.argmax(axis=-1)]
