"""Keys and ciphertexts with equal results look alike."""

import warnings
from collections.abc import Callable
from typing import Any

import pytest

import pfe_framework as pfe

from .exponents import ExponentGroup
from .leaks import DECLARED, World, assert_alike
from .subject import Subject

# One vector on the other side, and two lists of vectors that give the same results with it.
# Between them, they vary every entry.
WORLDS = {
    "zero and repeated": ([1, 0], [[0, 0], [1, 1], [1, 1]], [[0, 5], [1, 2], [1, 7]]),
    "dependent": ([1, 0], [[1, 1], [2, 2]], [[1, 1], [2, 5]]),
    "repeated, in the first entry": ([0, 1], [[1, 1], [1, 1]], [[4, 1], [-7, 1]]),
    "every entry counts": ([1, 2, 1], [[1, 2, 3]], [[6, -1, 4]]),
}


def _subject_maker(name: str, n: int) -> Callable[[], Subject]:
    curve = next(s.curves[0] for s in pfe.schemes() if s.name == name)
    return lambda: Subject(name, ExponentGroup(curve), curve, n)


def world(name: str, ys: Any, xs: Any) -> World:
    new = _subject_maker(name, len(ys[0]))
    # Any further vectors vary with the first, where the keys do not look.
    others = [[1 if any(y[i] for y in ys) else v for i, v in enumerate(x)] for x in xs]

    def make() -> list[Any]:
        subject = new()
        ids = subject.ids(*map(str, range(len(xs))))
        with subject.trial.listening() as sent:
            ciphertexts = subject.encrypt(xs, *[others] * (subject.family.degree - 1), ids=ids)
            keys = subject.key(ys)
        held = [*subject.trial.public, *sent, keys, ciphertexts]
        return list({id(obj): obj for obj in held}.values())

    return make


def skip_unless_functions_are_hidden(name: str) -> None:
    with warnings.catch_warnings(action="ignore", category=pfe.LeakageWarning):
        if not _subject_maker(name, 2)().family.hides_functions:
            pytest.skip("its keys carry their functions, so only its ciphertexts were tried")


def compare(name: str, first: tuple[Any, Any], second: tuple[Any, Any]) -> None:
    """Each world is given as the weights of its keys, and the vectors of its ciphertexts."""
    one, other = (f"keys for {ys}, ciphertexts of {xs}" for ys, xs in (first, second))
    with warnings.catch_warnings(action="error", category=pfe.LeakageWarning):
        try:
            assert_alike(world(name, *first), world(name, *second), (one, other))
        except pfe.LeakageWarning as warning:
            pytest.skip(f"{DECLARED}: {warning}")


@pytest.mark.parametrize("case", WORLDS)
def test_ciphertexts_hide_their_vectors(leaker: str, case: str) -> None:
    other, first, second = WORLDS[case]
    compare(leaker, ([other], first), ([other], second))


@pytest.mark.parametrize("case", WORLDS)
def test_secret_key_schemes_hide_their_functions(leaker: str, case: str) -> None:
    other, first, second = WORLDS[case]
    skip_unless_functions_are_hidden(leaker)
    compare(leaker, (first, [other]), (second, [other]))


def test_length_one_hides_the_factors(leaker: str) -> None:
    skip_unless_functions_are_hidden(leaker)
    compare(leaker, ([[0]], [[1], [1]]), ([[0]], [[1], [2]]))
    compare(leaker, ([[0]], [[3]]), ([[3]], [[0]]))
