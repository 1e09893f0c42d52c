"""The leak test finds each kind of planted leak, and no leak where there is none."""

import os

import pytest

import pfe_framework as pfe
from faulty_plugins import registering, with_more
from pfe_conformance import test_leaks
from pfe_conformance.exponents import ExponentGroup
from pfe_conformance.leaks import distinguishable
from pfe_conformance.test_leaks import WORLDS, world

pytestmark = pytest.mark.slow

TESTS = {
    "ciphertext": test_leaks.test_ciphertexts_hide_their_vectors,
    "key": test_leaks.test_secret_key_schemes_hide_their_functions,
}
SCALAR, TWO = ["scalar"], ["scalar", "scalar"]
# The further parts' kinds, and their values for a vector v and fresh scalars r and s.
LEAKS = {
    "first entry": (SCALAR, lambda G, v, r, s: [v[:, :1]]),
    "last entry": (SCALAR, lambda G, v, r, s: [v[:, -1:]]),
    "affine copy": (SCALAR, lambda G, v, r, s: [v[:, -1:] * G.scalars(7) + G.scalars(5)]),
    "norm": (SCALAR, lambda G, v, r, s: [G.dot(v, v)]),
    "mask beside it": (TWO, lambda G, v, r, s: [r, v[:, -1:] + r]),
    "factor beside it": (TWO, lambda G, v, r, s: [r, v[:, -1:] * r]),
    "inverse beside it": (TWO, lambda G, v, r, s: [r, v[:, -1:] * G.invert(r)]),
    "mask in g1": (["scalar", "g1"], lambda G, v, r, s: [v[:, -1:] + r, G.lift("g1", r)]),
    "inverse of a point": (
        ["scalar", "g2"],
        lambda G, v, r, s: [G.invert(r), G.lift("g2", v[:, -1:] * r)],
    ),
    "in gt": (["gt"], lambda G, v, r, s: [G.lift("gt", v[:, :1])]),
    "mask in gt": (["gt", "g1"], lambda G, v, r, s: [G.lift("gt", v[:, :1] + r), G.lift("g1", r)]),
}


def try_every_world(name, side):
    for case in reversed(WORLDS):  # the smallest first
        TESTS[side](name, case)


@pytest.mark.parametrize("side", TESTS)
@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_in_a_further_part_is_found(install, side, leak):
    install(leaky=registering(schemes=[with_more(side, *LEAKS[leak])]))
    with pytest.raises(AssertionError, match="can tell the two worlds apart"):
        try_every_world("with_more", side)


def test_scalars_that_show_nothing_pass(install):
    harmless = with_more("ciphertext", TWO, lambda G, v, r, s: [r, v[:, -1:] * r + s])
    install(sound=registering(schemes=[harmless]))
    other, first, second = WORLDS["dependent"]
    assert not distinguishable(*(world("with_more", [other], xs) for xs in (first, second)))


@pytest.mark.parametrize(
    "label",
    [str, lambda v: "a" * v, lambda v: chr(64 + (os.urandom(1)[0] & 0x3E) + v % 2)],
    ids=["its value", "its length", "one bit"],
)
def test_a_leak_in_the_clear_data_is_found(label):
    opt = pfe.scheme("opt", backend=ExponentGroup())

    def leaking(v):
        return lambda: [opt.encrypt(opt.setup(1), [v], columns=[label(v)])]

    assert distinguishable(leaking(2), leaking(5))


@pytest.mark.filterwarnings("ignore::pfe_framework.LeakageWarning")
def test_it_finds_what_kim_warns_of():
    assert distinguishable(world("kim", [[1, 0]], [[0, 0]]), world("kim", [[1, 0]], [[0, 5]]))
    assert distinguishable(world("kim", [[0]], [[3]]), world("kim", [[3]], [[0]]))
