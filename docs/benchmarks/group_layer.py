"""The group layer on one thread, with vector instructions and without.

A library chooses its instructions as it is loaded, so a copy of it is loaded for each setting.
"""

import os
import shutil
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

import numpy as np
from measuring import markdown, rounded, timed

import pfe_framework as pfe
from pfe_backends.blst import BlstGroup
from pfe_backends.native import library


def group(lanes: str) -> pfe.PairingGroup:
    copy = shutil.copy(library.library_path("blst"), f"./lanes-{lanes}.so")
    curve = pfe.group("blst").curve
    with mock.patch.dict(os.environ, PFE_LANES=lanes):
        loaded = library.interface().dlopen(copy)
    with mock.patch("pfe_backends.native.group.open_library", return_value=loaded):
        return BlstGroup(curve, 1)


def calls(G: pfe.PairingGroup) -> dict[str, Callable[[], object]]:
    s = G.random(pfe.SeededRng(b"lanes"), (2000,))
    p, q = G.lift("g1", s), G.lift("g2", s[:104])
    prepared = G.prepare_pairing(q, 100)
    weights = np.random.default_rng(0).integers(-3, 4, (99, 99))
    return {
        "A product of 14 pairings": partial(G.pair, (p[:14], q[:14])),
        "A product of 104": partial(G.pair, (p[:104], q)),
        "The same, prepared": partial(G.pair, (p[:104], prepared)),
        "Preparing those 104": partial(G.prepare_pairing, q, 100),
        "16 separate pairings": partial(G.pair, (p[:16, None], q[:16, None])),
        "104 multiples of the generator of G1": partial(G.lift, "g1", s[:104]),
        "The same in G2": partial(G.lift, "g2", s[:104]),
        "104 multiples of other points of G1": partial(G.multiply, p[:104], s[:104]),
        "The same in G2, of other points": partial(G.multiply, q, s[:104]),
        "A sum of 2,000 multiples in G1": partial(G.dot, s, p),
        "99 points of G1 times a 99 × 99 matrix of small numbers": partial(
            G.combine, p[:99], weights
        ),
        "Loading 2,000 points of G1": partial(G.decode, "g1", G.encode(p)),
        "A table of 20,000 logs in GT": partial(G.log_table, G.generator("gt"), 20_000),
        "The same in G1": partial(G.log_table, G.generator("g1"), 20_000),
    }


def table() -> str:
    groups = {"Without, in ms": group("none"), "By default": group("")}
    for heading, lanes in (("AVX2", "avx2"), ("AVX-512", "avx512")):
        if (forced := group(lanes)).code_path == f"{heading} lanes":
            groups[f"All in {heading}"] = forced
    work = list(map(calls, groups.values()))

    def row(name: str) -> list[str]:
        turns, end = [], time.perf_counter() + 1.5
        while len(turns) < 5 or time.perf_counter() < end:
            turns.append([timed(own[name])[1] for own in work])
        times = np.array(turns)
        ratios = np.median(times[:, 1:] / times[:, :1], axis=0)
        return [name, rounded(np.median(times[:, 0]) * 1e3), *(f"{ratio:.2f}" for ratio in ratios)]

    return markdown(["Work", *groups], map(row, work[0]))
