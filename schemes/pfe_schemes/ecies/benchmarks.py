"""Times ECIES, for `pfe bench`."""

import importlib
import os
from importlib.util import find_spec
from typing import Any

from pfe_framework.benchmarks import Bench


def run(bench: Bench) -> None:
    """Beside eciespy, if it is installed and peers are wanted. Both get their keys as bytes."""
    wanted = bench.with_peers and bench.scheme.curve == "secp256k1" and find_spec("ecies")
    peer = importlib.import_module("ecies") if wanted else None
    for size, name in ((32, "32 B"), (10**8, "100 MB")):
        _round_trip(bench, peer, os.urandom(size), name)


def _round_trip(bench: Bench, peer: Any, message: bytes, size: str) -> None:
    ecies = bench.scheme
    key = ecies.keygen()
    secret, public = bytes(key), bytes(key.public_key)
    data = bench.time(
        f"encrypt, {size}",
        lambda: ecies.encrypt(public, message),
        peers={"eciespy": lambda: peer.encrypt(public, message)} if peer else None,
    )
    bench.time(
        f"decrypt, {size}",
        lambda: ecies.decrypt(secret, data),
        check=lambda opened: opened == message,
        peers={"eciespy": lambda: peer.decrypt(secret, data)} if peer else None,
    )
