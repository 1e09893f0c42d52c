import functools
import os
import subprocess
from pathlib import Path

import pytest
from native_tools import BACKENDS, HERE


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Links a program here with each backend, built as for a wheel but with line numbers."""
    folder = Path(os.environ.get("PFE_TEST_BUILD") or tmp_path_factory.mktemp("build"))

    @functools.lru_cache(1)  # the folder holds one program at a time
    def run(program):
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=-g1", "-DCMAKE_CXX_FLAGS=-g1"]
        options.append(f"-DPFE_TEST_PROGRAM={HERE / program}")
        subprocess.run(["cmake", "-G", "Ninja", "-S", BACKENDS, "-B", folder, *options], check=True)
        targets = "test_blst", "test_portable"
        subprocess.run(["cmake", "--build", folder, "--target", *targets], check=True)
        return folder

    return run
