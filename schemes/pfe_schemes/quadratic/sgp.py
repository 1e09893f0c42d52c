"""Ryffel, Dufour-Sans, Gay, Bach and Pointcheval, NeurIPS 2019."""

from pfe_framework.plugin import (
    Array,
    Basis,
    Draw,
    Form,
    Fresh,
    Layout,
    Logarithm,
    Parts,
    Quadratic,
)

Secret = tuple[Array, Array]


class Sgp(Quadratic[Secret]):
    name = "sgp"
    summary = "Public-key, in the generic group model; 4n + 1 elements"

    def layout(self) -> Layout:
        n = self.n
        return Layout(
            public_key=[("g1", n), ("g2", n)],
            key=[("g2", 1)],
            ciphertext=[("g1", 1), ("g1", n), ("g1", n), ("g2", n), ("g2", n)],
        )

    def setup(self, draw: Draw) -> Secret:
        s, t = draw.scalars(self.n), draw.scalars(self.n)
        return s, t

    def public_key(self, msk: Secret) -> Parts:
        s, t = msk
        return self.G.lift("g1", s), self.G.lift("g2", t)  # [s]₁, [t]₂

    def keygen(self, msk: Secret, F: Form, fresh: Fresh) -> Parts:
        G, (s, t) = self.G, msk
        return (G.lift("g2", G.dot(F.left(s), t)),)  # K = [s·F·tᵀ]₂

    def encrypt(self, pk: Parts, x: Array, y: Array, fresh: Fresh) -> Parts:
        G, (s, t) = self.G, pk
        gamma, entries = fresh(1, 4)
        W = Basis(entries.reshape(len(x), 2, 2))
        # s and t are known only as points, so each product with W is written out, row by row.
        top, bottom = G.scalars([[1, 0], [0, 1]])
        W0, W1 = (top @ W)[..., None], (bottom @ W)[..., None]
        V0, V1 = (top @ W.dual)[..., None], (bottom @ W.dual)[..., None]
        a = G.lift("g1", V0 * x[:, None]) + (gamma[:, None] * V1) * s  # aᵢ = [(xᵢ, γ·sᵢ)·W*]₁
        b = G.lift("g2", W0 * y[:, None]) + (-W1) * t  # bᵢ = [(yᵢ, −tᵢ)·W]₂
        return G.lift("g1", gamma), a[:, 0], a[:, 1], b[:, 0], b[:, 1]  # Γ = [γ]₁

    def decrypt(self, key: Parts, ciphertext: Parts, F: Form) -> Logarithm:
        (K,), (Gamma, a0, a1, b0, b1) = key, ciphertext
        # ⟨Γ, K⟩ + ⟨a₀·F, b₀⟩ + ⟨a₁·F, b₁⟩
        return Logarithm(F.pair([(a0, b0), (a1, b1)], [(Gamma, K)]))
