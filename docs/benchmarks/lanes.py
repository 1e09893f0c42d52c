"""What AVX2 and AVX-512 gain in the group layer, on one thread.

It loads a copy of the `blst` library for each path, times them in turn, and prints median ratios.
"""

import os
import shutil
import tempfile
import time
from functools import partial
from unittest import mock

import numpy as np

import pfe_framework as pfe
from pfe_backends.native import library


def group(lanes, folder):
    usual = pfe.group("blst")
    with mock.patch.dict(os.environ, PFE_LANES=lanes):
        copy = library.interface().dlopen(shutil.copy(library.library_path("blst"), folder))
    with mock.patch("pfe_backends.native.group.open_library", return_value=copy):
        return type(usual)(usual.curve, 1)


def calls(G):
    s = G.random(pfe.SeededRng(b"lanes"), (2000,))
    p, q = G.lift("g1", s), G.lift("g2", s[:104])
    prepared, weights = (
        G.prepare_pairing(q, 100),
        np.random.default_rng(0).integers(-3, 4, (99, 99)),
    )
    return {
        "a product of 14 pairings": partial(G.pair, (p[:14], q[:14])),
        "of 104": partial(G.pair, (p[:104], q)),
        "of 104, prepared": partial(G.pair, (p[:104], prepared)),
        "preparing those": partial(G.prepare_pairing, q, 100),
        "16 separate pairings": partial(G.pair, (p[:16, None], q[:16, None])),
        "104 multiples in G1": partial(G.lift, "g1", s[:104]),
        "in G2": partial(G.lift, "g2", s[:104]),
        "a small 99 × 99 matrix, in G1": partial(G.combine, p[:99], weights),
        "loading 2,000 points of G1": partial(G.decode, "g1", G.encode(p)),
        "a table of 20,000 logs": partial(G.log_table, G.generator("gt"), 20_000),
    }


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as top:
    groups = [group(lanes, tempfile.mkdtemp(dir=top)) for lanes in ("none", "avx2", "avx512")]
work = list(map(calls, groups))
for name in work[0]:
    times, end = [], time.perf_counter() + 2
    while len(times) < 7 or time.perf_counter() < end:
        times.append([seconds(own[name]) for own in work])
    ratios = np.median(np.array(times) / np.array(times)[:, :1], axis=0)
    shown = (f"{G.code_path} {ratio:.2f}" for G, ratio in zip(groups[1:], ratios[1:], strict=True))
    print(f"{name:32}{np.median(times, axis=0)[0] * 1e3:8.1f} ms without; {', '.join(shown)}")
