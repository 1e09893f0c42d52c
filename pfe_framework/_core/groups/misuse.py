"""The errors for a wrong operand. Each says how to write the call."""

from ..errors import MismatchError
from .curves import Kind


def not_an_array(given: object) -> MismatchError:
    return MismatchError(
        f"expected an array from a pairing group, not {type(given).__name__}; make one of "
        "integers with G.scalars(values), and of several with G.stack(arrays) or G.join(*arrays)"
    )


def wrong_kind(expected: Kind, given: Kind) -> MismatchError:
    if expected == "scalar":
        advice = (
            f'To use a scalar s with them, write s * P, s @ P or G.lift("{given}", s) + P. Groups '
            "are written additively, so a paper's product of elements is P + Q, and its pairing "
            "is G.pair(P, Q)"
        )
    elif given == "scalar":
        advice = f'For s times the generator, write G.lift("{expected}", s)'
    else:
        advice = "Elements of different groups meet only in G.pair(P, Q), which takes g1 and g2"
    return MismatchError(f"expected an array of kind {expected}, not {given}. {advice}")


def not_pairs() -> MismatchError:
    return MismatchError(
        "write G.pair(P, Q) for a pairing of each element, or G.pair((P, Q), (R, S)) for the sum "
        "of all the pairings along their rows"
    )


def unpairable(first: Kind, second: Kind) -> MismatchError:
    if (first, second) == ("g2", "g1"):
        advice = "swap them, as in G.pair(P, Q) with P in g1"
    elif "scalar" in (first, second):
        advice = 'for s times a generator, write G.lift("g1", s) or G.lift("g2", s)'
    else:
        advice = "the pairing is asymmetric, so write G.pair(P, Q) with P in g1 and Q in g2"
    return MismatchError(f"a pairing takes g1 and then g2, not {first} and {second}; {advice}")
