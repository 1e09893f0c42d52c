"""Checks what a plugin registers, so that a mistake shows at once and with the plugin's name."""

import re

from .hooks import (
    BackendPlugin,
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    DemoPlugin,
    FormatPlugin,
    SchemePlugin,
)

AnyRecord = (
    BackendPlugin
    | SchemePlugin
    | CommandPlugin
    | BenchmarkPlugin
    | ConformancePlugin
    | FormatPlugin
    | DemoPlugin
)

_WORD = re.compile(r"\w[\w.-]*")


def _are_names(names: object) -> bool:
    return isinstance(names, tuple | list) and all(isinstance(name, str) for name in names)


def _is_target(target: object) -> bool:
    return isinstance(target, str) or callable(target)


def flaw_of(record: AnyRecord) -> str | None:
    """Returns what is wrong with a record, if anything is."""
    if isinstance(record, BackendPlugin) and not all(
        isinstance(number, int | None) for number in (record.priority, record.most_processes)
    ):
        return "needs whole numbers or None as its priority and most_processes"
    if isinstance(record, BackendPlugin | SchemePlugin):
        return None if isinstance(record.name, str) and record.curves else "needs a name and curves"
    if not (isinstance(record.name, str) and _WORD.fullmatch(record.name)):
        return "needs one word as its name"
    if isinstance(record, CommandPlugin):
        good = isinstance(record.summary, str) and _is_target(record.command)
        good = good and (record.inspect is None or _is_target(record.inspect))
        return None if good else 'needs a summary, and a function or a "module:attribute"'
    if isinstance(record, ConformancePlugin):
        return None if isinstance(record.module, str) else "needs the name of a module"
    if not _is_target(record.create if isinstance(record, FormatPlugin) else record.run):
        return 'needs a function or a "module:attribute"'
    if isinstance(record, BenchmarkPlugin):
        lists = record.schemes, record.families
        good = all(map(_are_names, lists)) and any(lists)
        return None if good else "needs a tuple of schemes or of families"
    return None
