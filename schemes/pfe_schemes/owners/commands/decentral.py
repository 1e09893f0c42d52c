"""`pfe dmcfe`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

import pfe_framework as pfe
from pfe_framework import InputError, MismatchError
from pfe_framework.commands import (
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
    naming,
    note,
    read_shape,
    reads_table,
    save,
    write_secret,
)

from ..roster import Roster
from .requesting import build_request
from .shared import MinClients, Model, Summed, Weights, choose_function, load_own, write_made
from .wording import fingerprint_of, request_lines, roster_lines

app = typer.Typer(
    no_args_is_help=True,
    help="""Sums and scores over several owners' tables, with no authority.

\b
1. each owner  pfe dmcfe join --length 3 --name north -o secret.pfe --card card.pfe
2. anyone      pfe dmcfe roster card-*.pfe -o roster.pfe
3. each owner  pfe dmcfe client-key secret.pfe roster.pfe -o client.pfe
4. each owner  pfe encrypt client.pfe table.csv --id-column id --scope may -o rows.pfe
5. analyst     pfe dmcfe request roster.pfe rows-*.pfe --sum -o request.pfe
6. each owner  pfe dmcfe approve client.pfe request.pfe -o share.pfe
7. analyst     pfe dmcfe combine share-*.pfe -o key.pfe
8. analyst     pfe decrypt key.pfe rows-*.pfe""",
)

RosterFile = Annotated[Path, typer.Argument(metavar="ROSTER", help="From pfe dmcfe roster.")]
RosterOrKey = Annotated[Path, typer.Argument(metavar="FILE", help="The roster, or a client's key.")]
RequestFile = Annotated[Path, typer.Argument(metavar="REQUEST", help="From pfe dmcfe request.")]
Expected = Annotated[
    str | None,
    typer.Option(
        "--fingerprint",
        metavar="HEX",
        help="The one that the other owners see. Fail if the roster has another.",
    ),
]


def _load(path: Path, kind: str, *kinds: str, **place: Any) -> tuple[Any, Any]:
    return load_own("dmcfe", path, kind, *kinds, **place)


def _roster_and_reader(path: Path) -> tuple[Roster, int | None]:
    """The roster in a file, and whose key that file is, if it is one."""
    _, found = _load(path, "roster", "client-key")
    return (found, None) if isinstance(found, Roster) else (found.roster, found.client)


def _notes(lines: Iterable[str], quiet: bool) -> None:
    for line in lines:
        if not quiet or line.startswith("warning: "):
            note(line)


def _compare(roster: Roster, expected: str, path: Path) -> None:
    digits = "".join(expected.replace(":", " ").replace("-", " ").lower().split())
    if digits != roster.fingerprint.hex():
        raise MismatchError(
            f"{path} has the fingerprint {fingerprint_of(roster)}, and not the one given. If that "
            "was typed right, in full, a card has been swapped, or this is another roster: "
            "do not use it"
        )


def _ask(question: str, otherwise: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"there is no terminal to ask on; {otherwise}")
    note(f"{question} Type yes or no:")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("the answer was not yes, so nothing was written")


@app.command()
@reads_table
def join(
    output: Output,
    card: Annotated[Path, typer.Option(metavar="FILE", help="Where to write your public card.")],
    length: Annotated[
        int | None, typer.Option("--length", "-n", min=1, metavar="N", help="Your table's columns.")
    ] = None,
    sources: Sources = None,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Shown to the others.")] = "",
    *,
    options: TableOptions,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Make your secret, and the card that you send in for the roster.

    If your columns have names, from --columns or a table, the card shows them, and encrypt picks
    them by name.
    """
    for path in (output, card):
        check_output(path, *sources or (), force=force)
    shape = read_shape(None if length is None else str(length), sources, options, quiet=quiet)
    if not shape.length.isdecimal():
        raise InputError("--from takes one file: your own table, or your own part of an encoder")
    secret = pfe.scheme("dmcfe").join(int(shape.length), name=name, columns=shape.columns)
    write_secret(secret, output, card, protect, force)


