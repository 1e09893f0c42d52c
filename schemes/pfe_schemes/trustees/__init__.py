"""Trustees, who hold a master key of `als` together, so that it never exists in one place.

They set up once, in `cards`, `charter`, `deals` and `committee`. After that an analyst's request
needs their `approvals`. docs/constructions.md has the equations.
"""

from collections.abc import Callable

from pfe_framework import PairingGroup, Scheme
from pfe_framework.plugin import (
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    SchemePlugin,
    hookimpl,
    once,
)

PFE_INTERFACE = 1
NAME = "trustees"


@once  # so that no other thread forks in the middle of its imports
def _trustees() -> Callable[[PairingGroup, object], Scheme]:
    from .scheme import TrusteesScheme

    return TrusteesScheme


def _create(curve: str, get_group: Callable[[], PairingGroup], ledger: object = None) -> Scheme:
    return _trustees()(get_group(), ledger)


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Keys of als from any t of m trustees, with no master key"
    return [SchemePlugin(NAME, "threshold", summary, ("bls12-381",), _create)]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Score rows with no master key, which trustees hold together."
    return [CommandPlugin(NAME, summary, f"{__name__}.commands:app")]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    note = (
        "Under trustees, any 4 of 5 can approve. Each time is one party's work, from the bytes "
        "that it gets to those that it sends, with the ledger in memory. An approval includes the "
        "estimate of disclosure, from a sample of 2,000 rows."
    )
    return [BenchmarkPlugin(NAME, f"{__name__}.checks.benchmarks:run", (NAME,), note=note)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin(NAME, f"{__name__}.checks.quorums")]
