"""`pfe dmcfe`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import pfe_framework as pfe
from pfe_framework import InputError
from pfe_framework.commands import (
    AllowDisclosure,
    AllowMore,
    Backend,
    Force,
    Output,
    Protect,
    Quiet,
    Scope,
    Sources,
    TableOptions,
    Threads,
    check_output,
    confirm,
    naming,
    read_shape,
    reads_table,
    save,
    write_secret,
)

from ...parties.commands import load_own, notes, write_made
from ..clients import Clients
from ..roster import Roster
from .build_request import build_request
from .choose_function import MinClients, Model, Summed, Weights, choose_function
from .wording import fingerprint_of, request_lines, roster_lines

app = typer.Typer(
    no_args_is_help=True,
    help="""Sums and scores over several owners' tables, with no authority.

\b
1. each owner  pfe dmcfe join --length 3 -o secret.pfe --card card.pfe
2. anyone      pfe dmcfe roster card-*.pfe -o roster.pfe
3. each owner  pfe dmcfe client-key secret.pfe roster.pfe -o client.pfe
4. each owner  pfe encrypt client.pfe table.csv --id-column id \\
                 --scope 2027-01 -o rows.pfe
5. analyst     pfe dmcfe request roster.pfe rows-*.pfe --sum -o request.pfe
6. each owner  pfe dmcfe approve client.pfe request.pfe -o share.pfe
7. analyst     pfe dmcfe combine share-*.pfe -o key.pfe
8. analyst     pfe decrypt key.pfe rows-*.pfe""",
)

_ONE_FILE = "--from takes one file: your own table, or your own part of an encoder"

RosterFile = Annotated[
    Path, typer.Argument(metavar="ROSTER", help="The roster, from pfe dmcfe roster.")
]
RosterOrKey = Annotated[Path, typer.Argument(metavar="FILE", help="The roster, or a client's key.")]
RequestFile = Annotated[
    Path, typer.Argument(metavar="REQUEST", help="The request, from pfe dmcfe request.")
]
Expected = Annotated[
    str | None,
    typer.Option(
        "--fingerprint",
        metavar="HEX",
        help="The roster's fingerprint, as the other owners told it to you. The command fails if "
        "your copy has a different one.",
    ),
]


def _load(path: Path, kind: str, *kinds: str, **place: Any) -> tuple[Any, Any]:
    return load_own("dmcfe", path, kind, *kinds, **place)


def _roster_and_reader(path: Path) -> tuple[Roster, int | None]:
    """Returns the roster in a file, and the client's number if the file is a client's key."""
    _, found = _load(path, "roster", "client-key")
    return (found, None) if isinstance(found, Roster) else (found.roster, found.client)


@app.command()
@partial(reads_table, takes_scale=False)
def join(
    output: Output,
    card: Annotated[Path, typer.Option(metavar="FILE", help="Where to write your public card.")],
    length: Annotated[
        int | None,
        typer.Option(
            "--length",
            "-n",
            min=1,
            metavar="N",
            help="How many columns your table has, not counting the ids.",
        ),
    ] = None,
    sources: Sources = None,
    name: Annotated[
        str,
        typer.Option(
            "--name", metavar="NAME", help="A public name by which the other owners know you."
        ),
    ] = "",
    *,
    options: TableOptions,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Owner: make your secret and your public card.

    Keep the secret, and send the card to whoever makes the roster. If you name your columns, with
    --columns or --from, the card shows the names, and pfe encrypt picks the columns by name.

    \b
    Example:
      pfe dmcfe join --length 3 --name north -o secret.pfe --card card.pfe
    """
    for path in (output, card):
        check_output(path, *sources or (), force=force)
    if len(sources or ()) > 1:
        raise InputError(_ONE_FILE)
    given = None if length is None else str(length)
    shape = read_shape(given, sources, options, parameters=Clients, quiet=quiet)
    if not shape.length.isdecimal():
        raise InputError(_ONE_FILE)
    secret = pfe.scheme("dmcfe").join(int(shape.length), name=name, columns=shape.columns)
    write_secret(secret, output, card, protect, force)


