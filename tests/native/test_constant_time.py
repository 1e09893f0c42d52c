"""No branch or address in the native code depends on a secret, by valgrind's memcheck."""

import os
import subprocess

import pytest
from native_tools import HERE, needs

pytestmark = pytest.mark.native
LEAKED = 99
# blst's two paths and the portable backend's curves, and the lanes with each. valgrind cannot run
# AVX-512, which test_lane_instructions.py traces instead.
PATHS = ["plain none", pytest.param("adx avx2", marks=[needs("adx"), needs("avx2")])]
PATHS += ["bls12-381 none", "bn254 none", pytest.param("bn254 avx2", marks=needs("avx2"))]


@pytest.fixture(scope="module")
def memcheck(build):
    folder = build("constant_time.cpp")
    valgrind = ["valgrind", "-q", f"--error-exitcode={LEAKED}", f"--suppressions={HERE}/blst.supp"]

    def run(path, *leak):
        path, lanes = path.split()
        program = "test_blst" if path in ("plain", "adx") else "test_portable"
        command = [*valgrind, folder / program, path, *leak]
        return subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"PFE_LANES": lanes}
        )

    return run


@pytest.mark.parametrize("path", PATHS)
def test_nothing_depends_on_a_secret(memcheck, path):
    done = memcheck(path)
    lanes = "AVX2 lanes" if "avx2" in path else "no lanes"
    assert (done.returncode, done.stdout) == (0, f"every function ran, with {lanes}\n"), done.stderr


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("leak", "report"), [("branch", "Conditional jump"), ("address", "Use of uninitialised value")]
)
def test_a_planted_leak_is_caught(memcheck, path, leak, report):
    done = memcheck(path, leak)
    assert done.returncode == LEAKED
    assert report in done.stderr
