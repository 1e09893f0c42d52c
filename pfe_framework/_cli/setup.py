"""`pfe setup`."""

import sys
from typing import Annotated

import typer

from .._base.errors import InputError
from .._functional.scheme import FunctionalScheme
from .._functional.setup_keys import MasterKey, PublicKey
from .._plugins.schemes import create_scheme
from .common import Backend, CurveName, Output, Quiet, Threads, progress
from .files import Protect
from .messages import Public, write_secret
from .outputs import Force


def setup(
    scheme: Annotated[str, typer.Argument(help="See pfe schemes, which marks good choices.")],
    length: Annotated[
        str,
        typer.Option(
            "--length", "-n", metavar="N", help="Of the vectors; or each client's, as 3,3,2."
        ),
    ],
    output: Output,
    public: Public = None,
    curve: CurveName = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Make a master key. If PFE_PASSPHRASE is set, it protects the file."""
    chosen = create_scheme(scheme, backend, curve, threads)
    if not (
        isinstance(chosen, FunctionalScheme) and chosen.family.master_key in chosen.family.kinds
    ):
        raise InputError(f"{scheme} has no setup; see pfe {scheme} --help")
    # Expanding a key can take long, so all that can be refused comes before it and the prompt.
    family = chosen.family
    given = family.parameters.parse(length)
    chosen.construction(chosen.group, family.parameters.check(given).n)
    if public and PublicKey not in family.kinds:
        encrypter = family.encrypts_with[0].kind.replace("-", " ")
        raise InputError(f"{chosen.name} has no public key; its {encrypter} encrypts")

    def make() -> MasterKey:
        with progress("Making the master key", 1, quiet or not sys.stderr.isatty()) as report:
            master = chosen.setup(given)
            report(1)
        return master

    write_secret(make, output, public, protect, force)
