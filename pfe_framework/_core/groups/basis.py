"""Random bases, kept factored."""

from dataclasses import dataclass

from .arrays import Array


class Basis:
    """B = L·U, from a square matrix of random scalars, or from one for each item.

    L is the matrix's part below the diagonal, with ones on the diagonal, and U is the rest. That is
    within statistical distance N/q of a uniform invertible matrix. `v @ B` and `v @ B.dual` each
    take N² products, and nothing takes N³.
    """

    def __init__(self, lu: Array) -> None:
        self._lu = lu
        self.dual = Dual(lu, lu.group.invert(lu.diagonal()))
        """B* = (B⁻¹)ᵀ."""

    def __rmatmul__(self, v: Array) -> Array:
        return v.group.basis_product(v, self._lu)

    def determinant(self) -> Array:
        """Returns det B, as a row of length 1."""
        factors = self._lu.diagonal()
        while factors.shape[-1] > 1:
            half = factors.shape[-1] // 2
            products = factors[..., :half] * factors[..., half : 2 * half]
            factors = factors.group.join(products, factors[..., 2 * half :])
        return factors


@dataclass(frozen=True)
class Dual:
    """The dual of a basis."""

    lu: Array
    inverse_diagonal: Array

    def __rmatmul__(self, v: Array) -> Array:
        return v.group.basis_product(v, self.lu, self.inverse_diagonal)
