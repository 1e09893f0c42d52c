"""The noise with which a data owner hides the low digits of its scores."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._core.aliases import Integers
from ..._core.randomness import Rng, SystemRng
from ..._core.storage.header import pack_integers, pack_text
from ..._core.storage.ledger import choose_ledger
from ..._functional.setups import Member

LEAST_BITS, MOST_BITS = 8, 47
_PURPOSE = "pfe/1/noise"
_SECRET_BYTES = 32


def owner_secret(key: Member) -> bytes:
    """Returns a secret that follows from the key, or from the ledger if the key is public."""
    if (secret := key.derived_secret(_PURPOSE)) is not None:
        return secret
    slot = _PURPOSE.encode()
    with choose_ledger(None).transaction() as entries:
        kept = entries.find([slot]).get(slot) or {SystemRng().read(_SECRET_BYTES)}
        secret = min(kept)
        entries.add([(slot, secret)])
    return secret


@dataclass(frozen=True)
class Noise:
    """Each owner has `columns` integers, uniform on the 2^`bits` values around zero."""

    columns: int = 0
    bits: int = 0

    @property
    def reach(self) -> int:
        """The furthest that a value can be from zero."""
        return (1 << self.bits) // 2

    def _values(self, data: bytes, count: int) -> Integers:
        words = np.frombuffer(data, ">i8").astype(np.int64)
        return (words & ((1 << self.bits) - 1)).reshape(-1, count) - self.reach

    def fresh(self, rows: int, count: int, rng: Rng) -> Integers:
        """Returns `count` new values for each of so many rows."""
        return self._values(rng.read(8 * rows * count), count)

    def derived(self, rows: Integers, count: int, ids: Sequence[str], context: bytes) -> Integers:
        """Returns `count` values for each row, which follow from its id and its integers.

        Fresh noise on a row that is sent again and again could be averaged away. `context` has a
        fixed length, and starts with the owner's secret.
        """
        data = b"".join(
            hashlib.shake_256(context + pack_text(name) + pack_integers(row)).digest(8 * count)
            for name, row in zip(ids, rows, strict=True)
        )
        return self._values(data, count)
