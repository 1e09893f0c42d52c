"""Times the schemes that encrypt bytes: witness encryption and ECIES."""

import importlib
import itertools
import os
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from .measure import Figure, Stopwatch, Work

COMMITTEES = (5, 3), (10, 7), (20, 15)


def witness(swe: Any, stopwatch: Stopwatch) -> Iterator[Figure]:
    """A peer's time is that of one multiple in G1, so the ratio counts those."""
    for (n, t), bits, size in itertools.product(COMMITTEES, (None, 16, 24), (32, 128)):
        yield from _witness(swe, n, t, bits, os.urandom(size), stopwatch)


def _witness(
    swe: Any, n: int, t: int, bits: int | None, message: bytes, stopwatch: Stopwatch
) -> Iterator[Figure]:
    signers = [swe.keygen() for _ in range(n)]
    keys, signatures = [s.public_key for s in signers], [swe.sign(s, b"tag") for s in signers[:t]]
    place = swe.name, swe.backend, swe.curve, n, 1, swe.group.threads
    case = f"t={t}, {len(message)} B, {f'{bits}-bit chunks' if bits else 'default'}"
    ms, peers, ciphertext = stopwatch.run(
        lambda: swe.encrypt(keys, message, tag=b"tag", threshold=t, chunk_bits=bits), Work(g1=1)
    )
    yield Figure(*place, f"encrypt, {case}", ms, peers)
    ms, peers, _ = stopwatch.run(
        lambda: swe.decrypt(signatures, ciphertext), Work(g1=1), message.__eq__
    )
    yield Figure(*place, f"decrypt, {case}", ms, peers)


def ecies(scheme: Any, stopwatch: Stopwatch) -> Iterator[Figure]:
    """Beside eciespy, if it is installed and peers are wanted. Both get their keys as bytes."""
    wanted = stopwatch.peers and scheme.curve == "secp256k1" and find_spec("ecies")
    peer = importlib.import_module("ecies") if wanted else None
    for size, name in ((32, "32 B"), (10**8, "100 MB")):
        yield from _ecies(scheme, peer, os.urandom(size), name, stopwatch)


def _ecies(
    scheme: Any, peer: Any, message: bytes, size: str, stopwatch: Stopwatch
) -> Iterator[Figure]:
    key = scheme.keygen()
    secret, public = bytes(key), bytes(key.public_key)
    place = scheme.name, "-", scheme.curve, 1, 1, 1
    theirs = {"eciespy": [(lambda: peer.encrypt(public, message), 1.0)]} if peer else {}
    ms, peers, data = stopwatch.race(lambda: scheme.encrypt(public, message), theirs)
    yield Figure(*place, f"encrypt, {size}", ms, peers)
    theirs = {"eciespy": [(lambda: peer.decrypt(secret, data), 1.0)]} if peer else {}
    ms, peers, _ = stopwatch.race(lambda: scheme.decrypt(secret, data), theirs, message.__eq__)
    yield Figure(*place, f"decrypt, {size}", ms, peers)
