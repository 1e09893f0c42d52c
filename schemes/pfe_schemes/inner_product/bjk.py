"""Bishop, Jain and Kowalczyk, ASIACRYPT 2015."""

from pfe_framework.plugin import Array, Basis, Draw, Fresh, InnerProduct, Layout, Logarithm, Parts

Secret = tuple[Basis, Basis]


class Bjk(InnerProduct[Secret]):
    name = "bjk"
    summary = "Hides keys' weights in a weaker sense, assuming SXDH; 2n + 6 elements"
    for_long_vectors = "opt"
    base_varies = True

    def layout(self) -> Layout:
        N = 2 * self.n + 4
        return Layout(key=[("g2", 2), ("g2", N)], ciphertext=[("g1", 2), ("g1", N)], basis_rows=N)

    def setup(self, draw: Draw) -> Secret:
        B = draw.basis(2 * self.n + 4)
        D = draw.basis(2)
        return B, D

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (B, D), zero = self.G, msk, self.G.zeros(1)
        beta, beta_ = fresh(1, 1)
        # K₁ = [(β, β′)·D]₂
        K1 = G.lift("g2", G.join(beta, beta_) @ D)
        # K₂ = [(βy, β′y, 0, β, 0, β′)·B]₂
        K2 = G.lift("g2", G.join(beta * y, beta_ * y, zero, beta, zero, beta_) @ B)
        return K1, K2

    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        G, (B, D), zero = self.G, msk, self.G.zeros(1)
        alpha, alpha_ = fresh(1, 1)
        # C₁ = [(α, α′)·D*]₁
        C1 = G.lift("g1", G.join(alpha, alpha_) @ D.dual)
        # C₂ = [(αx, α′x, α, 0, α′, 0)·B*]₁
        C2 = G.lift("g1", G.join(alpha * x, alpha_ * x, alpha, zero, alpha_, zero) @ B.dual)
        return C1, C2

    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        (K1, K2), (C1, C2) = key, ciphertext
        # ⟨C₂, K₂⟩ to the base ⟨C₁, K₁⟩
        return Logarithm(self.G.pair((C2, K2)), base=self.G.pair((C1, K1)))
