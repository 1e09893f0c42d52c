"""Every object survives storage whole, and damage never goes unnoticed."""

import pickle

import pytest

import pfe_framework as pfe

from .subject import SMALL, Subject


def test_every_object_comes_back_whole(subject: Subject) -> None:
    master, *_, key, ciphertext = loaded = [
        pfe.loads(pfe.dumps(obj), backend=subject.backend) for obj in subject.objects
    ]
    assert (master.n, key.n, ciphertext.n) == (2, 2, 2)
    for obj, twin in zip(subject.objects, loaded, strict=True):
        assert (type(twin), twin.n, twin.setup_id) == (type(obj), obj.n, subject.master.setup_id)
        assert pfe.dumps(twin) == pfe.dumps(obj)
    assert subject.scheme.decrypt(key, ciphertext, bounds=SMALL) == -7
    new_key = subject.scheme.keygen(master, subject.function([1, 0]))
    assert subject.scheme.decrypt(new_key, ciphertext, bounds=SMALL) == 4


def test_a_batch_keeps_its_labels_through_a_pickle(subject: Subject) -> None:
    batch = subject.encrypt([[0.5, 1]], scale=10, columns=["größe", "b"], ids=["007"])
    twin = pickle.loads(pickle.dumps(batch))
    assert (len(twin), twin.scale, twin.columns, twin.ids) == (1, 10, ("größe", "b"), ("007",))
    assert twin.elements() == batch.elements()


def test_a_file_cut_short_anywhere_is_refused(subject: Subject) -> None:
    for data in map(pfe.dumps, subject.objects):
        for length in range(len(data)):
            with pytest.raises(pfe.FormatError):
                pfe.loads(data[:length], backend=subject.backend)


def test_a_file_with_any_one_byte_changed_is_refused(subject: Subject) -> None:
    for data in map(pfe.dumps, subject.objects):
        # A change in the last checksum shows only after decoding, which is slow: try two of those.
        for i in (*range(len(data) - 31), len(data) - 1):
            with pytest.raises(pfe.FormatError):
                pfe.loads(data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :], backend=subject.backend)
