"""What known_answers.md says of the known answers is true."""

import hashlib
from importlib.resources import files

import py_arkworks_bls12381 as arkworks
import pytest

import pfe_framework as pfe
from pfe_conformance.subject import CASES, KNOWN_ANSWERS
from pfe_schemes import pfe_register_schemes
from pfe_schemes.multi_client.checks import rounds


@pytest.mark.parametrize(
    ("package", "name"),
    [
        ("pfe_conformance", "known_answers.json"),
        ("pfe_conformance", "known_answers_als.json"),
        (rounds.__package__, "known_answers.json"),
    ],
)
def test_the_file_is_unchanged(package, name):
    folder = files(package)
    digest = hashlib.sha256(folder.joinpath(name).read_bytes()).hexdigest()
    assert f"`{digest}`" in folder.joinpath("known_answers.md").read_text()


def test_no_built_in_scheme_or_curve_lacks_answers():
    """The suite skips a scheme that has none, since a plugin's cannot."""
    answered = {(case["scheme"], case["curve"]) for case in CASES}
    answered |= {(case["scheme"], "bls12-381") for case in rounds.CASES}
    assert answered >= {(s.name, curve) for s in pfe_register_schemes() for curve in s.curves}
    assert set(KNOWN_ANSWERS["groups"]) == {c for b in pfe.backends() for c in b.curves}


def test_the_group_values_are_those_of_arkworks():
    cases = KNOWN_ANSWERS["groups"]["bls12-381"]["multiples"]
    assert len(cases) > 2
    for case in cases:
        k = arkworks.Scalar(int(case["k"]) % pfe.group().curve.order)
        p, q = arkworks.G1Point() * k, arkworks.G2Point() * k
        assert bytes(p.to_compressed_bytes()).hex() == case["g1"]
        assert bytes(q.to_compressed_bytes()).hex() == case["g2"]
        # arkworks writes each of the twelve coefficients little-endian.
        value = bytes.fromhex(str(arkworks.GT.pairing(p, arkworks.G2Point())))
        assert b"".join(value[i : i + 48][::-1] for i in range(0, 576, 48)).hex() == case["gt"]
