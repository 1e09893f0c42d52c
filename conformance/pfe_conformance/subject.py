"""One way to call both families, so that each test is written once."""

import json
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np

import pfe_framework as pfe

KNOWN_ANSWERS = json.loads(files(__package__).joinpath("known_answers.json").read_bytes())
FUNCTIONAL = ("inner-product", "quadratic")
GROUP_LAYER, NO_BACKEND = "groups", "none"
SMALL = (-100, 100)

all_backends = cache(pfe.backends)
"""Listed once, since a backend may be slow to say whether it is available."""


class Subject:
    """A scheme with a setup. `key(y)` opens `encrypt(x)` to x·y in either family.

    A quadratic scheme gets F = diag(y), and all ones as its second vector.
    """

    def __init__(
        self,
        name: str,
        backend: str | pfe.PairingGroup,
        curve: str,
        n: int = 2,
        rng: pfe.SeededRng | None = None,
    ) -> None:
        self.scheme = pfe.scheme(name, backend=backend, curve=curve)
        self.name, self.curve, self.n = name, curve, n
        self.backend = backend if isinstance(backend, str) else backend.name
        self.quadratic = any(s.name == name and s.family == "quadratic" for s in pfe.schemes())
        self.master = self.scheme.setup(n, rng=rng)

    def sibling(self, n: int = 2, rng: pfe.SeededRng | None = None) -> "Subject":
        """Another setup of the same scheme."""
        return Subject(self.name, self.scheme.group, self.curve, n, rng)

    def function(self, y: Any) -> Any:
        if not self.quadratic:
            return y
        entries = y if isinstance(y, np.ndarray) else np.array(y, dtype=object)
        matrix = np.zeros((*entries.shape, entries.shape[-1]), entries.dtype)
        for i in range(entries.shape[-1]):
            matrix[..., i, i] = entries[..., i]
        return matrix if isinstance(y, np.ndarray) else matrix.tolist()

    def key(self, y: Any, **options: Any) -> Any:
        return self.scheme.keygen(self.master, self.function(y), **options)

    def encrypt(self, x: Any, **options: Any) -> Any:
        encrypter = getattr(self.master, "public_key", self.master)
        if not self.quadratic:
            return self.scheme.encrypt(encrypter, x, **options)
        ones = np.ones(np.shape(np.array(x, dtype=object)), np.int64)
        return self.scheme.encrypt(encrypter, x, ones, **options)

    def result(self, y: Any, x: Any, **options: Any) -> Any:
        return self.scheme.decrypt(self.key(y), self.encrypt(x), **{"bounds": SMALL} | options)

    @cached_property
    def pair(self) -> tuple[Any, Any]:
        """A key and a ciphertext whose result is -7."""
        return self.key([2, 3]), self.encrypt([4, -5])

    @cached_property
    def objects(self) -> list[Any]:
        """One object of each kind."""
        public = [self.master.public_key] if hasattr(self.master, "public_key") else []
        return [self.master, *public, *self.pair]
