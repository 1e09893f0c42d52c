"""Signature-based witness encryption, after McFly (ePrint 2022/433).

Encrypt to n independent BLS keys and a tag. Any t of their signatures on that tag decrypt.
"""

from pfe_framework.plugin import (
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    SchemePlugin,
    hookimpl,
)

from .scheme import Swe

PFE_INTERFACE = 1


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Any t of n BLS signatures on a tag decrypt; also timelock"
    return [SchemePlugin("swe", "witness", summary, ("bls12-381",), lambda _, group: Swe(group()))]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    witness = "Witness encryption: any t of n signatures on a tag decrypt."
    timelock = "Lock a file until a time, with drand's quicknet."
    return [
        CommandPlugin("swe", witness, f"{__name__}.commands:app"),
        CommandPlugin("timelock", timelock, f"{__name__}.timelock:app"),
    ]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    run, note = f"{__name__}.benchmarks:run", "For swe, the peer's time is of one multiple in G1."
    return [BenchmarkPlugin("witness", run, families=("witness",), ratio_note=note)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin("witness", f"{__name__}.conformance")]
