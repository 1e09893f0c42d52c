"""Other libraries, timed in the same run."""

import importlib
import secrets
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Protocol

Call = Callable[[], object]


class Peer(Protocol):
    """Group operations on BLS12-381. Each method returns the call to time."""

    def pairing(self, pairs: int) -> Call: ...

    def multiple(self, degree: int) -> Call: ...


class Arkworks:
    """Through the py_arkworks_bls12381 wheel."""

    def __init__(self) -> None:
        self._ark: Any = importlib.import_module("py_arkworks_bls12381")

    def multiple(self, degree: int) -> Call:
        point = (self._ark.G1Point if degree == 1 else self._ark.G2Point)()
        scalar = self._ark.Scalar(secrets.randbits(254))
        return lambda: point * scalar

    def pairing(self, pairs: int) -> Call:
        ps, qs = ([self.multiple(degree)()] * pairs for degree in (1, 2))
        return lambda: self._ark.GT.multi_pairing(ps, qs)


def other_libraries() -> dict[str, Peer]:
    """Those that are installed, and that no backend brings."""
    return {"arkworks": Arkworks()} if find_spec("py_arkworks_bls12381") else {}
