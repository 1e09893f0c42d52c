"""Public names, signatures and options are supported for good. `public_api.txt` pins them.

The file only grows: `python tests/test_public_api.py` appends what is new. When a function gains an
optional parameter it gets a second line, and its first still holds.
"""

import dataclasses
import inspect
from importlib.resources import files
from pathlib import Path

import pytest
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
    yield from members(
        "timelock round", type(pfe_framework.scheme("timelock").round_at("2030-01-01T00:00Z"))
    )
    yield from commands("pfe", typer.main.get_command(app))


def parameters(line):
    """Those that may go by position, and those that may not."""
    positional, _, named = line.partition("(")[2].removesuffix(")").partition("*, ")
    return [[part for part in text.split(", ") if part] for text in (positional, named)]


def extends(new, old):
    """Whether it is the same function, with further optional parameters at most."""
    if old.startswith("pfe "):  # an option that was required may get a default
        return new == old or new.startswith(f"{old} = ")
    if "(" not in old or not new.startswith(old.partition("(")[0] + "("):
        return new == old
    (positional, named), (old_positional, old_named) = parameters(new), parameters(old)
    added = [*positional[len(old_positional) :], *({*named} - {*old_named})]
    kept = positional[: len(old_positional)] == old_positional and {*old_named} <= {*named}
    return kept and all("=" in parameter or parameter.startswith("**") for parameter in added)


def test_all_that_is_pinned_still_holds():
    current = set(surface())
    changed = set(PINNED.read_text().splitlines()) - current
    assert [old for old in changed if not any(extends(new, old) for new in current)] == []


def test_all_that_is_public_is_pinned():
    assert set(surface()) - set(PINNED.read_text().splitlines()) == set()


@pytest.mark.parametrize(
    ("new", "holds"),
    [
        ("f(a, b=1, d=3, *, e=4, c=2)", True),
        ("f(a, d=3, b=1, *, c=2)", False),
        ("f(a, b=1, *, c=2, d)", False),
        ("f(a, b=2, *, c=2)", False),
        ("f(a, *, b=1, c=2)", False),
        ("f(a, b=1)", False),
        ("ff(a, b=1, *, c=2)", False),
    ],
)
def test_only_a_further_optional_parameter_is_no_break(new, holds):
    assert extends(new, "f(a, b=1, *, c=2)") == holds


def test_types_ship():
    for package in ("pfe_framework", "pfe_backends", "pfe_schemes", "pfe_conformance"):
        assert files(package).joinpath("py.typed").is_file()


if __name__ == "__main__":
    lines = dict.fromkeys([*PINNED.read_text().splitlines(), *surface()])
    PINNED.write_text("".join(line + "\n" for line in lines))
