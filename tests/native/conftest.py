import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Links a program here with each backend, built as for a wheel but with line numbers."""
    folder, source = tmp_path_factory.mktemp("build"), HERE.parent.parent / "backends"

    def run(program):
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=-g1", "-DCMAKE_CXX_FLAGS=-g1"]
        options.append(f"-DPFE_TEST_PROGRAM={HERE / program}")
        subprocess.run(["cmake", "-G", "Ninja", "-S", source, "-B", folder, *options], check=True)
        targets = "test_blst", "test_portable"
        subprocess.run(["cmake", "--build", folder, "--target", *targets], check=True)
        return folder

    return run
