"""The portable backend's fields, with a CPU's words and a GPU's, against Python's and py_ecc's."""

import ctypes
import itertools
import random

import pytest
from native_tools import compile_alone

import pfe_framework as pfe
from pfe_backends.py_ecc.curves import PARAMETERS
from pfe_backends.py_ecc.points import coefficients

pytestmark = [pytest.mark.native, pytest.mark.parametrize("curve", PARAMETERS)]


@pytest.fixture(scope="module", params=["-DWIDE", "-DPFE_NARROW_WORDS"])
def operate(request, tmp_path_factory):
    options = "-O2", "-shared", request.param
    path = compile_alone(tmp_path_factory.mktemp("fields"), "field_operations.cpp", *options)
    function = ctypes.CDLL(path).field_operations

    def run(curve, degree, a, b):
        size = 48 if degree and curve == "bls12-381" else 32
        out = ctypes.create_string_buffer(5 * len(a) * size)
        function(curve == "bn254", degree, out, b"".join(v.to_bytes(size, "little") for v in a + b))
        flat = [int.from_bytes(out[i : i + size], "little") for i in range(0, len(out), size)]
        return [flat[i : i + len(a)] for i in range(0, len(flat), len(a))]

    return run


def edges(p):
    """Values with long carries, as they stand and in Montgomery form."""
    radix, dice = 1 << (p.bit_length() + 63) // 64 * 64, random.Random(p)
    plain = [0, 1, 2, p - 1, p - 2, p // 2, p // 2 + 1, dice.randrange(p), dice.randrange(p)]
    plain += [
        value for bits in (32, 64, 224, p.bit_length() - 1) for value in (2**bits - 1, 2**bits)
    ]
    return plain + [value * pow(radix, -1, p) % p for value in plain[1:]]


@pytest.mark.parametrize("degree", [0, 1])
def test_prime_fields(operate, curve, degree):
    ecc = PARAMETERS[curve].ecc
    p = ecc.field_modulus if degree else ecc.curve_order
    for a, b in itertools.product(edges(p), repeat=2):
        expected = a * b, a * a, pow(a, p - 2, p), a + b, a - b
        assert operate(curve, degree, [a], [b]) == [[value % p] for value in expected]


@pytest.mark.parametrize("degree", [0, 1])
def test_inverses(operate, curve, degree):
    """Division steps see an element's Montgomery form, so that is what has the long runs here."""
    ecc, dice = PARAMETERS[curve].ecc, random.Random(degree)
    p = ecc.field_modulus if degree else ecc.curve_order
    unit = pow(2, -((p.bit_length() + 63) // 64 * 64), p)
    forms = [dice.randrange(p) for _ in range(2000)]
    forms += [n for k in range(1, p.bit_length()) for n in (2**k, 2**k - 1, p - 2**k, p >> k)]
    for a in (form * unit % p for form in forms):
        assert operate(curve, degree, [a], [0])[2] == [pow(a, -1, p)]


def test_fp2(operate, curve):
    ecc, dice = PARAMETERS[curve].ecc, random.Random(2)
    values = edges(ecc.field_modulus)
    for _ in range(500):
        a, b = (ecc.FQ2(dice.choices(values, k=2)) for _ in "ab")
        expected = a * b, a * a, a.inv() if any(a.coeffs) else a, a + b, a - b
        assert operate(curve, 2, *map(coefficients, (a, b))) == list(map(coefficients, expected))


def test_fp12(operate, curve):
    gt, dice = pfe.group("py_ecc", curve=curve)._target, random.Random(12)
    p = PARAMETERS[curve].ecc.field_modulus

    def flat(a):
        data = gt.encode(a)
        return [
            int.from_bytes(data[i : i + len(data) // 12])
            for i in range(0, len(data), len(data) // 12)
        ]

    for _ in range(10):
        a, b = (gt._from_tower({k: dice.choices(edges(p), k=2) for k in range(6)}) for _ in "ab")
        expected = a * b, a * a, a.inv(), a**p, gt.negate(a)
        assert operate(curve, 12, flat(a), flat(b)) == list(map(flat, expected))
