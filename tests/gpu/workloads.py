"""CudaPFE's workloads and ours, and the batch at which a backend overtakes blst. All are checked.

    python workloads.py BACKEND [SHRINK]

Inputs are already in the backend's memory. SHRINK divides the sizes, for a rehearsal on a CPU.
"""

import subprocess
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
        print(f"pairing products, {products:,} by {pairs:,} pairs: {ms:.1f} ms", flush=True)


def decryption(backend, name, rows, prepare=False):
    """Milliseconds for one key on so many rows, at n = 100."""
    scheme, x = pfe.scheme(name, backend=backend), DICE.integers(-3, 4, (rows, 100))
    master, y = scheme.setup(100), DICE.integers(-3, 4, 100 if name == "opt" else (100, 100))
    key, ciphertexts = scheme.keygen(master, y), scheme.encrypt(master, x)
    key, wanted = scheme.prepare(key) if prepare else key, x @ y
    wanted = wanted if name == "opt" else (wanted * x).sum(axis=1)
    return best(lambda: scheme.decrypt(key, ciphertexts), lambda r: np.array_equal(r, wanted))


def both_ends(backend, rows):
    """Milliseconds to encrypt so many rows under opt, and to load them from their bytes."""
    opt, x = pfe.scheme("opt", backend=backend), DICE.integers(-3, 4, (rows, 100))
    master = opt.setup(100)
    key, data = opt.keygen(master, [1] * 100), pfe.dumps(opt.encrypt(master, x))

    def right(made):
        return np.array_equal(opt.decrypt(key, made[::97]), x[::97].sum(axis=1))

    calls = lambda: opt.encrypt(master, x), lambda: pfe.loads(data, backend=backend)
    return [best(call, right) for call in calls]


def megabytes_in_use():
    query = "nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"
    return sum(map(int, subprocess.check_output(query).split())) if BACKEND == "cuda" else 0


def main():
    before = megabytes_in_use()
    pfe.group(BACKEND)
    print(f"starting takes {megabytes_in_use() - before:,} MiB of the GPU", flush=True)
    pairings()
    rows = max(1000 // SHRINK, 1)
    for name, prepare in (("opt", False), ("opt", True), ("bcfg", False), ("sgp", False)):
        ms = decryption(BACKEND, name, rows, prepare)
        print(f"{rows:,} decryptions, {name}{', prepared' * prepare}: {ms:.1f} ms", flush=True)
    for backend in (BACKEND, "blst"):
        encrypting, loading = both_ends(backend, rows)
        print(f"{rows:,} rows on {backend}: encrypt {encrypting:.1f} ms, load {loading:.1f} ms")
    ms = decryption(BACKEND, "opt", 20 * rows)
    print(f"{20 * rows:,} decryptions, opt: {ms:.1f} ms", flush=True)
    ahead = None
    for rows in (4**k for k in range(6) if 4**k <= max(1024 // SHRINK, 1)):
        ours, theirs = (decryption(backend, "opt", rows) for backend in (BACKEND, "blst"))
        ahead = (ahead or rows) if ours < theirs else None
        print(f"opt, {rows:,} rows: {ours:.1f} ms, and on blst {theirs:.1f} ms", flush=True)
    print(f"ahead of blst from {ahead:,} rows" if ahead else "not ahead of blst at these sizes")


main()
