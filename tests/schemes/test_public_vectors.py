"""Other people's known answers, on every backend that has the curve."""

import importlib

import pytest

import pfe_framework as pfe
from pfe_backends.py_ecc.curves import PARAMETERS
from pfe_framework._core.groups import hashing


def on(curve):
    names = [b.name for b in pfe.backends() if b.available and curve in b.curves]
    return pytest.mark.parametrize("G", [pfe.group(name, curve=curve) for name in names], ids=names)


def compress(G, x, y):
    """Coordinates are lists of integers, lowest coefficient first."""
    flags = PARAMETERS[G.curve.name]
    data = b"".join(c.to_bytes(G.curve.field_bytes) for c in reversed(x))
    leading = next((c for c in reversed(y) if c), None)
    if leading is None:
        return bytes([flags.infinity]) + data[1:]
    larger = 2 * leading > flags.ecc.field_modulus
    return bytes([data[0] | (flags.larger if larger else flags.smaller)]) + data[1:]


def words(text, size):
    return [int(text[i : i + 2 * size], 16) for i in range(0, len(text), 2 * size)]


def check_pairing(G, pairs, case):
    p = G.decode("g1", b"".join(compress(G, *g1) for g1, _ in pairs))
    q = G.decode("g2", b"".join(compress(G, *g2) for _, g2 in pairs))
    for uses in (1, 2, 100):
        product = G.pair((p, G.prepare_pairing(q, uses)))
        assert bool(G.is_identity(product)) == bool(int(case["expected"], 16)), case["name"]


@on("bls12-381")
def test_the_generator_pairing(G, vectors):
    known = vectors("bls12381_pairing_generator.json")
    g1 = compress(G, *([int(known["g1"][c], 16)] for c in "xy"))
    g2 = compress(G, *([int(v, 16) for v in known["g2"][c]] for c in "xy"))
    assert (g1, g2) == (G.encode(G.generator("g1")), G.encode(G.generator("g2")))
    ours = G.pair((G.decode("g1", g1), G.decode("g2", g2)))
    assert G.encode(ours).hex() == "".join(known["pairing_cubed"])
    cubed = G.decode("gt", bytes.fromhex("".join(known["pairing"]))) * G.scalars(3)
    assert G.encode(cubed) == G.encode(ours)


@on("bls12-381")
@pytest.mark.parametrize("degree", [1, 2])
def test_eip2537_multiplication(G, degree, vectors):
    def point(text):
        values = words(text, 64)
        return compress(G, values[:degree], values[degree:])

    for case in vectors(f"eip2537_g{degree}_mul.json"):
        base, k = G.decode(f"g{degree}", point(case["input"][:-64])), int(case["input"][-64:], 16)
        assert G.encode(base * G.scalars(k)) == point(case["expected"]), case["name"]


@on("bls12-381")
def test_eip2537_pairing(G, vectors):
    for case in vectors("eip2537_pairing.json"):
        runs = zip(*[iter(words(case["input"], 64))] * 6, strict=True)
        check_pairing(G, [(([r[0]], [r[1]]), (r[2:4], r[4:6])) for r in runs], case)


@on("bn254")
def test_eip197_pairing(G, vectors):
    for case in vectors("eip197_bn254_pairing.json"):
        runs = zip(*[iter(words(case["input"], 32))] * 6, strict=True)
        check_pairing(G, [(([r[0]], [r[1]]), (r[3:1:-1], r[5:3:-1])) for r in runs], case)


@pytest.mark.parametrize("curve", PARAMETERS)
def test_the_reference_pairing_is_a_power_of_py_eccs_own(curve):
    parameters, G = PARAMETERS[curve], pfe.group("py_ecc", curve=curve)
    ecc = importlib.import_module(f"py_ecc.{parameters.module}")
    p, q = ecc.multiply(ecc.G1, 5), ecc.multiply(ecc.G2, 11)
    assert G.pair_elements([(p, q)]) == ecc.pairing(q, p) ** (parameters.power % ecc.curve_order)


@on("bls12-381")
def test_rfc9380_hashing_to_g2(G, vectors):
    known = vectors("rfc9380_bls12381_g2.json")
    points = G.hash_to_g2([v["msg"].encode() for v in known["vectors"]], known["dst"].encode())
    coordinates = ([v["P"][c].split(",") for c in "xy"] for v in known["vectors"])
    expected = (compress(G, *([int(c, 16) for c in one] for one in xy)) for xy in coordinates)
    assert G.encode(points) == b"".join(expected)


def test_rfc9380_expansion(vectors):
    known = vectors("rfc9380_expand_message_xmd_sha256.json")
    for case in known["tests"]:
        size = int(case["len_in_bytes"], 16)
        expanded = hashing.expand(case["msg"].encode(), known["DST"].encode(), size)
        assert expanded.hex() == case["uniform_bytes"]
