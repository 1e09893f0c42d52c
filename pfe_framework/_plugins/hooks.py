"""The hooks through which every backend and scheme registers, built in or not."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import pluggy

from .._algebra.curves import Curve
from .._algebra.protocol import PairingGroup
from .protocol import Scheme

PROJECT = "pfe_framework"
INTERFACE = 1
"""A plugin's module sets `PFE_INTERFACE` to the version that it was written for."""

hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@dataclass(frozen=True)
class BackendPlugin:
    """`create(curve, threads)` makes the group. `obstacle()` says why it cannot, if it cannot."""

    name: str
    summary: str
    curves: tuple[str, ...]
    create: Callable[[Curve, int], PairingGroup]
    obstacle: Callable[[], str | None] | None = None


@dataclass(frozen=True)
class SchemePlugin:
    """`create(curve, get_group, **options)` makes the scheme. The first curve is the default.

    `get_group()` gives the `PairingGroup` that the user chose, for a scheme that needs one.
    """

    name: str
    family: str
    summary: str
    curves: tuple[str, ...]
    create: Callable[..., Scheme]


class Hooks(Protocol):
    """Keep imports that are slow, or that may fail, inside `create`."""

    @_hookspec
    def pfe_register_backends(self) -> Iterable[BackendPlugin]:
        """The plugin's backends."""

    @_hookspec
    def pfe_register_schemes(self) -> Iterable[SchemePlugin]:
        """The plugin's schemes. `functional_scheme` makes one of a construction."""
