"""The plain reference backend, in Python, over py_ecc's fields and curves."""

from importlib.util import find_spec

from pfe_framework import PairingGroup
from pfe_framework.plugin import BackendPlugin, Curve, hookimpl

PFE_INTERFACE = 1


def _create(curve: Curve, threads: int) -> PairingGroup:
    from .group import PyEccGroup  # py_ecc is slow to load, and raises the recursion limit

    return PyEccGroup(curve, threads)


def _obstacle() -> str | None:
    return None if find_spec("py_ecc") else "py_ecc is not installed; run pip install py_ecc"


@hookimpl
def pfe_register_backends() -> list[BackendPlugin]:
    return [
        BackendPlugin(
            "py_ecc",
            "Plain Python: slow, and not constant-time",
            ("bls12-381", "bn254"),
            _create,
            _obstacle,
            priority=10,
            caution="is far slower than a native one and not constant-time",
            hashes=True,
        )
    ]
