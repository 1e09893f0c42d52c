"""Runs the pipeline's tasks on a Dask cluster, and notices when the cluster is lost."""

import asyncio
import collections
import concurrent.futures
import contextlib
import functools
import numbers
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Generic

import numpy as np

from .._core.errors import ClusterError, InputError
from .._core.extras import require
from .._core.registry.backends import thread_count
from .._core.warn_at_caller import warn
from .._functional.pipeline.workers import Done, Task
from ._network import check_private
from ._spill_cipher import SpillCipher

# In seconds.
_POLL = 1.0
_QUIET = 5.0  # a worker that restarts is back by then
_WAIT = 60.0
_WAIT_FOR_FIRST = 900.0  # a cluster that scales from zero may have to queue for its machines

_TASKS_A_THREAD = 3


class _Opaque(Generic[Task]):
    """Hides a task's argument from Dask, which may log it if the task fails."""

    def __init__(self, value: Task) -> None:
        self.value = value

    def __repr__(self) -> str:
        return "<hidden>"


class _Resident:
    """A function that each worker builds once, when its first task needs it.

    Dask holds it as a result and copies it among workers, and frees it when the call ends. Only
    the sealed recipe is ever pickled.
    """

    def __init__(self, sealed_build: _Opaque[bytes]) -> None:
        self._sealed_build = sealed_build
        self._building = threading.Lock()
        self._function: Callable[[object], object] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return _Resident, (self._sealed_build,)

    def __call__(self, cipher: SpillCipher, task: _Opaque[object]) -> bytes:
        with self._building:
            if self._function is None:
                self._function = cipher.decrypt(self._sealed_build.value)()
        return cipher.encrypt(self._function(task.value))


def _distributed() -> Any:
    return require("distributed", "dask", "a Dask cluster")


class Cluster:
    """A Dask cluster, to pass as `workers=` to the `stream` functions or to `Index.search`.

    Args:
        client: A `distributed.Client`.
        backend: The backend that the workers use.
        threads: The number of threads for each task. One is usually right, since a worker runs
            several tasks at once.
        wait: How many seconds to wait while the cluster has no workers, or its scheduler does not
            answer, before raising `ClusterError`. The default is one minute, or 15 minutes if the
            first worker has not started yet.
        allow_disclosure: Use the cluster even if it is on a network without TLS. Otherwise, using
            such a cluster raises `PolicyError`.
    """

    def __init__(
        self,
        client: Any,
        backend: str | None = None,
        threads: int = 1,
        wait: float | None = None,
        *,
        allow_disclosure: bool = False,
    ) -> None:
        if not isinstance(client, _distributed().Client):
            raise InputError(f"client must be a distributed.Client, not {type(client).__name__}")
        if wait is not None and not (isinstance(wait, numbers.Real) and wait > 0):
            raise InputError("wait must be a positive number of seconds")
        if not isinstance(allow_disclosure, bool | np.bool_):
            raise InputError("allow_disclosure must be True or False")
        self.backend, self.threads = backend, thread_count(threads)
        self._client, self._wait = client, wait
        self._had_workers = False
        self._allow_disclosure = allow_disclosure

    def map(
        self, build: Callable[[], Callable[[Task], Done]], tasks: Iterable[Task]
    ) -> Generator[Done, None, None]:
        """Yields `build()(task)` for each task, in order, with a few tasks in flight at a time."""
        client = self._client
        waiting = collections.deque[Any]()
        cipher = SpillCipher()
        sealed_build = _Opaque(cipher.encrypt(build))
        with self._noticing_loss():
            self._check_workers(self._threads_by_worker())
            self._check_scheduler()
            # A task, unlike scattered data, is run again if the worker with its result is lost.
            resident = client.submit(_Resident, sealed_build, pure=False)
        try:
            for task in tasks:
                with self._noticing_loss():
                    threads = self._threads_by_worker()  # each time, since workers come and go
                    self._check_workers(threads)
                    run = _Resident.__call__
                    waiting.append(client.submit(run, resident, cipher, _Opaque(task), pure=False))
                window = _TASKS_A_THREAD * max(sum(threads.values()), 1)
                while len(waiting) >= window:
                    yield cipher.decrypt(self._result(waiting.popleft()))
            while waiting:
                yield cipher.decrypt(self._result(waiting.popleft()))
        finally:
            with contextlib.suppress(Exception):  # the first error says more than a failed clean-up
                client.cancel([resident, *waiting])

    @contextlib.contextmanager
    def _noticing_loss(self) -> Iterator[None]:
        """Turns the loss of the cluster into a `ClusterError`, and lets a task's error pass."""
        distributed, client = _distributed(), self._client
        try:
            yield
        except distributed.KilledWorker:
            problem = "one block has killed several Dask workers in turn; do they have the memory?"
        except (Exception, asyncio.CancelledError) as error:
            cancelled = concurrent.futures.CancelledError, asyncio.CancelledError
            cut_off = isinstance(
                error, (*cancelled, ConnectionError, distributed.comm.CommClosedError)
            )
            if isinstance(error, ClusterError) or (client.status == "running" and not cut_off):
                raise
            problem = "the connection to the Dask scheduler is lost, or it has cancelled the work"
        else:
            return
        raise ClusterError(problem) from None

    def _ask(self, question: Callable[..., object]) -> Any:
        """Returns the scheduler's answer, or raises `ClusterError` if none comes in time."""
        if self._client.status != "running":
            raise ConnectionError
        try:
            return question(callback_timeout=self._wait or _WAIT)
        except OSError:
            raise ClusterError("the Dask scheduler does not answer") from None

    def _threads_by_worker(self) -> dict[str, int]:
        """Returns the number of threads of each worker that is there now, by address."""
        threads: dict[str, int] = self._ask(self._client.nthreads)
        self._had_workers |= bool(threads)
        return threads

    def _check_scheduler(self) -> None:
        """Checks our way to the scheduler, and its own address, by which a worker may yet join."""
        if not self._allow_disclosure:
            client = self._client
            check_private(client.scheduler.address, "scheduler")
            identity = self._ask(functools.partial(client.sync, client.scheduler.identity))
            check_private(identity["address"], "scheduler")

    def _check_workers(self, addresses: Iterable[str]) -> None:
        if not self._allow_disclosure:
            for address in addresses:
                check_private(address, "worker")

    def _result(self, future: Any) -> Any:
        """Returns a task's result, waiting for as long as the cluster is there to do the work."""
        alone_since = None
        warned = False
        with self._noticing_loss():
            while True:
                # Fetching a large result may take longer than a poll, and must not be cut short.
                with contextlib.suppress(TimeoutError):
                    future.exception(timeout=_POLL)
                    if future.status != "error":
                        return future.result(timeout=_WAIT)
                if future.status == "error":
                    return future.result()
                if self._threads_by_worker():
                    alone_since = None
                    continue
                alone_since = alone_since or time.monotonic()
                alone = time.monotonic() - alone_since
                limit = self._wait or (_WAIT if self._had_workers else _WAIT_FOR_FIRST)
                if alone >= limit:
                    raise ClusterError(f"the Dask cluster has had no workers for {limit:g} s")
                if alone >= _QUIET and not warned:
                    warned = True
                    message = f"the Dask cluster has no workers; waiting up to {limit:g} s for one"
                    warn(message, RuntimeWarning)
