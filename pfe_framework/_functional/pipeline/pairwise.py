"""Checks that keys and ciphertexts can meet by position, for pairwise decryption."""

from ..._core.errors import MismatchError, ShapeError
from ..codec import Ids


def check_counts(keys: int | None, ciphertexts: int | None, are_batches: bool) -> None:
    if not are_batches:
        raise ShapeError("pairwise needs a batch of keys and a batch of ciphertexts")
    if keys != ciphertexts and None not in (keys, ciphertexts):
        raise ShapeError(
            f"pairwise needs as many keys as ciphertexts, not {keys} and {ciphertexts}"
        )


class PairedIds:
    """Keys and rows must have the same id in every pair, or else have no id in common."""

    def __init__(self) -> None:
        self.first_unlike: tuple[str, str] | None = None
        """The first pair of two different ids. A later block may yet show that it is a mistake."""
        self._any_shared = False
        self._keys: set[str] = set()
        self._rows: set[str] = set()

    def check(self, keys: Ids, rows: Ids) -> None:
        """Takes the next block's ids. It keeps only those of unlike pairs."""
        if keys is None or rows is None:
            return
        for key, row in zip(keys, rows, strict=True):
            if key == row or key in self._rows or row in self._keys:
                self._any_shared = True
            if key != row:
                self.first_unlike = self.first_unlike or (key, row)
                self._keys.add(key)
                self._rows.add(row)
        if self._any_shared and self.first_unlike:
            key, row = self.first_unlike
            raise MismatchError(
                "the keys and the rows share ids, but pairwise decryption goes by position, so "
                f"the key {key!r} would meet the row {row!r}; put both in the same order, as "
                "keys.select(rows.ids) does, or make the keys without ids if these pairs are meant"
            )
