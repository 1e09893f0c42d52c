"""The construction of `lin`, with `als` for both layers. It is ours, and nobody has reviewed it.

As in `lin`, the vectors are padded with zeros. The inner layer, with the secrets s and t, encrypts
x and makes a key for y. The outer one, with u and v, encrypts that key, and makes a key for that
ciphertext. The name and the size are those of Kim, Kim and Seo's scheme (Theoretical Computer
Science, 2019). This has not been compared with that paper, and we make no security claim for it.

RustPFE and LibPFE run the two layers twice, side by side, on length n, with one u and v for both.
Pairing a ciphertext's second half with a key's first then gives a linear function of y in GT, which
shows zero keys, equal keys and linear relations among keys. Here the layers run once.
"""

from pfe_framework.plugin import Array, Draw, Fresh, InnerProduct, Layout, Linear, Logarithm, Parts

Secret = tuple[Array, Array, Array, Array, Array, Array]


class Kks(InnerProduct[Secret]):
    name = "kks"
    summary = "lin with layers of als; unreviewed, no security claim; 2n + 8 elements"
    linear = Linear(key=(0,), ciphertext=(0,))

    def layout(self) -> Layout:
        N = 2 * self.n + 8
        return Layout(key=[("g2", N)], ciphertext=[("g1", N)])

    def setup(self, draw: Draw) -> Secret:
        eta, eta_bar = draw.scalars(1), draw.scalars(1)
        s, t = draw.scalars(2 * self.n + 4), draw.scalars(2 * self.n + 4)
        u, v = draw.scalars(2 * self.n + 6), draw.scalars(2 * self.n + 6)
        return eta, eta_bar, s, t, u, v

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (_, eta_bar, s, t, u, v) = self.G, msk
        (rho,) = fresh(1)
        y = G.join(y, G.zeros(self.n + 4))  # ȳ = (y, 0ⁿ⁺⁴)
        # K = [(ρ, η̄ρ, (−s·ȳ, −t·ȳ, ȳ) + ρ·(u + η̄·v))]₂
        masked = G.join(-G.dot(s, y), -G.dot(t, y), y) + rho * (u + eta_bar * v)
        return (G.lift("g2", G.join(rho, eta_bar * rho, masked)),)

    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        G, (eta, _, s, t, u, v) = self.G, msk
        (sigma,) = fresh(1)
        x = G.join(x, G.zeros(self.n + 4))  # x̄ = (x, 0ⁿ⁺⁴)
        c = G.join(sigma, eta * sigma, x + sigma * (s + eta * t))  # c = (σ, ησ, x̄ + σ·(s + η·t))
        return (G.lift("g1", G.join(-G.dot(u, c), -G.dot(v, c), c)),)  # C = [(−u·c, −v·c, c)]₁

    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        (K,), (C,) = key, ciphertext
        return Logarithm(self.G.pair((C, K)))  # ⟨C, K⟩
