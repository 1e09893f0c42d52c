"""Fitted linear models, as integers that an inner-product scheme can score."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from .._api.owners import DecentralisedScheme
from .._base.aliases import Integers
from .._base.bounds import Units
from .._base.errors import InputError
from .._base.limits import MAX_BOUNDS_WIDTH
from .encoder import Encoder, largest
from .fitting import Fit
from .layout import Reals
from .model import TOO_FAR, Model
from .sample import Default, check_bits, warn_of_lost_scores

_HEADROOM = 4  # the bounds allow numbers this many times as far from centre as the sample's
_QUICK = 2.0**40  # scores of up to so many steps are found in a moment
_EIGHT, _FINE_BITS = Default(8), 14


def _extremes(encoder: Encoder, weights: Reals) -> tuple[float, float]:
    """The least and the greatest score of any row whose numbers are within the headroom."""
    numbers, starts = encoder._layout.numbers, encoder._layout.starts[:-1]
    reach = np.abs(weights[:, :-1]) @ numbers * largest(encoder.bits) * _HEADROOM
    flags = np.where(numbers, 0, weights[:, :-1])  # a column sets one of its flags at most
    low = np.minimum.reduceat(flags, starts, axis=1).clip(max=0).sum(axis=1) - reach
    high = np.maximum.reduceat(flags, starts, axis=1).clip(min=0).sum(axis=1) + reach
    return (weights[:, -1] + low).min(), (weights[:, -1] + high).max()


def _scale(fit: Fit, encoder: Encoder, reals: Reals, bits: int) -> float:
    """Gives the steepest weight so many bits, or more if the sample passes the encoder's ranges."""
    slopes, reach = np.abs(reals[:, :-1]), fit.sample.reaches(encoder)[0][:-1]
    top = largest(encoder.bits)
    if not slopes.any():
        return float(largest(bits) / (np.abs(reals[:, -1]).max() or 1.0))
    # A flag is 0 or 1, so its weight may take the bits of an input too, and be all but exact.
    usual = largest(bits) / (slopes * np.minimum(reach / top, 1)).max()
    # A weight's rounding is multiplied by its integer, so a column that has grown needs finer ones.
    if (widest := reach[slopes.any(axis=0)].max()) <= top:
        return float(usual)
    finer = largest(bits) * widest / (slopes * reach).max()
    return float(max(usual, min(finer, _QUICK / (np.abs(fit.truth.scores).max() or 1.0))))


def _rounded(fit: Fit, bits: int) -> dict[str, Any] | None:
    """A model's own fields at so many bits, unless its scores could not be searched for."""
    encoder = fit.sample.encoder(bits)
    reals, (reach, rounding) = fit.linear(encoder), fit.sample.reaches(encoder)
    scale = _scale(fit, encoder, reals, bits)
    weights = np.rint(reals * scale)
    error = float((np.abs(weights / scale - reals) @ reach + np.abs(reals) @ rounding).max())
    low, high = _extremes(encoder, weights)
    if fit.sample.kept is not None:  # this sample may reach further than the encoder's did
        spare = _HEADROOM * error * scale + (high - low) / _HEADROOM
        low = min(low, fit.truth.scores.min() * scale - spare)
        high = max(high, fit.truth.scores.max() * scale + spare)
    if not (high - low <= MAX_BOUNDS_WIDTH and max(-low, high) <= 4 * MAX_BOUNDS_WIDTH):
        return None
    integers, units = weights.astype(np.int64), Units(scale)
    bounds = units.number(int(low)), units.number(int(high))
    return {"weights": integers, "scale": scale, "bounds": bounds, "error_bound": error}


