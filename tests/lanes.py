"""Groups on each of the native code's paths, side by side in one process."""

import functools
import os
import shutil
import tempfile
from unittest import mock

import pytest

import pfe_framework as pfe
from pfe_backends.native import library

LANES = {"avx2": "AVX2 lanes", "avx512": "AVX-512 lanes", "ifma": "AVX-512 IFMA lanes"}
PATHS = {"none": "scalar", **LANES}
BACKENDS = {"bls12-381": "blst", "bn254": "portable"}


@functools.cache
def _group(lanes, curve, threads):
    usual = pfe.group(BACKENDS[curve], curve)
    temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # a loaded DLL must stay
    with temporary as folder, mock.patch.dict(os.environ, PFE_LANES=lanes):
        # A library chooses as it is loaded, and a copy of it is loaded anew.
        copy = shutil.copy(library.library_path(usual.name), f"{folder}/{lanes}-{threads}.so")
        loaded = library.interface().dlopen(copy)
        with mock.patch("pfe_backends.native.group.open_library", return_value=loaded):
            return type(usual)(usual.curve, threads)


def group_with(lanes, curve="bls12-381", threads=1):
    if (lanes, curve) == ("ifma", "bn254"):
        pytest.skip("BN254 has no IFMA lanes")
    group = _group(lanes, curve, threads)
    if group.code_path != PATHS[lanes]:
        assert list(PATHS.values()).index(group.code_path) < list(PATHS).index(lanes)
        pytest.skip(f"this processor has no {PATHS[lanes]}")
    return group
