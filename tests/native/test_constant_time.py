"""No branch or address in the native code depends on a secret, by valgrind's memcheck."""

import platform
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.native
HERE = Path(__file__).parent
LEAKED = 99
ADX = platform.machine() == "x86_64" and " adx" in Path("/proc/cpuinfo").read_text()
PATHS = ["plain", pytest.param("adx", marks=pytest.mark.skipif(not ADX, reason="no ADX here"))]
PATHS += ["bls12-381", "bn254"]  # the portable backend's


@pytest.fixture(scope="module")
def memcheck(build):
    folder = build("constant_time.cpp")
    valgrind = ["valgrind", "-q", f"--error-exitcode={LEAKED}", f"--suppressions={HERE}/blst.supp"]

    def run(path, *leak):
        program = "test_blst" if path in ("plain", "adx") else "test_portable"
        command = [*valgrind, folder / program, path, *leak]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("path", PATHS)
def test_nothing_depends_on_a_secret(memcheck, path):
    done = memcheck(path)
    assert (done.returncode, done.stdout) == (0, "every function ran\n"), done.stderr


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("leak", "report"), [("branch", "Conditional jump"), ("address", "Use of uninitialised value")]
)
def test_a_planted_leak_is_caught(memcheck, path, leak, report):
    done = memcheck(path, leak)
    assert done.returncode == LEAKED
    assert report in done.stderr
