"""What each operation roughly costs, for plans that trade one kind of work for another."""

from typing import NamedTuple

from .elementwise import ElementwiseGroup
from .protocol import PairingGroup


class Costs(NamedTuple):
    """The microseconds that operations take. Only the ratios matter, and never to a result."""

    call: float
    """The least that a call to pair or to search takes."""
    product: float
    """What a pairing product takes beside its pairs."""
    fresh_pair: float
    prepared_pair: float
    prepare: float
    """What it takes to prepare one point of G2."""
    sum: float
    """What it takes to add or double in G1."""
    weighted: float
    """What one term of a long sum in G1 takes, with a weight of 64 bits."""
    multiple: float
    """What it takes to multiply a point of G1 by a scalar, without a table."""
    giant_step: float
    table_entry: float


TIMES_G1 = {"scalar": 1, "g1": 1, "g2": 2.5, "gt": 6}
"""What a sum costs in each group, as a multiple of its cost in G1."""

# Measured on vector lanes, and scaled to a prepared pair of 30.
_NATIVE = Costs(100, 270, 60, 30, 290, 0.5, 4, 45, 0.26, 0.25)
_PYTHON = Costs(100, 40_000, 15_000, 15_000, 0, 25, 2000, 8000, 400, 400)
# The call and the pairings are from an H200. The rest are scaled by their counts of field products.
_DEVICE = Costs(20_000, 0.5, 0.4, 0.17, 0.3, 0.001, 0.08, 0.3, 0.005, 0.005)


def costs_of(group: PairingGroup) -> Costs:
    """Returns a backend's costs. One with more lanes than threads is taken to feed a GPU."""
    if isinstance(group, ElementwiseGroup):
        return _PYTHON
    return _DEVICE if group.lanes > group.threads else _NATIVE
