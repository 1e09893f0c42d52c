"""The two forms of a stored key of als.

A file with the field `key-form` holds the scalars s·y and t·y. One without it holds [s·y]₂ and
[t·y]₂, which cannot be turned back into scalars, and decrypts with three pairings.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from typing_extensions import override

from pfe_framework import Key, PairingGroup
from pfe_framework.plugin import (
    Attributes,
    InnerProductCalls,
    Items,
    Member,
    PartSizes,
    PublicInnerProduct,
    PublicInnerProducts,
    SchemePlugin,
    Setup,
    damaged,
    functional_scheme,
)

from .als import Als

_FIELD, _SCALARS = "key-form", b"scalars"
SCALAR_KEYS: Attributes = {_FIELD: _SCALARS}
"""The attributes of every key that is made today."""
_IN_G2: PartSizes = [("g2", 1), ("g2", 1)]


class AlsFamily(PublicInnerProducts):
    attributes = (_FIELD,)

    @override
    def new_attributes(
        self, kind: type[Items], maker: Member, options: Mapping[str, object]
    ) -> Attributes:
        others = super().new_attributes(kind, maker, options)
        return SCALAR_KEYS if issubclass(kind, Key) else others

    @override
    def shape(
        self, kind: type[Items], setup: Setup, attributes: Attributes
    ) -> tuple[int, PartSizes]:
        is_key = issubclass(kind, Key)
        if _FIELD in attributes and not (is_key and attributes[_FIELD] == _SCALARS):
            raise damaged(f"its {_FIELD} is not valid")
        if is_key and _FIELD not in attributes:
            return setup.parameters.n, _IN_G2
        return super().shape(kind, setup, attributes)


def _create(curve: str, get_group: Callable[[], PairingGroup]) -> InnerProductCalls:
    construction: type[PublicInnerProduct[Any]] = Als
    return InnerProductCalls(construction, AlsFamily(), get_group())


def als_record() -> SchemePlugin:
    return replace(functional_scheme(Als), create=_create)
