"""MkDocs hooks that keep the reference pages in step with the code."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from mkdocs.exceptions import PluginError

from pfe_framework._cli import app

SUBMODULES = "stream", "dask", "plugin", "commands", "benchmarks"
MODULES = "pfe_framework", *(f"pfe_framework.{name}" for name in SUBMODULES)


def help_sections(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    """The help of a command, and then that of each command under it."""
    settings = command.context_settings | {"terminal_width": 80}
    context = command.context_class(command, parent, name, **settings)
    level = "#" * max(2, len(context.command_path.split()))
    yield f"{level} {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for word, inner in getattr(command, "commands", {}).items():
        yield from help_sections(inner, word, context)


def on_page_markdown(markdown: str, **_: Any) -> str:
    before, mark, after = markdown.partition("<!-- the help of every command -->")
    sections = help_sections(typer.main.get_command(app), "pfe") if mark else ()
    return before + "\n".join(sections) + after


def on_post_build(config: Any) -> None:
    """Fails the build if a public name is on none of the pages."""
    pages = (page.read_text("utf-8") for page in Path(config.site_dir).rglob("*.html"))
    anchors = {anchor for page in pages for anchor in re.findall(r' id="(pfe_[\w.]+)"', page)}
    names = {f"{m}.{name}" for m in MODULES for name in importlib.import_module(m).__all__}
    if missing := sorted(names - anchors):
        raise PluginError(f"the reference lacks {', '.join(missing)}")
