"""The field in lanes: its bounds by proof, its limbs at their extremes, and its instructions."""

import ctypes
import random
import re
import subprocess

import numpy as np
import pytest
from native_tools import PROVABLE_LANES, RUNNABLE_LANES, compile_alone, needs

from pfe_backends.py_ecc.curves import PARAMETERS

pytestmark = pytest.mark.native
CURVES = pytest.mark.parametrize("curve", PARAMETERS)
BACKENDS = pytest.mark.parametrize("backend", ["blst", "portable"])
# The bits of a limb, their count, and the largest bounds of limbs and of columns.
RADIX = {"bls12-381": (28, 14, 15, 36), "bn254": (27, 10, 31, 224)}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout


def compile_proof(folder, source, lane):
    shape = f"-DLANE_COUNT={lane.count}", f"-DLANE_REGISTERS={lane.registers}"
    return compile_alone(folder, source, "-O0", *shape)


@pytest.fixture(scope="module", params=PROVABLE_LANES)
def limbs_proof(request, tmp_path_factory):
    return compile_proof(tmp_path_factory.mktemp("limbs"), "lane_limbs.cpp", request.param)


@pytest.fixture(scope="module", params=PROVABLE_LANES)
def formulas_proof(request, tmp_path_factory):
    return compile_proof(tmp_path_factory.mktemp("formulas"), "lane_formulas.cpp", request.param)


@CURVES
def test_nothing_overflows_within_the_limits(limbs_proof, curve):
    assert run(limbs_proof, curve) == (0, "proved\n")
    assert run(limbs_proof, curve, "limbs") == (1, "a factor is too large\n")
    assert run(limbs_proof, curve, "columns") == (1, "a shifted word may have wrapped\n")


@CURVES
def test_every_formula_keeps_within_the_limits(formulas_proof, curve):
    code, out = run(formulas_proof, curve)
    assert code == 0, out
    limbs, columns = map(int, re.fullmatch(r"limbs (\d+), columns (\d+)\n", out).groups())
    # A product in Fp12 alone reaches these.
    assert 8 <= limbs <= RADIX[curve][2]
    assert 22 <= columns <= RADIX[curve][3]
    for fault, limit in zip(("limbs", "columns"), RADIX[curve][2:], strict=True):
        refusal = f"a bound of {limit + 1} is beyond the limit of {limit}\n"
        assert run(formulas_proof, curve, fault) == (1, refusal)


@pytest.fixture(scope="module", params=RUNNABLE_LANES)
def operations(request, tmp_path_factory):
    lane = request.param
    options = "-O2", "-shared", f"-m{lane.flag}"
    options += f"-DLANE={lane.setting.capitalize()}", f'-DLANE_FILE="lanes/{lane.setting}.hpp"'
    path = compile_alone(tmp_path_factory.mktemp("lanes"), "lane_operations.cpp", *options)
    return ctypes.CDLL(path).lane_operations, lane.count


def convolve(a, b):
    return np.convolve(np.array(a, dtype=object), np.array(b, dtype=object))


