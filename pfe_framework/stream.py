"""Encrypts and decrypts data that does not fit in memory, a block of rows at a time.

```python
blocks = pandas.read_csv("rows.csv", chunksize=10_000)
stream.encrypt(ipfe, master, blocks).save("rows.pfe")

with stream.open("rows.pfe") as rows:
    for results in stream.decrypt(ipfe, keys, rows):
        print(results.values)
```
"""

import contextlib
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from ._api.storage import open_reader, stream_of
from ._core.progress import Progress
from ._core.protocols import DecryptionKey, Scheme
from ._core.randomness import SeededRng, SystemRng
from ._core.storage.atomic import File
from ._core.storage.segments import Passphrase
from ._functional.batches import Ciphertext, Key
from ._functional.binding import functional
from ._functional.pipeline.decrypting import Decryption
from ._functional.pipeline.gathering import NoCiphertexts
from ._functional.pipeline.inputs import Names, Rows
from ._functional.pipeline.making import Encryption, KeyGeneration
from ._functional.pipeline.results import Errors, Results
from ._functional.pipeline.streams import Stream
from ._functional.pipeline.workers import Workers
from ._functional.setup_keys import MasterKey
from ._functional.setups import Member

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
    """Returns a stream of ciphertexts. Blocks are read and encrypted as you consume the stream.

    The arguments that are not listed here are as for the scheme's `encrypt`.

    Args:
        scheme: The scheme, from `pfe.scheme`.
        key: The master key, public key or client key that encrypts.
        blocks: An iterable of blocks. A block is any table that the scheme's `encrypt` takes, or a
            `Rows` to add ids. All blocks must have the same columns, and either all have ids or
            none.
        count: The total number of rows, if you know it. `progress` uses it.
        workers: A `dask.Cluster` on which to encrypt. The workers see the plaintexts, and the key
            unless the scheme has a public key.
        **options: Further options of the scheme's `encrypt`, such as `scope`.
    """
    job = Encryption.of(functional(scheme), key, scale, encoded_by=encoded_by, **options)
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
    """Returns a stream of keys. Blocks are read and turned into keys as you consume the stream.

    A block is anything that the scheme's `keygen` takes, or a `Rows` to add ids. The other
    arguments are as for `stream.encrypt`. Under "mcfe", all the blocks together count as one
    function of the scope.
    """
    job = KeyGeneration.of(functional(scheme), master, scale, encoded_by=encoded_by, **options)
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
    """Decrypts a block at a time, and yields the `Results` of each block.

    Args:
        scheme: The scheme, from `pfe.scheme`.
        key: A key or a batch of keys, which are prepared once. With `pairwise`, it may be a stream.
        ciphertexts: A stream, a batch, or an iterable of streams and batches.
        bounds: As for the scheme's `decrypt`.
        pairwise: As for the scheme's `decrypt`. If keys and rows have different ids, the ids and
            results stay in memory until the last block shows that they share none.
        errors: With "mask", a result outside the bounds is masked, and decryption goes on.
        progress: `True` draws a progress bar. A function is called with (done, total).
        workers: A `dask.Cluster` on which to decrypt. The workers see the keys and the results.

    Raises:
        OutOfRangeError: As soon as one result is outside the bounds, unless `errors="mask"`.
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
    """Opens a file of keys or ciphertexts as a `Stream`. Use it in a `with` statement.

    The arguments are those of `pfe.load`. Each block is checked before it is used, so damage late
    in the file raises `FormatError` only when the stream reaches it.
    """
    with open_reader(path, passphrase) as reader:
        cls = Key if reader.header.text("kind") == Key.kind else Ciphertext
        yield stream_of(reader, cls, backend, threads)[1]
