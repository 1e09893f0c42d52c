"""Decryption and encryption, spread over a Dask cluster. It needs the `dask` extra.

Workers must have pfe-framework too. They, and the network between them, see the keys and the
results.
"""

import collections
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from ._api.storage import dumps, items_of, loads
from ._base.errors import InputError, MismatchError
from ._base.extras import require
from ._base.limits import PREPARED_POINTS
from ._base.names import check_labels
from ._base.numbers import check_scale, column_names
from ._base.progress import Progress, reporting
from ._format.atomic import PathLike, atomic_write, reading
from ._format.blocks import Reader
from ._functional import decryption, streams
from ._functional.codec import ItemReader
from ._functional.engine import QuadraticEngine, vectors
from ._functional.objects import Block, Ciphertext, Key, MasterKey, PublicKey
from ._plugins.backends import thread_count
from ._plugins.schemes import create_scheme

__all__ = ["decrypt", "encrypt"]

Tag = TypeVar("Tag")


class _Resident:
    """Something that each worker builds once, when its first task needs it.

    Dask holds it as a result and copies it among workers, and frees it when the call ends.
    """

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build, self._lock, self._built = build, threading.Lock(), list[Any]()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Resident, (self._build,)

    def __call__(self, *arguments: Any) -> Any:
        with self._lock:
            self._built = self._built or [self._build()]
        return self._built[0](*arguments)


def _spread(
    client: Any, build: Callable[[], Any], tasks: Iterable[tuple[Tag, tuple[Any, ...]]]
) -> Generator[tuple[Tag, Any], None, None]:
    """Each task's tag, and what `build()` gives for its arguments: in order, and few at a time."""
    # A task, unlike scattered data, is run again if the worker that holds its result is lost.
    resident = client.submit(_Resident, build, pure=False)
    window = 3 * max(sum(client.nthreads().values()), 1)
    waiting: collections.deque[tuple[Tag, Any]] = collections.deque()
    try:
        for tag, arguments in tasks:
            waiting.append(
                (tag, client.submit(_Resident.__call__, resident, *arguments, pure=False))
            )
            while len(waiting) >= window:
                yield waiting[0][0], waiting.popleft()[1].result()
        while waiting:
            yield waiting[0][0], waiting.popleft()[1].result()
    finally:
        with contextlib.suppress(Exception):  # the first error says more than a failed clean-up
            client.cancel([resident, *(future for _, future in waiting)])


def _decrypter(keys: bytes, template: bytes, rest: tuple[Any, ...], **place: Any) -> Any:
    job = streams.Decryption(loads(keys, **place), loads(template, **place), *rest)
    job.ready  # noqa: B018 - prepares the keys now, while the other tasks wait
    return job.run


def _decrypt_blocks(
    client: Any,
    job: streams.Decryption,
    pairs: Iterable[tuple[Block, Block | None]],
    backend: str | None,
    threads: int,
) -> Generator[tuple[tuple[Block, Block | None], streams.Outcome], None, None]:
    """Ids stay here: the workers get only the elements."""
    keys, template = (dumps(replace(items, ids=None)) for items in (job.keys, job.template))
    rest = job.bounds, job.pairwise, job.uses
    build = functools.partial(_decrypter, keys, template, rest, backend=backend, threads=threads)
    tasks = ((pair, tuple(b and replace(b, ids=None) for b in pair)) for pair in pairs)
    return _spread(client, build, tasks)


def _check_client(client: Any) -> None:
    if not isinstance(client, require("distributed", "dask", "a Dask cluster").Client):
        raise InputError(f"client must be a distributed.Client, not {type(client).__name__}")


