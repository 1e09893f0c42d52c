"""Random bases, kept factored."""

from dataclasses import dataclass

from .arrays import Array, Operand


class Basis:
    """B = L·U, from a square matrix of random scalars, or from one for each item.

    L is the matrix's part below the diagonal, with ones on the diagonal, and U is the rest. That is
    within statistical distance N/q of a uniform invertible matrix. `v @ B` and `v @ B.dual` each
    take N² products, and nothing takes N³.
    """

    __array_ufunc__ = None  # so that NumPy leaves `v @ B` to this class

    def __init__(self, lu: Array) -> None:
        self._lu = lu
        self.dual = Dual(lu, lu.group.invert(lu.diagonal()))
        """B* = (B⁻¹)ᵀ."""

    def __rmatmul__(self, v: Operand) -> Array:
        return self._lu.group.basis_product(self._lu._scalars(v), self._lu)

    def determinant(self) -> Array:
        """Returns det B, as a row of length 1."""
        return self._lu.diagonal().prod(-1)[..., None]


@dataclass(frozen=True, eq=False)
class Dual:
    """The dual of a basis."""

    __array_ufunc__ = None

    lu: Array
    inverse_diagonal: Array

    def __rmatmul__(self, v: Operand) -> Array:
        return self.lu.group.basis_product(self.lu._scalars(v), self.lu, self.inverse_diagonal)
