"""Encrypted search: the server's `Index`, and the owner's `Indexer`."""

from ..._core.registry.hooks import CommandPlugin, FormatPlugin, hookimpl

PFE_INTERFACE = 1
FORMAT = "pfe.index"


@hookimpl
def pfe_register_formats() -> list[FormatPlugin]:
    reader = f"{__name__}.files:SearchFormat"
    return [FormatPlugin(FORMAT, reader, lambda kind: "see pfe index --help")]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Search encrypted vectors on an untrusted server."
    commands = f"{__name__}.commands"
    return [CommandPlugin("index", summary, f"{commands}.server:app", f"{commands}.facts:describe")]
