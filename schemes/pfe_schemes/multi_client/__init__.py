"""Inner products over the rows of several clients: `mcfe`, with an authority, and `dmcfe`, without.

The equations are in `construction` and `masks`, and the rules that keep them safe are in `rules`.
"""

import functools
from collections.abc import Callable

from pfe_framework import PairingGroup
from pfe_framework.plugin import FunctionalScheme, SchemePlugin

from .construction import FAMILY, Dmcfe, Mcfe


def _create(
    name: str, curve: str, get_group: Callable[[], PairingGroup], ledger: object = None
) -> FunctionalScheme:
    """The rest of the package is imported only now, so that other schemes start no slower."""
    from .central import MultiClientScheme
    from .decentral import DecentralisedScheme

    cls = MultiClientScheme if name == Mcfe.name else DecentralisedScheme
    return cls(get_group(), ledger)


def records() -> list[SchemePlugin]:
    return [
        SchemePlugin(s.name, FAMILY, s.summary, ("bls12-381",), functools.partial(_create, s.name))
        for s in (Mcfe, Dmcfe)
    ]
