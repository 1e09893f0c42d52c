"""Results are exact, whatever their sign, size or shape."""

import numpy as np
import pytest

import pfe_framework as pfe

from .subject import SMALL, Subject

pytestmark = pytest.mark.filterwarnings("ignore::pfe_framework.LeakageWarning")
TOP = 2**63 - 1


def test_a_negative_result_is_an_int(subject: Subject) -> None:
    result = subject.scheme.decrypt(*subject.pair)
    assert (result, type(result)) == (-7, int)


def test_both_ends_of_the_bounds_count(subject: Subject) -> None:
    for bounds in ((-7, 20), (-20, -7)):
        assert subject.scheme.decrypt(*subject.pair, bounds=bounds) == -7


def test_one_past_either_end_is_a_miss(subject: Subject) -> None:
    with pytest.raises(pfe.OutOfRangeError, match=r"\[-6, 20\]"):
        subject.scheme.decrypt(*subject.pair, bounds=(-6, 20))
    assert subject.scheme.decrypt(*subject.pair, bounds=(-20, -8), errors="mask") is None


def test_bounds_far_from_zero(subject: Subject) -> None:
    far = 10**15
    assert subject.result([10**7, 1], [10**8, 33], bounds=(far - 50, far + 50)) == far + 33


def test_zero_vectors_and_a_zero_function(subject: Subject) -> None:
    results = subject.result([[0, 0], [1, 2]], [[3, 4], [0, 0]], pairwise=True)
    assert results.tolist() == [0, 0]


def test_length_one(subject: Subject) -> None:
    assert subject.sibling(n=1).result([-6], [7]) == -42


def test_the_ends_of_int64(subject: Subject) -> None:
    assert subject.result([1, 0], [TOP, -TOP - 1], bounds=(TOP - 5, TOP)) == TOP
    assert subject.result([TOP, -TOP - 1], [0, 1], bounds=(-TOP - 1, -TOP + 5)) == -TOP - 1


def test_uint8_and_strided_arrays(subject: Subject) -> None:
    x = np.array([[255, 9], [200, 9]], np.uint8)[::-1, 0]
    y = np.array([250, 9, 3], np.uint8)[::2]
    assert subject.result(y, x, bounds=(50_700, 50_800)) == 200 * 250 + 255 * 3


def test_batches_give_a_row_for_each_ciphertext(subject: Subject) -> None:
    ys, xs = np.array([[1, 2], [-3, 4]]), np.array([[5, 6], [7, -8], [1, 1]])
    keys, ciphertexts = subject.key(ys), subject.encrypt(xs)
    results = subject.scheme.decrypt(keys, ciphertexts, bounds=SMALL)
    assert results.dtype == np.int64
    assert results.tolist() == np.inner(xs, ys).tolist()
    assert subject.scheme.decrypt(keys[-1], ciphertexts[1:2], bounds=SMALL).tolist() == [-53]


def test_empty_batches(subject: Subject) -> None:
    keys, ciphertexts = subject.key(np.zeros((0, 2), int)), subject.encrypt(np.zeros((0, 2), int))
    assert subject.scheme.decrypt(keys, ciphertexts).shape == (0, 0)
    assert subject.scheme.decrypt(subject.pair[0], ciphertexts).shape == (0,)
    assert len(pfe.loads(pfe.dumps(keys), backend=subject.backend)) == 0


def test_a_miss_in_a_batch_keeps_the_other_results(subject: Subject) -> None:
    with pytest.raises(pfe.OutOfRangeError) as caught:
        subject.result([1, 1], [[1, 2], [100, 1]])
    assert caught.value.positions == [(1,)]
    assert caught.value.results is not None
    assert caught.value.results.tolist() == [3, None]


def test_scales_give_floats(subject: Subject) -> None:
    key, ciphertext = subject.key([0.5, -1.25], scale=4), subject.encrypt([1.5, 2.5], scale=2)
    assert subject.scheme.decrypt(key, ciphertext, bounds=(-2.375, 0)) == -2.375


def test_a_prepared_key_gives_the_same_result(subject: Subject) -> None:
    key, ciphertext = subject.pair
    for uses in (2, None):
        prepared = subject.scheme.prepare(key, uses=uses)
        assert prepared.elements() == key.elements()
        assert subject.scheme.decrypt(prepared, ciphertext, bounds=SMALL) == -7


@pytest.mark.family("quadratic")
def test_a_form_with_negative_entries_is_not_transposed(subject: Subject) -> None:
    scheme, master = subject.scheme, subject.master
    F, x, y = np.array([[1, -2], [3, -1]]), np.array([3, -4]), np.array([5, 2])
    key = scheme.keygen(master, F)
    assert scheme.decrypt(key, scheme.encrypt(master.public_key, x, y), bounds=SMALL) == x @ F @ y
    assert scheme.decrypt(key, scheme.encrypt(master, x), bounds=SMALL) == x @ F @ x


@pytest.mark.family("quadratic")
def test_low_rank_keys_are_those_of_their_products(subject: Subject) -> None:
    scheme, master = subject.scheme, subject.master
    P, Q = np.array([[1, -2], [0, 1], [2, 1]]), np.array([[1, 1], [-1, 0], [0, 2]])
    D, x, y = np.array([[1, -1, 2], [0, 0, 0], [-2, 3, 1]]), np.array([1, -1]), np.array([2, 1])
    forms = np.array([P.T @ np.diag(d) @ Q for d in D])
    keys = scheme.keygen(master, pfe.LowRank(P, D, Q), rng=pfe.SeededRng(b"low rank"))
    plain_keys = scheme.keygen(master, forms, rng=pfe.SeededRng(b"low rank"))
    assert keys.elements() == plain_keys.elements()
    keys = pfe.loads(pfe.dumps(keys), backend=subject.backend)
    ciphertext = scheme.encrypt(master, x, y)
    assert scheme.decrypt(keys, ciphertext, bounds=SMALL).tolist() == (x @ forms @ y).tolist()
    assert scheme.decrypt(keys[2], ciphertext, bounds=SMALL) == x @ forms[2] @ y
