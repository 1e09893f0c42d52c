"""Timelock: encryption to a round of drand's quicknet. Nothing here makes a network call."""

from collections.abc import Callable

from pfe_framework import PairingGroup, Scheme
from pfe_framework.plugin import CommandPlugin, ConformancePlugin, SchemePlugin, hookimpl, once

PFE_INTERFACE = 1


@once  # so that no other thread forks in the middle of its imports
def _timelock() -> Callable[[PairingGroup], Scheme]:
    from .scheme import TimelockScheme

    return TimelockScheme


def _create(curve: str, get_group: Callable[[], PairingGroup]) -> Scheme:
    return _timelock()(get_group())


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Locks bytes until a chosen time, using the drand network"
    return [SchemePlugin("timelock", "timelock", summary, ("bls12-381",), _create)]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Lock a file until a chosen time, using the drand network."
    inspect = f"{__name__}.tlock:describe"
    return [CommandPlugin("timelock", summary, f"{__name__}.commands:app", inspect=inspect)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin("timelock", f"{__name__}.conformance")]
