"""The hooks through which every plugin registers, built in or not."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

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
    priority: int | None = None
    """The default backend is the available one with the highest. With None, it must be named."""
    caution: str | None = None
    """A warning for when it is the default: it completes "the backend, which ..."."""
    hashes: bool = False
    """Whether it has a `hash_kernel` of its own, which backends that have none may borrow."""
    peers: Callable[[], Mapping[str, Any]] | None = None
    """Gives other libraries for `pfe bench` to time, as `benchmarks.Peer`s by name."""
    probe: Callable[[], str | None] | None = None
    """Stands in for `obstacle` in listings, if asking that would change the process."""
    most_processes: int | None = None
    """How many processes should use it at once. `pfe conformance` starts no more by default."""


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
    recommended: bool = False
    """Whether it is a good first choice in its family. `pfe schemes` says so."""
    infers_curve: bool = False
    """Whether `create` gets None as the curve if the user named none, and chooses for itself."""


@dataclass(frozen=True)
class CommandPlugin:
    """`pfe NAME`. `command` is a function for Typer, or a `typer.Typer` with several.

    Give it as "module:attribute", and it is imported only when it is run.
    """

    name: str
    summary: str
    command: str | Callable[..., object]
    inspect: str | Callable[..., object] | None = None
    """For a command whose files are in another format than ours. It is given a binary file, and
    returns None, or if it knows the format, the names and values that `pfe inspect` shows."""


@dataclass(frozen=True)
class BenchmarkPlugin:
    """`pfe bench` calls `run` with a `benchmarks.Bench` for each of these schemes and families.

    Give it as "module:attribute", and it is imported only when it is run.
    """

    name: str
    run: str | Callable[[Any], object]
    schemes: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    threaded: bool = True
    """Whether to run it for each number of threads, or for the first alone."""
    note: str | None = None
    """What a reader must know of its figures. It is shown below the table."""
    ratio_note: str | None = None
    """As `note`, shown only if one of its figures has a peer's time beside it."""
    peers_only: bool = False
    """Whether it times only other libraries, so that `--no-peers` leaves it out."""


@dataclass(frozen=True)
class ConformancePlugin:
    """`pfe conformance` runs the pytest tests in `module`, with the suite's fixtures."""

    name: str
    module: str


class Hooks(Protocol):
    """Keep imports that are slow, or that may fail, inside `create`."""

    @_hookspec
    def pfe_register_backends(self) -> Iterable[BackendPlugin]:
        """The plugin's backends."""

    @_hookspec
    def pfe_register_schemes(self) -> Iterable[SchemePlugin]:
        """The plugin's schemes. `functional_scheme` makes one of a construction."""

    @_hookspec
    def pfe_register_commands(self) -> Iterable[CommandPlugin]:
        """The plugin's commands. `pfe_framework.commands` has what they need."""

    @_hookspec
    def pfe_register_benchmarks(self) -> Iterable[BenchmarkPlugin]:
        """The plugin's benchmarks. `pfe_framework.benchmarks` has what they need."""

    @_hookspec
    def pfe_register_conformance(self) -> Iterable[ConformancePlugin]:
        """The plugin's conformance checks."""
