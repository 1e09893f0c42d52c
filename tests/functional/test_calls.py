"""The calls that users make, beyond what the conformance suite checks of every scheme."""

import pickle

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_schemes.inner_product.opt import Opt


def test_results_drop_the_axes_of_single_items(opt):
    master = opt.setup(2)
    keys, rows = opt.keygen(master, [[1, 2], [3, 4]]), opt.encrypt(master, [[1, 0], [0, 1], [1, 1]])
    assert opt.decrypt(keys, rows[2]).tolist() == [3, 7]
    assert opt.decrypt(keys[1], rows).tolist() == [3, 4, 7]
    assert opt.decrypt(keys[:1], rows[:1]).shape == (1, 1)
    assert opt.decrypt(keys, rows[::-2], pairwise=True).tolist() == [3, 3]
    for key, ciphertext in ((keys, rows), (keys[0], rows[0])):
        with pytest.raises(pfe.ShapeError, match="pairwise"):
            opt.decrypt(key, ciphertext, pairwise=True)


def test_masked_results(opt):
    master = opt.setup(1)
    rows = opt.encrypt(master, [[1], [50]])
    whole = opt.decrypt(opt.keygen(master, [[1]]), rows, bounds=(0, 9), errors="mask")
    assert (whole.tolist(), whole.data[1, 0]) == ([[1], [None]], -(2**63))
    with pytest.raises(pfe.OutOfRangeError, match=r"1 of 2.*\[0, 0.9\]") as caught:
        opt.decrypt(opt.keygen(master, [0.1], scale=10), rows, bounds=(0, 0.9))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.positions, error.bounds) == ([(1,)], (0, 0.9))
    assert np.isnan(error.results.data[1])
    with pytest.raises(pfe.InputError, match="errors"):
        opt.decrypt(opt.keygen(master, [1]), rows, errors="ignore")


def test_a_quadratic_scale_applies_to_both_vectors(sgp):
    master = sgp.setup(1)
    key = sgp.keygen(master, pfe.LowRank([[2]], [0.5]), scale=10)
    assert sgp.decrypt(key, sgp.encrypt(master, [1.5], [-0.2], scale=10)) == -0.6
    with pytest.raises(pfe.ShapeError):
        sgp.encrypt(master, [[1]], [1])
    with pytest.raises(pfe.InputError, match="D alone"):
        sgp.keygen(master, pfe.LowRank([[0.5]], [1]), scale=10)


@pytest.mark.parametrize(
    "factors", [([[1]], [1]), ([[1, 2]], [1, 2]), ([[1, 2]], [1], [[1]]), ([1, 2], [1])]
)
def test_low_rank_shapes_are_checked(sgp, factors):
    with pytest.raises(pfe.ShapeError):
        sgp.keygen(sgp.setup(2), pfe.LowRank(*factors))


def test_objects_of_another_scheme_or_curve_are_refused(opt):
    for other in (pfe.scheme("lin"), pfe.scheme("opt", backend="py_ecc", curve="bn254")):
        with pytest.raises(pfe.MismatchError, match=r"use pfe\.scheme"):
            opt.keygen(other.setup(1), [1])
    with pytest.raises(pfe.MismatchError, match="no public key"):
        _ = opt.setup(1).public_key


def test_limits_name_the_way_out(opt, sgp):
    for name, longest in (("kim", 4096), ("bjk", 2046), ("tao", 2045)):
        with pytest.raises(pfe.InputError, match="use opt"):
            pfe.scheme(name).setup(longest + 1)
    with pytest.raises(pfe.InputError, match="LowRank"):
        sgp.keygen(sgp.setup(4097), np.broadcast_to(0, (4097, 4097)))
    for n in (0, -1, 2.0, True, "3", 2**20 + 1):
        with pytest.raises(pfe.InputError, match="n "):
            opt.setup(n)


def test_kim_warns_of_what_it_does_not_hide():
    kim = pfe.scheme("kim")
    with pytest.warns(pfe.LeakageWarning, match="n = 1"):
        kim.setup(1)
    for make in (kim.keygen, kim.encrypt):
        with pytest.warns(pfe.LeakageWarning, match="zero vector") as caught:
            make(kim.setup(2), [[1, 2], [0, 0]])
        assert caught[0].filename == __file__


def test_forms_are_checked(sgp):
    with pytest.raises(pfe.ShapeError, match=r"\(2, 2\)"):
        sgp.keygen(sgp.setup(2), [1, 2])
    with pytest.raises(pfe.InputError, match=r"P\[0, 0\] is outside int64"):
        sgp.keygen(sgp.setup(1), pfe.LowRank([[2**63]], [1]))


@pytest.mark.parametrize(
    ("keygen", "message"),
    [
        (lambda self, msk, y, fresh: (y,), "its layout says"),
        (lambda self, msk, y, fresh: fresh(1) + fresh(1), "in one call"),
    ],
)
def test_a_construction_is_held_to_its_contract(opt, keygen, message):
    record = plugin.functional_scheme(type("Wrong", (Opt,), {"keygen": keygen}))
    scheme = record.create(opt.curve, lambda: opt.group)
    with pytest.raises(pfe.PluginError, match=message):
        scheme.keygen(scheme.setup(1), [1])
