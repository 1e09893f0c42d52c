"""Keys and ciphertexts with equal results look alike."""

import warnings
from typing import Any

import pytest

import pfe_framework as pfe

from .leaks import DECLARED, ExponentGroup, World, distinguishable
from .subject import Subject

# One vector on the other side, and two lists of vectors that give the same results with it.
# Between them, they vary every entry.
WORLDS = {
    "zero and repeated": ([1, 0], [[0, 0], [1, 1], [1, 1]], [[0, 5], [1, 2], [1, 7]]),
    "dependent": ([1, 0], [[1, 1], [2, 2]], [[1, 1], [2, 5]]),
    "repeated, in the first entry": ([0, 1], [[1, 1], [1, 1]], [[4, 1], [-7, 1]]),
    "every entry counts": ([1, 2, 1], [[1, 2, 3]], [[6, -1, 4]]),
}


def world(name: str, ys: Any, xs: Any) -> World:
    group = ExponentGroup()

    def make() -> list[Any]:
        subject = Subject(name, group, group.curve.name, len(ys[0]))
        public = [subject.master.public_key] if hasattr(subject.master, "public_key") else []
        if not subject.quadratic:
            return [*public, subject.key(ys), subject.encrypt(xs)]
        # The second vector varies with the first, where the key does not look.
        seconds = [[1 if any(y[i] for y in ys) else v for i, v in enumerate(x)] for x in xs]
        return [*public, subject.key(ys), subject.scheme.encrypt(subject.master, xs, seconds)]

    return make


def assert_alike(first: World, second: World) -> None:
    with warnings.catch_warnings(action="error", category=pfe.LeakageWarning):
        try:
            assert not distinguishable(first, second), "an observer can tell the two worlds apart"
        except pfe.LeakageWarning as warning:
            pytest.skip(f"{DECLARED}: {warning}")


@pytest.mark.parametrize("case", WORLDS)
def test_ciphertexts_hide_their_vectors(leaker: str, case: str) -> None:
    other, first, second = WORLDS[case]
    assert_alike(world(leaker, [other], first), world(leaker, [other], second))


@pytest.mark.parametrize("case", WORLDS)
def test_secret_key_schemes_hide_their_functions(leaker: str, case: str) -> None:
    other, first, second = WORLDS[case]
    if len(world(leaker, [other], [other])()) == 2:  # with a public key, anyone can probe a key
        assert_alike(world(leaker, first, [other]), world(leaker, second, [other]))
    else:
        pytest.skip("a public-key scheme does not hide its functions")


def test_length_one_hides_the_factors(leaker: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        if len(world(leaker, [[1]], [[1]])()) > 2:
            pytest.skip("a public-key scheme does not hide its functions")
    assert_alike(world(leaker, [[0]], [[1], [1]]), world(leaker, [[0]], [[1], [2]]))
    assert_alike(world(leaker, [[0]], [[3]]), world(leaker, [[3]], [[0]]))
