"""Multi-client inner products: Chotard, Dufour Sans, Gay, Phan and Pointcheval, ASIACRYPT 2018.

DDH in G1; random oracle. The paper's clients have one value each. Here client i has a row xᵢ, and
each (client, column) is one of the paper's clients. Each scope is an instance of its own.
"""

from collections.abc import Sequence

from typing_extensions import override

from pfe_framework.plugin import Array, Construction, Draw, Integers, Layout

from ..parties.hashing import framed, mac, pairs

FAMILY = "multi-client"
MAX_COLUMNS = 1 << 24  # of all clients together


class Mcfe(Construction[None]):
    name = "mcfe"
    summary = "Many owners, with an authority; our extensions are unreviewed"
    log_group = "g1"
    max_length = MAX_COLUMNS

    @override
    def layout(self) -> Layout:
        """Returns the layout of a key for one y, and of all clients' rows together."""
        return Layout(key=[("scalar", 2)], ciphertext=[("g1", self.n)])

    @override
    def setup(self, draw: Draw) -> None:
        """Nothing is drawn: each client's secrets follow from its seed kᵢ."""

    def secret(self, seed: bytes, setup: bytes, scope: bytes, width: int) -> Array:
        """Returns Sᵢ, of shape (nᵢ, 2)."""
        return pairs(self.G, mac(seed, f"pfe/1/{self.name}/secret", setup, scope), width)

    def points(self, setup: bytes, scope: bytes, labels: Sequence[str]) -> Array:
        """U = (U₀, U₁) for each label. Nobody may know their logs: those would open every row."""
        domain = f"PFE-V01-{self.name.upper()}-with-BLS12381G1_XMD:SHA-256_SSWU_RO_".encode()
        start, ends = framed(setup, scope), (framed(0), framed(1))
        messages = [start + label + b for label in map(framed, labels) for b in ends]
        return self.G.hash_to_g1(messages, domain).reshape(len(labels), 2)

    def encrypt(self, S: Array, U: Array, x: Array) -> Array:
        """Cᵢ = [xᵢ]₁ + U·Sᵢᵀ."""
        return self.G.lift("g1", x) + self.G.dot(S, U[:, None])[..., 0]

    def part_of_total(self, S: Array, y: Array) -> Array:
        """Pᵢ = yᵢ·Sᵢ, for each row yᵢ. The key is D = Σ Pᵢ."""
        return y @ S

    def part_of_columns(self, S: Array, w: Array) -> Array:
        """Pᵢ = wᵢ·Sᵢ in row order, for each row (wᵢ). The key is D = Σ Pᵢ."""
        return w * S.reshape(S.size)

    def decrypt(self, D: Array, C: Array, U: Array, weights: Integers) -> Array:
        """V = Σ C·weights − U·Dᵀ = [results]₁. C has a row of terms for each row of D."""
        in_pairs = D.reshape(*D.shape[:-1], D.shape[-1] // 2, 2)
        masks = self.G.dot(in_pairs, U[..., None, :])[..., 0]
        return self.G.combine(C, weights[..., None, :]) - masks


class Dmcfe(Mcfe):
    """`Mcfe` under other domains, with no authority. `masks` says how its keys are made."""

    name = "dmcfe"
    summary = "Many owners, with no authority; our extensions are unreviewed"
