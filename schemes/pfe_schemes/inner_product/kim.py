"""Kim, Lewi, Mandal, Montgomery, Roy and Wu, SCN 2018."""

from pfe_framework.plugin import (
    Array,
    Basis,
    Draw,
    Fresh,
    InnerProduct,
    Integers,
    Layout,
    Logarithm,
    Parts,
)

Secret = tuple[Basis, Array]


class Kim(InnerProduct[Secret]):
    name = "kim"
    summary = "Hides keys' weights, in the generic group model; n + 1 elements"
    for_long_vectors = "opt"
    base_varies = True

    def layout(self) -> Layout:
        n = self.n
        return Layout(key=[("g2", 1), ("g2", n)], ciphertext=[("g1", 1), ("g1", n)], basis_rows=n)

    def setup(self, draw: Draw) -> Secret:
        B = draw.basis(self.n)
        return B, B.determinant()

    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        G, (B, det) = self.G, msk
        (alpha,) = fresh(1)
        K1 = G.lift("g2", alpha * det)  # K₁ = [α·det B]₂
        K2 = G.lift("g2", (alpha * y) @ B)  # K₂ = [α·y·B]₂
        return K1, K2

    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        G, (B, det) = self.G, msk
        (beta,) = fresh(1)
        C1 = G.lift("g1", beta)  # C₁ = [β]₁
        C2 = G.lift("g1", (beta * det * x) @ B.dual)  # C₂ = [β·det B·x·B*]₁
        return C1, C2

    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        (K1, K2), (C1, C2) = key, ciphertext
        # ⟨C₂, K₂⟩ to the base ⟨C₁, K₁⟩
        return Logarithm(self.G.pair((C2, K2)), base=self.G.pair((C1, K1)))

    def leak(self, vectors: Integers | None) -> str | None:
        if vectors is None:
            return "kim hides nothing at n = 1; use opt" if self.n == 1 else None
        if not vectors.any(axis=-1).all():
            return (
                "kim shows a zero vector as identity points, so anyone can see that it is all "
                "zeros; use opt to hide it"
            )
        return None
