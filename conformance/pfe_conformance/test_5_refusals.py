"""What cannot be done exactly is refused."""

import numpy as np
import pytest

import pfe_framework as pfe

from .subject import Subject


def test_values_past_int64_are_refused(subject: Subject) -> None:
    for vector in ([2**63, 1], [1, -(2**63) - 1], np.array([2**63, 1], np.uint64), [1e19, 1.0]):
        for make in (subject.key, subject.encrypt):
            with pytest.raises(pfe.InputError, match="int64"):
                make(vector)


def test_fractions_without_a_scale_are_refused(subject: Subject) -> None:
    for make in (subject.key, subject.encrypt):
        with pytest.raises(pfe.InputError, match="scale"):
            make([1, 0.5])
        with pytest.raises(pfe.InputError, match="NaN"):
            make([1, float("nan")], scale=10)


def test_a_wrong_length_is_refused(subject: Subject) -> None:
    for make in (subject.key, subject.encrypt):
        with pytest.raises(pfe.ShapeError, match=r"2.*3"):
            make([1, 2, 3])


def test_a_key_from_another_setup_is_refused(subject: Subject) -> None:
    with pytest.raises(pfe.MismatchError, match="different setups"):
        subject.scheme.decrypt(subject.sibling().key([2, 3]), subject.pair[1])


def test_the_wrong_kind_of_object_is_refused(subject: Subject) -> None:
    key, ciphertext = subject.pair
    with pytest.raises(pfe.MismatchError):
        subject.scheme.decrypt(ciphertext, key)
    with pytest.raises(pfe.MismatchError):
        subject.scheme.keygen(key, subject.function([1, 2]))


def test_reversed_and_overwide_bounds_are_refused(subject: Subject) -> None:
    for bounds in ((1, 0), (0, 2**48 + 1)):
        with pytest.raises(pfe.InputError):
            subject.scheme.decrypt(*subject.pair, bounds=bounds)
