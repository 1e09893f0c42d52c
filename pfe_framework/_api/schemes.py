"""`scheme`, with the type of each built-in one."""

from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, overload

from .._core.groups.protocol import PairingGroup
from .._core.registry.schemes import create_scheme
from .._functional.protocols import InnerProductScheme, QuadraticScheme

if TYPE_CHECKING:
    from .. import (
        DecentralisedScheme,
        EciesScheme,
        MultiClientScheme,
        TimelockScheme,
        TrusteesScheme,
        WitnessScheme,
    )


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
) -> "MultiClientScheme": ...
@overload
def scheme(
    name: Literal["dmcfe"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    *,
    ledger: str | PathLike[str] | None = None,
) -> "DecentralisedScheme": ...
@overload
def scheme(
    name: Literal["trustees"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    *,
    ledger: str | PathLike[str] | None = None,
) -> "TrusteesScheme": ...
@overload
def scheme(
    name: Literal["swe"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
) -> "WitnessScheme": ...
@overload
def scheme(
    name: Literal["timelock"],
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
) -> "TimelockScheme": ...
@overload
def scheme(
    name: Literal["ecies"],
    *,
    curve: str | None = None,
    compress_ephemeral: bool = False,
    compress_hkdf: bool = False,
    cipher: str = "aes-256-gcm",
    nonce_length: int | None = None,
    arithmetic: str | None = None,
) -> "EciesScheme": ...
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
    """Returns a scheme: the object on which you call `setup`, `keygen`, `encrypt` and `decrypt`.

    Which methods it has depends on the name:

    - "opt" (recommended), "kim", "lin", "tao", "bjk", "kks" and "als": `InnerProductScheme`.
    - "sgp" (recommended) and "bcfg": `QuadraticScheme`.
    - "mcfe": `MultiClientScheme`. "dmcfe": `DecentralisedScheme`. "trustees": `TrusteesScheme`.
    - "swe": `WitnessScheme`. "timelock": `TimelockScheme`. "ecies": `EciesScheme`.

    Args:
        name: One of the names above, or the name of a plugin's scheme. `schemes()` lists them all.
        backend: Which implementation does the arithmetic, such as "blst" or "cuda". `backends()`
            lists them. The default is the environment variable `PFE_BACKEND`, or else the fastest
            CPU backend that is available, but never "py_ecc". A backend that you ask for is never
            replaced by another.
        curve: The elliptic curve. The default is "bls12-381". Most schemes also run on "bn254",
            which is weaker. "ecies" has curves of its own.
        threads: The number of threads to use. The default is all cores.
        **options: Options of this particular scheme. "mcfe", "dmcfe" and "trustees" take `ledger`,
            the path of the file in which they record what has been encrypted and approved. Its
            default is `PFE_LEDGER`, or else a file in your state folder, and a pickled or copied
            scheme keeps its ledger. The options of "ecies" are listed under `EciesScheme`.

    Raises:
        PluginError: The scheme, backend or curve is unknown or not available.
        InputError: The scheme does not take one of the options.
    """
    return create_scheme(name, backend, curve, threads, **options)
