"""One way to call every family, so that each test is written once."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import pfe_framework as pfe
from pfe_framework.plugin import DeclaredScheme, FunctionalScheme, Trial, once_property

from .exponents import ExponentGroup

KNOWN_ANSWERS = json.loads(files(__package__).joinpath("known_answers.json").read_bytes())
ALS_ANSWERS = json.loads(files(__package__).joinpath("known_answers_als.json").read_bytes())
CASES = [*KNOWN_ANSWERS["cases"], *ALS_ANSWERS["cases"]]
GROUP_LAYER = "groups"
NO_BACKEND = "none"
SMALL = (-100, 100)

all_backends = cache(pfe.backends)
"""The backends are listed once, since a backend may be slow to say whether it is available."""


@cache
def specimen(scheme: pfe.SchemeInfo) -> object:
    """Returns the scheme on a backend that is always there, or None if it cannot be made."""
    try:
        return pfe.scheme(scheme.name, backend=ExponentGroup(scheme.curves[0]))
    except (pfe.Error, Warning):
        return None


def is_functional(scheme: pfe.SchemeInfo, *, needs_trial: bool = True) -> bool:
    """Returns whether a scheme is a `FunctionalScheme`, and by default one with a `Trial`."""
    made = specimen(scheme)
    if made is None:  # its checks will say what is wrong
        return scheme.family in ("inner-product", "quadratic", "multi-input")
    return isinstance(made, FunctionalScheme) and (made.has_trial or not needs_trial)


def is_declared(scheme: pfe.SchemeInfo) -> bool:
    return isinstance(specimen(scheme), DeclaredScheme)


class Subject:
    """A scheme with a setup. `key(y)` opens `encrypt(x)` to x·y in every family.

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
        self.scheme: Any = pfe.scheme(name, backend=backend, curve=curve)
        self.name, self.curve, self.n = name, curve, n
        self.backend = backend if isinstance(backend, str) else backend.name
        self.family = self.scheme.family
        self.trial: Trial = self.scheme.trial(n, rng)
        self.master: Any = self.trial.master

    def sibling(self, n: int = 2, rng: pfe.SeededRng | None = None) -> "Subject":
        """Returns another setup of the same scheme."""
        return Subject(self.name, self.scheme.group, self.curve, n, rng)

    def function(self, y: Any) -> Any:
        return self.trial.function(y)

    def key(self, y: Any, **options: Any) -> Any:
        return self.trial.key(y, **options)

    def encrypt(self, x: Any, *others: Any, **options: Any) -> Any:
        return self.trial.encrypt(x, *others, **options)

    def ids(self, *names: str) -> list[str] | None:
        """Returns the `ids=` that make encryption repeatable, or None if ids are not bound."""
        return list(names) if self.family.binds_ids else None

    def result(self, y: Any, x: Any, **options: Any) -> Any:
        return self.scheme.decrypt(self.key(y), self.encrypt(x), **{"bounds": SMALL} | options)

    @once_property
    def pair(self) -> tuple[Any, Any]:
        """A key and a ciphertext whose result is -7."""
        return self.key([2, 3]), self.encrypt([4, -5])

    @once_property
    def objects(self) -> list[Any]:
        """One object of each kind."""
        return [*self.trial.objects, *self.pair]
