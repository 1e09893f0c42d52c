"""Pickles name modules, and those of release 1 must go on loading."""

import pickle
import pickletools

import pytest

import pfe_framework as pfe
from pfe_framework import plugin


def named(module, name):
    return pickle.GLOBAL + f"pfe_framework.{module}\n{name}\n".encode()


def call(module, name, *arguments):
    """The pickle of an object that release 1 reduced to this call."""
    packed = pickletools.optimize(pickle.dumps(arguments, 3))[2:-1]
    return named(module, name) + packed + pickle.REDUCE + pickle.STOP


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("_algebra.curves", "Curve"),
        ("_choice", "scheme group BackendInfo SchemeInfo"),
        ("_errors", "InputError OutOfRangeError LeakageWarning"),
        ("_functional.construction", "Layout Logarithm InnerProduct Quadratic"),
        ("_functional.forms", "LowRank Vector"),
        ("_functional.objects", "Key Ciphertext MasterKey PublicKey"),
        ("_hooks", "SchemePlugin"),
        ("_models", "LinearModel"),
        ("_random", "SeededRng"),
        ("_storage.files", "load loads save dumps"),
    ],
)
def test_public_names_are_found_where_they_were(module, names):
    for name in names.split():
        now = getattr(pfe, name, None) or getattr(plugin, name)
        assert pickle.loads(named(module, name) + pickle.STOP) is now


def test_they_load_before_the_package_is_imported(opt, python):
    master = opt.setup(1)
    pickles = [
        call("_storage.files", "unpickle", pfe.dumps(master), "blst"),
        call("_choice", "scheme", "opt", "blst", "bls12-381", 1),
        call("_functional.numbers", "EntryError", "x", (0,), "is masked"),
        call("_functional.objects", "_NoPublicKey", "none"),
    ]
    for data, shown in zip(pickles, (master, opt, "x[0] is masked", "none"), strict=True):
        assert python("-c", f"import pickle; print(pickle.loads({data}))").stdout == f"{shown}\n"
