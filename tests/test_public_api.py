"""`public_names.txt` lists the public names and options, so that none comes or goes by accident.

`python tests/test_public_api.py` writes it anew. A lost name needs a line in the changelog.
"""

import importlib
import pkgutil
from importlib.resources import files
from pathlib import Path

import typer

import pfe_framework as pfe
from pfe_framework._cli import app

SNAPSHOT = Path(__file__).with_name("public_names.txt")


def exports():
    public = (m.name for m in pkgutil.iter_modules(pfe.__path__) if not m.name.startswith("_"))
    for module in (pfe, *(importlib.import_module(f"pfe_framework.{name}") for name in public)):
        names = [name for name in module.__all__ if hasattr(module, name)]
        yield " ".join([f"{module.__name__}:", *sorted(names)])


def options(name, command):
    words = (word for option in command.params for word in (*option.opts, *option.secondary_opts))
    yield " ".join([f"{name}:", *words])
    for word in sorted(getattr(command, "commands", ())):
        yield from options(f"{name} {word}", command.commands[word])


def current():
    return [*exports(), *options("pfe", typer.main.get_command(app))]


def test_the_public_names_are_those_of_the_snapshot():
    assert current() == SNAPSHOT.read_text().splitlines()


def test_types_ship():
    for package in ("pfe_framework", "pfe_backends", "pfe_schemes", "pfe_conformance"):
        assert files(package).joinpath("py.typed").is_file()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in current()))
