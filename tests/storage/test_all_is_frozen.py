"""Whatever can be stored has a frozen file, which later releases must open.

If a test here fails, something new can be stored. Freeze it in the folder of the coming release.
"""

import importlib
import inspect
import pkgutil
from collections import defaultdict
from pathlib import Path

import pytest

import pfe_framework as pfe
import pfe_schemes
from example_plugins import RECORDS
from faulty_plugins import registering
from pfe_framework import plugin

TESTS = Path(__file__).parents[1]
FOLDERS = TESTS / "format-1", *TESTS.glob("release-[0-9]")


@pytest.fixture
def frozen(install):
    """For each scheme and kind, one object; and the header fields that its files have."""
    install(examples=registering(schemes=RECORDS))
    objects, fields = {}, defaultdict(set)
    for path in (path for folder in FOLDERS for path in sorted(folder.rglob("*.pfe"))):
        if path.name != "protected.pfe":
            with path.open("rb") as file:
                header = plugin.Reader(file).header
            name = header.text("scheme"), header.text("kind")
            if name not in objects and header.text("curve") != "ed25519":  # which needs an extra
                objects[name] = pfe.load(path)
            fields[name] |= {*header}
    return objects, fields


def descendants(cls):
    return {cls}.union(*map(descendants, cls.__subclasses__()))


def test_every_class_of_stored_object(frozen):
    assert all(getattr(pfe, name) for name in pfe.__all__)  # which imports the jobs
    for module in pkgutil.walk_packages(pfe_schemes.__path__, "pfe_schemes."):
        if not {"checks", "conformance", "pymife_benchmark"} & {*module.name.split(".")}:
            importlib.import_module(module.name)
    kinds = {
        cls
        for cls in descendants(plugin.Stored)
        if cls.__module__.startswith(("pfe_framework.", "pfe_schemes."))
        and isinstance(getattr(cls, "kind", None), str)
        and not inspect.isabstract(cls)
    }
    bases = {plugin.PublicRecord, plugin.SecretRecord}
    assert kinds - bases == {type(obj) for obj in frozen[0].values()} & kinds
    assert bases <= {base for obj in frozen[0].values() for base in type(obj).__bases__}


def test_every_kind_of_every_scheme_with_all_its_fields(frozen):
    objects, fields = frozen
    seen = defaultdict(set)
    for name, obj in objects.items():
        seen[type(obj)] |= fields[name]
    for info in pfe.schemes():
        scheme = pfe.scheme(info.name)
        is_functional = isinstance(scheme, plugin.FunctionalScheme)
        if is_functional and scheme.construction.__module__.startswith("pfe_schemes."):
            for cls in scheme.family.kinds:
                assert (info.name, cls.kind) in objects
                assert {*cls.fields} - seen[cls] == set(), (info.name, cls.kind)
