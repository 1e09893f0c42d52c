"""The instructions that the lanes were compiled to, and what they leave in general registers."""

import re

import pytest
from native_tools import SETTINGS, needs, run

from lanes import LANES

pytestmark = pytest.mark.native
PATHS = pytest.mark.parametrize(
    ("backend", "setting"),
    [
        pytest.param(backend, setting, marks=needs(flag))
        for backend in ("blst", "portable")
        for setting, flag in SETTINGS.items()
        if (backend, setting) != ("portable", "ifma")
    ],
)


@pytest.fixture
def trace(build, backend, setting, monkeypatch):
    """Runs on three secrets, and gives the distinct counts of steps and hashes of registers."""
    monkeypatch.setenv("PFE_LANES", setting)

    def run_traced(*leak):
        code, out = run(build("lane_trace.cpp") / f"test_{backend}", *leak)
        name, *lines = out.splitlines()
        assert (code, name, len(lines)) == (0, LANES[setting], 3)
        rows = [line.split() for line in lines]
        return {int(count) for count, _ in rows}, {digest for _, digest in rows}

    return run_traced


@PATHS
def test_no_secret_reaches_a_general_register(trace):
    counts, hashes = trace()
    assert (len(counts), len(hashes)) == (1, 1)
    assert min(counts) > 30_000


@PATHS
def test_the_trace_catches_a_planted_branch(trace):
    counts, hashes = trace("branch")
    assert len(counts) > 1
    assert len(hashes) > 1


@PATHS
def test_the_trace_catches_a_planted_address(trace):
    counts, hashes = trace("address")
    assert len(counts) == 1  # so no branch gave it away
    assert len(hashes) > 1


@needs("avx2")
@pytest.mark.parametrize(
    ("backend", "lanes"), [("blst", ["avx2", "avx512", "ifma"]), ("portable", ["avx2", "avx512"])]
)
def test_no_function_needs_more_than_its_file_was_compiled_for(build, backend, lanes):
    """The linker keeps one copy of an inline function, which could be that of a wider lane."""
    signs = {"ifma": "vpmadd52", "avx512": r"%zmm|%[xy]mm(1[6-9]|[23]\d)|vpternlog", "avx2": ":\tv"}
    folder = build("lane_trace.cpp")
    listing = run("objdump", "-d", "--no-show-raw-insn", folder / f"test_{backend}")[1]
    bodies = dict(re.findall(r"^\w+ <(\S+)>:\n(.*?)\n\n", listing, re.MULTILINE | re.DOTALL))
    needed = {}
    for path in (folder / "CMakeFiles" / f"{backend}_kernels.dir").rglob("*.o"):
        names = re.findall(r" [TW] (\S+)", run("nm", path)[1])
        code = "".join(bodies.get(name, "") for name in names if "_avx2" not in name)  # lookup.hpp
        if found := [lane for lane, sign in signs.items() if re.search(sign, code)]:
            needed[path.name] = found[0]
    assert needed == {f"{lane}.cpp.o": lane for lane in lanes}
