"""The commands of `pfe`: its own, and the plugins'. Each is imported only when it is run."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Any, cast

import typer
from typer.core import TyperCommand, TyperGroup
from typing_extensions import override

from .._core.errors import PluginError
from .._core.printable import printable
from .._core.registry.discovery import describe, registry, resolve
from .._core.registry.hooks import CommandPlugin
from . import demo
from .common import note, warn_of_plugins

# Each is a function of its name, in this module of the package.
_OWN = {
    "setup": "setup",
    "keygen": "keygen",
    "encrypt": "encrypt",
    "decrypt": "decrypt",
    "inspect": "inspect",
    "schemes": "listing",
    "backends": "listing",
    "bench": "bench",
    "conformance": "conformance",
    "known-answers": "known_answers",
}


def _as_command(name: str, target: Any) -> Any:
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(target, typer.Typer):
        holder.add_typer(target, name=name)
    else:
        holder.command(name)(target)
    return typer.main.get_group(holder).commands[name]


def _own(name: str) -> Any:
    module = importlib.import_module(f".{_OWN[name]}", __package__)
    return _as_command(name, getattr(module, name.replace("-", "_")))


def _build(plugin: CommandPlugin) -> Any:
    about = f"the command {plugin.name}"
    target = resolve(plugin.command, about)
    try:
        command = _as_command(plugin.name, target)
    except Exception as error:
        raise PluginError(f"{about} is broken ({describe(error)})") from error
    command.help = command.help or plugin.summary
    return command


class _Commands(Mapping[str, Any]):
    """The core's commands, and then the plugins'. The core keeps its names."""

    @override
    def __getitem__(self, name: str) -> Any:
        if name in _OWN:
            return _own(name)
        if name == "demo":
            return _build(CommandPlugin(name, demo.SUMMARY, demo.build_demo()))
        if name not in registry().commands.records:
            raise KeyError(name)
        return _build(registry().commands.find(name))

    @override
    def __iter__(self) -> Iterator[str]:
        return iter({**_OWN, "demo": None, **registry().commands.records})

    @override
    def __len__(self) -> int:
        return sum(1 for _ in self)


class LazyCommands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._all = _Commands()
        self.commands = cast(Any, self._all)

    def _warn(self) -> None:
        warn_of_plugins()
        for name in registry().commands.records:
            if name in (*_OWN, "demo"):
                note(f"warning: a plugin's command {name} is left out, since pfe has its own")

    @override
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command = self._all.get(cmd_name)
        if command is None:
            self._warn()  # it may be that of a plugin that failed
        return command

    @override
    def list_commands(self, ctx: Any) -> list[str]:
        return list(self._all)

    @override
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        listed = {name: _own(name) for name in _OWN}
        listed["demo"] = TyperCommand("demo", help=demo.SUMMARY)
        for name, plugin in registry().commands.records.items():
            listed.setdefault(name, TyperCommand(name, help=printable(plugin.summary)))
        TyperGroup(commands=listed).format_commands(ctx, formatter)
        self._warn()
