"""A span modulo a prime answers as exact elimination does."""

from fractions import Fraction

import numpy as np
import pytest

from pfe_framework._functional import weight_span as span
from pfe_framework._functional.weight_span import Span


def rank(rows):
    rows, found = [[Fraction(int(entry)) for entry in row] for row in rows], 0
    while rows := [row for row in rows if any(row)]:
        top, *others = rows
        pivot = next(j for j, entry in enumerate(top) if entry)
        rows = [
            [a - b * r[pivot] / top[pivot] for a, b in zip(r, top, strict=True)] for r in others
        ]
        found += 1
    return found


@pytest.mark.parametrize("seed", range(40))
def test_it_agrees_with_exact_elimination(seed):
    dice = np.random.default_rng(seed)
    sparse = dice.integers(-2, 3, (dice.integers(1, 7), 6)) * (dice.random(6) < 0.8)
    rows = dice.integers(-(2**58), 2**58, (5, len(sparse))) @ sparse
    first = Span.read([], bytes([seed]), 6).extended(rows[:2])
    whole = Span.read(first.records(), bytes([seed]), 6).extended(rows[2:])
    assert len(whole.basis) == rank(rows)
    lone = {j for j in range(6) if rank(np.delete(rows, j, axis=1)) < rank(rows)}
    assert whole.lone_columns() == lone
    for columns in (slice(0, 2), slice(2, 3), slice(3, 6)):
        loses_rank = rank(np.delete(rows, columns, axis=1)) < rank(rows)
        assert whole.has_member_within(columns) == loses_rank


def test_products_are_exact_at_the_ends_of_int64(monkeypatch):
    monkeypatch.setattr(span, "_TERMS", 2)
    empty, ends = Span.read([], b"s", 1), np.array([[2**63 - 1, -(2**63), -1]] * 2)
    exact = ends.astype(object) @ ends.T.astype(object) % empty.prime
    assert empty.product(ends, ends.T).tolist() == exact.tolist()


def test_the_secret_chooses_a_prime_of_31_bits():
    primes = {Span.read([], bytes([i]), 1).prime for i in range(8)}
    assert len(primes) == 8
    assert {(p.bit_length(), pow(2, p - 1, p), pow(3, p - 1, p)) for p in primes} == {(31, 1, 1)}
