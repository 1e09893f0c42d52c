"""`pfe demo`, which has the options of all plugins' demos, and runs one of them."""

import inspect
from collections.abc import Callable
from typing import Any

from .._core.errors import InputError, PluginError
from .._core.registry.discovery import registry, resolve
from .._core.registry.hooks import DemoPlugin
from .common import note

SUMMARY = "Run a short demonstration."


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _chosen(plugins: list[DemoPlugin], given: dict[str, Any]) -> DemoPlugin:
    """Returns the demo whose own option is given, or else the default one."""
    asked_for = [plugin for plugin in plugins if given.get(plugin.name)]
    defaults = [plugin for plugin in plugins if plugin.is_default]
    if not asked_for and not defaults:
        raise PluginError("no installed plugin has a default demo; see pfe demo --help")
    return (asked_for or defaults)[0]


def build_demo() -> Callable[..., None]:
    """Returns the Typer function."""
    plugins, runs = [], {}
    for plugin in sorted(registry().demos.uncontested(), key=lambda one: not one.is_default):
        try:
            runs[plugin.name] = resolve(plugin.run, f"the demo {plugin.name}")
            plugins.append(plugin)
        except PluginError as error:
            note(f"warning: {error}")
    takes = {name: inspect.signature(run, eval_str=True).parameters for name, run in runs.items()}
    options = {name: option for own in takes.values() for name, option in own.items()}

    def demo(**given: Any) -> None:
        name = _chosen(plugins, given).name
        for other, option in options.items():
            if other not in takes[name] and given[other] != option.default:
                chosen = _flag(name) if name in options else "the default"
                raise InputError(f"{_flag(other)} and {chosen} are for two different demos")
        runs[name](**{option: given[option] for option in takes[name]})

    parameters = [option.replace(kind=option.KEYWORD_ONLY) for option in options.values()]
    vars(demo)["__signature__"] = inspect.Signature(parameters)
    demo.__annotations__ = {option.name: option.annotation for option in parameters}
    descriptions = (inspect.getdoc(run) or "" for run in runs.values())
    demo.__doc__ = "\n\n".join([SUMMARY, *descriptions])
    return demo
