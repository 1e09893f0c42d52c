"""What the operators refuse, and what the conformance suite does not try of them."""

import fractions

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework import plugin

G = pfe.group("blst")
s = G.scalars([1, 2])
M = G.scalars([[1, 2, 3], [4, 5, 6]])
P, Q = G.lift("g1", s), G.lift("g2", s)
ADVICE = {
    "bool(P)": (TypeError, r"write a == b"),
    "bool(P[0])": (TypeError, r"write a == b"),
    "P.__setitem__(0, P[1])": (TypeError, r"G\.stack"),
    "P == Q": (pfe.MismatchError, r"G\.pair\(P, Q\)"),
    "P == 1": (pfe.MismatchError, r'G\.lift\("g1", s\)'),
    "s + P": (pfe.MismatchError, r'G\.lift\("g1", s\) \+ P'),
    "P * P": (pfe.MismatchError, r"P \+ Q"),
    "P * Q": (pfe.MismatchError, r"G\.pair\(P, Q\)"),
    "P ** s": (pfe.MismatchError, r"s \* g"),
    "P / P": (pfe.MismatchError, r"a - b"),
    "P.prod()": (pfe.MismatchError, r"a\.sum\(\)"),
    "s ** s": (pfe.MismatchError, r"int\(t\)"),
    "P.tolist()": (pfe.MismatchError, r"G\.encode"),
    "P @ P": (pfe.MismatchError, r"P in g1 and Q in g2"),
    "G.pair(Q, P)": (pfe.MismatchError, r"swap them"),
    "G.pair(s, Q)": (pfe.MismatchError, r"G\.lift"),
    "G.pair([(P, Q), (P, Q)])": (pfe.MismatchError, r"G\.pair\(\(P, Q\), \(R, S\)\)"),
    "G.pair(P)": (pfe.MismatchError, r"G\.pair\(P, Q\)"),
    "G.dot(P, s)": (pfe.MismatchError, r"s @ P"),
    "G.encode([P, P])": (pfe.MismatchError, r"G\.stack\(arrays\)"),
    "G.stack([P, Q])": (pfe.MismatchError, r"different groups"),
    "int(s)": (pfe.ShapeError, r"s\.tolist\(\)"),
    "M * s": (pfe.ShapeError, r"a\[\.\.\., None\]"),
    "M @ P": (pfe.ShapeError, r"b\.T"),
    "G.dot(M, P)": (pfe.ShapeError, r"M\.T"),
    "s[0] @ P": (pfe.ShapeError, r"a \* b"),
    "G.pair((P[0], Q))": (pfe.ShapeError, r"a\[None\]"),
    "s.sum(1)": (pfe.ShapeError, r"no axis 1"),
    "s.diagonal()": (pfe.ShapeError, r"only a matrix"),
    "M.sum((0, 1))": (pfe.InputError, r"sum\(0\)\.sum\(0\)"),
    "0.5 * P": (pfe.InputError, r"G\.scalars\(1\) / 2"),
    "s == 1.0": (pfe.InputError, r"integers"),
    "s == fractions.Fraction(1)": (pfe.InputError, r"integers"),
    "G.scalars([s[0], s[1]])": (pfe.InputError, r"G\.stack"),
    "s / 0": (pfe.InputError, r"zero"),
    "(s - 1) ** -1": (pfe.InputError, r"zero"),
    "G.stack([])": (pfe.InputError, r"at least one"),
    "G.random((2, 3))": (pfe.InputError, r"shape="),
    "G.lift(s, 'g1')": (pfe.InputError, r"kind comes first"),
    "G.hash_to_g2('text', b'use')": (pfe.InputError, r"text\.encode\(\)"),
    "G.hash_to_scalar(P, b'use')": (pfe.InputError, r"G\.encode"),
    "G.hash_to_scalar(b'', 'use')": (pfe.InputError, r"255 bytes"),
    "G.challenge(0.5, domain=b'use')": (pfe.InputError, r"pfe\.dumps"),
    "np.concatenate([P, P])": (TypeError, r"G\.join\(a, b\)"),
    "G.join([P, P])": (pfe.MismatchError, r"G\.join\(\*arrays\)"),
    "P * 'text'": (pfe.InputError, r"a str"),
    "M.reshape(-1, 4)": (pfe.ShapeError, r"negative"),
    "pfe.group('BN254')": (pfe.PluginError, r'curve="bn254"'),
    "P[s]": (IndexError, r"s\.tolist\(\)"),
    "P[[0, 2]]": (IndexError, r"out of bounds"),
    "plugin.shamir_shares(5, 2, [1, 2])": (pfe.MismatchError, r"G\.scalars\(secret\)"),
    "plugin.shamir_shares(s, 3, [1, 2])": (pfe.InputError, r"that many points"),
    "plugin.shamir_shares(s, 0, [1, 2])": (pfe.InputError, r"1 or more"),
    "plugin.shamir_shares(s, 2, [1, G.curve.order])": (pfe.InputError, r"point 0"),
    "plugin.shamir_shares(s, 2, [1, 2, 1])": (pfe.InputError, r"must all differ"),
    "plugin.lagrange_coefficients([1, 2])": (pfe.MismatchError, r"G\.scalars\(points\)"),
    "plugin.lagrange_coefficients(s[[0, 0]])": (pfe.InputError, r"must all differ"),
    "plugin.lagrange_coefficients(M)": (pfe.ShapeError, r"a row"),
    "plugin.lagrange_coefficients(s, at=s)": (pfe.ShapeError, r"one scalar"),
    "plugin.evaluate_polynomial(s[0], s)": (pfe.ShapeError, r"coefficients"),
}


