"""Turns a construction into a scheme that a plugin can register."""

from collections.abc import Callable
from typing import Any

from .._algebra.curves import CURVES
from .._algebra.protocol import PairingGroup
from .._plugins.hooks import SchemePlugin
from .construction import InnerProduct, PublicInnerProduct, Quadratic
from .engine import FunctionalScheme, InnerProductEngine, QuadraticEngine


def functional_scheme(
    construction: type[InnerProduct[Any] | PublicInnerProduct[Any] | Quadratic[Any]],
) -> SchemePlugin:
    """The record for `pfe_register_schemes`. The scheme runs on every backend and curve."""
    quadratic = issubclass(construction, Quadratic)

    def create(curve: str, get_group: Callable[[], PairingGroup]) -> FunctionalScheme:
        return (QuadraticEngine if quadratic else InnerProductEngine)(construction, get_group())

    family = "quadratic" if quadratic else "inner-product"
    return SchemePlugin(construction.name, family, construction.summary, tuple(CURVES), create)