@CURVES
def test_extreme_limbs_give_the_right_numbers(operations, curve):
    (operate, lanes), (bits, n, most, most_columns) = operations, RADIX[curve]
    p, dice = PARAMETERS[curve].ecc.field_modulus, random.Random(curve)
    word_count, half = (p.bit_length() + 63) // 64, 1 << (bits - 1)
    radix, extra = 1 << (bits * n), 1 << (bits * n - 64 * word_count)

    def value(limbs, width=bits):
        return sum(int(limb) << (width * k) for k, limb in enumerate(limbs))

    def limbs_of(number):
        biased = number + value([half] * (n - 1))
        low = [(biased >> (bits * k)) % (2 * half) - half for k in range(n - 1)]
        return [*low, biased >> (bits * (n - 1))]

    units = [half] * (n - 1) + [2 * limbs_of(p)[-1]]

    def extreme(sizes, bound):
        signs = dice.choice([[1], [-1], [1, -1], [1, -1, 0], [dice.uniform(-1, 1) for _ in sizes]])
        return [int(dice.choice(signs) * 2**20) * bound * size >> 20 for size in sizes]

    def case():
        near_a_multiple = dice.randrange(-4 * most + 1, 4 * most) * p // 2 + dice.randrange(-2, 3)
        a = dice.choice([extreme(units, most), limbs_of(near_a_multiple)])
        edges = 0, 1, p - 1, p // 2, 2 ** dice.randrange(p.bit_length()) - 1, dice.randrange(p)
        c, d = extreme(units, most // 2), extreme(units, most - most // 2)
        t = extreme(convolve(units, units), most_columns)
        return a, extreme(units, most), c, d, t, dice.choice(edges)

    for _ in range(400):
        cases = [case() for _ in range(lanes)]
        rows = [
            [limb % 2**32 + (dice.getrandbits(32) << 32) for limb in a + b + c + d]  # junk above
            + [column % 2**64 for column in t]
            + [(stored >> (64 * i)) % 2**64 for i in range(word_count)]
            for a, b, c, d, t, stored in cases
        ]
        out = np.zeros((5 * (2 * n - 1) + 3 * n + word_count, lanes), np.int64)
        data = np.array(rows, dtype=np.uint64).T.tobytes()
        operate(curve == "bn254", out.ctypes.data_as(ctypes.c_void_p), data)
        for (a, b, c, d, t, stored), results in zip(cases, out.T.astype(object), strict=True):
            wide, narrow, words = np.split(results, [5 * (2 * n - 1), -word_count])
            both, cc = np.add(c, d), convolve(c, c)
            expected = convolve(a, b), convolve(a, b) + t, cc, cc - t, convolve(both, both) - cc - t
            assert not ((wide - np.concatenate(expected)) % 2**64).any()
            reduced, tidied, loaded = np.split(narrow, 3)
            assert (abs(narrow) <= units * 3).all()
            assert (value(reduced) * radix - value(t)) % p == 0
            assert (value(tidied) - value(a)) % p == 0
            assert abs(value(tidied)) < p
            assert (value(loaded) - stored * extra) % p == 0
            assert value(words % 2**64, 64) == value(a) * pow(extra, -1, p) % p


@pytest.fixture(params=RUNNABLE_LANES)
def trace(request, build, monkeypatch):
    """Runs on three secrets, and gives the distinct counts of steps and hashes of registers."""
    lane = request.param
    monkeypatch.setenv("PFE_LANES", lane.setting)

    def run_traced(backend, *leak):
        code, out = run(build("lane_trace.cpp") / f"test_{backend}", *leak)
        name, *lines = out.splitlines()
        assert (code, name, len(lines)) == (0, lane.name, 3)
        rows = [line.split() for line in lines]
        return {int(count) for count, _ in rows}, {digest for _, digest in rows}

    return run_traced


@BACKENDS
def test_no_secret_reaches_a_general_register(trace, backend):
    counts, hashes = trace(backend)
    assert (len(counts), len(hashes)) == (1, 1)
    assert min(counts) > 30_000


@BACKENDS
def test_the_trace_catches_a_planted_branch(trace, backend):
    counts, hashes = trace(backend, "branch")
    assert len(counts) > 1
    assert len(hashes) > 1


@BACKENDS
def test_the_trace_catches_a_planted_address(trace, backend):
    counts, hashes = trace(backend, "address")
    assert len(counts) == 1  # so no branch gave it away
    assert len(hashes) > 1


@needs("avx2")
@BACKENDS
def test_no_function_needs_more_than_its_file_was_compiled_for(build, backend):
    """The linker keeps one copy of an inline function, which could be that of a wider lane."""
    folder = build("lane_trace.cpp")
    listing = run("objdump", "-d", "--no-show-raw-insn", folder / f"test_{backend}")[1]
    bodies = dict(re.findall(r"^\w+ <(\S+)>:\n(.*?)\n\n", listing, re.MULTILINE | re.DOTALL))
    needed = {}
    for path in (folder / "CMakeFiles" / f"{backend}_kernels.dir").rglob("*.o"):
        names = re.findall(r" [TW] (\S+)", run("nm", path)[1])
        code = "".join(bodies.get(name, "") for name in names if "_avx2" not in name)  # lookup.hpp
        if found := "avx512" if "%zmm" in code else "avx2" if re.search(r":\tv", code) else None:
            needed[path.name] = found
    assert needed == {"avx2.cpp.o": "avx2", "avx512.cpp.o": "avx512"}
