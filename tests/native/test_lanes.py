"""The field in lanes: its bounds by proof, its limbs at their extremes, and its plain twin."""

import ctypes
import random
import re

import numpy as np
import pytest
from native_tools import LONG, PROVABLE_FIELDS, RUNNABLE_FIELDS, SHORT, compile_alone, run

from pfe_backends.py_ecc.curves import PARAMETERS

pytestmark = pytest.mark.native


def compile_proof(folder, source, lane, limbs):
    shape = f"-DLANE_COUNT={lane.count}", f"-DLANE_REGISTERS={lane.registers}"
    return compile_alone(folder, source, "-O0", *shape, *limbs.options)


@pytest.mark.parametrize("field", PROVABLE_FIELDS)
def test_nothing_overflows_within_the_limits(field, tmp_path):
    proof = compile_proof(tmp_path, "lane_limbs.cpp", *field)
    assert run(proof) == (0, "proved\n")
    assert run(proof, "limbs") == (1, "a factor is too large\n")
    assert run(proof, "columns") == (1, "a shifted word may have wrapped\n")


@pytest.mark.parametrize("field", PROVABLE_FIELDS)
def test_every_formula_keeps_within_the_limits(field, tmp_path):
    lane, limbs = field
    proof = compile_proof(tmp_path, "lane_formulas.cpp", lane, limbs)
    code, out = run(proof)
    assert code == 0, out
    largest = re.fullmatch(r"limbs (\d+), columns (\d+)\n", out)
    # A product in Fp12 alone reaches these.
    assert 8 <= int(largest[1]) <= limbs.most_limb_bound
    assert 22 <= int(largest[2]) <= limbs.most_column_bound
    for fault, limit in (("limbs", limbs.most_limb_bound), ("columns", limbs.most_column_bound)):
        refusal = f"a bound of {limit + 1} is beyond the limit of {limit}\n"
        assert run(proof, fault) == (1, refusal)


def test_every_kernel_gives_the_same_in_long_limbs_as_in_short_ones(tmp_path):
    short, long = (
        run(compile_alone(tmp_path, "lane_twins.cpp", "-O0", *limbs.options))
        for limbs in (SHORT, LONG)
    )
    assert long == short
    code, out = long
    hashes = {line.split()[1] for line in out.splitlines()}
    assert (code, len(hashes)) == (0, 15)  # so each kernel wrote something


def convolve(a, b):
    return np.convolve(np.array(a, dtype=object), np.array(b, dtype=object))


def value(limbs, bits):
    return sum(int(limb) << (bits * k) for k, limb in enumerate(limbs))


class Extremes:
    """Makes the inputs of lane_operations.cpp for one lane, at the edges of what is allowed."""

    def __init__(self, limbs):
        self.limbs, self.dice = limbs, random.Random(limbs.curve)
        self.p = PARAMETERS[limbs.curve].ecc.field_modulus
        self.word_count = (self.p.bit_length() + 63) // 64
        n = limbs.count
        if limbs == LONG:
            self.units = [2**52 - 1] * (n - 1) + [2 * (self.p >> 52 * (n - 1))]
            # A column has the low halves of its own products, and the high ones of those below.
            self.product = convolve(convolve([1] * n, [1] * n), [2**52, 2**52])[:-1]
        else:
            self.units = [2 ** (limbs.bits - 1)] * (n - 1) + [2 * self.digits(self.p)[-1]]
            self.product = convolve(self.units, self.units)

    def digits(self, number):
        bits, n = self.limbs.bits, self.limbs.count
        half = 1 << (bits - 1)
        biased = number + value([half] * (n - 1), bits)
        low = [(biased >> (bits * k)) % (2 * half) - half for k in range(n - 1)]
        return [*low, biased >> (bits * (n - 1))]

    def extreme(self, sizes, bound):
        dice = self.dice
        signs = dice.choice([[1], [-1], [1, -1], [1, -1, 0], [dice.uniform(-1, 1) for _ in sizes]])
        return [int(dice.choice(signs) * 2**20) * bound * size >> 20 for size in sizes]

    def case(self):
        dice, p, most = self.dice, self.p, self.limbs.most_limb_bound
        near_a_multiple = dice.randrange(-4 * most + 1, 4 * most) * p // 2 + dice.randrange(-2, 3)
        a = dice.choice([self.extreme(self.units, most), self.digits(near_a_multiple)])
        b, c, d = (self.extreme(self.units, bound) for bound in (most, most // 2, most - most // 2))
        t = self.extreme(self.product, self.limbs.most_column_bound)
        edges = 0, 1, p - 1, p // 2, 2 ** dice.randrange(p.bit_length()) - 1, dice.randrange(p)
        return a, b, c, d, t, dice.choice(edges)

    def words(self, a, b, c, d, t, stored):
        limbs = a + b + c + d
        if self.limbs != LONG:  # with junk in the halves that do not count
            limbs = [limb % 2**32 + (self.dice.getrandbits(32) << 32) for limb in limbs]
        stored_words = [stored >> (64 * i) for i in range(self.word_count)]
        return [word % 2**64 for word in limbs + t + stored_words]


def assert_products(limbs, p, wide, a, b, c, d, t):
    both, cc = np.add(np.array(c, dtype=object), d), convolve(c, c)
    expected = convolve(a, b), convolve(a, b) + t, cc, cc - t, convolve(both, both) - cc - t
    if limbs != LONG:
        assert not ((wide - np.concatenate(expected)) % 2**64).any()
        return
    for columns, exact in zip(np.split(wide, 5), expected, strict=True):
        assert (value(columns, 52) - value(exact, 52)) % p == 0


@pytest.mark.parametrize("field", RUNNABLE_FIELDS)
def test_extreme_limbs_give_the_right_numbers(field, tmp_path):
    lane, limbs = field
    options = "-O2", "-shared", *(f"-m{flag}" for flag in lane.flags), *limbs.options
    options += f"-DLANE={lane.name}", f'-DLANE_FILE="{lane.header}"'
    operate = ctypes.CDLL(compile_alone(tmp_path, "lane_operations.cpp", *options)).lane_operations
    inputs, bits, n = Extremes(limbs), limbs.bits, limbs.count
    p, word_count = inputs.p, inputs.word_count
    radix, extra = 1 << (bits * n), 1 << (bits * n - 64 * word_count)

    for _ in range(400):
        cases = [inputs.case() for _ in range(lane.count)]
        out = np.zeros((5 * (2 * n - 1) + 3 * n + word_count, lane.count), np.int64)
        data = np.array([inputs.words(*case) for case in cases], dtype=np.uint64).T.tobytes()
        operate(out.ctypes.data_as(ctypes.c_void_p), data)
        for (a, b, c, d, t, stored), results in zip(cases, out.T.astype(object), strict=True):
            wide, narrow, words = np.split(results, [5 * (2 * n - 1), -word_count])
            assert_products(limbs, p, wide, a, b, c, d, t)
            assert (abs(narrow) <= inputs.units * 3).all()
            reduced, tidied, loaded = (value(part, bits) for part in np.split(narrow, 3))
            assert (reduced * radix - value(t, bits)) % p == 0
            assert (tidied - value(a, bits)) % p == 0
            assert abs(tidied) < p
            assert (loaded - stored * extra) % p == 0
            assert value(words % 2**64, 64) == value(a, bits) * pow(extra, -1, p) % p
