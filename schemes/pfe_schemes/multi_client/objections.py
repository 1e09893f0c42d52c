"""Why a function, or all of a scope's functions together, could show one client's values."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from pfe_framework.plugin import Integers, Span, option

from .names import ClientNames, one_client, some_clients
from .weights import Weights

LEAST_CLIENTS = 3
RAW_SCORES = (
    "it asks for scores with raw weights, which are exact and can show a client's values. Ask "
    "with a fitted model, whose scores have noise"
)
_LARGE_FACTOR = 16
_MOST_EXPANDED = 1 << 24


def too_few_clients(functions: Weights, least: int, names: ClientNames) -> str | None:
    """Returns an objection if a function gives a weight to fewer clients than `least`."""
    uses = functions.uses(functions.places)
    too_few = np.flatnonzero(uses.sum(axis=-1) < least)
    if not len(too_few):
        return None
    support = functions.places[uses[too_few[0]], 0].tolist()
    who = f"only {some_clients(support, names)}" if support else "nobody"
    which = "the function" if len(uses) == 1 else f"function {too_few[0]} of the batch"
    return (
        f"{which} gives a weight to {who}, and a result must be hidden among at least {least} "
        "clients"
    )


def to_sum(functions: Weights, least: int, names: ClientNames) -> str | None:
    """Returns an objection unless the sum has equal weights for enough clients."""
    weights = functions.weights[functions.weights != 0]
    if len(np.unique(weights)) > 1:
        return (
            "the sum has unequal weights, which can show one client's values: under (1000, 1001, "
            "1000) they are the last three digits. Let each client multiply its own rows instead"
        )
    if too_few := too_few_clients(functions, least, names):
        return (
            f"{too_few}. Unless a roster fixes that number, " + option("min_clients=") + " sets it"
        )
    return None


def _odd_one_out(own_weights: Sequence[Integers]) -> int | None:
    """Returns the client whose part is all that is left of a score, modulo some large number."""
    factors = [math.gcd(*weights.tolist()) for weights in own_weights]
    counts = [np.count_nonzero(weights) for weights in own_weights]
    before = list(accumulate(factors, math.gcd, initial=0))
    after = list(accumulate(reversed(factors), math.gcd, initial=0))[::-1]
    total = sum(counts)
    for i, own in enumerate(factors):
        shared = math.gcd(before[i], after[i + 1])
        # A single weight is its own factor, so that says nothing about how it was chosen.
        if total - counts[i] > 1 and shared // math.gcd(shared, own) >= _LARGE_FACTOR:
            return i
    return None


def to_raw_scores(functions: Weights, names: ClientNames) -> str | None:
    """Returns an authority's objection to scores of its own, other than one from their span."""
    support = functions.support()
    for row in functions.weights:
        odd = _odd_one_out([row[functions.span(place)] for place in support])
        if odd is not None:
            return (
                f"all weights but those of {one_client(int(support[odd, 0]), names)} share a large "
                "factor, so a score's remainder shows that client's part"
            )
    return None


def _as_scores(sums: Span, places: Integers, n: int) -> Integers:
    """Returns a row of weights for each column of each sum."""
    blocks = []
    for weights, pivot in zip(sums.basis, sums.pivots, strict=True):
        columns = np.arange(places[pivot, 2])[:, None]
        clients = np.flatnonzero(weights)
        block = np.zeros((len(columns), n), np.int64)
        block[columns, places[clients, 1] + columns] = weights[clients]
        blocks.append(block)
    return np.vstack(blocks)


def to_span(sums: Span, scores: Span, places: Integers, names: ClientNames) -> str | None:
    """Returns an objection if some combination of a scope's functions involves one client alone.

    `sums` has a column for each client, and `scores` one for each of their columns.
    """
    alone = sums.lone_columns()
    if len(sums.basis) and len(scores.basis):
        n = scores.basis.shape[1]
        if int(places[sums.pivots, 2].sum()) * n > _MOST_EXPANDED:
            return "the scope would have sums and scores, and they are too wide to check together"
        scores = scores.extended(_as_scores(sums, places, n))
    with_pivots = np.unique(np.searchsorted(places[:, 1], scores.pivots, "right") - 1)
    for client, start, width in places[with_pivots].tolist():
        if scores.has_member_within(slice(start, start + width)):
            alone.add(client)
            break
    if not alone:
        return None
    return (
        "the results in this scope could be combined into one that involves "
        f"{one_client(min(alone), names)} alone, and so shows its values"
    )
