"""Real text embeddings: MiniLM's vectors of the docstrings of some installed packages."""

import ast
import sysconfig
from pathlib import Path

import numpy as np

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGES = "numpy", "scipy", "sklearn", "sympy", "networkx", "torch"


def docstrings() -> list[str]:
    """Returns the first 60 words of each that has 15 or more, and begins as no other does."""
    found, holders = {}, (ast.Module, ast.ClassDef, ast.FunctionDef)
    for package in PACKAGES:
        for path in sorted(Path(sysconfig.get_path("purelib"), package).rglob("*.py")):
            if not {"tests", "testing"} & {*path.parts}:
                for node in ast.walk(ast.parse(path.read_bytes())):
                    words = isinstance(node, holders) and (ast.get_docstring(node) or "").split()
                    if words and len(words) >= 15:
                        found.setdefault(tuple(words[:15]), " ".join(words[:60]))
    return list(found.values())


def embed(cache: Path, count: int) -> None:
    """Saves the vectors of so many random passages, unless the file is there already."""
    if cache.exists():
        return
    from sentence_transformers import SentenceTransformer

    passages = docstrings()
    chosen = np.random.default_rng(0).permutation(len(passages))[:count]
    assert len(chosen) == count, f"there are only {len(passages)} docstrings"
    cache.parent.mkdir(parents=True, exist_ok=True)
    np.save(cache, SentenceTransformer(MODEL).encode([passages[i] for i in chosen]))
