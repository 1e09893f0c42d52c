"""Native buffers that held secrets are wiped before they are freed."""

import subprocess

import pytest
from native_tools import SETTINGS, needs

pytestmark = pytest.mark.native
PATHS = ["none", *(pytest.param(setting, marks=needs(flag)) for setting, flag in SETTINGS.items())]


@pytest.mark.parametrize("backend", ["blst", "portable"])
@pytest.mark.parametrize("lanes", PATHS)
def test_no_freed_block_holds_a_secret(build, backend, lanes, monkeypatch):
    monkeypatch.setenv("PFE_LANES", lanes)
    program = build("wiping.cpp") / f"test_{backend}"
    assert subprocess.check_output([program]) == b"0\n"
    assert subprocess.check_output([program, "leave one"]) == b"1\n"
