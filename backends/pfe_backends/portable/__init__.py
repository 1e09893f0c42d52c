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
    return [
        BackendPlugin(
            name="portable",
            summary="Our own kernels, on all cores",
            curves=("bls12-381", "bn254"),
            create=PortableGroup,
            obstacle=partial(obstacle, "portable"),
            priority=20,
        )
    ]
