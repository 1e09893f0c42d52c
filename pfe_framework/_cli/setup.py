"""`pfe setup`."""

import sys
from typing import Annotated

import typer

from .._base.errors import InputError
from .._functional.scheme import FunctionalScheme
from .._functional.setup_keys import MasterKey, PublicKey
from .._functional.setups import Parameters
from .._plugins.schemes import create_scheme
from .._tables.options import Options
from .columns import Sources, read_shape
from .common import Backend, CurveName, Output, Quiet, Threads, progress
from .files import Protect
from .messages import Public, write_secret
from .outputs import Force, check_output
from .tables import reads_table


@reads_table
def setup(
    scheme: Annotated[str, typer.Argument(help="See pfe schemes, which marks good choices.")],
    output: Output,
    length: Annotated[
        str | None,
        typer.Option(
            "--length", "-n", metavar="N", help="Of the vectors; or each client's, as 3,3,2."
        ),
    ] = None,
    sources: Sources = None,
    public: Public = None,
    *,
    options: Options,
    curve: CurveName = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Make a master key. If PFE_PASSPHRASE is set, it protects the file.

    If the columns have names, from --columns or a table, keygen and encrypt pick them by name.
    With several clients, repeat --from for each.
    """
    for path in filter(None, (output, public)) if sources else ():
        check_output(path, *sources or (), force=force)
    chosen = create_scheme(scheme, backend, curve, threads)
    if not (
        isinstance(chosen, FunctionalScheme) and chosen.family.master_key in chosen.family.kinds
    ):
        raise InputError(f"{scheme} has no setup; see pfe {scheme} --help")
    # Expanding a key can take long, so all that can be refused comes before it and the prompt.
    family = chosen.family
    if not (clients := family.parameters is not Parameters) and len(sources or ()) > 1:
        raise InputError(f"{chosen.name} has no clients, so it takes one --from")
    shape = read_shape(length, sources, options, clients=clients, quiet=quiet)
    parameters = family.parameters.check(given := family.parameters.parse(shape.length))
    chosen.construction(chosen.group, parameters.n)
    names = parameters.columns(shape.columns)
    if public and PublicKey not in family.kinds:
        encrypter = family.encrypts_with[0].kind.replace("-", " ")
        raise InputError(f"{chosen.name} has no public key; its {encrypter} encrypts")

    def make() -> MasterKey:
        with progress("Making the master key", 1, quiet or not sys.stderr.isatty()) as report:
            master = chosen.setup(given, columns=names) if names else chosen.setup(given)
            report(1)
        return master

    write_secret(make, output, public, protect, force)
