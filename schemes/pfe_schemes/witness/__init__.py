"""Signature-based witness encryption, after McFly (ePrint 2022/433).

Encrypt to n independent BLS keys and a tag. Any t of their signatures on that tag decrypt.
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


@once  # so that no other thread forks in the middle of its imports
def _witness() -> Callable[[PairingGroup], Scheme]:
    from .scheme import WitnessScheme

    return WitnessScheme


def _create(curve: str, get_group: Callable[[], PairingGroup]) -> Scheme:
    return _witness()(get_group())


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Locks bytes until enough signers have signed a tag"
    return [SchemePlugin("swe", "witness", summary, ("bls12-381",), _create)]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Lock a file until enough signers have signed a tag."
    return [CommandPlugin("swe", summary, f"{__name__}.commands:app")]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    run = f"{__name__}.benchmarks:run"
    note = "For swe, the other library's time is for one multiplication in G1."
    return [BenchmarkPlugin("witness", run, families=("witness",), ratio_note=note)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin("witness", f"{__name__}.conformance")]
