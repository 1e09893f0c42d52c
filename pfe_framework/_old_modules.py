"""The modules that pickles of release 1 name, and that have since moved."""

import sys
from types import ModuleType

from typing_extensions import deprecated

from ._base.numbers import EntryError
from ._functional import construction
from ._functional.setup_keys import _NoPublicKey
from ._plugins import stored

_MOVED = (
    "_choice",
    "_errors",
    "_extras",
    "_functional.numbers",
    "_functional.objects",
    "_hooks",
    "_progress",
    "_protocols",
    "_random",
    "_raw",
    "_storage",
    "_storage.atomic",
    "_storage.blocks",
    "_storage.files",
    "_storage.header",
    "_storage.stored",
)


@deprecated(
    "it exists only so that pickles of release 1 can be loaded with pickle.loads", category=None
)
def unpickle(data: bytes, backend: str | None) -> object:
    return stored.unpickle(data, backend)


def install(*public: ModuleType) -> None:
    """Makes each importable again. A pickle can ask any of them for any public name."""
    names = {
        "EntryError": EntryError,
        "_NoPublicKey": _NoPublicKey,
        "unpickle": unpickle,
        **{name: getattr(module, name) for module in public for name in module.__all__},
    }
    for old in _MOVED:
        module = ModuleType(f"{__package__}.{old}")
        vars(module).update(names)
        sys.modules[module.__name__] = module
        parent, _, child = module.__name__.rpartition(".")
        setattr(sys.modules[parent], child, module)
    for name in ("InnerProduct", "PublicInnerProduct", "Quadratic"):
        setattr(construction, name, names[name])
