"""A trustee's part in opening some cells of the summed answers, and its proof."""

import numpy as np

from pfe_framework.plugin import Array, Integers

from ..parties.hashing import digest, pairs
from ..trustees.committee import Committee, Share
from ..trustees.deals import value_at
from .ciphertexts import POINT_BYTES, Folding
from .files import label

_DOMAIN = b"PFE-V01-SURVEY-OPENING"


class Opening:
    """For a cell in column i of a summed row, Vⱼ = sⱼᵢ·C + tⱼᵢ·D.

    No other cell of that row or column is opened by it. For each row, a hashed combination of the
    values is proved to have the same (s, t) as that combination of the public shares Hⱼᵢ. A wrong
    value passes with a chance of 2/q for each hash that the trustee tries.
    """

    def __init__(
        self, committee: Committee, tag: bytes, folding: Folding, sums: Array, cells: Integers
    ) -> None:
        self._committee, self._G, self._tag = committee, committee._group, tag
        C, D, E = folding.split(sums)
        self.E = E[cells]
        rows, self._columns = np.divmod(cells, folding.n)
        used, first, self._row_of, lengths = np.unique(
            rows, return_index=True, return_inverse=True, return_counts=True
        )
        self._bases = self._G.stack([C[used], D[used]]).T
        # Each row's cells, as places in `cells`. Short rows are filled up, with weights of zero.
        across = np.arange(lengths.max(initial=1))
        self._is_cell = (across < lengths[:, None]).astype(np.int64)
        self._places = first[:, None] + across * self._is_cell

    def _hashed(self, purpose: str, j: int, data: bytes, count: int) -> Array:
        seed = digest(label(purpose), self._tag, j, data)
        return self._G.hash_to_scalar([seed + i.to_bytes(8) for i in range(count)], _DOMAIN)

    def _weights(self, j: int, values: bytes) -> Array:
        return self._hashed("weights", j, values, len(self.E))[self._places] * self._is_cell

    def _images(self, secrets: Array) -> Array:
        """Takes a pair (s, t) for each row to s·g + t·h and s·C + t·D."""
        on_sums = self._G.dot(secrets, self._bases)[:, 0]
        return self._G.stack([self._committee.charter._commit(secrets.T), on_sums])

    def value(self, share: Share) -> bytes:
        """Returns Vⱼ for each cell, the challenge, and two responses for each row."""
        G, j = self._G, share.committee.charter._number(share.name)
        own = share._values[:, self._columns]
        values = G.encode(G.dot(own.T, self._bases[self._row_of]))
        combined = G.dot(self._weights(j, values), own[:, self._places])[..., 0].T
        # The request's hash and the values settle all that is proved, so k is never reused.
        k = pairs(G, share._own._derived("survey", self._tag, values), len(self._bases))
        e = self._hashed("opening", j, values + G.encode(self._images(k)), 1)
        return values + G.encode(e) + G.encode(k + e * combined)

    def checked(self, j: int, data: bytes) -> Array | None:
        """Returns the values Vⱼ, or None unless their proof holds."""
        G, values = self._G, data[: POINT_BYTES * len(self.E)]
        V = G.decode("g1", values, self.E.shape)
        scalars = G.decode("scalar", data[len(values) :], (1 + 2 * len(self._bases),))
        e, z = scalars[:1], scalars[1:].reshape(len(self._bases), 2)
        H = value_at(self._committee._B[self._columns], j)
        combined = G.dot(self._weights(j, values), G.stack([H, V])[:, self._places])[..., 0]
        commitments = self._images(z) - e * combined
        is_right = self._hashed("opening", j, values + G.encode(commitments), 1) == e
        return V if is_right.all() else None
