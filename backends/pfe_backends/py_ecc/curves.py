"""What differs between the two curves."""

import importlib
from dataclasses import dataclass
from typing import Any

from pfe_framework.plugin import once_property


@dataclass(frozen=True)
class Parameters:
    module: str
    xi: int
    """The tower has v³ = w⁶ = xi + u."""
    loop_count: int
    is_bn: bool
    """A BN curve has a D-type twist, and two more lines after the loop."""
    power: int
    """The pairing is py_ecc's to this power, which is what fast final exponentiations give."""
    smaller: int
    larger: int
    infinity: int
    """The flags in a point's first byte."""

    @once_property
    def ecc(self) -> Any:
        return importlib.import_module(f"py_ecc.{self.module}")

    @property
    def flag_mask(self) -> int:
        return self.smaller | self.larger | self.infinity


_Z = 4965661367192848881

PARAMETERS = {
    "bls12-381": Parameters(
        "optimized_bls12_381", 1, 0xD201000000010000, False, -3, 0x80, 0xA0, 0xC0
    ),
    "bn254": Parameters(
        "optimized_bn128", 9, 6 * _Z + 2, True, 2 * _Z * (6 * _Z**2 + 3 * _Z + 1), 0x80, 0xC0, 0x40
    ),
}
