"""The backend itself: three laws and a pairing."""

import hashlib
from collections.abc import Sequence
from typing import Any

from pfe_framework.plugin import Array, Curve, ElementwiseGroup

from .curves import PARAMETERS
from .pairing import TargetGroup
from .points import Point, Points


class PyEccGroup(ElementwiseGroup):
    name = "py_ecc"

    def __init__(self, curve: Curve, threads: int) -> None:
        parameters, width = PARAMETERS[curve.name], curve.field_bytes
        self._target = TargetGroup(parameters, width)
        g1, g2 = Points(parameters, 1, width), Points(parameters, 2, width)
        super().__init__(curve, threads, g1, g2, self._target)

    def pair_elements(self, pairs: Sequence[tuple[Point, Point]]) -> Any:
        return self._target.pair(pairs)

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        from py_ecc.bls.hash_to_curve import hash_to_G1

        sha256: Any = hashlib.sha256
        points = [hash_to_G1(message, domain, sha256) for message in messages]
        return Array(self, "g1", points, (len(points),))

    def hash_g2_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        from py_ecc.bls.hash_to_curve import hash_to_G2

        sha256: Any = hashlib.sha256
        points = [hash_to_G2(message, domain, sha256) for message in messages]
        return Array(self, "g2", points, (len(points),))
