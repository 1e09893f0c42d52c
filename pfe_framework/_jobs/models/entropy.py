"""How many bits a table's columns hold, if each row is one of the sample's."""

from collections.abc import Sequence

import numpy as np

from ..._core.aliases import Integers, Reals

_MOST_COMPARED = 64  # columns
_REPEATED_SHARE = 0.25  # a lesser dependence cannot be told from chance in a small sample


def codes(block: Reals) -> Integers:
    """Returns a number for each row of one column's values and flags. Equal rows share theirs."""
    return np.unique(np.nan_to_num(block), axis=0, return_inverse=True)[1].reshape(-1)


def entropy(column: Integers) -> float:
    """In bits."""
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(-(shares * np.log2(shares)).sum())


def _shared(first: Integers, second: Integers) -> float:
    """Returns the bits that two columns share, less what they seem to share once shuffled."""
    shuffled = np.random.default_rng(0).permutation(second)
    return entropy(first * len(first) + shuffled) - entropy(first * len(first) + second)


def repeated(columns: Sequence[Integers]) -> float:
    """Returns the bits that are counted twice, as when a year of birth stands beside an age."""
    total, compared = 0.0, columns[:_MOST_COMPARED]
    entropies = list(map(entropy, compared))
    for i, column in enumerate(compared):
        shares = ((_shared(compared[j], column), entropies[j]) for j in range(i))
        repeats = (s for s, other in shares if s > _REPEATED_SHARE * min(other, entropies[i]))
        total += max(repeats, default=0)
    return total
