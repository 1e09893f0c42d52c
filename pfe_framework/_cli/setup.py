"""`pfe setup`."""

import sys
from functools import partial
from typing import Annotated

import typer

from .._core.errors import InputError
from .._core.progress import reporting
from .._core.registry.discovery import registry
from .._core.registry.schemes import create_scheme
from .._functional.scheme import FunctionalScheme
from .._functional.setup_keys import MasterKey, PublicKey
from .._tables.options import Options
from .common import Backend, CurveName, Output, Quiet, Threads
from .files import Protect
from .outputs import Force, check_output
from .setup_shape import Sources, read_shape
from .tables import reads_table
from .whole_files import Public, write_secret


@partial(reads_table, takes_scale=False)
def setup(
    scheme: Annotated[
        str,
        typer.Argument(
            help="The scheme's name. pfe schemes lists them, and marks the recommended ones."
        ),
    ],
    output: Output,
    length: Annotated[
        str | None,
        typer.Option(
            "--length",
            "-n",
            metavar="N",
            help="How many numbers each row has. With several clients, give one length for each, "
            "such as 3,3,2.",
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
    """Make a master key.

    Run this once, as the authority that issues keys. Keep the file secret, since its holder can
    read everything that is encrypted under it. If PFE_PASSPHRASE is set, the file is encrypted with
    that passphrase.

    Give the length of the rows with --length, --columns or --from. If the columns have names,
    keygen and encrypt pick them from a table by name. With several clients, repeat --from for each.
    The options for reading a table apply to the file after --from.

    \b
    Example:
      pfe setup als --length 3 -o master.pfe --public public.pfe
    """
    if sources:
        for path in filter(None, (output, public)):
            check_output(path, *sources, force=force)
    chosen = create_scheme(scheme, backend, curve, threads)
    if not (
        isinstance(chosen, FunctionalScheme) and chosen.family.master_key in chosen.family.kinds
    ):
        has_command = scheme in registry().commands.records
        advice = f"see pfe {scheme} --help" if has_command else "use it from Python"
        raise InputError(f"{scheme} has no setup that this command can run; {advice}")
    # Expanding a key can take long, so all that can be refused comes before it and the prompt.
    family = chosen.family
    shape = read_shape(length, sources, options, parameters=family.parameters, quiet=quiet)
    given = family.parameters.parse(shape.length)
    parameters = family.parameters.check(given)
    chosen.construction.of(chosen.group, parameters)
    names = parameters.columns(shape.columns)
    if public and PublicKey not in family.kinds:
        encrypter = family.encrypts_with[0].kind.replace("-", " ")
        raise InputError(f"{chosen.name} has no public key; its {encrypter} encrypts")

    def make() -> MasterKey:
        with reporting(sys.stderr.isatty() and not quiet, "Making the master key", 1) as advance:
            master = chosen.setup(given, columns=names) if names else chosen.setup(given)
            advance(1)
        return master

    write_secret(make, output, public, protect, force)