@app.command()
def roster(
    cards: Annotated[
        list[Path], typer.Argument(help="Each owner's, in the order of their numbers.")
    ],
    output: Output,
    title: Annotated[str, typer.Option(metavar="TEXT", help="What the roster is for.")] = "",
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Put the owners' cards together, and show the fingerprint that they must compare."""
    check_output(output, *cards, force=force)
    loaded = [_load(path, "card")[1] for path in cards]
    with naming(*cards):
        made = pfe.scheme("dmcfe").roster(loaded, title=title)
    save(made, output, force=force)
    _notes(roster_lines(made), quiet)


@app.command()
def fingerprint(file: RosterOrKey, expected: Expected = None, quiet: Quiet = False) -> None:
    """Show a roster's clients, and print its fingerprint or compare it."""
    found, you = _roster_and_reader(file)
    if expected is not None:
        _compare(found, expected, file)
    _notes(list(roster_lines(found, you))[:-1], quiet)
    print(fingerprint_of(found))


@app.command()
def client_key(
    secret: Annotated[Path, typer.Argument(help="From pfe dmcfe join.")],
    roster: RosterFile,
    output: Output,
    expected: Expected = None,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Accept the roster, and make the key with which you encrypt and approve."""
    check_output(output, secret, roster, force=force)
    (scheme, own), (_, found) = _load(secret, "secret-key"), _load(roster, "roster")
    if expected is not None:
        _compare(found, expected, roster)
    with naming(roster):
        key = scheme.client_key(own, found)
    _notes(roster_lines(found, key.client), quiet and expected is not None)
    if expected is None:
        _ask(
            "Has every other owner told you this same fingerprint, by another channel?",
            "compare the fingerprint with the other owners, and give it with --fingerprint",
        )
    write_secret(key, output, None, protect, force)


@app.command()
@reads_table
def request(
    roster: RosterFile,
    output: Output,
    rows: Annotated[
        list[Path] | None,
        typer.Argument(help="The rows that have arrived. They give the signers and the scope."),
    ] = None,
    summed: Summed = False,
    weights: Weights = None,
    model: Model = None,
    scope: Scope = None,
    signers: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="Numbers or names. Default: all, or those of ROWS."),
    ] = None,
    *,
    options: TableOptions,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Ask the owners for the key to a sum, a weighted sum or a linear model."""
    check_output(output, roster, model, *rows or (), force=force)
    scheme, found = _load(roster, "roster")
    function = choose_function(summed, weights, model, found, options, quiet)
    made = build_request(scheme, found, function, scope, signers, rows or [])
    save(made, output, force=force)
    _notes(request_lines(made, found, None), quiet)


@app.command()
def read(file: RosterOrKey, request: RequestFile) -> None:
    """Say in plain words what a request would open."""
    (found, you), (_, asked) = _roster_and_reader(file), _load(request, "request")
    with naming(request):
        print("\n".join(request_lines(asked, found, you)))


@app.command()
def approve(
    key: Annotated[Path, typer.Argument(help="From pfe dmcfe client-key.")],
    request: RequestFile,
    output: Output,
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without being asked.")] = False,
    min_clients: MinClients = None,
    allow_more: AllowMore = False,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Read a request, and if you agree, make your share of its key."""
    check_output(output, key, request, force=force)
    scheme, client = _load(key, "client-key", backend=backend, threads=threads)
    _, asked = _load(request, "request", backend=backend, threads=threads)
    rules = {"allow_more": allow_more, "min_clients": min_clients}
    with naming(request):
        scheme.check(client, asked, **rules)
    _notes(request_lines(asked, client.roster, client.client), quiet and yes)
    if not yes:
        _ask("Do you approve this request?", "if you approve this request, pass --yes")
    write_made(lambda: scheme.share(client, asked, **rules), output, protect, force)


@app.command()
def combine(
    shares: Annotated[list[Path], typer.Argument(help="One from each signer, in any order.")],
    output: Output,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
) -> None:
    """Add the signers' shares up to the key."""
    check_output(output, *shares, force=force)
    loaded = [_load(path, "share", backend=backend, threads=threads) for path in shares]
    with naming(*shares):
        key = loaded[0][0].combine([share for _, share in loaded])
    write_made(lambda: key, output, protect, force)
