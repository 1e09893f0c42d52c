"""ECIES, in the format of eciespy, eciesjs, ecies-rs and ecies-go."""

from collections.abc import Callable

from pfe_framework import Scheme
from pfe_framework.plugin import SchemePlugin, hookimpl

PFE_INTERFACE = 1


def _create(
    curve: str,
    get_group: Callable[[], object],
    *,
    compress_ephemeral: bool = False,
    compress_hkdf: bool = False,
    cipher: str = "aes-256-gcm",
    nonce_length: int | None = None,
) -> Scheme:
    from .scheme import Ecies

    return Ecies(curve, compress_ephemeral, compress_hkdf, cipher, nonce_length)


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary, curves = (
        "Public-key encryption of bytes, as in eciespy",
        ("secp256k1", "x25519", "ed25519"),
    )
    return [SchemePlugin("ecies", "ecies", summary, curves, _create)]
