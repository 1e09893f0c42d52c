"""Baltico, Catalano, Fiore and Gay, CRYPTO 2017: the scheme in the generic group model."""

from pfe_framework.plugin import Array, Draw, Form, Fresh, Layout, Logarithm, Parts, Quadratic

Secret = tuple[Array, Array, Array]


class Bcfg(Quadratic[Secret]):
    name = "bcfg"
    summary = "Public-key, in the generic group model; 4n + 2 elements"

    def layout(self) -> Layout:
        n = self.n
        return Layout(
            public_key=[("g1", n), ("g2", n), ("g2", 1)],
            key=[("g1", 1), ("g1", 1), ("g1", n), ("g2", n)],
            ciphertext=[("g1", n), ("g1", n), ("g2", n), ("g2", n), ("g2", 1), ("g2", 1)],
        )

    def setup(self, draw: Draw) -> Secret:
        w = draw.scalars(1)
        a, b = draw.scalars(self.n), draw.scalars(self.n)
        return w, a, b

    def public_key(self, msk: Secret) -> Parts:
        G, (w, a, b) = self.G, msk
        return G.lift("g1", a), G.lift("g2", b), G.lift("g2", w)  # [a]₁, [b]₂, [w]₂

    def keygen(self, msk: Secret, F: Form, fresh: Fresh) -> Parts:
        G, (w, a, b) = self.G, msk
        (gamma,) = fresh(1)
        aF = F.left(a)
        S1 = G.lift("g1", G.dot(aF, b) + gamma * w)  # S₁ = [a·F·bᵀ + γw]₁
        S2 = G.lift("g1", gamma)  # S₂ = [γ]₁
        # [a·F]₁ and [b·Fᵀ]₂ follow from the public key, and are here to spare decryption the work.
        return S1, S2, G.lift("g1", aF), G.lift("g2", F.right(b))

    def encrypt(self, pk: Parts, x: Array, y: Array, fresh: Fresh) -> Parts:
        G, (a, b, w) = self.G, pk
        r, s, t, z = fresh(1, 1, 1, 1)
        c = r * a + G.lift("g1", x)  # c = [r·a + x]₁
        c_hat = t * a + G.lift("g1", s * x)  # ĉ = [t·a + s·x]₁
        d = s * b + G.lift("g2", y)  # d = [s·b + y]₂
        d_hat = z * b + G.lift("g2", r * y)  # d̂ = [z·b + r·y]₂
        e = r * s - z - t
        return c, c_hat, d, d_hat, G.lift("g2", e), e * w  # E = [e]₂, Ê = e·[w]₂

    def decrypt(self, key: Parts, ciphertext: Parts, F: Form) -> Logarithm:
        (S1, S2, aF, bF), (c, c_hat, d, d_hat, E, E_hat) = key, ciphertext
        # ⟨c·F, d⟩ − ⟨[a·F]₁, d̂⟩ − ⟨ĉ, [b·Fᵀ]₂⟩ − ⟨S₁, E⟩ + ⟨S₂, Ê⟩
        return Logarithm(F.pair([(c, d)], [(-aF, d_hat), (-c_hat, bF), (-S1, E), (S2, E_hat)]))
