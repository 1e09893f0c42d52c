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

from .scheme import Swe

PFE_INTERFACE = 1


@once  # so that no other thread forks in the middle of its imports
def _timelock() -> Callable[[PairingGroup], Scheme]:
    from .timelock.scheme import Timelock

    return Timelock


def _create_timelock(curve: str, get_group: Callable[[], PairingGroup]) -> Scheme:
    return _timelock()(get_group())


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    witness, curves = "Locks bytes until enough signers have signed a tag", (Swe.curve,)
    timelock = "Locks bytes until a chosen time, using the drand network"
    return [
        SchemePlugin("swe", "witness", witness, curves, lambda _, group: Swe(group())),
        SchemePlugin("timelock", "timelock", timelock, curves, _create_timelock),
    ]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    witness = "Lock a file until enough signers have signed a tag."
    timelock = "Lock a file until a chosen time, using the drand network."
    return [
        CommandPlugin("swe", witness, f"{__name__}.commands:app"),
        CommandPlugin(
            "timelock",
            timelock,
            f"{__name__}.timelock.commands:app",
            f"{__name__}.timelock.tlock:describe",
        ),
    ]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    run, note = (
        f"{__name__}.benchmarks:run",
        "For swe, the other library's time is for one multiplication in G1.",
    )
    return [BenchmarkPlugin("witness", run, families=("witness",), ratio_note=note)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [
        ConformancePlugin("witness", f"{__name__}.conformance"),
        ConformancePlugin("timelock", f"{__name__}.timelock.conformance"),
    ]
