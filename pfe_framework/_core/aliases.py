"""The array types that every layer uses."""

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
Integers = NDArray[np.int64]
"""A NumPy array of int64."""
Reals = NDArray[np.float64]
"""A NumPy array of float64."""
Flags = NDArray[np.bool_]
"""A NumPy array of booleans."""
