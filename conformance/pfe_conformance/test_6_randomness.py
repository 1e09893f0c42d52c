"""Randomness is fresh, and using an object never changes it or the inputs."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

import pfe_framework as pfe

from .subject import SMALL, Subject


def flat(obj: Any) -> list[bytes]:
    return [element for some in obj.elements().values() for element in some]


def after_seeding(make: Callable[[], Any]) -> Any:
    states = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        return make()
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def test_seeding_python_or_numpy_has_no_effect(subject: Subject) -> None:
    """Keys and ciphertexts are of one setup: those of two would differ whatever they drew."""
    makers = {
        "setups": lambda: subject.sibling().master.setup_id,
        "ciphertexts": lambda: flat(subject.encrypt([4, -5])),
    }
    if flat(subject.key([2, 3])) != flat(subject.pair[0]):  # some schemes' keys draw nothing
        makers["keys"] = lambda: flat(subject.key([2, 3]))
    for name, make in makers.items():
        assert after_seeding(make) != after_seeding(make), f"seeding makes {name} repeat"


def test_no_two_ciphertexts_share_an_element(subject: Subject) -> None:
    elements = flat(subject.encrypt([[4, -5], [4, -5]])) + flat(subject.pair[1])
    assert 0 < len(set(elements)) == len(elements)


def test_keys_that_hide_their_function_never_repeat(subject: Subject) -> None:
    keys = [*subject.key([[2, 3], [2, 3]]), subject.pair[0]]
    distinct = len({tuple(flat(key)) for key in keys})
    # Keys that carry their function may as well all be equal.
    assert distinct in ((3,) if subject.family.hides_functions else (1, 3))


def test_a_batch_equals_the_same_calls_one_by_one(subject: Subject) -> None:
    rows = {"first of a batch": [1, 2], "second of a batch": [-3, 4]}
    for make in (subject.key, subject.encrypt):
        batch = make(list(rows.values()), ids=subject.ids(*rows), rng=pfe.SeededRng(b"batch"))
        rng = pfe.SeededRng(b"batch")
        singles = [make(row, ids=subject.ids(name), rng=rng) for name, row in rows.items()]
        assert [item.elements() for item in batch] == [item.elements() for item in singles]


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
