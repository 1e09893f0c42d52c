"""Agrawal, Libert and Stehlé, CRYPTO 2016. The paper works in one group, which here is G1."""

from pfe_framework.plugin import (
    Array,
    Draw,
    Fresh,
    Layout,
    Linear,
    Logarithm,
    Parts,
    PublicInnerProduct,
    Vector,
)

Secret = tuple[Array, Array, Array]


class Als(PublicInnerProduct[Secret]):
    name = "als"
    summary = "Public-key, adaptive, from DDH; n + 2 elements; keys show y"
    log_group = "g1"
    linear = Linear(ciphertext=(0, 1, 2))

    def layout(self) -> Layout:
        return Layout(
            public_key=[("g1", 1), ("g1", self.n)],
            key=[("scalar", 1), ("scalar", 1)],
            ciphertext=[("g1", 1), ("g1", 1), ("g1", self.n)],
        )

    def setup(self, draw: Draw) -> Secret:
        a = draw.scalars(1)  # the second generator is h = [a]₁
        s, t = draw.scalars(self.n), draw.scalars(self.n)
        return a, s, t

    def public_key(self, msk: Secret) -> Parts:
        G, (a, s, t) = self.G, msk
        return G.lift("g1", a), G.lift("g1", s + a * t)  # h, and hᵢ = sᵢ·g + tᵢ·h

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (_, s, t) = self.G, msk
        return G.dot(s, y), G.dot(t, y)

    def encrypt(self, pk: Parts, x: Array, fresh: Fresh) -> Parts:
        G, (h, h_i) = self.G, pk
        (r,) = fresh(1)
        return G.lift("g1", r), r * h, G.lift("g1", x) + r * h_i  # C, D, and Eᵢ = xᵢ·g + r·hᵢ

    def decrypt(self, key: Parts, ciphertext: Parts, y: Vector) -> Logarithm:
        G, (sy, ty), (C, D, E) = self.G, key, ciphertext
        if sy.kind == "g2":  # see als_keys.py
            return Logarithm(G.pair((y.dot(E), G.generator("g2")[None]), (-C, sy), (-D, ty)))
        mask = G.dot(G.join(sy, ty), G.join(C, D))  # sy·C + ty·D
        return Logarithm((y.dot(E) - mask)[..., 0])  # [x·y]₁
