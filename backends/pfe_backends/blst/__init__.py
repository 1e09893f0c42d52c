"""The default backend: our batch kernels over blst's arithmetic, for BLS12-381."""

import itertools
from collections.abc import Sequence
from functools import partial

from pfe_framework.plugin import Array, BackendPlugin, Kind, hookimpl

from ..native.group import NativeGroup
from ..native.library import obstacle
from .stock import StockBlst

PFE_INTERFACE = 1


class BlstGroup(NativeGroup):
    name = "blst"
    stock = StockBlst
    log_kinds: tuple[Kind, ...] = "gt", "g1"

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        return self._hashed("g1", messages, domain)

    def hash_g2_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        return self._hashed("g2", messages, domain)

    def _hashed(self, kind: Kind, messages: Sequence[bytes], domain: bytes) -> Array:
        out = self.empty(kind, (len(messages),))
        starts = self._ffi.new("size_t[]", [0, *itertools.accumulate(map(len, messages))])
        data, cost = b"".join(messages), 300 * len(messages)
        self._run(self._lib.pfe_hash, cost, out, data, starts, domain, len(domain))
        return out

    def hints_kernel(self, points: Array) -> bytes:
        out = bytearray(points.size * self.curve.encoded_size("g1"))
        self._run(self._lib.pfe_hints, points.size, self._host("uint8_t", out), points)
        return bytes(out)

    def hinted_decode_kernel(self, out: Array, data: bytes, hints: bytes) -> None:
        self._run(self._lib.pfe_decode_with_hints, 100 * out.size, out, data, hints)


@hookimpl
def pfe_register_backends() -> list[BackendPlugin]:
    return [
        BackendPlugin(
            name="blst",
            summary="Native batch kernels over blst, on all cores",
            curves=("bls12-381",),
            create=BlstGroup,
            obstacle=partial(obstacle, "blst"),
            priority=30,
            hashes=True,
            peers=lambda: {"stock blst": StockBlst()},
        )
    ]
