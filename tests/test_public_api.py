"""Public names, signatures and options are supported for good. `public_api.txt` pins them.

A line may be added, with `python tests/test_public_api.py`. None may be changed or removed, but to
give it a further optional parameter.
"""

import dataclasses
import inspect
from importlib.resources import files
from pathlib import Path

import typer

import pfe_framework
from pfe_framework import benchmarks, dask, plugin, stream
from pfe_framework import commands as toolkit
from pfe_framework._cli import app

PINNED = Path(__file__).with_name("public_api.txt")


def signature(function):
    """Names, order and defaults, without annotations."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))


def members(name, cls):
    fields = (
        [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    ours = [base for base in cls.__mro__ if base.__module__.startswith("pfe_")]
    for member in sorted({*fields, *(m for base in ours for m in vars(base))}):
        if not member.startswith("_"):
            value = getattr(cls, member, None)
            yield f"{name}.{member}{signature(value) if callable(value) else ''}"


def describe(name, value):
    if inspect.isfunction(value):
        yield name + signature(value)
    elif inspect.isclass(value) and value.__module__.startswith("pfe_"):
        made_by_users = inspect.isfunction(vars(value).get("__init__"))
        made_by_users = made_by_users and "_" not in (
            p[0] for p in inspect.signature(value).parameters
        )
        is_protocol = getattr(value, "_is_protocol", False)
        yield name + (signature(value) if made_by_users and not is_protocol else "")
        yield from members(name, value)
    else:
        yield name


def commands(name, command):
    for parameter in command.params:
        spellings = "|".join([*parameter.opts, *parameter.secondary_opts])
        yield f"{name} {spellings}" + ("" if parameter.required else f" = {parameter.default!r}")
    yield name
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def surface():
    for module in (pfe_framework, plugin, dask, stream, toolkit, benchmarks):
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    swe, ecies = pfe_framework.scheme("swe"), pfe_framework.scheme("ecies")
    signer, key = swe.keygen(), ecies.keygen()
    locked = swe.encrypt([signer.public_key], b"", tag=b"", threshold=1)
    for obj in (signer, signer.public_key, swe.sign(signer, b""), locked, key, key.public_key):
        yield from members(f"{obj.scheme} {obj.kind}", type(obj))
    yield from commands("pfe", typer.main.get_command(app))


def test_the_public_surface_is_as_pinned():
    assert list(surface()) == PINNED.read_text().splitlines()


def test_types_ship():
    for package in ("pfe_framework", "pfe_backends", "pfe_schemes", "pfe_conformance"):
        assert files(package).joinpath("py.typed").is_file()


if __name__ == "__main__":
    PINNED.write_text("".join(line + "\n" for line in surface()))
