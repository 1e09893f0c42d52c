"""`pfe mcfe`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pfe_framework import stream
from pfe_framework.commands import (
    AllowDisclosure,
    AllowMore,
    Backend,
    Force,
    Output,
    Protect,
    Quiet,
    Scope,
    TableOptions,
    Threads,
    check_output,
    reads_table,
    write_secret,
)

from ...parties.commands import load_own, write_made
from .choose_function import ChosenFunction, MinClients, Model, Summed, Weights, choose_function

app = typer.Typer(
    no_args_is_help=True,
    help="""Sums and scores over several owners' tables, with keys from an authority.

\b
1. authority   pfe setup mcfe --length 3,3,3 -o master.pfe
2. authority   pfe mcfe client-key master.pfe 0 -o client.pfe
3. each owner  pfe enrol client.pfe
4. each owner  pfe encrypt client.pfe table.csv --id-column id \\
                 --scope 2027-01 -o rows.pfe
5. authority   pfe mcfe keygen master.pfe --sum --scope 2027-01 -o key.pfe
6. analyst     pfe decrypt key.pfe rows-*.pfe""",
)

Master = Annotated[Path, typer.Argument(help="The master key, from pfe setup mcfe.")]


@app.command()
def client_key(
    master: Master,
    client: Annotated[int, typer.Argument(help="The client's number. The first is 0.")],
    output: Output,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Authority: make the key with which one owner encrypts.

    Send it to that owner alone, since it can also decrypt all of that owner's rows. The owner
    runs pfe enrol on it before its first use.
    """
    check_output(output, master, force=force)
    scheme, secret = load_own("mcfe", master, "master-key")
    write_secret(scheme.client_key(secret, client), output, None, protect, force)


@app.command()
@reads_table
def keygen(
    master: Master,
    output: Output,
    summed: Summed = False,
    weights: Weights = None,
    model: Model = None,
    scope: Scope = None,
    min_clients: MinClients = None,
    allow_more: AllowMore = False,
    *,
    options: TableOptions,
    allow_disclosure: AllowDisclosure = False,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Authority: make the key for a sum or a linear model.

    Give --scope, and one of --sum, --weights and --model. Send the key to the analyst, for pfe
    decrypt. The options for reading a table apply to the file after --model.

    \b
    Example:
      pfe mcfe keygen master.pfe --sum --scope 2027-01 -o key.pfe
    """
    check_output(output, master, model, force=force)
    scheme, secret = load_own("mcfe", master, "master-key", backend=backend, threads=threads)
    function = choose_function(summed, weights, model, secret, options, quiet)
    rules: dict[str, Any] = {
        "scope": scope,
        "allow_more": allow_more,
        "allow_disclosure": allow_disclosure,
        "min_clients": min_clients,
    }

    def make() -> Any:
        if not isinstance(function, ChosenFunction):
            return function.keygen(scheme, secret, progress=not quiet, **rules)
        return stream.keygen(
            scheme,
            secret,
            stream.Rows(function.weights, ids=function.ids, scaled=model is not None),
            scale=function.scale,
            columns=function.columns,
            progress=not quiet,
            **rules,
        ).whole()

    write_made(make, output, protect, force)
