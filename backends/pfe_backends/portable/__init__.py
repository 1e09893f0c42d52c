"""The GPU's kernels, compiled for the CPU. It is the fast backend for BN254."""

from functools import partial

from pfe_framework.plugin import BackendPlugin, hookimpl

from ..native.group import NativeGroup
from ..native.library import obstacle

PFE_INTERFACE = 1


class PortableGroup(NativeGroup):
    name = "portable"


@hookimpl
def pfe_register_backends() -> list[BackendPlugin]:
    summary, curves = "Our own kernels, on all cores", ("bls12-381", "bn254")
    reason = partial(obstacle, "portable")
    return [BackendPlugin("portable", summary, curves, PortableGroup, reason, priority=20)]
