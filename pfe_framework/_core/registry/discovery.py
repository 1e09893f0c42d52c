"""Finds plugins by entry point, on first use. A broken one never takes the others down."""

import pkgutil
from collections.abc import Callable, Iterable
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

import pluggy

from ..errors import PluginError
from ..once import once
from .hooks import (
    INTERFACE,
    PROJECT,
    BackendPlugin,
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    DemoPlugin,
    FormatPlugin,
    Hooks,
    SchemePlugin,
)
from .record_checks import AnyRecord, flaw_of

Record = TypeVar("Record", bound=AnyRecord)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def resolve(target: str | Callable[..., object], about: str) -> Any:
    """Returns what a plugin gave, or named as "module:attribute"."""
    try:
        return pkgutil.resolve_name(target) if isinstance(target, str) else target
    except (Exception, SystemExit) as error:
        raise PluginError(f"{about} failed to load ({describe(error)})") from error


def _is_built_in(point: EntryPoint) -> bool:
    return point.dist is not None and point.dist.name.replace("-", "_") == PROJECT


class _Shelf(Generic[Record]):
    """The records of one sort, by name. A built-in one keeps its name against any other."""

    def __init__(self, sort: str, cls: type[Record], hook: str) -> None:
        self.sort, self.hook = sort, hook
        self._cls: type[Record] = cls
        self.records: dict[str, Record] = {}
        self.contested: dict[str, str] = {}
        self._sources: dict[str, EntryPoint] = {}

    def checked(self, given: Iterable[Iterable[Record]]) -> list[Record]:
        """Checks and returns the records that a plugin's hook gave."""
        records = [record for some in given for record in some]
        for record in records:
            if not isinstance(record, self._cls):
                raise PluginError(f"its hook {self.hook} must give {self._cls.__name__}s")
            if flaw := flaw_of(record):
                raise PluginError(f"its {self.sort} {record.name!r} {flaw}")
        return records

    def add(self, record: Record, point: EntryPoint) -> str | None:
        """Adds a record, or returns why its name is taken."""
        first = self._sources.get(record.name)
        if first is None:
            self.records[record.name], self._sources[record.name] = record, point
            return None
        problem = f"it repeats the {self.sort} name {record.name!r}, of {first.value}"
        if not _is_built_in(first):
            self.contested[record.name] = (
                f"both {first.value} and {point.value} register it; uninstall one of them"
            )
        return problem

    def find(self, name: str, problems: Iterable[str] = ()) -> Record:
        if not isinstance(name, str) or name not in self.records:
            known = ", ".join(self.records) or "none; is pfe-framework installed?"
            notes = "".join(f". Note {problem}" for problem in problems)
            raise PluginError(f"there is no {self.sort} {name!r}; there are {known}{notes}")
        if name in self.contested:
            raise PluginError(f"the {self.sort} {name} is ambiguous: {self.contested[name]}")
        return self.records[name]

    def uncontested(self) -> list[Record]:
        return [record for name, record in self.records.items() if name not in self.contested]


class Registry:
    """What these entry points register, and the problems of those that failed."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.backends = _Shelf("backend", BackendPlugin, "pfe_register_backends")
        self.schemes = _Shelf("scheme", SchemePlugin, "pfe_register_schemes")
        self.commands = _Shelf("command", CommandPlugin, "pfe_register_commands")
        self.benchmarks = _Shelf("benchmark", BenchmarkPlugin, "pfe_register_benchmarks")
        self.conformance = _Shelf("conformance", ConformancePlugin, "pfe_register_conformance")
        self.formats = _Shelf("format", FormatPlugin, "pfe_register_formats")
        self.demos = _Shelf("demo", DemoPlugin, "pfe_register_demos")
        self.problems: list[str] = []
        # One by one, since pluggy's own loader stops at the first plugin that fails.
        for point in sorted(points, key=lambda p: (not _is_built_in(p), p.name, p.value)):
            try:
                problems = self._load(point)
            except PluginError as error:
                problems = [str(error)]
            except (Exception, SystemExit) as error:
                problems = [f"it failed to load ({describe(error)})"]
            self.problems += [f"plugin {point.name} ({point.value}): {p}" for p in problems if p]

    def _load(self, point: EntryPoint) -> list[str | None]:
        plugin = point.load()
        if (version := getattr(plugin, "PFE_INTERFACE", None)) != INTERFACE:
            raise PluginError(
                f"its PFE_INTERFACE is {version!r}, and this release has interface {INTERFACE}"
            )
        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(Hooks)
        manager.register(plugin)
        manager.check_pending()
        shelves = [value for value in vars(self).values() if isinstance(value, _Shelf)]
        # All are checked before any is added, so that a plugin is there whole or not at all.
        given = [
            (shelf, record)
            for shelf in shelves
            for record in shelf.checked(getattr(manager.hook, shelf.hook)())
        ]
        if not given:
            raise PluginError("it registers nothing; mark its hooks with @hookimpl")
        return [shelf.add(record, point) for shelf, record in given]

    def backend(self, name: str) -> BackendPlugin:
        return self.backends.find(name, self.problems)

    def scheme(self, name: str) -> SchemePlugin:
        return self.schemes.find(name, self.problems)


@once
def registry() -> Registry:
    return Registry(entry_points(group=PROJECT))


def conformance_plugins() -> list[ConformancePlugin]:
    """Returns the conformance checks that plugins have registered."""
    return registry().conformance.uncontested()


def plugin_problems() -> list[str]:
    """Returns which plugins failed to load or repeat a name, and why."""
    return list(registry().problems)
