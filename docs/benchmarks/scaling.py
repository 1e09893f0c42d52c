"""Time and peak memory of long vectors, large batches and wide bounds, each in a new process."""

import resource
import subprocess
import sys
import time

import numpy as np

import pfe_framework as pfe

FIRST_CALL = """
import pfe_framework as pfe
opt = pfe.scheme("opt")
master, x = opt.setup(100), list(range(100))
assert opt.decrypt(opt.keygen(master, x), opt.encrypt(master, x)) == 328350
"""
CASES = [(10_000, 1), (100_000, 1), (100, 1_000), (100, 10_000), (100_000, 4)]


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def peak():
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"


def round_trip(n, rows):
    opt, dice = pfe.scheme("opt"), np.random.default_rng(0)
    master, x, y = opt.setup(n), dice.integers(-9, 10, (rows, n)), dice.integers(-9, 10, n)
    key, keygen = timed(lambda: opt.keygen(master, y))
    ciphertexts, encrypt = timed(lambda: opt.encrypt(master, x))
    results, decrypt = timed(lambda: opt.decrypt(key, ciphertexts))
    assert np.array_equal(results, x @ y)
    times = f"keygen {keygen:.2f} s, encrypt {encrypt:.2f} s, decrypt {decrypt:.2f} s"
    print(f"n={n}, rows={rows}: {times}, {peak()}")


def wide_search():
    opt, far = pfe.scheme("opt"), 2**47
    master = opt.setup(1)
    key, ciphertext = opt.keygen(master, [-1]), opt.encrypt(master, [far])
    result, seconds = timed(lambda: opt.decrypt(key, ciphertext, bounds=(-far, far)))
    assert result == -far
    print(f"the far end of bounds 2^48 wide: {seconds:.1f} s, {peak()}")


if __name__ == "__main__":
    if sys.argv[1:] == ["wide"]:
        wide_search()
    elif sys.argv[1:]:
        round_trip(*map(int, sys.argv[1:]))
    else:
        _, seconds = timed(lambda: subprocess.run([sys.executable, "-c", FIRST_CALL], check=True))
        print(f"a new process, through one round trip at n=100: {seconds:.2f} s", flush=True)
        for case in [*CASES, ["wide"]]:
            subprocess.run([sys.executable, __file__, *map(str, case)], check=True)
