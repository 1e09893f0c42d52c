"""The hooks through which every plugin registers, built in or not."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import pluggy

from ..groups.curves import Curve
from ..groups.protocol import PairingGroup
from ..protocols import Scheme

PROJECT = "pfe_framework"
INTERFACE = 1
"""A plugin's module sets `PFE_INTERFACE` to the version that it was written for."""

hookimpl = pluggy.HookimplMarker(PROJECT)
"""The decorator that marks a plugin's `pfe_register_...` functions."""
_hookspec = pluggy.HookspecMarker(PROJECT)


@dataclass(frozen=True)
class BackendPlugin:
    """Registers a backend. Return a list of these from `pfe_register_backends`."""

    name: str
    """The name that `backend=` takes."""
    summary: str
    """One line for `pfe backends`."""
    curves: tuple[str, ...]
    """The names of the curves that the backend supports."""
    create: Callable[[Curve, int], PairingGroup]
    """`create(curve, threads)` makes the group."""
    obstacle: Callable[[], str | None] | None = None
    """Returns the reason why the backend cannot run here, or None if it can."""
    priority: int | None = None
    """The available backend with the highest is the default. With None, users must name it."""
    caution: str | None = None
    """Why it is never the default, such as "is not constant-time". Users must then name it."""
    hashes: bool = False
    """Whether it has its own `hash_kernel` or `hash_g2_kernel`, which others may borrow."""
    peers: Callable[[], Mapping[str, Any]] | None = None
    """Gives other libraries for `pfe bench` to time, as `benchmarks.Peer`s by name."""
    probe: Callable[[], str | None] | None = None
    """Replaces `obstacle` in listings, if calling that has side effects such as starting a GPU."""
    most_processes: int | None = None
    """How many processes should use it at once. `pfe conformance` starts no more by default."""


@dataclass(frozen=True)
class SchemePlugin:
    """Registers a scheme. Return a list of these from `pfe_register_schemes`."""

    name: str
    """The name that `pfe.scheme` takes."""
    family: str
    """The kind of scheme, such as "inner-product"."""
    summary: str
    """One line for `pfe schemes`."""
    curves: tuple[str, ...]
    """The names of the curves that the scheme runs on. The first is the default."""
    create: Callable[..., Scheme]
    """`create(curve, get_group, **options)` makes the scheme.

    `get_group()` returns the `PairingGroup` that the user chose, for a scheme that needs one.
    """
    recommended: bool = False
    """Whether it is a good first choice in its family. `pfe schemes` says so."""
    infers_curve: bool = False
    """Whether `create` gets None as the curve if the user named none, and chooses for itself."""


@dataclass(frozen=True)
class CommandPlugin:
    """Registers a command, `pfe NAME`. Return a list of these from `pfe_register_commands`."""

    name: str
    """The word after `pfe`."""
    summary: str
    """One line for `pfe --help`."""
    command: str | Callable[..., object]
    """A Typer function, or a `typer.Typer` with several.

    Give it as "module:attribute" to have it imported only when it runs.
    """
    inspect: str | Callable[..., object] | None = None
    """Recognises the command's files, if they are not in the pfe format.

    It is called with a binary file. If it knows the format, it returns the (name, value) pairs that
    `pfe inspect` shows, and otherwise None.
    """


@dataclass(frozen=True)
class BenchmarkPlugin:
    """Registers a benchmark. Return a list of these from `pfe_register_benchmarks`."""

    name: str
    """The benchmark's name."""
    run: str | Callable[[Any], object]
    """The function that `pfe bench` calls with a `benchmarks.Bench`, once for each scheme.

    Give it as "module:attribute" to have it imported only when it runs.
    """
    schemes: tuple[str, ...] = ()
    """The names of the schemes to run it for."""
    families: tuple[str, ...] = ()
    """The families for all of whose schemes to run it."""
    threaded: bool = True
    """Whether to run it for each number of threads, or for the first alone."""
    note: str | None = None
    """What a reader must know of its figures. It is shown below the table."""
    ratio_note: str | None = None
    """A second note, shown only if one of its figures has a peer's time beside it."""
    peers_only: bool = False
    """Whether it times only other libraries, so that `--no-peers` leaves it out."""


@dataclass(frozen=True)
class ConformancePlugin:
    """Registers tests for `pfe conformance`. Return these from `pfe_register_conformance`."""

    name: str
    """The name of this set of tests."""
    module: str
    """The name of a module of pytest tests, which may use the suite's fixtures."""


@dataclass(frozen=True)
class FormatPlugin:
    """Registers pfe files that belong to no scheme. Return these from `pfe_register_formats`."""

    name: str
    """What the files have as their `scheme`."""
    create: str | Callable[[str, str | None, int | None], Scheme]
    """`create(curve, backend, threads)` makes the object whose `restore` reads the files.

    Give it as "module:attribute" to have it imported only when a file is read.
    """
    hint: Callable[[str], str] | None = None
    """Says where a file of this kind belongs, to a user who gave it to the wrong command."""
    models: str | None = None
    """The "module:attribute" that serves `--model` and `--encoder`. It is not for other plugins."""


@dataclass(frozen=True)
class DemoPlugin:
    """Registers a demo for `pfe demo`. Return a list of these from `pfe_register_demos`."""

    name: str
    """The demo's name. Unless it is the default, its option of this name chooses it."""
    run: str | Callable[..., object]
    """A Typer function whose options all have defaults, or its "module:attribute"."""
    is_default: bool = False
    """Whether it runs if no other demo is chosen."""


class Hooks(Protocol):
    """What a plugin may register. Keep imports that are slow, or may fail, inside `create`."""

    @_hookspec
    def pfe_register_backends(self) -> Iterable[BackendPlugin]:
        """Returns the plugin's backends."""

    @_hookspec
    def pfe_register_schemes(self) -> Iterable[SchemePlugin]:
        """Returns the plugin's schemes. `functional_scheme` makes one of a construction."""

    @_hookspec
    def pfe_register_commands(self) -> Iterable[CommandPlugin]:
        """Returns the plugin's commands. `pfe_framework.commands` has what they need."""

    @_hookspec
    def pfe_register_benchmarks(self) -> Iterable[BenchmarkPlugin]:
        """Returns the plugin's benchmarks. `pfe_framework.benchmarks` has what they need."""

    @_hookspec
    def pfe_register_conformance(self) -> Iterable[ConformancePlugin]:
        """Returns the plugin's conformance checks."""

    @_hookspec
    def pfe_register_formats(self) -> Iterable[FormatPlugin]:
        """Returns the plugin's kinds of file that belong to no scheme."""

    @_hookspec
    def pfe_register_demos(self) -> Iterable[DemoPlugin]:
        """Returns the plugin's demos."""