def _usual_bits(fit: Fit) -> int:
    """Plain numbers keep release 1's default, so that its calls encode as they did."""
    if fit.sample.kept is not None:
        return fit.sample.kept.bits
    finer = () if fit.sample.layout.is_plain.all() else range(_FINE_BITS, _EIGHT, -1)
    return next((bits for bits in finer if _rounded(fit, bits)), int(_EIGHT))


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Model):
    """A linear classifier or regressor, converted to integers so that it can score encrypted rows.

    Make one with `from_sklearn`, and store it with `save`. Using a model does not need
    scikit-learn.

    ```python
    model = pfe.LinearModel.from_sklearn(pipeline, x_train)
    als = pfe.scheme("als")
    master = als.setup(model.n)
    rows = model.encoder.encrypt(als, master.public_key, x_new)  # the data owner does this
    labels = model.predict(model.decrypt(als, model.keygen(als, master), rows))
    ```

    The encoder turns a row into numbers and 0-or-1 flags x, computes `round((x - offsets) *
    input_scales)`, and appends a 1 for the bias. A score is the dot product of that with a row of
    `weights`, divided by `scale`. `bounds` allows for numbers up to four times as far from the
    centre of their range as the sample's.
    """

    kind: ClassVar[str] = "linear-model"
    _degree: ClassVar[int] = 1

    @classmethod
    def from_sklearn(
        cls,
        estimator: Any,
        sample: Any,
        bits: int = _EIGHT,
        *,
        encoder: Encoder | None = None,
        owners: Iterable[Iterable[str | int]] | None = None,
    ) -> Self:
        """Converts a fitted scikit-learn model. This needs the `models` extra.

        Check the result's `max_error` and `agreement` to see what rounding has cost.

        Args:
            estimator: A fitted linear model, or a pipeline or a search such as `GridSearchCV` that
                ends in one. A pipeline may impute, encode categories, scale, and select or project
                columns.
            sample: Typical input, such as the training data. It sets the range of each column.
            bits: The precision of inputs and weights. Each further bit halves the error, and
                doubles the search for a result. Labels need about 8 bits, and probabilities 14 or
                more. The default is 14 if the pipeline takes categories or missing cells, and
                otherwise 8.
            encoder: An earlier model's encoder, so that this model can score the rows that were
                encrypted for that one. `bits` then applies to the weights only, and defaults to the
                encoder's.
            owners: For "mcfe" and "dmcfe", a list of each client's columns, by name or position.

        Raises:
            InputError: A step of the pipeline is not supported, or `bits` makes the scores too
                large to decrypt.
            MismatchError: The estimator needs something that `encoder` does not encode.
        """
        asked = check_bits(bits)
        fit = Fit(estimator, sample, 1, encoder, owners)
        asked = _usual_bits(fit) if bits is _EIGHT else asked
        if (fields := _rounded(fit, asked)) is None:
            most = next((fewer for fewer in range(asked - 1, 1, -1) if _rounded(fit, fewer)), None)
            raise InputError(
                f"at {asked} bits the scores span more than 2^48 steps; use {most} bits or fewer"
                if most
                else "the scores lie too far from zero to be searched for; centre the model's "
                "targets, or make a new encoder if the sample has left the old one's ranges"
            )
        chosen = fit.sample.encoder(asked)
        warn_of_lost_scores(fit.linear(chosen)[:, :-1], fields["weights"][:, :-1])
        return fit.sample.model(cls, chosen, fit.truth, **fields)

    @override
    def _function(self) -> object:
        return self.weights / self.scale  # the scale brings back these very integers

    @override
    def _integer_scores(self, rows: Integers) -> Integers:
        if (np.abs(rows, dtype=np.float64) @ np.abs(self.weights.T) >= 2.0**62).any():
            raise InputError(TOO_FAR)
        return rows @ self.weights.T

    def request(self, scheme: DecentralisedScheme, roster: Any, **options: Any) -> Any:
        """Makes the request that the clients must approve. Under "dmcfe", this replaces `keygen`.

        The clients can read the model's weights in the request.

        Args:
            scheme: The scheme "dmcfe".
            roster: The roster, whose clients have the encoder's `widths`.
            **options: Options of the scheme's `request`, such as `scope`.
        """
        options = self._key_options(scheme, roster, options)
        return scheme.request(roster, self._function(), **options)
