"""Files in other formats than ours, which a plugin's command reads."""

import contextlib
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from .._core.errors import PluginError
from .._core.registry.discovery import registry, resolve
from .._core.storage.segments import MAGIC


class Foreign(NamedTuple):
    command: str
    rows: Iterable[tuple[str, str]]


def recognise(file: BinaryIO) -> Foreign | None:
    """Returns the command that knows a seekable file, or leaves the file at its start."""
    file.seek(0)
    plugins = () if file.read(len(MAGIC)) == MAGIC else registry().commands.uncontested()
    for plugin in plugins:
        file.seek(0)
        with contextlib.suppress(PluginError):  # running the command itself reports that
            rows = resolve(plugin.inspect, plugin.name)(file) if plugin.inspect else None
            if rows is not None:
                return Foreign(plugin.name, rows)
    file.seek(0)
    return None
