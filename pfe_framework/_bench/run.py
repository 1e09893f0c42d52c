"""Decides which benchmarks fit which schemes, and runs them."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .._core.errors import Error, InputError
from .._core.groups.curves import CURVES
from .._core.registry.backends import backend_info, group
from .._core.registry.discovery import describe, registry, resolve
from .._core.registry.hooks import BenchmarkPlugin
from .._core.registry.schemes import create_scheme, schemes
from .._declared.scheme import DeclaredScheme
from .._functional.scheme import FunctionalScheme
from .._functional.setups import Parameters
from . import measure
from .bench import Bench, time_functional
from .declared import time_example
from .peers import Peer, other_libraries


def _benchmarks_for(name: str, scheme: object) -> list[BenchmarkPlugin]:
    family = registry().scheme(name).family
    plugins = registry().benchmarks.uncontested()
    own = [BenchmarkPlugin("example", time_example)] if isinstance(scheme, DeclaredScheme) else []
    return own + [p for p in plugins if name in p.schemes or family in p.families]


def _has_trial(scheme: object) -> bool:
    return isinstance(scheme, FunctionalScheme) and scheme.has_trial


class Run:
    """One `pfe bench`. A plugin that fails goes into `failures`, and the rest still run."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.figures: list[measure.Figure] = []
        self.failures: list[str] = []
        self.remarks: dict[str, None] = {}
        """The notes of the benchmarks and peers that ran, each once."""
        self._note = note
        self._schemes: dict[str, list[Any]] = {}

    @contextlib.contextmanager
    def _noting_failure(self, about: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            problem = str(error) if isinstance(error, Error) else describe(error)
            self.failures.append(f"{about}: {problem}")

    def choose(
        self, names: Sequence[str], backend: str | None, curve: str | None, threads: Sequence[int]
    ) -> None:
        """Makes the named schemes, each of which must have a benchmark, or else all that work."""

        def make(name: str) -> None:
            self._schemes[name] = [create_scheme(name, backend, curve, t) for t in threads]

        for name in names:
            make(name)
            scheme = self._schemes[name][0]
            if not (_has_trial(scheme) or _benchmarks_for(name, scheme)):
                raise InputError(
                    f"pfe bench does not know the family of {name}, and no plugin has a "
                    "benchmark for it"
                )
        if names:
            return
        found = [info.name for info in schemes() if not curve or curve in info.curves]
        is_backend_named = bool(backend or os.environ.get("PFE_BACKEND"))
        if not found or (is_backend_named and curve in (None, *CURVES)):
            group(backend, curve)  # a wrong curve or backend is not the schemes' fault
        for name in found:
            with self._noting_failure(f"the scheme {name} was not timed"):
                make(name)

    def _peers(self) -> dict[str, Peer]:
        peers: dict[str, Peer] = {}
        for plugin in registry().backends.records.values():
            if plugin.peers and backend_info(plugin).available:
                with self._noting_failure(f"the peers of the backend {plugin.name} were not timed"):
                    peers |= plugin.peers()
        for name, make in other_libraries().items():
            with self._noting_failure(f"the peer {name} was not timed"):
                peers[name] = make()
        return peers

    def time(
        self, lengths: Sequence[int], batches: Sequence[int], seconds: float, with_peers: bool
    ) -> None:
        stopwatch = measure.Stopwatch(seconds, self._peers() if with_peers else {})
        made = itertools.chain.from_iterable(self._schemes.values())
        functional = [scheme for scheme in made if _has_trial(scheme)]
        for scheme, n in itertools.product(functional, lengths):
            if scheme.family.parameters is Parameters:  # a length past a limit fails at once
                scheme.construction.of(scheme.group, Parameters(n))
        for scheme, n, m in itertools.product(functional, lengths, batches):
            self._note(f"Timing {scheme.name}, n={n}, batch={m}, threads={scheme.group.threads}")
            with self._noting_failure(f"the benchmark of {scheme.name} failed"):
                self.figures += time_functional(scheme, n, m, stopwatch)
        for name, by_threads in self._schemes.items():
            for plugin in _benchmarks_for(name, by_threads[0]):
                if plugin.peers_only and not with_peers:
                    continue
                for scheme in by_threads if plugin.threaded else by_threads[:1]:
                    bench = Bench(scheme, tuple(lengths), tuple(batches), with_peers, stopwatch)
                    self._run_plugin(plugin, name, bench)
        for name, peer in stopwatch.peers.items():
            if hasattr(peer, "note") and any(name in figure.peers_ms for figure in self.figures):
                self.remarks[str(peer.note)] = None

    def _run_plugin(self, plugin: BenchmarkPlugin, name: str, bench: Bench) -> None:
        self._note(f"Timing {name}: {plugin.name}")
        with self._noting_failure(f"the benchmark {plugin.name} of {name} failed"):
            # A generator would run nothing, and seem to have succeeded.
            if resolve(plugin.run, "it")(bench) is not None:
                raise InputError("it must report through its bench, and return nothing")
            if not all(isinstance(figure, measure.Figure) for figure in bench.figures):
                raise InputError("it may add only Figures to its bench")
            self.figures += bench.figures
            if plugin.note and bench.figures:
                self.remarks[plugin.note] = None
            if plugin.ratio_note and any(figure.peers_ms for figure in bench.figures):
                self.remarks[plugin.ratio_note] = None
