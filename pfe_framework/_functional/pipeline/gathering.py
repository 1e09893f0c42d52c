"""How the batches that a caller gives to `decrypt` become the one batch that the keys meet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np
from typing_extensions import override

from ..._core.errors import MismatchError
from ..batches import Ciphertext, Items, Key
from ..binding import Binding
from . import streams
from .streams import InMemory, Stream

_NOT_COLLECTIONS = Items, Stream, str, bytes, np.ndarray


class NoCiphertexts(MismatchError):
    """Without a first batch, the scale and the shape of the results are not known."""

    def __init__(self, message: str = "there is no batch of ciphertexts to decrypt") -> None:
        super().__init__(message)


class LeftOut(NamedTuple):
    """The ids of one of the caller's batches that get no results."""

    place: int
    ids: list[str]


class Gathered(NamedTuple):
    keys: Stream[Key]
    rows: Stream[Ciphertext]
    with_gaps: Ciphertext | None = None
    """The same rows in memory, if the family may find some of their results absent."""
    left_out: LeftOut | None = None
    """The first batch with ids that `rows` lacks."""


def is_several(given: object) -> TypeGuard[Iterable[object]]:
    """Returns whether an argument is a collection of batches or streams."""
    return not isinstance(given, _NOT_COLLECTIONS) and isinstance(given, Iterable)


class InTurn:
    """Each batch is decrypted by itself, one after the other."""

    def __init__(self, scheme: Binding, *, masking: bool) -> None:
        self._scheme = scheme
        self._masking = masking

    def one_batch(self, keys: Key, given: object) -> Ciphertext:
        return self._scheme.own(given, Ciphertext)

    def gather(self, keys: Stream[Key], given: object) -> Gathered:
        if not is_several(given):
            return Gathered(keys, streams.of_one(self._scheme, given, Ciphertext))
        rows = streams.of_several(self._scheme, given, Ciphertext, keys.like)
        if rows is None:
            raise NoCiphertexts
        return Gathered(keys, rows)


class SideBySide(InTurn):
    """The family's `join` makes one batch of all, in memory."""

    def _checked(self, keys: Key, source: object, place: int) -> Ciphertext:
        with streams.blaming(place):
            stream = streams.of_one(self._scheme, source, Ciphertext)
            self._scheme.family.check_joinable(keys, stream.like)
        return stream.whole()

    @override
    def one_batch(self, keys: Key, given: object) -> Ciphertext:
        batch = self._checked(keys, given, 0)
        return self._scheme.family.join(keys, [batch], masking=self._masking)

    @override
    def gather(self, keys: Stream[Key], given: object) -> Gathered:
        all_keys = keys.whole()
        sources = given if is_several(given) else [given]
        batches = [self._checked(all_keys, one, place) for place, one in enumerate(sources)]
        if not batches:
            raise NoCiphertexts
        joined = self._scheme.family.join(all_keys, batches, masking=self._masking)
        left_out = _left_out(joined, batches)
        return Gathered(InMemory(all_keys), InMemory(joined), joined, left_out)


def _left_out(joined: Ciphertext, batches: Sequence[Ciphertext]) -> LeftOut | None:
    kept = set(joined.ids or ())
    for place, batch in enumerate(batches):
        if ids := [name for name in batch.ids or () if name not in kept]:
            return LeftOut(place, ids)
    return None


def gathering_for(scheme: Binding, *, masking: bool) -> InTurn:
    """Returns the way that the scheme's family has declared."""
    way = SideBySide if scheme.family.joins else InTurn
    return way(scheme, masking=masking)
