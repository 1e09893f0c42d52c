"""Public-key inner-product encryption from DDH: Abdalla, Bourse, De Caro and Pointcheval, PKC 2015.

It is ElGamal for each entry, with one r for all, and is selectively secure. Anyone can encrypt, so
a key cannot hide its y, and carries it in the clear.

The paper needs no pairing: it works in one group, and its key is the scalar s·y. Here that group is
G1, and the key is that scalar in G2, which reveals no more. A product of two pairings then brings
the result into GT.
"""

from pfe_framework.plugin import (
    Array,
    Draw,
    Fresh,
    Layout,
    Logarithm,
    Parts,
    PublicInnerProduct,
    SchemePlugin,
    Vector,
    functional_scheme,
    hookimpl,
)

PFE_INTERFACE = 1


class Abdp(PublicInnerProduct[Array]):
    name = "abdp"
    summary = "Public-key, selective, from DDH; n + 1 elements; keys show y"

    def layout(self) -> Layout:
        return Layout(
            public_key=[("g1", self.n)],
            key=[("g2", 1)],
            ciphertext=[("g1", 1), ("g1", self.n)],
        )

    def setup(self, draw: Draw) -> Array:
        return draw.scalars(self.n)  # s

    def public_key(self, s: Array) -> Parts:
        return (self.G.lift("g1", s),)  # hᵢ = sᵢ·g

    def keygen(self, s: Array, y: Array, fresh: Fresh) -> Parts:
        return (self.G.lift("g2", self.G.dot(s, y)),)  # [s·y]₂

    def encrypt(self, pk: Parts, x: Array, fresh: Fresh) -> Parts:
        G, (h,) = self.G, pk
        (r,) = fresh(1)
        return G.lift("g1", r), G.lift("g1", x) + r * h  # C, and Eᵢ = xᵢ·g + r·hᵢ

    def decrypt(self, key: Parts, ciphertext: Parts, y: Vector) -> Logarithm:
        G, (sy,), (C, E) = self.G, key, ciphertext
        # Σ yᵢ·Eᵢ − (s·y)·C = [x·y]₁
        return Logarithm(G.pair((y.dot(E), G.generator("g2")[None]), (-C, sy)))


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    return [functional_scheme(Abdp)]
