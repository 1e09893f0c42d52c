"""Times ECIES, for `pfe bench`."""

import importlib
import os
from importlib.util import find_spec
from typing import Any

import pfe_framework as pfe
from pfe_framework.benchmarks import Bench


def run(bench: Bench) -> None:
    """Times ECIES, beside eciespy if that is installed and wanted. Both get their keys as bytes."""
    wanted = bench.with_peers and bench.scheme.curve == "secp256k1" and find_spec("ecies")
    peer = importlib.import_module("ecies") if wanted else None
    ecies = bench.scheme
    try:
        ecies.encrypt(ecies.keygen().public_key, b"")
    except pfe.PluginError:  # coincurve is missing, and the keys here protect nothing
        ecies = pfe.scheme("ecies", curve=ecies.curve, arithmetic="python")
    for size, name in ((32, "32 B"), (10**8, "100 MB")):
        _round_trip(bench, ecies, peer, os.urandom(size), name)


def _round_trip(bench: Bench, ecies: Any, peer: Any, message: bytes, size: str) -> None:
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
