"""Fitted linear models, as integers that an inner-product scheme can score."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from ..._core.aliases import Integers
from .build_model import build
from .encoder import Encoder
from .model import Model
from .options import check_options
from .read_estimator import read_estimator
from .score_forms import Version

if TYPE_CHECKING:
    from ... import DecentralisedScheme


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
    input_scales)`, and appends a 1 for the bias, and its noise columns. A score is the dot product
    of that with a row of `weights`, divided by `scale`.
    """

    kind: ClassVar[str] = "linear-model"
    _degree: ClassVar[int] = 1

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
        owners: Iterable[Iterable[str | int]] | None = None,
    ) -> Self:
        """Converts a fitted scikit-learn model. This needs the `models` extra.

        Args:
            estimator: A fitted linear model, or a pipeline or a search such as `GridSearchCV` that
                ends in one. A pipeline may impute, encode categories, scale, apply bins, splines or
                logarithms, and select or project columns.
            sample: Typical input, such as the training data. It sets the range of each column, and
                is the basis of `disclosure`.
            bits: Lowers the default tolerance to one part in 2^(bits − 1) of the range of the
                sample's scores, or as near to that as fits.
            tolerance: The most that a decrypted score may differ from the estimator's. Noise takes
                three quarters of it, so a larger one hides the rows better. The default is 0.02 for
                a logit, and otherwise a fiftieth of the standard deviation of the sample's scores.
            ranges: For any column of numbers, by name or position, the least and the greatest value
                that the encoder must take. It always takes somewhat more than the sample's range.
            after: The previous version of this model. The new one keeps its encoder, and so can
                score the rows that are already encrypted.
            versions: How many versions the encoder has noise for, this one included. The default
                is 4, which is no promise that so many are safe.
            noise: False makes an encoder without noise, whose scores are as exact as rounding
                allows. That suits rows that the analyst is allowed to see.
            owners: For "mcfe" and "dmcfe", a list of each client's columns, by name or position.

        Raises:
            InputError: A step of the pipeline is not supported, or the scores cannot be kept within
                the tolerance.
            MismatchError: The estimator needs something that the encoder of `after` lacks.
            PolicyError: The encoder of `after` has no noise left for another version.
        """
        options = check_options(cls, bits, tolerance, ranges, after, versions, noise)
        return build(cls, read_estimator(estimator, sample, 1, options, owners), options)

    @classmethod
    @override
    def _whole_rows(cls, version: Version, encoder: Encoder, noise: Integers) -> dict[str, Any]:
        weights = np.zeros((len(version.weights), encoder.n), np.int64)
        weights[:, encoder._data_places] = version.weights
        for key, places in enumerate(noise.T):
            weights[key, places] = 1
        return {"weights": weights}

    @property
    @override
    def _version(self) -> Version:
        return Version(self.weights[:, self.encoder._data_places], self.scale)

    @override
    def _function(self) -> object:
        return self.weights / self.scale  # the scale brings back these very integers

    def request(
        self,
        scheme: "DecentralisedScheme",
        roster: Any,
        *,
        allow_disclosure: bool = False,
        **options: Any,
    ) -> Any:
        """Makes the request that the clients must approve. Under "dmcfe", this replaces `keygen`.

        The request shows the clients the model's weights, its whole encoder, and the figures of
        `disclosure`. Each signer judges it for itself, and needs its own `allow_disclosure`.

        Args:
            scheme: The scheme "dmcfe".
            roster: The roster, whose clients have the encoder's `widths`.
            allow_disclosure: Make the request even if its key would give the rows away.
            **options: Options of the scheme's `request`, such as `scope`.

        Raises:
            PolicyError: As for `keygen`.
        """
        options = self._key_options(scheme, roster, options)
        options |= {"encoder": self.encoder, "disclosure": self.disclosure}

        def make() -> Any:
            return scheme.request(roster, self._function(), **options)

        return self._guarded(scheme, roster, allow_disclosure, make)
