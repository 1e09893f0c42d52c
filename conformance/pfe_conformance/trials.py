"""Drives a functional scheme in the same way, whatever its family."""

from typing import Any, cast

import numpy as np

import pfe_framework as pfe
from pfe_framework.plugin import FunctionalScheme, Trial


class _PlainTrial:
    """For a scheme that has the calls of a built-in family, but is no `FunctionalScheme`."""

    def __init__(self, scheme: Any, quadratic: bool, n: int, rng: pfe.SeededRng | None) -> None:
        self._scheme, self._quadratic, self.master = scheme, quadratic, scheme.setup(n, rng=rng)
        self.public = (self.master.public_key,) if hasattr(self.master, "public_key") else ()
        self.objects = self.master, *self.public

    def function(self, y: Any) -> Any:
        if not self._quadratic:
            return y
        entries = y if isinstance(y, np.ndarray) else np.array(y, dtype=object)
        diagonal = np.eye(entries.shape[-1], dtype=bool)
        matrix = np.where(diagonal, entries[..., None], np.zeros((), entries.dtype))
        return matrix if isinstance(y, np.ndarray) else matrix.tolist()

    def key(self, y: Any, **options: Any) -> Any:
        return self._scheme.keygen(self.master, self.function(y), **options)

    def encrypt(self, x: Any, *others: Any, **options: Any) -> Any:
        if self._quadratic and not others:
            others = (np.ones(np.shape(np.array(x, dtype=object)), np.int64),)
        return self._scheme.encrypt(self.objects[-1], x, *others, **options)


class Driver:
    """A setup's `trial`, and what the checks must know of its family."""

    def __init__(self, scheme: Any, name: str, n: int, rng: pfe.SeededRng | None) -> None:
        self.trial: Trial
        if isinstance(scheme, FunctionalScheme):
            self.trial, family = scheme.trial(n, rng), scheme.family
            self.degree, self.binds_ids = family.degree, family.binds_ids
            self.hides_functions = family.hides_functions
        else:
            quadratic = any(s.name == name and s.family == "quadratic" for s in pfe.schemes())
            self.trial = cast(Trial, _PlainTrial(scheme, quadratic, n, rng))
            self.degree, self.binds_ids = 1 + quadratic, False
            self.hides_functions = not self.trial.public