@pytest.mark.parametrize("call", ADVICE)
def test_a_wrong_call_says_how_to_write_it(call):
    error, advice = ADVICE[call]
    with pytest.raises(error, match=advice):
        eval(call, {**globals(), "fractions": fractions})


def test_several_comparisons_are_no_condition():
    with pytest.raises(ValueError, match="ambiguous"):
        bool(G.lift("g1", [1, 3]) == P)


def test_what_is_no_number_is_just_unequal():
    assert (P[0] == "text", P[0] != "text") == (False, True)


def test_arrays_of_two_backends_compare():
    assert (pfe.group("py_ecc").lift("g1", [1, 3]) == P).tolist() == [True, False]


def test_pythons_sum_adds_points():
    assert sum(P) == 3 * G.generator("g1")


def test_integers_multiply_a_basis_and_a_matrix_from_the_left():
    B = plugin.Basis(G.random(shape=(2, 2)))
    assert int((np.array([1, 2]) @ B) @ ([3, 4] @ B.dual)) == 11
    assert ([1, -1] @ M.T[:2].T + 3).tolist() == [0, 0]


def test_a_vector_is_its_own_transpose():
    assert (s == s.T).all()


def test_random_scalars_are_new_by_default():
    assert len({int(G.random()), *G.random(shape=3).tolist()}) == 4


STATEMENTS = [
    (), (b"",), ("",), ((),), (b"a", b"b"), (b"ab",), ("ab",), (b"a", (b"b",)), (171,), (-171,),
    (s,), (s[None],), (s[0], s[1]), ([1, 2],), (P,), (Q,), (G.encode(P),),
]  # fmt: skip


def test_no_two_statements_share_a_challenge():
    challenges = [int(G.challenge(*parts, domain=b"a")) for parts in STATEMENTS]
    challenges += [int(G.challenge(domain=b"b")), *G.challenge(domain=b"a", shape=2).tolist()]
    assert len(set(challenges)) == len(challenges)


def test_a_challenge_is_the_same_on_every_backend():
    other = pfe.group("py_ecc")
    assert other.challenge(other.adopt(P), "x", domain=b"a") == G.challenge(P, "x", domain=b"a")


def test_many_points_interpolate():
    points, f = G.random(shape=300), G.random(shape=300)
    assert plugin.evaluate_polynomial(f, points) @ plugin.lagrange_coefficients(points) == f[0]


def test_a_backend_with_only_the_hash_to_g1_borrows_the_other(monkeypatch):
    expected = G.hash_to_g2(b"abc", b"use")
    monkeypatch.delattr(type(G), "hash_g2_kernel")
    assert G.hash_to_g2(b"abc", b"use") == expected


def test_one_length_of_a_new_shape_may_be_left_open():
    assert (M.reshape((-1, 2)).shape, M.reshape(-1).ndim) == ((3, 2), 1)
