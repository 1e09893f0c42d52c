"""The manual's example schemes, for tests to register or to spoil."""

import re
import sys
from pathlib import Path

from pfe_framework.plugin import DeclaredScheme, declared_scheme, functional_scheme

DOCS = Path(__file__).parents[1] / "docs"
FOLDERS = DOCS / "plugins" / "fame", DOCS / "plugins" / "dot"

sys.path += map(str, FOLDERS)

from pfe_dot import Dot  # noqa: E402
from pfe_fame import Fame  # noqa: E402


def class_on_page(page, name, without=""):
    """Runs the block of a page that defines this class, less a piece of its text."""
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    (block,) = (block for block in blocks if f"class {name}(" in block)
    assert without in block
    namespace = {"__name__": __name__}
    exec(block.replace(without, "").partition("\n\n\nElGamal(")[0], namespace)
    return namespace[name]


def record_of(cls):
    return declared_scheme(cls) if issubclass(cls, DeclaredScheme) else functional_scheme(cls)


Padded = class_on_page("families.md", "Padded")
ElGamal = class_on_page("plugins.md", "ElGamal")
RECORDS = [record_of(cls) for cls in (Fame, Dot, Padded, ElGamal)]
