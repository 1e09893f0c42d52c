"""Decryption, encryption and search on a Dask cluster. This needs the `dask` extra.

The workers must have pfe-framework installed. The workers and the scheduler see the keys and the
results. A cluster must use TLS, unless it is in this process or on loopback.
"""

import contextlib
import os
from collections.abc import Iterable
from typing import Any

import pfe_framework as pfe

from .. import stream
from .._core.errors import MismatchError
from .._core.progress import Progress
from .._core.protocols import DecryptionKey, Scheme
from .._core.registry.schemes import create_scheme
from .._core.storage.atomic import PathLike
from .._functional.batches import Ciphertext
from .._functional.binding import functional
from .._functional.pipeline.decrypting import Decryption
from .._functional.pipeline.results import Errors
from .._functional.setups import Member
from ._cluster import Cluster

__all__ = ["Cluster", "decrypt", "encrypt", "search"]


def _scheme_of(key: object) -> Any:
    if not isinstance(key, Member):
        raise MismatchError(f"expected a key, not {type(key).__name__}")
    return create_scheme(key.scheme, key.setup.construction.G, key.curve, **key.scheme_options())


def decrypt(
    client: Any,
    key: DecryptionKey,
    ciphertext: Ciphertext | PathLike | list[Ciphertext | PathLike],
    *,
    bounds: tuple[float, float] | None = None,
    pairwise: bool = False,
    errors: Errors = "raise",
    progress: Progress = None,
    backend: str | None = None,
    threads: int = 1,
    wait: float | None = None,
    allow_disclosure: bool = False,
) -> Any:
    """Decrypts on a cluster, and returns what the scheme's `decrypt` would return.

    `backend`, `threads`, `wait` and `allow_disclosure` are as for `Cluster`, and the other options
    as for the scheme's `decrypt`.

    Args:
        client: A `distributed.Client`.
        key: A key or a batch of keys.
        ciphertext: A batch, the path of a file, or a list of batches and paths. A file is read here
            a block at a time, so the workers need no access to it.

    Raises:
        ClusterError: The scheduler or all of the workers are lost.
        PolicyError: The cluster is on a network without TLS.
        OutOfRangeError: A result is outside the bounds.
    """
    workers = Cluster(client, backend, threads, wait, allow_disclosure=allow_disclosure)
    scheme = functional(_scheme_of(key))
    with contextlib.ExitStack() as stack:

        def opened(source: object) -> object:
            if isinstance(source, str | os.PathLike):
                return stack.enter_context(stream.open(source))
            return list(map(opened, source)) if isinstance(source, list | tuple) else source

        job = Decryption(scheme, key, opened(ciphertext), bounds, pairwise, errors)
        return job.whole(progress, workers)


def encrypt(
    client: Any,
    key: Member,
    x: Any,
    y: Any = None,
    *,
    path: PathLike,
    scale: float | None = None,
    columns: Iterable[str] | None = None,
    ids: Iterable[str | int] | None = None,
    progress: Progress = None,
    backend: str | None = None,
    threads: int = 1,
    overwrite: bool | None = None,
    wait: float | None = None,
    allow_disclosure: bool = False,
    scheme: Scheme | None = None,
    **options: Any,
) -> None:
    """Encrypts a table on a cluster, and writes the ciphertexts to a file on this machine.

    **The workers see the plaintexts, and under a secret-key scheme they get the master key.** Under
    a public-key scheme they get the public key only.

    `backend`, `threads`, `wait` and `allow_disclosure` are as for `Cluster`. `scale`, `columns`,
    `ids` and `progress` are as for the scheme's `encrypt`.

    Args:
        client: A `distributed.Client`.
        key: The master key, public key or client key that encrypts.
        x: The table to encrypt.
        y: The second table, for a quadratic scheme.
        path: The file to write.
        overwrite: As for `pfe.save`.
        scheme: Your scheme, if you made it with options such as `ledger`. By default, a client key
            uses the ledger of the scheme that last made or used it. A key that was just loaded uses
            the default ledger.
        **options: Further options of `stream.encrypt`, such as `scope`.

    Raises:
        ClusterError: The scheduler or all of the workers are lost.
        PolicyError: The cluster is on a network without TLS.
        FileExistsError: The file exists, and `overwrite` does not allow replacing it.
    """
    workers = Cluster(client, backend, threads, wait, allow_disclosure=allow_disclosure)
    rows = stream.Rows(x, y, ids=ids)
    options |= {"scale": scale, "columns": columns, "progress": progress, "workers": workers}
    stream.encrypt(scheme or _scheme_of(key), key, rows, **options).save(path, overwrite=overwrite)


def search(
    client: Any,
    index: "pfe.Index | PathLike",
    key: "DecryptionKey | pfe.Query",
    k: int = 10,
    *,
    backend: str | None = None,
    threads: int = 1,
    wait: float | None = None,
    allow_disclosure: bool = False,
    **options: Any,
) -> "pfe.Hits":
    """Searches an index on a cluster, and returns what `Index.search` would return.

    The workers get the keys and the encrypted rows, and see the scores. They do not get the ids.
    `backend`, `threads`, `wait` and `allow_disclosure` are as for `Cluster`.

    Args:
        client: A `distributed.Client`.
        index: An `Index` or its path. The file is read here, so the workers need no access to it.
        key: A query, a key, or a batch of keys.
        k: How many rows to return for each query.
        **options: Further options of `Index.search`.

    Raises:
        ClusterError: The scheduler or all of the workers are lost.
        PolicyError: The cluster is on a network without TLS.
    """
    workers = Cluster(client, backend, threads, wait, allow_disclosure=allow_disclosure)
    opened = index if isinstance(index, pfe.Index) else pfe.Index(index, create=False)
    return opened.search(key, k, workers=workers, **options)
