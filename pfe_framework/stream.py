"""Encrypts and decrypts more than fits in memory: blocks of rows go in, and blocks come out.

The schemes' own methods, the commands and `pfe_framework.dask` all run on this pipeline.
"""

import contextlib
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from ._api.storage import open_reader, stream_of
from ._base.progress import Progress
from ._base.randomness import SeededRng, SystemRng
from ._format.atomic import File
from ._format.segments import Passphrase
from ._functional.batches import Ciphertext, Key
from ._functional.binding import functional
from ._functional.pipeline.decrypting import Decryption, NoCiphertexts
from ._functional.pipeline.inputs import Names, Rows
from ._functional.pipeline.making import Encryption, KeyGeneration
from ._functional.pipeline.results import Errors, Results
from ._functional.pipeline.streams import Stream
from ._functional.pipeline.workers import Workers
from ._functional.protocols import DecryptionKey
from ._functional.setup_keys import MasterKey
from ._functional.setups import Member
from ._plugins.protocol import Scheme

__all__ = ["Results", "Rows", "Stream", "Workers", "decrypt", "encrypt", "keygen", "open"]


def encrypt(
    scheme: Scheme,
    key: Member,
    blocks: Iterable[object] | Rows,
    *,
    scale: float | None = None,
    columns: Names = None,
    encoded_by: bytes | None = None,
    count: int | None = None,
    rng: SeededRng | SystemRng | None = None,
    progress: Progress = None,
    workers: Workers | None = None,
    **options: object,
) -> Stream[Ciphertext]:
    """The ciphertexts of all blocks, which are read and encrypted only as the stream is used.

    A block is whatever the scheme's `encrypt` takes as x, or `Rows(x, y, ids=ids)`. All must have
    the same columns, and all or none must have ids. `count`, the number of rows in all, gives
    `progress` its total. Further options are the family's.
    """
    job = Encryption.of(functional(scheme), key, scale, {**options, "encoded_by": encoded_by})
    return job.stream(blocks, columns, count, rng, progress, workers)


def keygen(
    scheme: Scheme,
    master: MasterKey,
    blocks: Iterable[object] | Rows,
    *,
    scale: float | None = None,
    columns: Names = None,
    encoded_by: bytes | None = None,
    count: int | None = None,
    rng: SeededRng | SystemRng | None = None,
    progress: Progress = None,
    **options: object,
) -> Stream[Key]:
    """As `encrypt`, for blocks of what the scheme's `keygen` takes."""
    job = KeyGeneration.of(functional(scheme), master, scale, {**options, "encoded_by": encoded_by})
    return job.stream(blocks, columns, count, rng, progress, None)


def decrypt(
    scheme: Scheme,
    key: DecryptionKey | Stream[Key],
    ciphertexts: Ciphertext | Iterable[Ciphertext | Stream[Ciphertext]],
    *,
    bounds: tuple[float, float] | None = None,
    pairwise: bool = False,
    errors: Errors = "raise",
    progress: Progress = None,
    workers: Workers | None = None,
) -> Generator[Results, None, None]:
    """The results for a stream, a batch, or any iterable of them, a block at a time.

    Options are those of the scheme's `decrypt`. The keys are prepared once. With `pairwise` they
    stream too. The first miss raises `OutOfRangeError` at once, unless `errors="mask"`.
    """
    try:
        job = Decryption(functional(scheme), key, ciphertexts, bounds, pairwise, errors)
    except NoCiphertexts:
        return (results for results in list[Results]())
    return job.results(progress, workers)


@contextlib.contextmanager
def open(
    path: File,
    *,
    passphrase: Passphrase = None,
    backend: str | None = None,
    threads: int | None = None,
) -> Iterator[Stream[Any]]:
    """A file of keys or of ciphertexts, as a stream. Options are those of `pfe.load`.

    Each block is checked before it is used, and the file's end is checked last.
    """
    with open_reader(path, passphrase) as reader:
        cls = Key if reader.header.text("kind") == Key.kind else Ciphertext
        yield stream_of(reader, cls, backend, threads)[1]
