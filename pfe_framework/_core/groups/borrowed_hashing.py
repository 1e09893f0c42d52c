"""A backend that cannot hash to the curve borrows that from one that can."""

from collections.abc import Callable

from .protocol import PairingGroup

hashing_group: Callable[[], PairingGroup]
"""Set by the layer that knows the backends, which this one may not import."""
