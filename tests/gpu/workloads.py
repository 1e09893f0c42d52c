"""CudaPFE's workloads, and the batch at which a backend overtakes blst. Every result is checked.

    python workloads.py BACKEND [SHRINK]

Inputs are already in the backend's memory. SHRINK divides the sizes, for a rehearsal on a CPU.
"""

import sys
import time

import numpy as np

import pfe_framework as pfe

BACKEND, SHRINK = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1
DICE = np.random.default_rng(0)


def best(call, right):
    times = []
    for _ in range(3):
        start, result = time.perf_counter(), call()
        times.append(time.perf_counter() - start)
        assert right(result)
    return min(times) * 1e3


def pairings():
    G = pfe.group(BACKEND)
    for products, pairs in ((1, 10_000 // SHRINK), (100_000 // SHRINK, 1)):
        a, b = DICE.integers(1, 1000, (2, products, pairs))
        p, q = G.lift("g1", G.scalars(a)), G.lift("g2", G.scalars(b))
        wanted = G.combine(G.generator("gt")[None], (a * b).sum(axis=1)[:, None])
        ms = best(lambda p=p, q=q: G.pair((p, q)), lambda r, w=wanted: G.is_identity(r - w).all())
        print(f"{products:,} products of {pairs:,} pairs: {ms:.1f} ms", flush=True)


def decryption(backend, name, rows, prepare=False):
    """Milliseconds for one key on so many rows, at n = 100."""
    scheme, x = pfe.scheme(name, backend=backend), DICE.integers(-3, 4, (rows, 100))
    master, y = scheme.setup(100), DICE.integers(-3, 4, 100 if name == "opt" else (100, 100))
    key, ciphertexts = scheme.keygen(master, y), scheme.encrypt(master, x)
    key, wanted = scheme.prepare(key) if prepare else key, x @ y
    wanted = wanted if name == "opt" else (wanted * x).sum(axis=1)
    return best(lambda: scheme.decrypt(key, ciphertexts), lambda r: np.array_equal(r, wanted))


def main():
    pairings()
    rows = max(1000 // SHRINK, 1)
    for name, prepare in (("opt", False), ("opt", True), ("bcfg", False), ("sgp", False)):
        ms = decryption(BACKEND, name, rows, prepare)
        print(f"{rows:,} decryptions, {name}{', prepared' * prepare}: {ms:.1f} ms", flush=True)
    ahead = None
    for rows in (4**k for k in range(7) if 4**k <= max(4096 // SHRINK, 1)):
        ours, theirs = (decryption(backend, "opt", rows) for backend in (BACKEND, "blst"))
        ahead = (ahead or rows) if ours < theirs else None
        print(f"opt, {rows:,} rows: {ours:.1f} ms, and on blst {theirs:.1f} ms", flush=True)
    print(f"ahead of blst from {ahead:,} rows" if ahead else "not ahead of blst at these sizes")


main()
