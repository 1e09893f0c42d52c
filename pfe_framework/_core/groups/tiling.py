"""How much work a backend wants in one call, and how much memory it gives to prepared points."""

from dataclasses import dataclass

from ..limits import PREPARED_BYTES, PREPARED_POINTS, TILE_ELEMENTS


@dataclass(frozen=True)
class Tiling:
    """A backend's sizes, as its attribute `tiling`. The defaults suit a CPU.

    Work is counted in elements: one pair of a pairing product, or one point to multiply. A tile is
    what one call of the backend takes, and a block is what a stream holds at a time.
    """

    most_elements: int = TILE_ELEMENTS
    """The most elements in one tile."""
    first_elements: int = 1 << 10
    """The elements in a call's first tile, for each of the `lanes`. Tiles then grow while quick."""
    block_elements: int = 1 << 13
    """The elements in one block, for each of the backend's `lanes`."""
    block_bytes: int = 16 << 20
    """The most that a block takes in a file, with its results."""
    prepared_bytes: int = PREPARED_BYTES
    """The memory for the prepared points of one call."""
    prepared_points: int = PREPARED_POINTS
    """How many points of G2 to prepare at a time."""
