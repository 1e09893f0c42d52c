"""`scheme`, with the type of each built-in one."""

from os import PathLike
from typing import Any, Literal, overload

from .._algebra.protocol import PairingGroup
from .._functional.protocols import InnerProductScheme, QuadraticScheme
from .._plugins.schemes import create_scheme
from .owners import DecentralisedScheme, MultiClientScheme
from .protocols import EciesScheme, TimelockScheme, WitnessScheme


@overload
def scheme(
    name: Literal["bjk", "tao", "kim", "lin", "kks", "opt", "als"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
) -> InnerProductScheme: ...
@overload
def scheme(
    name: Literal["bcfg", "sgp"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
) -> QuadraticScheme: ...
@overload
def scheme(
    name: Literal["mcfe"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    *,
    ledger: str | PathLike[str] | None = None,
) -> MultiClientScheme: ...
@overload
def scheme(
    name: Literal["dmcfe"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    *,
    ledger: str | PathLike[str] | None = None,
) -> DecentralisedScheme: ...
@overload
def scheme(
    name: Literal["swe"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
) -> WitnessScheme: ...
@overload
def scheme(
    name: Literal["timelock"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
) -> TimelockScheme: ...
@overload
def scheme(
    name: Literal["ecies"],
    *,
    curve: str | None = None,
    compress_ephemeral: bool = False,
    compress_hkdf: bool = False,
    cipher: str = "aes-256-gcm",
    nonce_length: int | None = None,
) -> EciesScheme: ...
@overload
def scheme(
    name: str,
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any: ...
def scheme(
    name: str,
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """A scheme by name. `backend`, `curve` and `threads` are as for `group`."""
    return create_scheme(name, backend, curve, threads, **options)
