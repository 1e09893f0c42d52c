"""`pfe schemes` and `pfe backends`."""

from .._core.registry.backends import backends as list_backends
from .._core.registry.schemes import recommended
from .._core.registry.schemes import schemes as list_schemes
from .common import Quiet, print_table, warn_of_plugins


def schemes(quiet: Quiet = False) -> None:
    """List the installed schemes.

    "Elements" is the size of the ciphertext of a row of n numbers. On the default curve, each
    element takes 48 or 96 bytes.
    """
    marks = dict.fromkeys(recommended(), " (recommended)")
    rows = [(s.name, s.family, s.summary + marks.get(s.name, "")) for s in list_schemes()]
    print_table([("scheme", "family", "summary"), *rows])
    warn_of_plugins()


def backends(quiet: Quiet = False) -> None:
    """List the backends, and whether each can run here.

    A backend is an implementation of the arithmetic. All of them give the same results, at
    different speeds.
    """
    rows = [
        (
            b.name,
            ", ".join(b.curves),
            *(("unavailable", b.reason) if b.reason else ("available", b.summary)),
        )
        for b in list_backends()
    ]
    print_table([("backend", "curves", "state", "notes"), *rows])
    warn_of_plugins()
