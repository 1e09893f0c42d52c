"""What linear and quadratic models share."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from .._api.owners import MultiClientScheme
from .._base.aliases import Integers
from .._base.bounds import Units
from .._base.errors import InputError, MismatchError, OutOfRangeError, ShapeError
from .._base.once import once_property
from .._format.header import Value, pack_integers
from .._format.segments import Writer
from .._functional.batches import Ciphertext, Key
from .._functional.binding import Binding
from .._functional.description import check_same_encoder
from .._functional.protocols import DecryptionKey, InnerProductScheme, QuadraticScheme
from .._functional.setup_keys import MasterKey
from .._functional.setups import Member
from .._plugins.stored import Stored
from .encoder import MOST_BITS, NO_OWNERS, AnyScheme, Encoder, call, write_json
from .layout import Category, Layout, Reals
from .links import probabilities

TOO_FAR = "an input lies so far outside the sample that its scores overflow int64"


@dataclass(frozen=True, eq=False, repr=False)
class Model(Stored):
    """What linear and quadratic models share: an encoder, and integer weights for its output."""

    weights: Integers
    """The model's weights as integers, with an entry on the first axis for each score."""
    scale: float
    """The factor by which integer scores are divided to give real ones."""
    offsets: Reals
    """What is subtracted from each encoded feature before it is scaled."""
    input_scales: Reals
    """The factor by which each encoded feature is multiplied before rounding."""
    bounds: tuple[float, float]
    """The bounds that `decrypt` uses. They hold the scores of rows like the sample's, and more."""
    classes: NDArray[Any] | None
    """A classifier's labels, or None for a regressor."""
    features: tuple[str, ...] | None
    """The names of the input columns, or None."""
    max_error: float
    """The largest difference between this model's scores and the estimator's, on the sample."""
    agreement: float | None
    """For a classifier, the share of the sample's rows that get the estimator's own label."""
    _one_score: bool
    error_bound: float | None = None
    """The most that a score can differ, for any row in the ranges of the encoder or the sample."""
    _layout: Layout | None = None
    """Unless the inputs are plain numbers."""
    _bits: int | None = None
    _link: str | None = None
    _estimator: str = "model"
    kind: ClassVar[str]
    _degree: ClassVar[int]
    secret = True

    # A pickle or a copy holds the fields, and so takes labels of any type.
    __reduce__ = object.__reduce__  # type: ignore[assignment]
    __copy__ = __deepcopy__ = None  # type: ignore[assignment]

    @override
    def __hash__(self) -> int:
        return hash(self.scale)

    @once_property
    def encoder(self) -> Encoder:
        """The part of the model that the data owner needs for encrypting. It has no weights."""
        offsets, scales = (np.array(v, np.float64) for v in (self.offsets, self.input_scales))
        layout = self._layout or Layout.plain(len(offsets), self.features)
        bits = self._bits or int(np.abs(self.weights[:, :-1]).max()).bit_length() + 1
        return Encoder(min(max(bits, 2), MOST_BITS), layout, offsets, scales)

    @property
    def n(self) -> int:
        """The length to give to `setup`: the number of encoded features, plus one for the bias."""
        return len(self.offsets) + 1

    @override
    def __repr__(self) -> str:
        name, keys = type(self).__name__, len(self.weights)
        return f"<{name}, n={self.n}, {keys} keys, max_error={self.max_error:.3g}>"

    @abstractmethod
    def _function(self) -> object:
        """What the keys are for, before `scale` is applied."""

    @abstractmethod
    def _integer_scores(self, rows: Integers) -> Integers: ...

    def _key_options(self, scheme: object, maker: object, options: Any) -> dict[str, Any]:
        """The arguments of `keygen` or `request` that follow the function."""
        if isinstance(scheme, Binding) and scheme.family.degree != self._degree:
            needed = "an inner-product" if self._degree == 1 else "a quadratic"
            raise MismatchError(f"a {type(self).__name__} needs {needed} scheme, not {scheme.name}")
        encoder, widths = self.encoder, getattr(maker, "widths", None)
        if widths is not None and widths != (encoder.widths or (self.n,)):
            raise MismatchError(
                f"this model needs clients with the widths {encoder.widths}, not {widths}"
                if encoder.widths
                else NO_OWNERS
            )
        if isinstance(maker, Member) and maker.n != self.n:
            raise ShapeError(f"this model needs a setup with n = {self.n}, not {maker.n}")
        own: dict[str, Any] = {"columns": encoder.encoded_columns, "scale": self.scale}
        if self.classes is not None and len(self.classes) == len(self.weights):
            own["ids"] = options.pop("ids", map(str, self.classes))
        return dict(**own, encoded_by=encoder.fingerprint, **options)

    def encode(self, x: Any) -> Integers:
        """Returns the unencrypted integers that stand for these rows, as `Encoder.encode` does."""
        return self.encoder.encode(x)

    def keygen(
        self,
        scheme: InnerProductScheme | QuadraticScheme | MultiClientScheme,
        master: MasterKey,
        **options: Any,
    ) -> Key:
        """Makes the keys that reveal this model's scores: a batch, with one key for each score.

        Args:
            scheme: An inner-product scheme or "mcfe" for a `LinearModel`, or a quadratic scheme for
                a `QuadraticModel`.
            master: The master key from `scheme.setup(model.n)`. Under "mcfe", give `setup` the
                encoder's `widths` instead.
            **options: Options of the scheme's `keygen`, such as `ids` or `scope`.

        Raises:
            MismatchError: The scheme is of the wrong family, or the clients' widths are wrong.
            ShapeError: The setup's length is not `n`.
        """
        options = self._key_options(scheme, master, options)
        return call(scheme.keygen, master, self._function(), **options)

    def encrypt(self, scheme: AnyScheme, master: Any, x: Any, **options: Any) -> Ciphertext:
        """Encodes and encrypts rows, as `Encoder.encrypt` does.

        `master` may be a master key, a public key or a client key.
        """
        return self.encoder.encrypt(scheme, master, x, **options)

    def _check_keys(self, keys: Any) -> None:
        if not getattr(keys, "is_batch", False) or len(keys) != len(self.weights):
            raise MismatchError("expected the model's whole batch of keys, from its keygen")
        theirs = getattr(keys, "encoded_by", None)
        check_same_encoder(self.encoder.fingerprint, theirs, ("model", "keys"))
        clear = getattr(keys, "functions", None)  # keys that hide their weights show only a scale
        if (keys.scale is not None and not math.isclose(keys.scale, self.scale, rel_tol=1e-6)) or (
            clear is not None and not np.array_equal(clear.weights, self.weights)
        ):
            raise MismatchError(
                "these keys are another model's; make keys for this model with its keygen"
            )

    def _advice(self) -> str:
        """To follow the advice of any miss, which names bounds that would do."""
        (low, high), times = self.bounds, 2 if self._degree == 1 else 8
        return (
            f"The model's own bounds, ({low:.4g}, {high:.4g}), exclude only rows far outside its "
            "sample. To search further, make the model again with fewer bits and the same "
            f"encoder=, so that the ciphertexts still work. Each bit less reaches {times} times "
            "as far"
        )

    def decrypt(
        self,
        scheme: AnyScheme,
        keys: DecryptionKey,
        ciphertexts: Ciphertext | list[Ciphertext],
        **options: Any,
    ) -> Any:
        """Computes the model's scores for encrypted rows.

        Args:
            scheme: The scheme that made the keys.
            keys: The whole batch from this model's `keygen`.
            ciphertexts: Rows that this model's encoder encrypted. With several owners, a list with
                each owner's batch.
            **options: Options of the scheme's `decrypt`. `bounds` defaults to the model's.

        Returns:
            The scores, shaped like the estimator's `decision_function`, or a regressor's `predict`.
                Pass them to `predict` or `predict_proba`.

        Raises:
            MismatchError: The keys are another model's, or the rows are another encoder's.
            OutOfRangeError: A row is so far outside the sample that its score is outside the
                bounds.
        """
        self._check_keys(keys)
        for rows in ciphertexts if isinstance(ciphertexts, list | tuple) else [ciphertexts]:
            theirs = getattr(rows, "encoded_by", None)
            check_same_encoder(self.encoder.fingerprint, theirs, ("model", "ciphertexts"))
        options.setdefault("bounds", self.bounds)
        try:
            return self._shaped(scheme.decrypt(keys, ciphertexts, **options))
        except OutOfRangeError as error:
            error.args = (f"{error}. {self._advice()}",)
            raise

    def clear_scores(self, x: Any) -> Any:
        """Returns exactly the scores that `decrypt` would give, but without encryption."""
        return self._scores(self.encode(x))

    def _scores(self, rows: Integers) -> Any:
        return self._shaped(Units(self.scale).numbers(self._integer_scores(rows)))

    def _shaped(self, scores: Any) -> Any:
        return scores[..., 0][()] if self._one_score else scores

    def _known(self, scores: Any, what: str) -> Reals:
        try:
            reals: Reals = np.ma.asarray(scores, np.float64).filled(np.nan)
        except (TypeError, ValueError):
            raise InputError("scores must be numbers, as decrypt gives them") from None
        if not np.isfinite(reals).all():
            raise InputError(f"some scores are masked or NaN, so their {what} are not known")
        if not self._one_score and reals.shape[-1:] != (count := len(self.weights),):
            raise ShapeError(f"each row has {count} scores, but these have the shape {reals.shape}")
        return reals

    def predict(self, scores: Any) -> Any:
        """Turns scores from `decrypt` into labels. A regressor's scores are returned unchanged."""
        if self.classes is None:
            return scores
        reals = self._known(scores, "labels")
        return self.classes[(reals > 0).astype(int) if self._one_score else reals.argmax(axis=-1)]

    def predict_proba(self, scores: Any) -> Reals:
        """Turns scores from `decrypt` into the probability of each of `classes`.

        Raises:
            InputError: The estimator's probabilities do not follow from its scores, or a score is
                masked.
        """
        if self._link is None:
            raise InputError(
                f"this {self._estimator} has no probabilities that can be computed from its "
                "scores; use predict"
            )
        reals = self._known(scores, "probabilities")
        if self._one_score and reals.ndim > 1:  # a scheme's own decrypt gives a column
            if reals.shape[1:] != (1,):
                raise ShapeError(f"each row has one score, but these have the shape {reals.shape}")
            reals = reals[:, 0]
        return probabilities(self._link, reals, one_score=self._one_score)

    @override
    def header_fields(self) -> dict[str, Value]:
        return {**self.encoder.header_fields(), "kind": self.kind, "keys": len(self.weights)}

    def _stored_classes(self) -> tuple[str, list[Category]] | None:
        if self.classes is None:
            return None
        classes = np.asarray(self.classes)
        labels = [one.item() if isinstance(one, np.generic) else one for one in classes.tolist()]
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
        writer.write(pack_integers(self.weights))
        return 1
