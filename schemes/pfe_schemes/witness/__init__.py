"""Signature-based witness encryption, after McFly (ePrint 2022/433).

Encrypt to n independent BLS keys and a tag. Any t of their signatures on that tag decrypt.
"""

from collections.abc import Callable

from pfe_framework import PairingGroup
from pfe_framework.plugin import (
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    SchemePlugin,
    hookimpl,
)

from .scheme import WitnessScheme

PFE_INTERFACE = 1


def _create(curve: str, get_group: Callable[[], PairingGroup]) -> WitnessScheme:
    return WitnessScheme(get_group())


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Locks bytes until enough signers have signed a tag"
    return [SchemePlugin("swe", "witness", summary, (WitnessScheme.curve,), _create)]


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
