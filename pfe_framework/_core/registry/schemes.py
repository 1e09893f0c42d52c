"""Lists the registered schemes, and makes the one that was asked for."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import Error, InputError, PluginError
from ..groups.curves import CURVES
from ..groups.protocol import PairingGroup
from .backends import any_group, group, is_group
from .discovery import describe, registry
from .hooks import SchemePlugin


@dataclass(frozen=True)
class SchemeInfo:
    """One entry of the list that `schemes()` returns."""

    name: str
    """The name that `scheme` takes."""
    family: str
    """The kind of scheme, such as "inner-product". Schemes of one family are used alike."""
    summary: str
    """A description in one line."""
    curves: tuple[str, ...]
    """The elliptic curves that the scheme runs on. The first is the default."""


def schemes() -> list[SchemeInfo]:
    """Lists the installed schemes, including those of plugins."""
    plugins = registry().schemes.records.values()
    return [SchemeInfo(p.name, p.family, p.summary, tuple(p.curves)) for p in plugins]


def recommended(family: str | None = None) -> list[str]:
    """Returns the names of the schemes that are good first choices."""
    plugins = registry().schemes.uncontested()
    return [p.name for p in plugins if p.recommended and family in (None, p.family)]


def _create(
    plugin: SchemePlugin,
    curve: str | None,
    get_group: Callable[[], PairingGroup],
    options: dict[str, Any],
) -> Any:
    name = plugin.name
    if curve is not None and curve not in plugin.curves:
        raise PluginError(f"the scheme {name} has {', '.join(plugin.curves)}, but not {curve!r}")
    try:
        inspect.signature(plugin.create).bind(curve, get_group, **options)
    except TypeError:
        raise InputError(f"the scheme {name} does not take the options {list(options)}") from None
    try:
        return plugin.create(curve, get_group, **options)
    except (Error, Warning):  # a warning that the user has made an error is not the plugin's fault
        raise
    except Exception as error:
        raise PluginError(f"the scheme {name} is broken ({describe(error)})") from error


def create_scheme(
    name: str,
    backend: str | PairingGroup | None = None,
    curve: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """Does the work of `pfe.scheme`."""
    plugin = registry().scheme(name)
    if curve is None and not plugin.infers_curve:
        # A scheme that has no pairing-friendly curve has no use for a group.
        decides = is_group(backend) and any(one in CURVES for one in plugin.curves)
        curve = group(backend).curve.name if decides else plugin.curves[0]
    return _create(plugin, curve, functools.partial(group, backend, curve, threads), options)


def any_scheme(name: str, curve: str) -> Any:
    """Returns the scheme on any backend that has the curve, whatever `PFE_BACKEND` says."""
    return _create(registry().scheme(name), curve, functools.partial(any_group, curve), {})
