"""Multi-input inner products with hidden weights: Datta, Okamoto and Tomida, PKC 2018.

This is the scheme for a fixed number of parties, at k = 2, which rests on DLIN. The paper scales
all dual bases by one secret. Here that is 1, so that every setup shares one table of logarithms.
"""

from pathlib import Path

from pfe_framework import plugin
from pfe_framework.plugin import Array, Basis, Draw, Fresh, Layout, Logarithm, Parts, Vector

PFE_INTERFACE = 1


class Dot(plugin.MultiInput[Basis]):
    name = "dot"
    summary = "Several parties encrypt, and keys hide their weights; 2m + 5 elements a party"
    hides_functions = True
    known_answers = Path(__file__).with_name("known_answers.json")

    def party_layout(self, width: int) -> Layout:
        N = 2 * width + 5
        return Layout(key=[("g2", N)], ciphertext=[("g1", N)], basis_rows=N)

    def party_setup(self, draw: Draw, width: int) -> Basis:
        return draw.basis(2 * width + 5)  # Bᵢ

    def keygen(self, secrets: list[Basis], ys: list[Array], fresh: Fresh) -> list[Parts]:
        G, parties = self.G, len(secrets)
        r, gamma = fresh(parties, parties)
        r = r - r.sum(1)[:, None] / parties  # so that Σ rᵢ = 0
        keys: list[Parts] = []
        for i, (B, y) in enumerate(zip(secrets, ys, strict=True)):
            k = G.join(y, 0 * y, r[:, [i]], gamma[:, [i]], G.zeros(3))  # (yᵢ, 0, rᵢ, γᵢ, 0, 0, 0)
            keys.append((G.lift("g2", k @ B.dual),))
        return keys

    def encrypt(self, B: Basis, x: Array, fresh: Fresh) -> Parts:
        G, (phi,) = self.G, fresh(2)
        c = G.join(x, 0 * x, G.scalars([1, 0]), phi, G.zeros(1))  # (xᵢ, 0, 1, 0, φ₁, φ₂, 0)
        return (G.lift("g1", c @ B),)

    def decrypt(self, keys: list[Parts], ciphertexts: list[Parts], ys: list[Vector]) -> Logarithm:
        terms = [(C, K) for (K,), (C,) in zip(keys, ciphertexts, strict=True)]
        return Logarithm(self.G.pair(*terms))  # Σ (xᵢ·yᵢ + rᵢ)


@plugin.hookimpl
def pfe_register_schemes() -> list[plugin.SchemePlugin]:
    return [plugin.functional_scheme(Dot)]
