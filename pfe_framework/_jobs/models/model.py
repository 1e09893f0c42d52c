"""What linear and quadratic models share."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..._core.aliases import Integers, Reals
from ..._core.errors import InputError, MismatchError, OutOfRangeError, ShapeError
from ..._core.protocols import DecryptionKey
from ..._core.storage.header import Value, pack_integers, pack_text
from ..._core.storage.segments import Writer
from ..._core.stored import Stored
from ..._functional.batches import Ciphertext, Key
from ..._functional.binding import Binding
from ..._functional.description import FINGERPRINT_BYTES, check_same_encoder
from ..._functional.pipeline.streams import Stream
from ..._functional.protocols import InnerProductScheme, QuadraticScheme
from ..._functional.setup_keys import MasterKey
from ..._functional.setups import Member
from ..._functional.solvable_keys import admit_weights
from ..._inputs.bounds import Units
from .disclosure import Disclosure, check_disclosure
from .encoder import NO_OWNERS, AnyScheme, Encoder, write_json
from .issued_keys import IssuedKeys
from .layout import Category
from .links import PREDICTIONS, labels_of, probabilities
from .score_forms import Version, count_keys

if TYPE_CHECKING:
    from ... import MultiClientScheme

Made = TypeVar("Made")


def _named(rows: Any, fingerprint: bytes) -> Any:
    """Returns a batch, a stream or a list of them with this fingerprint, unless it has its own."""
    if isinstance(rows, list | tuple):
        return [_named(some, fingerprint) for some in rows]
    return rows._named(fingerprint) if isinstance(rows, Ciphertext | Stream) else rows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Stored):
    """What linear and quadratic models share: an encoder, and integer weights for its output."""

    weights: Integers
    """The model's weights as integers, with an entry on the first axis for each score."""
    scale: float
    """The factor by which integer scores are divided to give real ones."""
    encoder: Encoder
    """The part of the model that the data owner needs for encrypting. It has no weights."""
    bounds: tuple[float, float]
    """The bounds that `decrypt` uses. They reach well beyond the sample's scores."""
    classes: NDArray[Any] | None
    """A classifier's labels, in pairs if it has several outputs. None for a regressor."""
    features: tuple[str, ...] | None
    """The names of the input columns, or None."""
    max_error: float
    """The most that a decrypted score can differ from the estimator's, for a row of the sample."""
    agreement: float | None
    """The share of the sample's rows whose label rounding leaves unchanged, for a classifier."""
    error_bound: float | None = None
    """The most that a decrypted score can differ, for any row within the encoder's ranges."""
    tolerance: float | None = None
    """The most that a decrypted score may differ from the estimator's. None if not recorded."""
    disclosure: Disclosure | None = None
    """An estimate of what the scores of this version and the earlier ones show about a row."""
    _one_score: bool
    _link: str | None
    _estimator: str
    _earlier: tuple[Version, ...]
    kind: ClassVar[str]
    _degree: ClassVar[int]
    secret = True

    # A pickle or a copy holds the fields, and so takes labels of any type.
    __reduce__ = object.__reduce__  # type: ignore[assignment]
    __copy__ = __deepcopy__ = None  # type: ignore[assignment]

    @classmethod
    def _of(cls, encoder: Encoder, versions: tuple[Version, ...], **fields: Any) -> Self:
        """Returns the model of the last version, whose noise columns follow the others'."""
        earlier, own = versions[:-1], versions[-1]
        first = count_keys(earlier)
        noise = encoder._noise_places[:, first : first + len(own.weights)]
        weights = cls._whole_rows(own, encoder, noise)
        return cls(encoder=encoder, scale=own.scale, _earlier=earlier, **weights, **fields)

    @classmethod
    @abstractmethod
    def _whole_rows(cls, version: Version, encoder: Encoder, noise: Integers) -> dict[str, Any]:
        """Returns the fields that hold a version's weights for whole encoded rows.

        `noise` has each owner's place for each key, or no places if there is no noise.
        """

    @property
    @abstractmethod
    def _version(self) -> Version:
        """This version's weights without the noise columns that `_whole_rows` added."""

    @abstractmethod
    def _function(self) -> object:
        """Returns the function that the keys are for, before `scale` is applied."""

    @property
    def _versions(self) -> tuple[Version, ...]:
        return *self._earlier, self._version

    @override
    def __hash__(self) -> int:
        return hash(self.scale)

    @property
    def offsets(self) -> Reals:
        """What is subtracted from each encoded feature before it is scaled."""
        return self.encoder._offsets.copy()

    @property
    def input_scales(self) -> Reals:
        """The factor by which each encoded feature is multiplied before rounding."""
        return self.encoder._scales.copy()

    @property
    def n(self) -> int:
        """The length to give to `setup`: the encoded features, the bias and the noise columns."""
        return self.encoder.n

    @property
    def noise(self) -> float:
        """The most that the data owners' noise adds to a score, or takes from it."""
        return self.encoder._layout.owner_count * self.encoder._noise.reach / self.scale

    @property
    def is_guaranteed(self) -> bool:
        """Whether the tolerance is proved for every row that the encoder takes.

        If not, the rounding was measured on the sample and on random rows, with a margin.
        """
        if self.encoder._limits is None or self.error_bound is None or self.tolerance is None:
            return False
        return self.error_bound <= self.tolerance

    @override
    def __repr__(self) -> str:
        name, keys = type(self).__name__, len(self.weights)
        return f"<{name}, n={self.n}, {keys} keys, max_error={self.max_error:.3g}>"

    @property
    def key_ids(self) -> list[str] | None:
        """The ids that `keygen` gives the keys by default, or None if there is only one key."""
        if len(self.weights) == 1:
            return None
        if self.classes is not None and self.classes.ndim == 1:
            return list(map(str, self.classes))
        return [f"key_{i}" for i in range(len(self.weights))]

    def _mark(self, ids: tuple[str, ...] | None) -> bytes:
        """Returns the mark that tells whose keys with hidden weights are, and in which order."""
        # The figures are reals that depend on the sample, so hidden weights cannot be guessed.
        figures = np.array([self.scale, *self.bounds, self.max_error], ">f8").tobytes()
        parts = self.encoder.fingerprint, figures, pack_integers(self.weights)
        digest = hashlib.sha256(b"".join([*parts, *map(pack_text, ids or ())]))
        return digest.digest()[:FINGERPRINT_BYTES]

    def _key_options(self, scheme: object, maker: object, options: Any) -> dict[str, Any]:
        """Returns the arguments of `keygen` or `request` that follow the function."""
        if isinstance(scheme, Binding) and scheme.family.degree != self._degree:
            needed = "an inner-product" if self._degree == 1 else "a quadratic"
            raise MismatchError(f"a {type(self).__name__} needs {needed} scheme, not {scheme.name}")
        encoder = self.encoder
        widths = getattr(maker, "widths", None)
        if widths is not None and widths != (encoder.widths or (self.n,)):
            raise MismatchError(
                f"this model needs clients with the widths {encoder.widths}, not {widths}"
                if encoder.widths
                else NO_OWNERS
            )
        if isinstance(maker, Member) and maker.n != self.n:
            raise ShapeError(f"this model needs a setup with n = {self.n}, not {maker.n}")
        own = {"columns": encoder.encoded_columns, "scale": self.scale}
        ids = options.pop("ids", None)
        ids = self.key_ids if ids is None else ids
        return dict(**own, ids=ids, encoded_by=encoder.fingerprint, **options)

    def _guarded(
        self, scheme: object, maker: object, allow_disclosure: object, make: Callable[[], Made]
    ) -> Made:
        """Makes keys, or a request for them, unless they would give the rows away."""
        if not isinstance(allow_disclosure, bool | np.bool_):
            raise InputError("allow_disclosure must be True or False")
        has_noise = self.encoder._noise.columns > 0
        shows_weights = not (isinstance(scheme, Binding) and scheme.family.hides_functions)
        issued = None
        # The scheme itself refuses a maker that is no member of a setup.
        if isinstance(maker, Member) and (has_noise or shows_weights):
            issued = IssuedKeys(scheme, maker, self._versions)
            issued.admit(allow_disclosure=bool(allow_disclosure), keep=False)
        if shows_weights and not allow_disclosure:
            check_disclosure(self.disclosure, has_noise=has_noise)
        made = make()
        if issued is not None:  # the record comes last, so that a failure above uses nothing up
            issued.admit(allow_disclosure=bool(allow_disclosure), keep=True)
        return made

    def encode(self, x: Any) -> Integers:
        """Returns the unencrypted integers that stand for these rows, as `Encoder.encode` does."""
        return self.encoder.encode(x)

    def keygen(
        self,
        scheme: "InnerProductScheme | QuadraticScheme | MultiClientScheme",
        master: MasterKey,
        *,
        allow_disclosure: bool = False,
        **options: Any,
    ) -> Key:
        """Makes the keys that reveal this model's scores: a batch, with one key for each score.

        Args:
            scheme: An inner-product scheme or "mcfe" for a `LinearModel`, or a quadratic scheme for
                a `QuadraticModel`.
            master: The master key from `scheme.setup(model.n)`. Under "mcfe", give `setup` the
                encoder's `widths` instead.
            allow_disclosure: Make the keys even if their holder could work out the rows.
            **options: Options of the scheme's `keygen`, such as `ids` or `scope`.

        Raises:
            PolicyError: The keys show their weights, and `disclosure` is too much or unknown. Or
                the setup has keys for another model, which this one was not made `after`.
            MismatchError: The scheme is of the wrong family, or the clients' widths are wrong.
            ShapeError: The setup's length is not `n`.
        """
        options = self._key_options(scheme, master, options)
        has_clients = hasattr(master, "widths")
        if has_clients:  # such a scheme has rules of its own for weights
            options |= {"encoder": self.encoder, "allow_disclosure": allow_disclosure}

        def make() -> Key:
            keys = scheme.keygen(master, self._function(), **options)
            if keys.functions is not None and not has_clients:
                # Beside a key for raw weights, these could lose their noise, or open a column.
                is_allowed = bool(allow_disclosure) or not self.encoder._noise.columns
                admit_weights(master, [keys.functions], allow_disclosure=is_allowed)
            return keys

        keys = self._guarded(scheme, master, allow_disclosure, make)
        return keys if keys.functions is not None else keys._described(model=self._mark(keys.ids))

    def encrypt(self, scheme: AnyScheme, master: Any, x: Any, **options: Any) -> Ciphertext:
        """Encodes and encrypts rows, as `Encoder.encrypt` does.

        `master` may be a master key, a public key or a client key.
        """
        return self.encoder.encrypt(scheme, master, x, **options)

    def _are_own(self, keys: Key) -> bool:
        """Whether these are this model's keys, in their order, as far as they show it."""
        if keys.scale is not None and not math.isclose(keys.scale, self.scale, rel_tol=1e-6):
            return False
        if keys.functions is not None:
            function: Any = self._function()
            weights = np.rint(getattr(function, "D", function) * self.scale)
            return np.array_equal(keys.functions.weights, weights)
        if keys.description.model is not None:
            return keys.description.model == self._mark(keys.ids)
        # Older keys have no mark, but those of a classifier are named after its classes.
        ids, own = list(keys.ids or ()), self.key_ids or []
        return ids == own or sorted(ids) != sorted(own)

    def _check_keys(self, keys: Any, *, assume_fit: bool) -> None:
        if not (isinstance(keys, Key) and keys.is_batch and len(keys) == len(self.weights)):
            raise MismatchError("expected the model's whole batch of keys, from its keygen")
        check_same_encoder(self.encoder.fingerprint, keys.encoded_by, ("model", "keys"))
        if assume_fit and keys.functions is None:
            return
        shows_nothing = keys.functions is None and keys.description.model is None
        if not self._are_own(keys) or (shows_nothing and self.tolerance is not None):
            raise MismatchError(
                "these keys are another model's, or are not in the order in which this model's "
                "keygen made them; use that batch as it was made"
            )

    def decrypt(
        self,
        scheme: AnyScheme,
        keys: DecryptionKey,
        ciphertexts: Ciphertext | list[Ciphertext],
        *,
        assume_fit: bool = False,
        **options: Any,
    ) -> Any:
        """Computes the model's scores for encrypted rows.

        Args:
            scheme: The scheme that made the keys.
            keys: The whole batch from this model's `keygen`, in its order.
            ciphertexts: Rows that this model's encoder encrypted. With several owners, a list with
                each owner's batch.
            assume_fit: Take rows that name no encoder, and keys with hidden weights that do not
                name this model. You vouch that they fit; if they do not, the scores are wrong.
            **options: Options of the scheme's `decrypt`. `bounds` defaults to the model's.

        Returns:
            The scores, shaped like the estimator's `decision_function`, or a regressor's `predict`.
                Pass them to `predict` or `predict_proba`.

        Raises:
            MismatchError: The keys are another model's or in another order, or the rows do not
                name this model's encoder.
            OutOfRangeError: A row is so far outside the sample that its score is outside the
                bounds.
        """
        self._check_keys(keys, assume_fit=assume_fit)
        assert isinstance(keys, Key)
        keys = keys._named(self.encoder.fingerprint)
        if assume_fit:
            ciphertexts = _named(ciphertexts, self.encoder.fingerprint)
        options.setdefault("bounds", self.bounds)
        try:
            return self._shaped(scheme.decrypt(keys, ciphertexts, **options))
        except OutOfRangeError as error:
            error.args = (f"{error}. {self._about_bounds()}",)
            raise

    def _about_bounds(self) -> str:
        low, high = self.bounds
        return (
            f"The model's own bounds, ({low:.4g}, {high:.4g}), exclude only rows far outside its "
            "sample, whose scores may be less precise"
        )

    def clear_scores(self, x: Any) -> Any:
        """Returns the scores that `decrypt` would give, without the noise or any encryption."""
        scores = self._scores(self.encoder._without_noise(x))
        low, high = self.bounds
        is_measured = self.tolerance is not None and not self.is_guaranteed
        outside = np.argwhere(np.atleast_1d((scores < low) | (scores > high)))
        if is_measured and len(outside):
            raise OutOfRangeError(
                f"the score at {outside[0].tolist()} is outside the model's bounds, ({low:.4g}, "
                f"{high:.4g}), beyond which its tolerance was not measured; that row is far from "
                "all of the sample's, so leave it out, or make the model from a sample with it",
                self.bounds,
            )
        return scores

    def _scores(self, data: Integers) -> Any:
        """Returns the scores of encoded rows that lack their noise columns."""
        rows = np.atleast_2d(data)
        forms = self._version.forms
        # Terms may pass int64 and cancel. Integers wrap, so a sum that fits comes out right.
        reals = rows.astype(np.float64)
        doubt = forms.sizes().scores(np.abs(reals)) * 2.0**-40
        if (np.abs(forms.scores(reals)) + doubt >= 2.0**62).any():
            raise InputError(
                "an input lies so far outside the sample that its scores overflow int64"
            )
        scores = Units(self.scale).numbers(forms.scores(rows))
        return self._shaped(scores if data.ndim == 2 else scores[0])

    def _shaped(self, scores: Any) -> Any:
        return scores[..., 0][()] if self._one_score else scores

    def _known(self, scores: Any, what: str) -> Reals:
        try:
            reals: Reals = np.ma.asarray(scores, np.float64).filled(np.nan)
        except (TypeError, ValueError):
            raise InputError("scores must be numbers, as decrypt gives them") from None
        if not np.isfinite(reals).all():
            raise InputError(f"some scores are masked or NaN, so their {what} are not known")
        count = len(self.weights)
        if not self._one_score and reals.shape[-1:] != (count,):
            raise ShapeError(f"each row has {count} scores, but these have the shape {reals.shape}")
        return reals

    def predict(self, scores: Any) -> Any:
        """Turns scores from `decrypt` into labels, or into a regressor's predictions.

        A regressor's scores are its predictions, unless it has a link such as the logarithm.
        """
        if self.classes is not None:
            return labels_of(self.classes, self._known(scores, "labels"), one_score=self._one_score)
        return scores if self._link is None else PREDICTIONS[self._link](np.asanyarray(scores))

    def predict_proba(self, scores: Any) -> Reals:
        """Turns scores from `decrypt` into the probability of each of `classes`.

        With several outputs, it gives the probability of each output's second class.

        Raises:
            InputError: The estimator's probabilities do not follow from its scores, or a score is
                masked.
        """
        if self._link is None or self.classes is None:
            raise InputError(
                f"this {self._estimator} has no probabilities that can be computed from its "
                "scores; use predict"
            )
        reals = self._known(scores, "probabilities")
        if self._one_score and reals.ndim > 1:  # a scheme's own decrypt gives a column
            if reals.shape[1:] != (1,):
                raise ShapeError(f"each row has one score, but these have the shape {reals.shape}")
            reals = reals[:, 0]
        return probabilities(self._link, self.classes, reals, one_score=self._one_score)

    @override
    def header_fields(self) -> dict[str, Value]:
        return {
            **self.encoder.header_fields(),
            "kind": self.kind,
            "keys": len(self.weights),
            "rank": self._version.rank,
            "tolerance": self.tolerance,
        }

    def _stored_classes(self) -> tuple[str, list[Category]] | None:
        if self.classes is None:
            return None
        classes = np.asarray(self.classes)
        labels = [
            one.item() if isinstance(one, np.generic) else one for one in classes.ravel().tolist()
        ]
        if classes.dtype.kind not in "biufUO" or not all(isinstance(c, Category) for c in labels):
            raise InputError("only a model whose labels are text, numbers or booleans can be saved")
        return classes.dtype.name if classes.dtype.kind != "U" else "str", labels

    @override
    def write_body(self, writer: Writer) -> int:
        self.encoder.write_body(writer)
        figures = self.scale, *self.bounds, self.max_error, self.error_bound, self.agreement
        numbers = [None if figure is None else float(figure) for figure in figures]
        labels = self._stored_classes(), bool(self._one_score), self._link
        write_json(writer, [numbers, *labels, self.features, self._estimator])
        if self.tolerance is not None:
            found, shown = self.disclosure, None
            if found is not None:
                shown = [found.candidates, list(found.spread_left.values()), found.safe_tolerance]
            outlines = [[len(one.weights), one.rank, one.scale] for one in self._earlier]
            write_json(writer, [shown, outlines])
        for version in self._versions:
            writer.write(pack_integers(version.weights))
            if version.projection is not None:
                writer.write(pack_integers(version.projection))
        return 1
