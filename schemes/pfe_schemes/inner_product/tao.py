"""Tomida, Abe and Okamoto, ISC 2016."""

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

Secret = tuple[Array, Basis, Array]


class Tao(InnerProduct[Secret]):
    name = "tao"
    summary = "Hides keys' weights fully, assuming XDLIN; 2n + 5 elements"
    for_long_vectors = "opt"
    linear = Linear(key=(0,), ciphertext=(0,))

    def layout(self) -> Layout:
        N = 2 * self.n + 5
        return Layout(key=[("g2", N), ("gt", 1)], ciphertext=[("g1", N)], basis_rows=N)

    def setup(self, draw: Draw) -> Secret:
        psi = draw.scalars(1)
        B = draw.basis(2 * self.n + 5)
        return psi, B, self.G.lift("gt", psi)

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (_, B, base) = self.G, msk
        (gamma,) = fresh(2)
        # K = [(y, 0ⁿ, 0, 0, γ₁, γ₂, 0)·B]₂
        K = G.lift("g2", G.join(y, G.zeros(self.n + 2), gamma, G.zeros(1)) @ B)
        # The key carries the public base [ψ]ₜ, so that decryption needs no master key.
        return K, base

    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        G, (psi, B, _) = self.G, msk
        (phi,) = fresh(2)
        # C = [ψ·(x, 0ⁿ, φ₁, φ₂, 0, 0, 0)·B*]₁
        return (G.lift("g1", (psi * G.join(x, G.zeros(self.n), phi, G.zeros(3))) @ B.dual),)

    def log_base(self, key: Parts) -> Array:
        return key[1][..., 0]

    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        (K, _), (C,) = key, ciphertext
        # ⟨C, K⟩ to the base [ψ]ₜ
        return Logarithm(self.G.pair((C, K)), base=self.log_base(key))
