"""Lists the registered backends, and makes the group that was asked for."""

import itertools
import os
import sys
import traceback
import warnings
from dataclasses import dataclass

from .._algebra.curves import BLS12_381, CURVES
from .._algebra.protocol import PairingGroup
from .._base.errors import Error, PluginError
from .._base.limits import whole_number
from .._base.once import once
from .hooks import PROJECT, BackendPlugin
from .registry import describe, registry

PREFERRED = ("blst", "portable", "py_ecc")
_MOST_THREADS = 1024
_warned: set[str] = set()


@dataclass(frozen=True)
class BackendInfo:
    """A registered backend. `reason` says why it is not available, and is otherwise None."""

    name: str
    summary: str
    curves: tuple[str, ...]
    available: bool
    reason: str | None


def _obstacle(plugin: BackendPlugin) -> str | None:
    try:
        contest = registry().backends.contested.get(plugin.name)
        return contest or (plugin.obstacle() if plugin.obstacle else None)
    except Exception as error:
        return describe(error)


def backends() -> list[BackendInfo]:
    """Every registered backend, whether it can run here or not."""
    plugins = registry().backends.records.values()
    reasons = map(_obstacle, plugins)
    return [
        BackendInfo(p.name, p.summary, tuple(p.curves), reason is None, reason)
        for p, reason in zip(plugins, reasons, strict=True)
    ]


def thread_count(threads: int | None) -> int:
    """What a `threads=` argument stands for: by default, every core that the process may use."""
    if threads is not None:
        return min(whole_number(threads, "threads"), _MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _callers_level() -> int:
    """The stack level of the first frame outside this package, for a warning."""
    names = (
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1))
    )
    return 1 + sum(1 for _ in itertools.takewhile(lambda n: n.startswith(PROJECT), names))


def _default_backend(curve: str) -> str:
    reasons = []
    for name in PREFERRED:
        plugin = registry().backends.records.get(name)
        if plugin is None:
            continue
        if reason := _obstacle(plugin) if curve in plugin.curves else f"it does not have {curve}":
            reasons.append(f"{name}: {reason}")
            continue
        if name == PREFERRED[-1] and curve not in _warned:
            _warned.add(curve)
            warnings.warn(
                f"using the {name} backend, which is far slower than a native one and not "
                f"constant-time ({'; '.join(reasons)})",
                RuntimeWarning,
                stacklevel=_callers_level(),
            )
        return name
    problems = "; ".join(reasons + registry().problems) or "is pfe-framework installed?"
    raise PluginError(f"no backend is available for {curve} ({problems})")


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


def group(
    backend: str | PairingGroup | None = None, curve: str | None = None, threads: int | None = None
) -> PairingGroup:
    """The pairing layer alone.

    The backend is the argument, else `PFE_BACKEND`, else the fastest that is available for the
    curve. One that was asked for is never replaced by another. A group of your own serves too.
    """
    curve = BLS12_381.name if curve is None else curve
    if not isinstance(curve, str) or curve not in CURVES:
        raise PluginError(f"there is no curve {curve!r}; there are {', '.join(CURVES)}")
    if backend is not None and not isinstance(backend, str) and hasattr(backend, "pair"):
        if backend.curve.name != curve:
            raise PluginError(f"{backend!r} is not on {curve}")
        return backend
    if backend is None:
        backend = os.environ.get("PFE_BACKEND") or _default_backend(curve)
    return _create(registry().backend(str(backend)).name, curve, thread_count(threads))
