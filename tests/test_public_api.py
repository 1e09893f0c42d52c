"""`public_api.txt` pins the public names, signatures and options, so that none changes by accident.

`python tests/test_public_api.py` writes it anew. If a line that it loses is a break, the changelog
needs the upgrade step.
"""

from importlib.resources import files
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework._cli import app
from public_surface import surface

PINNED = Path(__file__).with_name("public_api.txt")


def parameters(line):
    """Those that may go by position, and those that may not."""
    positional, _, named = line.partition("(")[2].removesuffix(")").partition("*, ")
    return [[part for part in text.split(", ") if part] for text in (positional, named)]


def extends(new, old):
    """Whether it is the same function or command, with further optional parameters at most."""
    if " takes, in order:" in old:
        return f"{new} ".startswith(f"{old} ")
    if " needs at most:" in old:
        (command, _, needed), (same, _, allowed) = new.partition(":"), old.partition(":")
        return command == same and {*needed.split()} <= {*allowed.split()}
    if old.startswith("pfe "):  # an option that was required may get a default
        return new == old or new.startswith(f"{old} = ")
    if "(" not in old or not new.startswith(old.partition("(")[0] + "("):
        return new == old
    (positional, named), (old_positional, old_named) = parameters(new), parameters(old)
    added = [*positional[len(old_positional) :], *({*named} - {*old_named})]
    kept = positional[: len(old_positional)] == old_positional and {*old_named} <= {*named}
    return kept and all("=" in parameter or parameter.startswith("**") for parameter in added)


def broken():
    current = surface()
    changed = set(PINNED.read_text().splitlines()) - set(current)
    return sorted(old for old in changed if not any(extends(new, old) for new in current))


def test_all_that_is_pinned_still_holds():
    assert broken() == []


def test_all_that_is_public_is_pinned():
    assert set(surface()) - set(PINNED.read_text().splitlines()) == set()


def test_a_removal_or_another_default_is_noticed(monkeypatch):
    monkeypatch.delattr(pfe.Index, "__contains__")
    monkeypatch.delattr(type(pfe.scheme("dmcfe")), "check")
    monkeypatch.setitem(type(pfe.scheme("timelock")).encrypt.__kwdefaults__, "format", "pfe")
    others = [c for c in app.registered_commands if c.callback.__name__ != "inspect"]
    monkeypatch.setattr(app, "registered_commands", others)
    assert {line.partition("(")[0] for line in broken()} >= {
        "pfe_framework.Index.__contains__",
        "scheme dmcfe.check",
        "scheme timelock.encrypt",
        "pfe inspect",
    }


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


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("--top", "--top = 10", True),
        ("--top = 10", "--top = 100", False),
        ("takes, in order: a b", "takes, in order: a b c", True),
        ("takes, in order: a b", "takes, in order: b a", False),
        ("takes, in order: a b", "takes, in order: a bc", False),
        ("needs at most: a --b", "needs at most: a", True),
        ("needs at most: a --b", "needs at most: a --b --c", False),
        ("needs at most: a --b", "inner needs at most: a", False),
    ],
)
def test_a_command_may_only_ask_for_less(old, new, holds):
    assert extends(f"pfe run {new}", f"pfe run {old}") == holds


def test_types_ship():
    for package in ("pfe_framework", "pfe_backends", "pfe_schemes", "pfe_conformance"):
        assert files(package).joinpath("py.typed").is_file()


if __name__ == "__main__":
    current = surface()
    kept = [line for line in PINNED.read_text().splitlines() if line in current]
    PINNED.write_text("".join(line + "\n" for line in dict.fromkeys([*kept, *current])))
