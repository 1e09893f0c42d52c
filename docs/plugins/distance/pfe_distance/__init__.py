"""Squared distances from a point, under any quadratic scheme: a command, a benchmark and a check.

Encrypt each point x as the row (1, x). With A = (−p | I), the form AᵀA then gives |x − p|².
"""

import numpy as np

import pfe_framework as pfe
from pfe_framework.plugin import BenchmarkPlugin, CommandPlugin, ConformancePlugin, hookimpl

PFE_INTERFACE = 1


def distance_from(point: list[int]) -> pfe.LowRank:
    identity = np.eye(len(point), dtype=np.int64).tolist()
    A = [[-p, *row] for p, row in zip(point, identity, strict=True)]
    return pfe.LowRank(A, [1] * len(point))


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Make a key for the squared distance from a point."
    return [CommandPlugin("distance", summary, "pfe_distance.command:distance")]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    return [BenchmarkPlugin("distance", "pfe_distance.benchmark:run", families=("quadratic",))]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin("distance", "pfe_distance.checks")]
