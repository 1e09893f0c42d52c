"""Adds plugins' commands to `pfe`. Each is imported when it is run, and not before."""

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


def _build(plugin: CommandPlugin) -> Any:
    about = f"the command {plugin.name}"
    target = resolve(plugin.command, about)
    holder = typer.Typer(rich_markup_mode=None)
    try:
        if isinstance(target, typer.Typer):
            holder.add_typer(target, name=plugin.name)
        else:
            holder.command(plugin.name)(target)
        command = typer.main.get_group(holder).commands[plugin.name]
    except Exception as error:
        raise PluginError(f"{about} is broken ({describe(error)})") from error
    command.help = command.help or plugin.summary
    return command


class _Commands(Mapping[str, Any]):
    """The core's commands, and then the plugins'. The core keeps its names."""

    def __init__(self, own: Mapping[str, Any]) -> None:
        self.own = own

    @override
    def __getitem__(self, name: str) -> Any:
        if name in self.own:
            return self.own[name]
        if name == "demo":
            return _build(CommandPlugin(name, demo.SUMMARY, demo.build_demo()))
        if name not in registry().commands.records:
            raise KeyError(name)
        return _build(registry().commands.find(name))

    @override
    def __iter__(self) -> Iterator[str]:
        return iter({**self.own, "demo": None, **registry().commands.records})

    @override
    def __len__(self) -> int:
        return sum(1 for _ in self)


class WithPlugins(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._all = _Commands(self.commands)
        self.commands = cast(Any, self._all)

    def _warn(self) -> None:
        warn_of_plugins()
        for name in registry().commands.records:
            if name in (*self._all.own, "demo"):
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
        listed = {**self._all.own, "demo": TyperCommand("demo", help=demo.SUMMARY)}
        for name, plugin in registry().commands.records.items():
            listed.setdefault(name, TyperCommand(name, help=printable(plugin.summary)))
        TyperGroup(commands=listed).format_commands(ctx, formatter)
        self._warn()
