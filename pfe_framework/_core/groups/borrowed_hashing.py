"""A backend that cannot hash to the curve borrows that from one that can."""

from collections.abc import Callable

from .protocol import PairingGroup

hashing_group: Callable[[], PairingGroup]
"""Returns a group that can hash. The registry sets this, since this layer may not import it."""
