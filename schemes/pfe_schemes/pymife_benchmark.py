"""Times PyMIFE's `kim` for `pfe bench`."""

import importlib
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from pfe_framework.benchmarks import Bench, Figure, WrongResultError

LONGEST = 10  # it takes seconds a pairing


def run(bench: Bench) -> None:
    """One round trip for each length that is small enough, if PyMIFE is installed."""
    for n in bench.lengths:
        if n <= LONGEST and find_spec("mife"):
            _round_trip(bench, importlib.import_module("mife.single.fhiding.ddh").FeDDH, n)


def _round_trip(bench: Bench, kim: Any, n: int) -> None:
    def once(operation: str, call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = call()
        ms = (time.perf_counter() - start) * 1e3
        bench.figures.append(Figure("kim", "PyMIFE", "bn254", n, 1, 1, operation, ms))
        return result

    x = [i % 3 + 1 for i in range(n)]
    master = once("setup", lambda: kim.generate(n))
    key = once("keygen", lambda: kim.keygen(x, master))
    ciphertext = once("encrypt", lambda: kim.encrypt(x, master))
    result = once("decrypt", lambda: kim.decrypt(ciphertext, master.get_public_key(), key, (0, 99)))
    if result != sum(v * v for v in x):
        raise WrongResultError("PyMIFE gave a wrong result")
