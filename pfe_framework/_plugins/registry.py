"""Finds plugins by entry point, on first use. A broken one never takes the others down."""

from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

import pluggy

from .._base.errors import PluginError
from .._base.once import once
from .hooks import INTERFACE, PROJECT, BackendPlugin, Hooks, SchemePlugin

Record = TypeVar("Record", BackendPlugin, SchemePlugin)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _is_built_in(point: EntryPoint) -> bool:
    return point.dist is not None and point.dist.name.replace("-", "_") == PROJECT


class _Shelf(Generic[Record]):
    """The records of one sort, by name. A built-in one keeps its name against any other."""

    def __init__(self, sort: str) -> None:
        self.sort = sort
        self.records: dict[str, Record] = {}
        self.contested: dict[str, str] = {}
        self._sources: dict[str, EntryPoint] = {}

    def add(self, record: Record, point: EntryPoint) -> str | None:
        """Returns the problem, if there is one."""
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


class Registry:
    """The backends and schemes of these entry points, and the problems of those that failed."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.backends = _Shelf[BackendPlugin]("backend")
        self.schemes = _Shelf[SchemePlugin]("scheme")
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
        backends = [record for some in manager.hook.pfe_register_backends() for record in some]
        schemes = [record for some in manager.hook.pfe_register_schemes() for record in some]
        for records, cls in ((backends, BackendPlugin), (schemes, SchemePlugin)):
            for record in records:
                if not (isinstance(record, cls) and isinstance(record.name, str) and record.curves):
                    raise PluginError(f"its hook must give {cls.__name__}s, with names and curves")
        if not backends and not schemes:
            raise PluginError("it registers nothing; mark its hooks with @hookimpl")
        return [
            *(self.backends.add(record, point) for record in backends),
            *(self.schemes.add(record, point) for record in schemes),
        ]

    def _find(self, shelf: _Shelf[Record], name: str) -> Record:
        if not isinstance(name, str) or name not in shelf.records:
            known = ", ".join(shelf.records) or "none; is pfe-framework installed?"
            notes = "".join(f". Note {problem}" for problem in self.problems)
            raise PluginError(f"there is no {shelf.sort} {name!r}; there are {known}{notes}")
        if name in shelf.contested:
            raise PluginError(f"the {shelf.sort} {name} is ambiguous: {shelf.contested[name]}")
        return shelf.records[name]

    def backend(self, name: str) -> BackendPlugin:
        return self._find(self.backends, name)

    def scheme(self, name: str) -> SchemePlugin:
        return self._find(self.schemes, name)


@once
def registry() -> Registry:
    return Registry(entry_points(group=PROJECT))
