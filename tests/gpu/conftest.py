import os
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PRELUDE = f"""
import sys
sys.path.append({str(HERE)!r})
import numpy as np
import pfe_framework as pfe

def round_trip():
    opt = pfe.scheme("opt", backend="cuda", curve="bn254")
    master = opt.setup(2)
    return opt.decrypt(opt.keygen(master, [3, 4]), opt.encrypt(master, [5, -6]))
"""


@pytest.fixture
def script(python):
    """Runs code in a new process, which has not started CUDA, with these variables set."""

    def run(code, check=True, **variables):
        variables = {name: str(value) for name, value in variables.items()}
        return python("-c", PRELUDE + textwrap.dedent(code), check=check, env=variables)

    return run


@pytest.fixture
def stand_in():
    """The folder of the stand-in GPU that is in use."""
    if not (folder := os.environ.get("PFE_STAND_IN")):
        pytest.skip("built by nox -s cuda")
    return Path(folder)
