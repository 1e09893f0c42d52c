"""The curves, as far as the core knows them."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["scalar", "g1", "g2", "gt"]
"""What an array holds: integers modulo the group order, or elements of G1, G2 or GT."""
GROUP_KINDS: tuple[Kind, ...] = ("g1", "g2", "gt")
KINDS: tuple[Kind, ...] = ("scalar", *GROUP_KINDS)


@dataclass(frozen=True)
class Curve:
    """A pairing-friendly curve: the order of its groups, and the size of a field element."""

    name: str
    """The name that `curve=` takes."""
    order: int
    """The prime number of elements in each of G1, G2 and GT."""
    field_bytes: int
    """The size in bytes of one coordinate of a point of G1."""

    def encoded_size(self, kind: Kind) -> int:
        """Returns the length in bytes of an element's encoding."""
        return 32 if kind == "scalar" else self.field_bytes * {"g1": 1, "g2": 2, "gt": 12}[kind]


BLS12_381 = Curve(
    "bls12-381", 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001, 48
)
BN254 = Curve("bn254", 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001, 32)
CURVES = {curve.name: curve for curve in (BLS12_381, BN254)}
