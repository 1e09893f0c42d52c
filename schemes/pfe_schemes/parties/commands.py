"""How the commands of these schemes read and write their files, and tell what is in them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pfe_framework import MismatchError, dumps
from pfe_framework.commands import load, new_passphrase, note, open_output
from pfe_framework.plugin import Stored


def load_own(name: str, path: Path, kind: str, *kinds: str, **place: Any) -> tuple[Any, Any]:
    """Returns a file's scheme and object, and refuses a file of any scheme but the named one."""
    scheme, obj = load(path, kind, *kinds, **place)
    if scheme.name != name:
        raise MismatchError(f"{path} is a file of {scheme.name}, and not of {name}")
    return scheme, obj


def write_made(make: Callable[[], Stored], output: Path, protect: bool, force: bool) -> None:
    """Writes what `make` returns. That uses up a scope, so all that may fail comes first."""
    with open_output(output, secret=True, force=force) as file:
        passphrase = new_passphrase(output) if protect else None
        file.write(dumps(make(), passphrase=passphrase))


def notes(lines: Iterable[str], quiet: bool) -> None:
    """Prints the lines on standard error. With `quiet`, it prints only the warnings."""
    for line in lines:
        if not quiet or line.startswith("warning: "):
            note(line)
