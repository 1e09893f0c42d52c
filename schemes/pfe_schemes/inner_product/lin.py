"""Lin, CRYPTO 2017, lifted to full function hiding by padding each vector with n zeros."""

from pfe_framework.plugin import Array, Draw, Fresh, InnerProduct, Layout, Linear, Logarithm, Parts

Secret = tuple[Array, Array]


class Lin(InnerProduct[Secret]):
    name = "lin"
    summary = "Hides keys' weights fully, assuming SXDH; 2n + 2 elements"
    linear = Linear(key=(0,), ciphertext=(0,))

    def layout(self) -> Layout:
        N = 2 * self.n + 2
        return Layout(key=[("g2", N)], ciphertext=[("g1", N)])

    def setup(self, draw: Draw) -> Secret:
        s1 = draw.scalars(2 * self.n)
        s2 = draw.scalars(2 * self.n + 1)
        return s1, s2

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (s1, s2) = self.G, msk
        (rho,) = fresh(1)
        y = G.join(y, G.zeros(self.n))  # ȳ = (y, 0ⁿ)
        # K = [(−ρ, ρ·s₂ + (ȳ·s₁, ȳ))]₂
        return (G.lift("g2", G.join(-rho, rho * s2 + G.join(G.dot(y, s1), y))),)

    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        G, (s1, s2) = self.G, msk
        (sigma,) = fresh(1)
        x = G.join(x, G.zeros(self.n))  # x̄ = (x, 0ⁿ)
        c = G.join(-sigma, sigma * s1 + x)  # c = (−σ, σ·s₁ + x̄)
        return (G.lift("g1", G.join(G.dot(s2, c), c)),)  # C = [(s₂·c, c)]₁

    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        (K,), (C,) = key, ciphertext
        return Logarithm(self.G.pair((C, K)))  # ⟨C, K⟩
