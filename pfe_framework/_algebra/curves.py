"""The curves, as far as the core knows them."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["scalar", "g1", "g2", "gt"]
GROUP_KINDS: tuple[Kind, ...] = ("g1", "g2", "gt")


@dataclass(frozen=True)
class Curve:
    """A pairing-friendly curve: the order of its groups, and the size of a field element."""

    name: str
    order: int
    field_bytes: int

    def encoded_size(self, kind: Kind) -> int:
        """The length in bytes of an element's encoding."""
        return 32 if kind == "scalar" else self.field_bytes * {"g1": 1, "g2": 2, "gt": 12}[kind]


BLS12_381 = Curve(
    "bls12-381", 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001, 48
)
BN254 = Curve("bn254", 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001, 32)
CURVES = {curve.name: curve for curve in (BLS12_381, BN254)}
