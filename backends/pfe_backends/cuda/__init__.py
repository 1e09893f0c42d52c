"""The GPU backend, and for tests the checking engine, which runs its code on the CPU."""

import hashlib
from functools import partial

import numpy as np

from pfe_framework import PairingGroup, PluginError, SeededRng
from pfe_framework.plugin import BackendPlugin, Basis, Curve, Tiling, discrete_logs, hookimpl

from ..native.group import NativeGroup
from ..native.library import is_built, obstacle
from .probe import probe, start

PFE_INTERFACE = 1

# What `self_test` gives on py_ecc.
KNOWN_ANSWERS = {
    "bls12-381": "f907636066df38605fdab39e01eb8288da2f97dbab59c9a497a17c79c9a8a7c5",
    "bn254": "6bc7488677f22478717aad726ae094d96bb6f647bea954b456a4e14eb0d5742f",
}


def self_test(G: PairingGroup) -> str:
    """Does a little of every kind of work, and returns a digest of the results."""
    s = G.random(SeededRng(b"self-test"), (2, 2))
    s = s @ Basis(s) + s @ Basis(s).dual + s @ s
    p, q = G.lift("g1", s), G.decode("g2", G.encode(G.lift("g2", s[0])))
    sums = G.combine(p * s, np.array([3, -2])) + p[0]
    lines, merged = G.prepare_pairing(q[1:], 4), G.prepare_pairing(q[:1], 100)
    products = G.pair((p[:, :1], q[:1]), (p[:, 1:], lines), (sums[:, None], merged))
    logs, _ = discrete_logs(products * G.scalars([-70, 9]), products, -99, 99, reused=False)
    data = G.encode(sums) + G.encode(products) + logs.astype(">i8").tobytes()
    return hashlib.sha256(data).hexdigest()


class CudaGroup(NativeGroup):
    name = "cuda"
    without_lanes = ""
    # At n = 100, that gives the final exponentiations of a tile 20,000 threads.
    tiling = Tiling(most_elements=1 << 21)

    def __init__(self, curve: Curve, threads: int) -> None:
        super().__init__(curve, threads)
        self.lanes = 512
        try:
            right = self_test(self) == KNOWN_ANSWERS[curve.name]
        except ValueError:  # wrong arithmetic may also end in a point that does not decode
            right = False
        if not right:
            raise PluginError(
                f"the backend {self.name} gives wrong answers in its self-test on this device, so "
                "it is refused; use another, and please report the GPU, the driver and nvcc's "
                "version"
            )


class CheckingGroup(CudaGroup):
    name = "checking"


@hookimpl
def pfe_register_backends() -> list[BackendPlugin]:
    plugins = [
        BackendPlugin(
            name="cuda",
            summary="Our own kernels, on an NVIDIA GPU; not constant-time",
            curves=tuple(KNOWN_ANSWERS),
            create=CudaGroup,
            obstacle=start,
            probe=probe,
            # Each process reserves gigabytes of the GPU, on which they can only take turns.
            most_processes=2,
        )
    ]
    if is_built("checking"):
        checking = BackendPlugin(
            name="checking",
            summary="The GPU's code on the CPU, for tests",
            curves=tuple(KNOWN_ANSWERS),
            create=CheckingGroup,
            obstacle=partial(obstacle, "checking"),
        )
        plugins.append(checking)
    return plugins
