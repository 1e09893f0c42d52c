"""An answer's cells as rows of `als`, with proofs that they can safely be added to others'.

The proofs show that C = r·g and D = r·h for a known r in each row, and that each flag is 0 or 1.
The first is Schnorr's proof, batched as by Gennaro et al. (Asiacrypt 2004). The second is Chaum
and Pedersen's, for one of two statements as by Cramer, Damgård and Schoenmakers (Crypto 1994).
"""

from dataclasses import dataclass

import numpy as np

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Integers

from ..parties.hashing import digest
from ..trustees.committee import Committee
from .files import label
from .questions import FLAG

POINT_BYTES, SCALAR_BYTES = 48, 32
_DOMAIN = b"PFE-V01-SURVEY-ANSWER"


@dataclass(frozen=True)
class Folding:
    """Where the cells lie: cell c is in row c // n and column c % n. The last row may be short."""

    groups: int
    width: int
    n: int

    @property
    def cells(self) -> int:
        return self.groups * self.width

    @property
    def rows(self) -> int:
        return -(-self.cells // self.n)

    @property
    def points(self) -> int:
        """The length of a ciphertext: C and D for each row, and E for each cell."""
        return 2 * self.rows + self.cells

    @property
    def flags(self) -> Integers:
        """The numbers of the cells that are flags."""
        return np.arange(self.groups) * self.width + FLAG

    def split(self, ciphertext: Array) -> tuple[Array, Array, Array]:
        """Returns C, D and E."""
        rows = self.rows
        return ciphertext[:rows], ciphertext[rows : 2 * rows], ciphertext[2 * rows : self.points]


class Cipher:
    """Encrypts and checks the answers to one survey."""

    def __init__(self, committee: Committee, survey_id: bytes, groups: int, width: int) -> None:
        self.G, self._survey_id = committee._group, survey_id
        self.folding = folding = Folding(groups, width, committee.charter.n)
        self.h = committee.charter._h
        self.keys = committee._B[: folding.cells, 0]  # hᵢ
        self._flag_rows, columns = np.divmod(folding.flags, folding.n)
        self._flag_keys = self.keys[columns]
        self._point_bytes = POINT_BYTES * (folding.points + 2 + 4 * groups)
        self.size = self._point_bytes + SCALAR_BYTES * (1 + 3 * groups)
        """The length of an answer's body."""

    def _challenges(self, name: str, points: bytes) -> tuple[Array, Array]:
        """Returns one for each row, and one for each flag."""
        seed, rows = digest(label("proof"), self._survey_id, name, points), self.folding.rows
        messages = [seed + i.to_bytes(8) for i in range(rows + self.folding.groups)]
        e = self.G.hash_to_scalar(messages, _DOMAIN)
        return e[:rows], e[rows:]

    def encrypt(self, cells: Integers, name: str, rng: plugin.Rng) -> bytes:
        """Returns an answer's body, for cells with a row for each group."""
        G, r = self.G, self.G.random(rng, self.folding.rows)
        rows, columns = np.divmod(np.arange(self.folding.cells), self.folding.n)
        E = G.lift("g1", G.scalars(cells.ravel())) + r[rows] * self.keys[columns]
        ciphertext = G.join(G.lift("g1", r), r * self.h, E)
        return self.prove(ciphertext, r, G.scalars(cells[:, FLAG]), name, rng)

    def prove(self, ciphertext: Array, r: Array, f: Array, name: str, rng: plugin.Rng) -> bytes:
        """Returns a ciphertext with its proofs. Nothing branches on the flags f."""
        G, H = self.G, self._flag_keys
        k = G.random(rng, 1)
        k0, k1, d = G.random(rng, (self.folding.groups, 3)).T  # d challenges the false statement
        B0, B1 = k0 * H - G.lift("g1", f * d), k1 * H + G.lift("g1", (1 - f) * d)
        of_flags = G.stack([G.lift("g1", k0), G.lift("g1", k1), B0, B1]).T
        points = G.encode(G.join(ciphertext, G.lift("g1", k), k * self.h)) + G.encode(of_flags)

        of_rows, e = self._challenges(name, points)
        c0 = f * d + (1 - f) * (e - d)
        z0, z1 = k0 + c0 * r[self._flag_rows], k1 + (e - c0) * r[self._flag_rows]
        return points + G.encode(k + of_rows @ r) + G.encode(G.stack([c0, z0, z1]).T)

    def checked(self, body: bytes, name: str) -> Array | None:
        """Returns the ciphertext in an answer's body, or None unless its proofs hold.

        All the equations are added up with fresh random weights. If any is false, the sum is zero
        with a chance of 1/q, which is below 2⁻²⁵⁴.
        """
        G, folding, encoded = self.G, self.folding, body[: self._point_bytes]
        if len(body) != self.size:
            return None
        try:
            points, scalars = G.decode("g1", encoded), G.decode("scalar", body[len(encoded) :])
        except pfe.FormatError:
            return None
        (C, D, E), commitments = folding.split(points), points[folding.points :]
        A0, A1, B0, B1 = commitments[2:].reshape(folding.groups, 4).T
        z, (c0, z0, z1) = scalars[:1], scalars[1:].reshape(folding.groups, 3).T
        of_rows, e = self._challenges(name, encoded)
        c1 = e - c0

        # u: R + Σ e·C = z·g    a: A + c·C = z·g
        # v: S + Σ e·D = z·h    b: B + c·(E − flag·g) = z·hᵢ, each for the flags 0 and 1
        uv, (a0, a1, b0, b1) = G.random(None, 2), G.random(None, (4, folding.groups))
        u, v = uv
        terms = [
            (uv, commitments[:2]),
            (u * of_rows, C),
            (v * of_rows, D),
            *((a0, A0), (a1, A1), (b0, B0), (b1, B1)),
            (a0 * c0 + a1 * c1, C[self._flag_rows]),
            (b0 * c0 + b1 * c1, E[folding.flags]),
            (-(b0 * z0 + b1 * z1), self._flag_keys),
            (-(u * z + a0 @ z0 + a1 @ z1 + b1 @ c1), G.generator("g1")[None]),
            (-(v * z), self.h[None]),
        ]
        weights, bases = (G.join(*side) for side in zip(*terms, strict=True))
        return points[: folding.points] if G.is_identity(weights @ bases) else None
