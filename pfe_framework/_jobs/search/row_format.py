"""What all rows of an index have in common, as its head records it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._core.errors import FormatError, MismatchError
from ..._core.storage.header import pack_integers, unpack_integers
from ..._core.storage.sqlite_files import Damage
from ..._functional.batches import Ciphertext
from ..._functional.binding import Binding, load_own
from ..._functional.codec import Contents, Encoded
from ..._functional.pipeline.packing.digits import MOST_DIGITS, Digits
from .store import Head


def digits_to_bytes(digits: Digits | None) -> bytes:
    return pack_integers(np.array([digits.low, digits.radix, digits.count] if digits else []))


def _digits_from(data: bytes) -> Digits | None:
    if not data:
        return None
    low, radix, count = unpack_integers(data, 3).tolist() if len(data) == 24 else (0, 0, 0)
    sound = 2 <= count <= MOST_DIGITS and radix > 1 and radix**count <= 1 << 40
    if not sound or (abs(low) + radix) * radix ** (count - 1) >= 1 << 63:
        raise Damage("its digits are not valid")
    return Digits(low, radix, count)


@dataclass(frozen=True, eq=False, repr=False)
class RowFormat:
    """The scheme, the setup and the packing of an index's rows, on one backend."""

    scheme: Binding
    like: Ciphertext
    """A batch of no rows."""
    digits: Digits | None
    """The digits of the packs in the file, or None if it has none."""

    @classmethod
    def of(cls, head: Head, backend: str | None, threads: int) -> Self:
        scheme, like = load_own(head.template, Ciphertext, backend, threads)
        return cls(scheme, like, _digits_from(head.digits))

    def decode(self, rows: Encoded) -> Contents:
        """Decodes rows, and checks every point. An error names the row."""
        like = self.like._contents
        if len(rows.data) != rows.count * like.item_bytes:
            raise Damage("a row has the wrong length")
        try:
            return rows.decoded(like)
        except FormatError as error:
            if rows.count == 1 and rows.ids:
                raise FormatError(f"the row {rows.ids[0]!r} is not valid: {error}") from None
            for i in range(rows.count):
                self.decode(rows[i : i + 1])
            raise  # pragma: no cover


def check_indexer(head: Head, fingerprint: bytes, what: str) -> None:
    if head.indexer and fingerprint and head.indexer != fingerprint:
        raise MismatchError(
            f"the index's rows come from the indexer {head.indexer.hex()}, but {what} from "
            f"{fingerprint.hex()}; use one indexer for an index and all of its queries"
        )
