"""The option `--scheduler`."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from .._base.errors import InputError
from .._base.extras import require

Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on the Dask cluster whose scheduler has this address. Its workers see the keys "
        "and the results.",
    ),
]
_CLOSING_SECONDS = 2


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    distributed = require("distributed", "dask", "--scheduler")
    # Dask logs a lost connection with its tracebacks, and our error says all that is needed.
    with contextlib.ExitStack() as stack:
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        try:
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
        try:
            yield client
        finally:
            with contextlib.suppress(Exception):  # the scheduler may be gone
                client.close(timeout=_CLOSING_SECONDS)
