"""Decryption, encryption and search, spread over a Dask cluster. It needs the `dask` extra.

Workers must have pfe-framework too. They, and the network between them, see the keys and the
results.
"""

import contextlib
import os
from collections.abc import Iterable
from typing import Any

from .. import stream
from .._base.errors import MismatchError
from .._base.progress import Progress
from .._format.atomic import PathLike
from .._functional.batches import Ciphertext
from .._functional.binding import functional
from .._functional.pipeline.decrypting import Decryption
from .._functional.pipeline.results import Errors
from .._functional.protocols import DecryptionKey
from .._functional.setups import Member
from .._index import Hits, Index, Query
from .._plugins.protocol import Scheme
from .._plugins.schemes import create_scheme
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
) -> Any:
    """What the scheme's `decrypt` gives, computed on the workers of a `distributed.Client`.

    `ciphertext` may be the path of a file, which then streams, and is decoded on the workers.
    `backend`, `threads` and `wait` are as for `Cluster`.
    """
    workers, scheme = Cluster(client, backend, threads, wait), functional(_scheme_of(key))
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
    overwrite: bool = True,
    wait: float | None = None,
    scheme: Scheme | None = None,
    **options: Any,
) -> None:
    """Encrypts a batch on the workers, into the file at `path`.

    **The workers get the plaintexts, and under a secret-key scheme the master key.** Under a
    public-key scheme they get the public key alone. With `overwrite=False`, a file at the path
    stays, and `FileExistsError` is raised. Give `scheme` if yours has options, such as a ledger of
    its own. Further options are those of `stream.encrypt`.
    """
    workers, rows = Cluster(client, backend, threads, wait), stream.Rows(x, y, ids=ids)
    options |= {"scale": scale, "columns": columns, "progress": progress, "workers": workers}
    stream.encrypt(scheme or _scheme_of(key), key, rows, **options).save(path, overwrite=overwrite)


def search(
    client: Any,
    index: Index | PathLike,
    key: DecryptionKey | Query,
    k: int = 10,
    *,
    backend: str | None = None,
    threads: int = 1,
    wait: float | None = None,
    **options: Any,
) -> Hits:
    """What `Index.search` gives, with its options, computed on the workers.

    The file is read here, so workers need not reach it. They get the keys and the rows, but no ids.
    """
    workers = Cluster(client, backend, threads, wait)
    opened = index if isinstance(index, Index) else Index(index, create=False)
    return opened.search(key, k, workers=workers, **options)