@app.command()
def roster(
    cards: Annotated[
        list[Path],
        typer.Argument(
            help="Every owner's card, from pfe dmcfe join. Clients are numbered from 0 in this "
            "order."
        ),
    ],
    output: Output,
    title: Annotated[
        str, typer.Option(metavar="TEXT", help="A public title that says what the roster is for.")
    ] = "",
    min_clients: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Fix the least number of clients in a sum, for every signer. Default: 3.",
        ),
    ] = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Anyone: collect the owners' cards into a roster.

    Send the roster to every owner. The command shows its fingerprint, which the owners must compare
    with each other over another channel. Someone who swaps a card could otherwise read their rows.
    """
    check_output(output, *cards, force=force)
    loaded = [_load(path, "card")[1] for path in cards]
    with naming(*cards):
        made = pfe.scheme("dmcfe").roster(loaded, title=title, min_clients=min_clients)
    save(made, output, force=force)
    notes(roster_lines(made), quiet)


@app.command()
def fingerprint(file: RosterOrKey, expected: Expected = None, quiet: Quiet = False) -> None:
    """Owner: show a roster's clients and its fingerprint.

    With --fingerprint, check it against the one that the other owners have.
    """
    found, you = _roster_and_reader(file)
    if expected is not None:
        with naming(file):
            found._check_fingerprint(expected)
    *client_lines, _fingerprint_line = roster_lines(found, you)
    notes(client_lines, quiet)
    print(fingerprint_of(found))


@app.command()
def client_key(
    secret: Annotated[Path, typer.Argument(help="Your secret, from pfe dmcfe join.")],
    roster: RosterFile,
    output: Output,
    expected: Expected = None,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Owner: accept the roster, and make your client key.

    You use this key to encrypt your rows and to approve requests. Keep it secret.
    """
    check_output(output, secret, roster, force=force)
    scheme, own = _load(secret, "secret-key")
    _, found = _load(roster, "roster")
    with naming(roster):
        if expected is not None:
            found._check_fingerprint(expected)
        you = found._key_of(own).client
    notes(roster_lines(found, you), quiet and expected is not None)
    if expected is None:
        confirm(
            "Has every other owner told you this same fingerprint, by another channel?",
            "compare the fingerprint with the other owners, and give it with --fingerprint",
        )
    key = scheme.client_key(own, found, fingerprint=found.fingerprint)  # it has been compared
    write_secret(key, output, None, protect, force)
    notes(["If this secret has had a key with another ledger, use only new scopes."], quiet)


@app.command()
@reads_table
def request(
    roster: RosterFile,
    output: Output,
    rows: Annotated[
        list[Path] | None,
        typer.Argument(
            help="The owners' files from pfe encrypt. If you give them, they are checked, and set "
            "the scope and which owners must approve."
        ),
    ] = None,
    summed: Summed = False,
    weights: Weights = None,
    model: Model = None,
    scope: Scope = None,
    signers: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...",
            help="The numbers or names of the owners who must approve. Default: the owners of the "
            "files given, or else all.",
        ),
    ] = None,
    *,
    options: TableOptions,
    allow_misses: Annotated[
        bool,
        typer.Option(
            "--allow-misses", help="Go on, even if some owner has no row with one of the ids."
        ),
    ] = False,
    allow_disclosure: AllowDisclosure = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: ask the owners for the key to a sum or a model.

    Give one of --sum, --weights and --model. Send the request to each owner, for pfe dmcfe approve.
    The options for reading a table apply to the file after --model.

    \b
    Example:
      pfe dmcfe request roster.pfe rows-*.pfe --sum -o request.pfe
    """
    check_output(output, roster, model, *rows or (), force=force)
    scheme, found = _load(roster, "roster", backend=backend, threads=threads)
    function = choose_function(summed, weights, model, found, options, quiet)
    made = build_request(
        scheme,
        found,
        function,
        scope,
        signers,
        rows or [],
        allow_misses=allow_misses,
        allow_disclosure=allow_disclosure,
    )
    save(made, output, force=force)
    notes(request_lines(made, found, None), quiet)


@app.command()
def read(file: RosterOrKey, request: RequestFile, quiet: Quiet = False) -> None:
    """Owner: show what a request would reveal, without approving."""
    found, you = _roster_and_reader(file)
    _, asked = _load(request, "request")
    with naming(request):
        print("\n".join(request_lines(asked, found, you, all_weights=True)))


@app.command()
def approve(
    key: Annotated[Path, typer.Argument(help="Your client key, from pfe dmcfe client-key.")],
    request: RequestFile,
    output: Output,
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without being asked.")] = False,
    min_clients: MinClients = None,
    allow_more: AllowMore = False,
    allow_disclosure: AllowDisclosure = False,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Owner: review a request, and make your share of its key.

    The command shows what the request reveals, and asks whether you agree. Send the share to the
    analyst.

    \b
    Example:
      pfe dmcfe approve client.pfe request.pfe -o share.pfe
    """
    check_output(output, key, request, force=force)
    scheme, client = _load(key, "client-key", backend=backend, threads=threads)
    _, asked = _load(request, "request", backend=backend, threads=threads)
    rules = {
        "allow_more": allow_more,
        "allow_disclosure": allow_disclosure,
        "min_clients": min_clients,
    }
    with naming(request):
        scheme.check(client, asked, **rules)
    notes(request_lines(asked, client.roster, client.client), quiet and yes)
    if not yes:
        confirm("Do you approve this request?", "if you approve this request, pass --yes")
    write_made(lambda: scheme.share(client, asked, **rules), output, protect, force)


@app.command()
def combine(
    shares: Annotated[
        list[Path],
        typer.Argument(
            help="The files from pfe dmcfe approve: one from each signer, in any order."
        ),
    ],
    output: Output,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: combine the owners' shares into the key.

    Use the key with pfe decrypt.
    """
    check_output(output, *shares, force=force)
    loaded = [_load(path, "share", backend=backend, threads=threads) for path in shares]
    scheme, _ = loaded[0]
    with naming(*shares):
        key = scheme.combine([share for _, share in loaded])
    write_made(lambda: key, output, protect, force)
