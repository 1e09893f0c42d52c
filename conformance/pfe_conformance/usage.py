"""Notes whether a plugin's check really calls the scheme that it is counted for."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import pytest

import pfe_framework as pfe

from .subject import specimen

CALLED = "called the scheme"
"""The name of a test's property, which is set at its first call to the scheme."""


def watch(item: pytest.Item, name: str, patch: pytest.MonkeyPatch) -> None:
    """Sets the property as soon as a public method of the named scheme is called."""
    made = specimen(next(info for info in pfe.schemes() if info.name == name))
    called = CALLED, True
    if made is None:  # so that its class is not known
        item.user_properties.append(called)
        return

    def noting(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(scheme: Any, *arguments: Any, **options: Any) -> Any:
            if getattr(scheme, "name", name) == name and called not in item.user_properties:
                item.user_properties.append(called)
            return method(scheme, *arguments, **options)

        return call

    for attribute, value in inspect.getmembers_static(type(made), inspect.isfunction):
        if not attribute.startswith("_"):
            patch.setattr(type(made), attribute, noting(value))
