"""What differs between the two curves."""

import importlib
from dataclasses import dataclass
from typing import Any

from pfe_framework.plugin import once_property


@dataclass(frozen=True)
class CurveParameters:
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
    """These three are the flags in a point's first byte: for either y, and for the identity."""

    @once_property
    def ecc(self) -> Any:
        return importlib.import_module(f"py_ecc.{self.module}")

    @property
    def flag_mask(self) -> int:
        return self.smaller | self.larger | self.infinity


_Z = 4965661367192848881

PARAMETERS = {
    "bls12-381": CurveParameters(
        module="optimized_bls12_381",
        xi=1,
        loop_count=0xD201000000010000,
        is_bn=False,
        power=-3,
        smaller=0x80,
        larger=0xA0,
        infinity=0xC0,
    ),
    "bn254": CurveParameters(
        module="optimized_bn128",
        xi=9,
        loop_count=6 * _Z + 2,
        is_bn=True,
        power=2 * _Z * (6 * _Z**2 + 3 * _Z + 1),
        smaller=0x80,
        larger=0xC0,
        infinity=0x40,
    ),
}
