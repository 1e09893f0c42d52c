"""Lists the registered backends, and makes the group that was asked for."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeGuard

from ..errors import Error, PluginError
from ..groups import hashing
from ..groups.curves import BLS12_381, CURVES
from ..groups.protocol import PairingGroup
from ..limits import whole_number
from ..once import once
from .discovery import describe, registry
from .hooks import BackendPlugin

_MOST_THREADS = 1024


@dataclass(frozen=True)
class BackendInfo:
    """One entry of the list that `backends()` returns."""

    name: str
    """The name to give as `backend=`."""
    summary: str
    """A description in one line."""
    curves: tuple[str, ...]
    """The elliptic curves that the backend supports."""
    available: bool
    """Whether the backend can run on this machine."""
    reason: str | None
    """Why the backend is not available, or None if it is."""


def _obstacle(plugin: BackendPlugin) -> str | None:
    try:
        contest = registry().backends.contested.get(plugin.name)
        return contest or (plugin.obstacle() if plugin.obstacle else None)
    except Exception as error:
        return describe(error)


def backend_info(plugin: BackendPlugin) -> BackendInfo:
    reason = _obstacle(replace(plugin, obstacle=plugin.probe) if plugin.probe else plugin)
    return BackendInfo(plugin.name, plugin.summary, tuple(plugin.curves), reason is None, reason)


def backends() -> list[BackendInfo]:
    """Lists the installed backends, including those that cannot run on this machine.

    A backend is an implementation of the arithmetic. Every backend gives the same results, and an
    object made on one works on any other.
    """
    return list(map(backend_info, registry().backends.records.values()))


def thread_count(threads: int | None) -> int:
    """Checks a `threads=` argument. The default is every core that the process may use."""
    if threads is not None:
        return min(whole_number(threads, "threads"), _MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _by_priority() -> list[BackendPlugin]:
    """Returns the backends by falling priority, with those that have none last."""
    plugins = registry().backends.records.values()
    return sorted(plugins, key=lambda plugin: (plugin.priority is None, -(plugin.priority or 0)))


def _first_available(
    plugins: Iterable[BackendPlugin],
    curve: str,
    obstacle: Callable[[BackendPlugin], str | None],
) -> BackendPlugin:
    reasons: list[str] = []
    for plugin in plugins:
        reason = obstacle(plugin) if curve in plugin.curves else f"it does not have {curve}"
        if not reason:
            return plugin
        reasons.append(f"{plugin.name}: {reason}")
    problems = "; ".join(reasons + registry().problems) or "is pfe-framework installed?"
    raise PluginError(f"no backend is available for {curve} ({problems})")


def _obstacle_as_default(plugin: BackendPlugin) -> str | None:
    reason, name = _obstacle(plugin), plugin.name
    if reason or not plugin.caution:
        return reason
    return (
        f"it {plugin.caution}, so it runs only if you choose it, with backend={name!r}, "
        f"--backend {name} or PFE_BACKEND={name}"
    )


def _default_backend(curve: str) -> str:
    ranked = (plugin for plugin in _by_priority() if plugin.priority is not None)
    return _first_available(ranked, curve, _obstacle_as_default).name


@once
def _create(name: str, curve: str, threads: int) -> PairingGroup:
    plugin = registry().backend(name)
    if curve not in plugin.curves:
        raise PluginError(f"the backend {name} has {', '.join(plugin.curves)}, but not {curve}")
    if reason := _obstacle(plugin):
        raise PluginError(f"the backend {name} is not available: {reason}")
    try:
        return plugin.create(CURVES[curve], threads)
    except Error:
        raise
    except Exception as error:
        raise PluginError(f"the backend {name} is broken ({describe(error)})") from error


def is_group(backend: object) -> TypeGuard[PairingGroup]:
    return hasattr(backend, "pair")


def group(
    backend: str | PairingGroup | None = None, curve: str | None = None, threads: int | None = None
) -> PairingGroup:
    """Returns a backend's low-level arithmetic, for building a scheme of your own.

    Args:
        backend: The backend's name. The default is the environment variable `PFE_BACKEND`, or else
            the fastest CPU backend that is available for the curve, but never "py_ecc". A backend
            that you ask for is never replaced by another. A `PairingGroup` of your own is returned
            as it is.
        curve: "bls12-381" (the default) or "bn254".
        threads: The number of threads to use. The default is all cores.

    Raises:
        PluginError: The backend or the curve is unknown or not available.
    """
    if curve is not None and (not isinstance(curve, str) or curve not in CURVES):
        raise PluginError(f"there is no curve {curve!r}; there are {', '.join(CURVES)}")
    if isinstance(backend, str) and backend.lower() in CURVES:
        raise PluginError(f'{backend} is a curve, not a backend; write curve="{backend.lower()}"')
    if is_group(backend):
        if curve not in (None, backend.curve.name):
            raise PluginError(f"{backend!r} is not on {curve}")
        return backend
    curve = BLS12_381.name if curve is None else curve
    if backend is None:
        backend = os.environ.get("PFE_BACKEND") or _default_backend(curve)
    return _create(registry().backend(str(backend)).name, curve, thread_count(threads))


def any_group(curve: str) -> PairingGroup:
    """Returns any available backend's group, for work without secrets."""
    return group(_first_available(_by_priority(), curve, _obstacle).name, curve, 1)


def _lender_of_hashes(borrower: PairingGroup) -> PairingGroup:
    """Returns the first backend that hashes. One that has only G1's hash asks those after it."""
    lenders = [plugin for plugin in _by_priority() if plugin.hashes]
    names = [plugin.name for plugin in lenders]
    if borrower.name in names:
        lenders = lenders[names.index(borrower.name) + 1 :]
    return group(_first_available(lenders, BLS12_381.name, _obstacle).name)


hashing.lender = _lender_of_hashes
