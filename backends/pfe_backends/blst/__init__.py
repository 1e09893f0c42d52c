"""The default backend: our batch kernels over blst's arithmetic, for BLS12-381."""

from functools import partial

from pfe_framework.plugin import BackendPlugin, hookimpl

from ..native.group import NativeGroup
from ..native.library import obstacle
from .stock import StockBlst

PFE_INTERFACE = 1


class BlstGroup(NativeGroup):
    name = "blst"
    stock = StockBlst


@hookimpl
def pfe_register_backends() -> list[BackendPlugin]:
    summary = "Native batch kernels over blst, on all cores"
    return [BackendPlugin("blst", summary, ("bls12-381",), BlstGroup, partial(obstacle, "blst"))]
