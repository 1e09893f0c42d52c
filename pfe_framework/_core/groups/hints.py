"""Points of G1 that are stored with their y, so that decoding need not compute square roots.

A hint is never trusted: a backend checks it, or ignores it, and accepts the same points either way.
"""

from typing import Protocol, runtime_checkable

from .arrays import Array
from .protocol import PairingGroup


@runtime_checkable
class _TakesHints(Protocol):
    def hints_kernel(self, points: Array) -> bytes: ...
    def hinted_decode_kernel(self, out: Array, data: bytes, hints: bytes) -> None: ...


def hints_of(points: Array) -> bytes:
    """Returns the points' hints, which are as long as their encoding, or b"" if there are none."""
    return points.group.hints_kernel(points) if isinstance(points.group, _TakesHints) else b""


def decode_with_hints(group: PairingGroup, data: bytes, hints: bytes, count: int) -> Array:
    """Decodes points of G1, which is faster if there is a hint for every one."""
    size = count * group.curve.encoded_size("g1")
    if not (isinstance(group, _TakesHints) and len(data) == len(hints) == size):
        return group.decode("g1", data, (count,))
    out = group.empty("g1", (count,))
    group.hinted_decode_kernel(out, data, hints)
    return out