def decrypt(
    client: Any,
    key: Key,
    ciphertext: Ciphertext | PathLike,
    *,
    bounds: tuple[float, float] | None = None,
    pairwise: bool = False,
    errors: Literal["raise", "mask"] = "raise",
    progress: Progress = None,
    backend: str | None = None,
    threads: int = 1,
) -> Any:
    """What the scheme's `decrypt` gives, computed on the workers of a `distributed.Client`.

    `ciphertext` may be the path of a file, which then streams, and is decoded on the workers.
    `backend` and `threads` are the workers', for each task.
    """
    _check_client(client)
    decryption.check_errors(errors)
    if not isinstance(key, Key):
        raise MismatchError(f"expected a key, not {type(key).__name__}")
    with contextlib.ExitStack() as stack:
        source: Ciphertext | ItemReader
        if isinstance(ciphertext, str | os.PathLike):
            file = stack.enter_context(reading(ciphertext))
            source = items_of(Reader(file), Ciphertext, None, None)
        elif isinstance(ciphertext, Ciphertext):
            source = ciphertext
        else:
            raise MismatchError(f"expected a ciphertext or a path, not {type(ciphertext).__name__}")
        stream, threads = streams.Stream.of(source), thread_count(threads)
        sides = (stream.count, source.is_batch), (key._count, key.is_batch)
        shape = decryption.result_shape(*sides, pairwise)
        job, pairs = streams.plan(
            streams.Stream.of(key) if pairwise else key, stream, bounds, threads
        )
        size, start = (stream.count, 1 if pairwise else key._count), 0
        logs, found = np.empty(size, np.int64), np.empty(size, np.bool_)
        advance = stack.enter_context(reporting(progress, "Decrypting", logs.size))
        for (block, _), outcome in _decrypt_blocks(client, job, pairs, backend, threads):
            rows = slice(start, start := start + block.count)
            logs[rows], found[rows] = outcome
            advance(outcome[0].size)
    units = decryption.units_of(job.keys, job.template)
    return decryption.present(logs.reshape(shape), found.reshape(shape), units, job.bounds, errors)


def _encrypter(data: bytes, uses: int, **place: Any) -> Any:
    key = loads(data, **place)
    scheme = create_scheme(key.scheme, curve=key.curve, **place)
    key = scheme.prepare(key, uses=uses) if isinstance(key, PublicKey) else key
    return lambda *inputs: scheme.encrypt(key, *inputs)._encode()


def encrypt(
    client: Any,
    key: MasterKey | PublicKey,
    x: Any,
    y: Any = None,
    *,
    path: PathLike,
    scale: float | None = None,
    columns: Iterable[str] | None = None,
    ids: Iterable[str] | None = None,
    progress: Progress = None,
    backend: str | None = None,
    threads: int = 1,
) -> None:
    """Encrypts a batch on the workers, into the file at `path`.

    **The workers get the plaintexts, and under an inner-product scheme the master key.** Under a
    public-key scheme they get the public key alone.
    """
    _check_client(client)
    if not isinstance(key, MasterKey | PublicKey):
        raise MismatchError(f"expected a master key or a public key, not {type(key).__name__}")
    sent, scale = getattr(key, "public_key", key), check_scale(scale)
    inputs, is_batch = vectors(key.n, scale, x=x, y=y)
    scheme, count = create_scheme(key.scheme, key.backend, key.curve), len(inputs[0])
    if y is not None and not isinstance(scheme, QuadraticEngine):
        raise InputError(f"{key.scheme} encrypts one vector, so it takes no y")
    columns = column_names(x) if columns is None else columns
    names = check_labels(ids, count, "ids")
    template = scheme.encrypt(sent, inputs[0][:0], scale=scale, columns=columns, ids=names and ())
    threads = thread_count(threads)
    step = max(4 * PREPARED_POINTS * threads // sum(p.shape[-1] for p in template._parts), 1)
    build = functools.partial(_encrypter, dumps(sent), count + 1, backend=backend, threads=threads)
    pieces = (slice(start, start + step) for start in range(0, count, step))
    tasks = ((rows, tuple(values[rows] for values in inputs)) for rows in pieces)

    with atomic_write(path) as file, reporting(progress, "Encrypting", count) as advance:

        def blocks() -> Iterator[Block]:
            for rows, block in _spread(client, build, tasks):
                yield replace(block, ids=names and names[rows])
                advance(block.count)

        streams.write_items(file, replace(template, is_batch=is_batch), blocks())
