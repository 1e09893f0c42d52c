"""`pfe setup`."""

from typing import Annotated

import typer

from .._base.errors import InputError
from .._functional.engine import FunctionalScheme
from .._plugins.schemes import create_scheme
from .common import Backend, CurveName, Output, Threads
from .files import Force, Protect
from .messages import Public, write_secret


def setup(
    scheme: Annotated[str, typer.Argument(help="See pfe schemes; opt and sgp are good choices.")],
    length: Annotated[int, typer.Option("--length", "-n", metavar="N", help="Of the vectors.")],
    output: Output,
    public: Public = None,
    curve: CurveName = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
) -> None:
    """Make a master key. If PFE_PASSPHRASE is set, it protects the file."""
    chosen = create_scheme(scheme, backend, curve, threads)
    if not isinstance(chosen, FunctionalScheme):
        raise InputError(f"{scheme} has no setup; see pfe {scheme} --help")
    write_secret(chosen.setup(length), output, public, protect, force)
