"""Acharya et al., IACR Communications in Cryptology, 2025, doi 10.62056/abe0zo-3y."""

from pfe_framework.plugin import (
    Array,
    Basis,
    Draw,
    Fresh,
    InnerProduct,
    Layout,
    Linear,
    Logarithm,
    Parts,
)

Secret = tuple[Array, Basis]


class Opt(InnerProduct[Secret]):
    name = "opt"
    summary = "Hides keys' weights, in the generic group model; n + 4 elements"
    linear = Linear(key=(0, 1), ciphertext=(0, 1))

    def layout(self) -> Layout:
        return Layout(key=[("g2", 4), ("g2", self.n)], ciphertext=[("g1", 4), ("g1", self.n)])

    def setup(self, draw: Draw) -> Secret:
        A = draw.scalars(2, self.n)
        B = draw.basis(4)
        return A, B

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (A, B) = self.G, msk
        (rho,) = fresh(2)
        k = y + rho @ A
        k1 = G.join(rho, k @ A.T) @ B  # K₁ = [(ρ, k·Aᵀ)·B]₂
        K = G.lift("g2", G.join(k1, k))  # K₂ = [k]₂, in the same call
        return K[:, :4], K[:, 4:]

    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        G, (A, B) = self.G, msk
        (sigma,) = fresh(2)
        c1 = G.join(x @ A.T, sigma) @ B.dual  # C₁ = [(x·Aᵀ, σ)·B*]₁
        C = G.lift("g1", G.join(c1, x + sigma @ A))  # C₂ = [x + σ·A]₁, in the same call
        return C[:, :4], C[:, 4:]

    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        (K1, K2), (C1, C2) = key, ciphertext
        return Logarithm(self.G.pair((C2, K2), (-C1, K1)))  # ⟨C₂, K₂⟩ − ⟨C₁, K₁⟩
