"""Randomness is fresh, and using an object never changes it or the inputs."""

import random
from typing import Any

import numpy as np

import pfe_framework as pfe

from .subject import SMALL, Subject


def flat(obj: Any) -> list[bytes]:
    return [element for some in obj.elements().values() for element in some]


def test_seeding_python_or_numpy_has_no_effect(subject: Subject) -> None:
    def make() -> tuple[bytes, bytes]:
        random.seed(0)
        np.random.seed(0)
        other = subject.sibling()
        return other.master.setup_id, pfe.dumps(other.key([1, 2]))

    first, second = make(), make()
    assert first[0] != second[0]
    assert first[1] != second[1]


def test_no_two_ciphertexts_share_an_element(subject: Subject) -> None:
    elements = flat(subject.encrypt([[4, -5], [4, -5]])) + flat(subject.pair[1])
    assert len(set(elements)) == len(elements)


def test_a_batch_equals_the_same_calls_one_by_one(subject: Subject) -> None:
    rows = [[1, 2], [-3, 4]]
    for make in (subject.key, subject.encrypt):
        batch, rng = make(rows, rng=pfe.SeededRng(b"batch")), pfe.SeededRng(b"batch")
        assert [item.elements() for item in batch] == [make(r, rng=rng).elements() for r in rows]


def test_inputs_are_neither_changed_nor_kept(subject: Subject) -> None:
    function, x = subject.function(np.array([2, 3])), np.array([4, -5])
    before = function.copy(), x.copy()
    key, ciphertext = subject.scheme.keygen(subject.master, function), subject.encrypt(x)
    assert np.array_equal(function, before[0])
    assert np.array_equal(x, before[1])
    stored = [pfe.dumps(obj) for obj in (subject.master, key, ciphertext)]
    function[...] = x[...] = 9
    assert subject.scheme.decrypt(key, ciphertext, bounds=SMALL) == -7
    assert [pfe.dumps(obj) for obj in (subject.master, key, ciphertext)] == stored
