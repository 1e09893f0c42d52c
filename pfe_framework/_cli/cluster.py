"""The option `--scheduler`."""

import contextlib
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.errors import InputError
from .._core.extras import require

if TYPE_CHECKING:
    from ..dask import Cluster

Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on the Dask cluster whose scheduler has this address. Its workers see the keys "
        "and the results. It must use tls://, unless it is on 127.0.0.1.",
    ),
]
AllowNetwork = Annotated[
    bool,
    typer.Option(
        "--allow-disclosure",
        help="With --scheduler: go on, even if the cluster is on a network without TLS.",
    ),
]
_CLOSING_SECONDS = 2


@contextlib.contextmanager
def connect(
    address: str, backend: str | None, threads: int | None, *, allow_disclosure: bool
) -> Iterator["Cluster"]:
    from ..dask import Cluster
    from ..dask._network import check_private

    distributed = require("distributed", "dask", "--scheduler")
    # Dask logs a lost connection with its tracebacks, and our error says all that is needed.
    with contextlib.ExitStack() as stack:
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        try:
            if not allow_disclosure:
                check_private(address, "scheduler")
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
        try:
            yield Cluster(client, backend, threads or 1, allow_disclosure=allow_disclosure)
        finally:
            with contextlib.suppress(Exception):  # the scheduler may be gone
                client.close(timeout=_CLOSING_SECONDS)
