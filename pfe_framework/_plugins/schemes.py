"""Lists the registered schemes, and makes the one that was asked for."""

import functools
import inspect
from dataclasses import dataclass
from typing import Any

from .._algebra.protocol import PairingGroup
from .._base.errors import Error, InputError, PluginError
from .backends import group
from .registry import describe, registry


@dataclass(frozen=True)
class SchemeInfo:
    """A registered scheme."""

    name: str
    family: str
    summary: str
    curves: tuple[str, ...]


def schemes() -> list[SchemeInfo]:
    """Every registered scheme."""
    plugins = registry().schemes.records.values()
    return [SchemeInfo(p.name, p.family, p.summary, tuple(p.curves)) for p in plugins]


def create_scheme(
    name: str,
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """`pfe.scheme`, without its type hints."""
    plugin = registry().scheme(name)
    curve = plugin.curves[0] if curve is None else curve
    if curve not in plugin.curves:
        raise PluginError(f"the scheme {name} has {', '.join(plugin.curves)}, but not {curve!r}")
    try:
        inspect.signature(plugin.create).bind(curve, group, **options)
    except TypeError:
        raise InputError(f"the scheme {name} does not take the options {list(options)}") from None
    try:
        return plugin.create(curve, functools.partial(group, backend, curve, threads), **options)
    except (Error, Warning):  # a warning that the user has made an error is not the plugin's fault
        raise
    except Exception as error:
        raise PluginError(f"the scheme {name} is broken ({describe(error)})") from error
