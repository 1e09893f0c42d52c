"""Other libraries, timed in the same run."""

import importlib
import math
import secrets
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Protocol

from .._core.errors import Error

Call = Callable[[], object]


class WrongResultError(Error):
    """A benchmark's result was wrong, so its time means nothing."""


class Peer(Protocol):
    """Another library's arithmetic on BLS12-381, to be timed beside ours."""

    def pairing(self, pairs: int) -> Call:
        """Returns a function that computes a product of this many pairings."""

    def multiple(self, degree: int) -> Call:
        """Returns a function that does one scalar multiplication, in G1 or G2 by `degree`."""


class Arkworks:
    """The arkworks library, through the py_arkworks_bls12381 wheel."""

    def __init__(self) -> None:
        self._ark: Any = importlib.import_module("py_arkworks_bls12381")

    def multiple(self, degree: int) -> Call:
        point = (self._ark.G1Point if degree == 1 else self._ark.G2Point)()
        scalar = self._ark.Scalar(secrets.randbits(254))
        return lambda: point * scalar

    def pairing(self, pairs: int) -> Call:
        ps, qs = ([self.multiple(degree)()] * pairs for degree in (1, 2))
        return lambda: self._ark.GT.multi_pairing(ps, qs)


class Mcl:
    """The mcl library, through the pymcl wheel, which has no product of pairings or Miller loop."""

    longest_product = 8  # each pair costs the same
    note = (
        "pymcl has no product of pairings, so mcl's time is for separate pairings, each with its "
        "own final exponentiation. Its multiplications are not constant-time."
    )

    def __init__(self) -> None:
        self._mcl = mcl = importlib.import_module("pymcl")
        self._scalar = mcl.Fr(str(secrets.randbelow(mcl.r - 1) + 1))
        one = mcl.pairing(mcl.g1, mcl.g2)
        expected = one ** (self._scalar * self._scalar * mcl.Fr("3"))
        if one == mcl.GT() or self.pairing(3)() != expected:
            raise WrongResultError("its multiples and its pairing do not agree")

    def multiple(self, degree: int) -> Call:
        point = self._mcl.g1 if degree == 1 else self._mcl.g2
        return lambda: point * self._scalar

    def pairing(self, pairs: int) -> Call:
        ps, qs = ([self.multiple(degree)()] * pairs for degree in (1, 2))
        return lambda: math.prod(map(self._mcl.pairing, ps, qs), start=self._mcl.GT())


def other_libraries() -> dict[str, Callable[[], Peer]]:
    """Returns the class of each installed peer that no backend brings, by name."""
    known: dict[str, tuple[str, Callable[[], Peer]]] = {
        "arkworks": ("py_arkworks_bls12381", Arkworks),
        "mcl": ("pymcl", Mcl),
    }
    return {name: make for name, (module, make) in known.items() if find_spec(module)}
