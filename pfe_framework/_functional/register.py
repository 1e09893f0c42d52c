"""Turns a construction of a built-in family into a scheme that a plugin can register."""

from collections.abc import Callable
from typing import Any

from .._core.errors import PluginError
from .._core.groups.curves import CURVES
from .._core.groups.protocol import PairingGroup
from .._core.registry.hooks import SchemePlugin
from .families.inner_product import (
    InnerProduct,
    InnerProductCalls,
    PublicInnerProduct,
    PublicInnerProducts,
    SecretInnerProducts,
)
from .families.multi_input import MultiInput, MultiInputCalls, MultiInputs
from .families.quadratic import Quadratic, QuadraticCalls, QuadraticForms
from .family import Algorithms, Encrypter, Family, Function
from .scheme import FunctionalScheme


def functional_scheme(
    construction: type[
        InnerProduct[Any] | PublicInnerProduct[Any] | Quadratic[Any] | MultiInput[Any]
    ],
) -> SchemePlugin:
    """Returns the record for `pfe_register_schemes`. The scheme runs on every backend and curve."""

    def record(
        calls: Callable[
            [type[Algorithms], Family[Algorithms, Function, Encrypter], PairingGroup],
            FunctionalScheme,
        ],
        algorithms: type[Algorithms],
        family: Family[Algorithms, Function, Encrypter],
    ) -> SchemePlugin:
        def create(curve: str, get_group: Callable[[], PairingGroup]) -> FunctionalScheme:
            return calls(algorithms, family, get_group())

        name, summary = construction.name, construction.summary
        return SchemePlugin(name, family.name, summary, tuple(CURVES), create)

    if issubclass(construction, MultiInput):
        family = MultiInputs(hides_functions=construction.hides_functions)
        return record(MultiInputCalls, construction, family)
    if issubclass(construction, Quadratic):
        return record(QuadraticCalls, construction, QuadraticForms())
    if issubclass(construction, PublicInnerProduct):
        return record(InnerProductCalls, construction, PublicInnerProducts())
    if issubclass(construction, InnerProduct):
        return record(InnerProductCalls, construction, SecretInnerProducts())
    raise PluginError(
        f"{construction.__name__} does not extend the base class of a built-in family"
    )
