"""Collects the checks that plugins bring, as if their modules were part of the suite."""

import importlib
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

import pytest

from pfe_framework.plugin import ConformancePlugin, conformance_plugins


def _import(plugin: ConformancePlugin) -> ModuleType:
    if plugin.module not in sys.modules:
        pytest.register_assert_rewrite(plugin.module)
    return importlib.import_module(plugin.module)


class PluginChecks(pytest.Module):
    """One plugin's module. It keeps the suite's path, so that the suite's hooks apply to it."""

    def __init__(self, *, plugin: ConformancePlugin, **options: Any) -> None:
        super().__init__(**options)
        self.plugin, self.name = plugin, plugin.name

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        about = f"the checks {self.plugin.name} ({self.plugin.module})"
        try:
            self.obj = _import(self.plugin)
        except (Exception, SystemExit) as error:
            problem = f"{type(error).__name__}: {error}"
            raise self.CollectError(f"{about} failed to load ({problem})") from error
        marks = getattr(self.obj, "pytestmark", [])  # which pytest reads only of its own imports
        for mark in marks if isinstance(marks, list) else [marks]:
            self.add_marker(mark)
        found = list(super().collect())
        if not found:
            raise self.CollectError(f"{about} have no test; a test's name starts with test_")
        return found


class AllPluginChecks(pytest.File):
    def collect(self) -> Iterable[PluginChecks]:
        for plugin in conformance_plugins():
            nodeid = f"{self.nodeid}::{plugin.name}"
            yield PluginChecks.from_parent(self, path=self.path, nodeid=nodeid, plugin=plugin)
