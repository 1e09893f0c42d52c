"""ECIES, in the format of eciespy, eciesjs, ecies-rs and ecies-go."""

from collections.abc import Callable

from pfe_framework import Scheme
from pfe_framework.plugin import (
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    SchemePlugin,
    hookimpl,
    once,
)

PFE_INTERFACE = 1


def _create(
    curve: str | None,
    get_group: Callable[[], object],
    *,
    compress_ephemeral: bool = False,
    compress_hkdf: bool = False,
    cipher: str = "aes-256-gcm",
    nonce_length: int | None = None,
    arithmetic: str | None = None,
) -> Scheme:
    @once  # so that no other thread forks in the middle of its imports
    def make() -> Scheme:
        from .scheme import EciesScheme

        return EciesScheme(
            curve,
            compress_ephemeral=compress_ephemeral,
            compress_hkdf=compress_hkdf,
            cipher=cipher,
            nonce_length=nonce_length,
            arithmetic=arithmetic,
        )

    return make()


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Public-key encryption of bytes, compatible with eciespy"
    curves = "secp256k1", "x25519", "ed25519"
    return [SchemePlugin("ecies", "ecies", summary, curves, _create, infers_curve=True)]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Encrypt files to a public key, in the format of eciespy."
    return [CommandPlugin("ecies", summary, f"{__name__}.commands:app")]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    run = f"{__name__}.benchmarks:run"
    return [BenchmarkPlugin("ecies", run, families=("ecies",), threaded=False)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin("ecies", f"{__name__}.conformance")]
