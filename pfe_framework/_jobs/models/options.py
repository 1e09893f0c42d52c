"""The arguments that all ways of making a model share, checked."""

from dataclasses import dataclass
from decimal import ROUND_UP, Context
from typing import Any, Self

import numpy as np

from ..._core.errors import InputError, MismatchError
from ..._core.limits import whole_number
from .cells import to_number
from .encoder import Encoder
from .links import is_logit
from .model import Model
from .sample import Truth, without_outliers

_VERSIONS = 4
_MOST_BITS = 24
_LOGIT_TOLERANCE = 0.02  # which is 0.005 in a probability
_PARTS_OF_SPREAD = 50


def round_up(number: float) -> float:
    """To two digits, for a message."""
    return float(Context(2, ROUND_UP).create_decimal(f"{number:.6g}"))


def usual_tolerance(truth: Truth) -> float:
    """Scores share one tolerance, so the one that varies least sets it."""
    if is_logit(truth.link):
        return _LOGIT_TOLERANCE
    scores = without_outliers(truth.scores.reshape(len(truth.scores), -1))
    spreads, sizes = scores.std(axis=0), np.abs(scores).max(axis=0)
    varying = spreads[spreads > 1e-12 * sizes]
    spread = varying.min() if len(varying) else (sizes.max() or 1) / _PARTS_OF_SPREAD
    return float(spread) / _PARTS_OF_SPREAD


def _check_tolerance(given: Any) -> float | None:
    if given is None:
        return None
    number = None if isinstance(given, bool | str) else to_number(given)
    if number is None or not 1e-30 < number < 1e30:
        raise InputError("tolerance must be a number above zero, in the units of a score")
    return number


def _check_after(after: object, cls: type[Model], noise: object, versions: int | None) -> None:
    if not isinstance(after, cls):
        raise InputError(f"after must be the previous {cls.__name__}, not {type(after).__name__}")
    columns = after.encoder._noise.columns
    if noise is not None and noise != bool(columns):
        raise MismatchError("a later version keeps the first one's encoder; leave out noise=")
    if versions is not None and 0 < columns < versions * len(after._versions[0].weights):
        raise MismatchError("only the first version can make room for more; leave out versions=")


@dataclass(frozen=True, eq=False, repr=False)
class Options:
    bits: int | None
    tolerance: float | None
    ranges: object
    after: Model | None
    versions: int
    has_noise: bool

    @classmethod
    def check(
        cls,
        kind: type[Model],
        *,
        bits: Any,
        tolerance: Any,
        ranges: object,
        after: Any,
        versions: Any,
        noise: Any,
    ) -> Self:
        if bits is not None and (bits := whole_number(bits, "bits", 2)) > _MOST_BITS:
            raise InputError(f"bits is at most {_MOST_BITS}")
        if versions is not None:
            versions = whole_number(versions, "versions")
        if not isinstance(noise, bool | np.bool_ | None):
            raise InputError("noise must be True or False; tolerance= sets how much there is")
        has_noise = noise is None or bool(noise)
        if after is not None:
            _check_after(after, kind, noise, versions)
            has_noise = after.encoder._noise.columns > 0
        return cls(
            bits, _check_tolerance(tolerance), ranges, after, versions or _VERSIONS, has_noise
        )

    @property
    def kept(self) -> Encoder | None:
        """The previous version's encoder."""
        return None if self.after is None else self.after.encoder

    def wanted_tolerance(self, truth: Truth) -> float:
        """`bits` can only make the usual one finer."""
        if self.tolerance is not None:
            return self.tolerance
        usual = usual_tolerance(truth)
        spread = float(np.ptp(truth.scores))
        if self.bits is None or spread < usual:
            return usual
        return min(usual, spread / 2.0 ** (self.bits - 1))
