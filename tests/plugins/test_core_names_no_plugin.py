"""The core treats built-in schemes and backends as it treats any other: it never names one.

The one exception is the list of where the exported classes of plugins are, in `__init__.py`.
"""

import ast
import re
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework._core.registry.discovery import registry

NAMES = [*registry().schemes.records, *registry().backends.records]
NAMED = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, NAMES))})(?![^\W_])", re.IGNORECASE)


def mentions(source):
    """In strings and identifiers, but for docstrings and type hints."""
    nodes = list(ast.walk(ast.parse(source)))
    exempt = [n for n in nodes if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)]
    exempt += [hint for n in nodes if (hint := getattr(n, "annotation", None))]
    # An option's help is in its annotation, and is no type hint.
    calls = [n for root in exempt for n in ast.walk(root) if isinstance(n, ast.Call)]
    skipped = {n for root in exempt for n in ast.walk(root)}
    skipped -= {n for call in calls for n in ast.walk(call)}
    fields = ("value", "id", "attr", "name", "module")
    texts = (getattr(n, field, None) for n in nodes if n not in skipped for field in fields)
    return [text for text in texts if isinstance(text, str) and NAMED.search(text)]


def test_no_module_of_the_core_names_one():
    modules = list(Path(pfe.__file__).parent.rglob("*.py"))
    assert len(modules) > 50
    found = {str(path): sorted(mentions(path.read_bytes())) for path in modules}
    # Each is there twice: in the table of lazy exports, and in an import for type checkers.
    classes = pfe.EciesScheme, pfe.TimelockScheme, pfe.TrusteesScheme
    exported = sorted(2 * [cls.__module__ for cls in classes])
    assert {path: names for path, names in found.items() if names} == {pfe.__file__: exported}


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("group('blst')", 1),
        ("f'use opt for {n}'", 1),
        ("from . import swe", 1),
        ("def pymife_kim(): ...", 1),
        ("def f(a: Annotated[str, Option(help='try sgp')]): ...", 1),
        ("def f(name: Literal['opt']):\n    'As opt does.'\n    return option", 0),
    ],
)
def test_a_planted_name_is_found(source, count):
    assert len(mentions(source)) == count
