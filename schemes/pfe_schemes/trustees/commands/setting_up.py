"""The commands that trustees run once."""

from pathlib import Path
from typing import Annotated

import typer

import pfe_framework as pfe
from pfe_framework.commands import (
    Backend,
    Force,
    Output,
    Protect,
    Quiet,
    TableOptions,
    Threads,
    check_output,
    confirm,
    naming,
    read_shape,
    save,
    save_all,
    write_secret,
)
from pfe_framework.commands import load as load_any

from ...parties.commands import notes
from .. import ledger as rules
from ..committee import Committee, Share
from ..scheme import TrusteesScheme
from .common import charter_lines, committee_lines, load, trustees

SecretFile = Annotated[Path, typer.Argument(help="Your secret, from pfe trustees join.")]
Deals = Annotated[
    list[Path], typer.Argument(help="Every trustee's deal, your own included, in any order.")
]
Expected = Annotated[
    str | None,
    typer.Option(
        "--fingerprint",
        metavar="DIGITS",
        help="The fingerprint, as the trustees told it to you by another channel. The command "
        "fails if your files have a different one.",
    ),
]


def join(
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The name by which everyone knows you.")
    ],
    output: Output,
    card: Annotated[Path, typer.Option(metavar="FILE", help="Where to write your public card.")],
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: make your secret and your public card.

    Keep the secret, and send the card to whoever makes the charter. The secret works with this
    machine's ledger, which records what you go on to do.

    \b
    Example:
      pfe trustees join --name ann -o secret.pfe --card card-ann.pfe
    """
    tr = trustees(backend, None)
    write_secret(lambda: tr.join(name), output, card, protect, force, public_part=lambda s: s.card)


def charter(
    cards: Annotated[list[Path], typer.Argument(help="Every trustee's card.")],
    output: Output,
    encoder: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The encoder of the models that the trustees will be asked about."
        ),
    ] = None,
    length: Annotated[
        int | None,
        typer.Option(
            "--length", "-n", min=1, metavar="N", help="Without an encoder: the length of the rows."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="Without an encoder: the names of the rows' columns."),
    ] = None,
    threshold: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="T",
            help="How many trustees must approve a request. Default: more than two thirds.",
        ),
    ] = None,
    purpose: Annotated[
        str,
        typer.Option(metavar="keys|sums", help="Trustees who set up for sums never issue a key."),
    ] = "keys",
    title: Annotated[
        str, typer.Option(metavar="TEXT", help="A public title that says what the setup is for.")
    ] = "",
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: collect the trustees' cards into a charter.

    Make it once, and send that file to every trustee, for pfe trustees deal.

    \b
    Example:
      pfe trustees charter card-*.pfe --encoder encoder.pfe -o charter.pfe
    """
    check_output(output, *cards, encoder, force=force)
    if (encoder is None) == (length is None and not columns):
        raise pfe.InputError("give either --encoder, or else --length or --columns")
    tr, found, names = trustees(backend, None), None, None
    if encoder is not None:
        _, found = load_any(encoder, pfe.Encoder.kind, pfe.LinearModel.kind)
        found = found.encoder if isinstance(found, pfe.LinearModel) else found
    elif columns:
        names = read_shape(None, None, TableOptions(columns=columns)).columns
    members = [load(tr, path, "card") for path in cards]
    with naming(*cards):
        made = tr.charter(
            members,
            purpose=purpose,
            encoder=found,
            n=length,
            columns=names,
            threshold=threshold,
            title=title,
        )
    save(made, output, force=force)
    notes(charter_lines(made), quiet)


def deal(
    secret: SecretFile,
    charter: Annotated[Path, typer.Argument(help="The charter, from pfe trustees charter.")],
    output: Output,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: make your part of the setup.

    The deal is public. Send it to every trustee. If it is lost, this command makes it again.
    """
    check_output(output, secret, charter, force=force)
    tr = trustees(backend, threads)
    own, terms = load(tr, secret, "secret-key"), load(tr, charter, "charter")
    with naming(charter, sort=pfe.MismatchError):
        made = tr.deal(own, terms)
    save(made, output, force=force)
    notes(charter_lines(terms, own.name), quiet)


def _checked_share(tr: TrusteesScheme, secret: Path, deals: list[Path]) -> Share:
    own, loaded = load(tr, secret, "secret-key"), [load(tr, path, "deal") for path in deals]
    with naming(*deals, sort=pfe.MismatchError):
        return tr._share(own, loaded)


def fingerprint(
    secret: SecretFile,
    deals: Deals,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: check the deals, and print their fingerprint.

    Compare it with every other trustee's by another channel, such as a call. Someone who swaps
    cards or deals on their way could otherwise hold the master key.
    """
    share = _checked_share(trustees(backend, threads), secret, deals)
    notes(charter_lines(share.committee.charter, share.name), quiet)
    print(share.committee.fingerprint)


def finish(
    secret: SecretFile,
    deals: Deals,
    output: Output,
    committee: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the public committee.")
    ],
    expected: Expected = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: check the deals, and make your share.

    Keep the share secret: you approve requests with it. Send the committee to the analyst and the
    data owners. Without --fingerprint, the command shows the fingerprint and asks about it.

    \b
    Example:
      pfe trustees finish secret.pfe deal-*.pfe -o share.pfe \\
          --committee committee.pfe
    """
    for path in (output, committee):
        check_output(path, secret, *deals, force=force)
    tr = trustees(backend, threads)
    share = _checked_share(tr, secret, deals)
    if expected is not None:
        share.committee._check_fingerprint(expected)
    notes(committee_lines(share.committee, share.name), quiet and expected is not None)
    if expected is None:
        confirm(
            "Has every other trustee told you this same fingerprint, by another channel?",
            "compare the fingerprint with the other trustees, and give it with --fingerprint",
        )

    def recorded() -> Share:
        rules.admit_deals(tr.ledger, share._own, share.committee, keep=True)
        return share

    write_secret(recorded, output, committee, protect, force, public_part=lambda s: s.committee)


def public(
    committee: Annotated[Path, typer.Argument(help="The committee, from pfe trustees finish.")],
    output: Output,
    encoder: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write the charter's encoder, if it has one."),
    ] = None,
    expected: Expected = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Owner or trustee: write the public key and the encoder, for pfe encrypt.

    They are ordinary files. Take both from the committee, and not from the analyst: the trustees
    judge each request by the noise that this encoder adds.

    \b
    Example:
      pfe trustees public committee.pfe -o public.pfe --encoder encoder.pfe
    """
    for path in filter(None, (output, encoder)):
        check_output(path, committee, force=force)
    found: Committee = load(trustees(backend, threads), committee, "committee")
    with naming(committee):
        if expected is not None:
            found._check_fingerprint(expected)
        if found.encoder and not encoder:
            raise pfe.InputError("rows need its charter's encoder; say where, with --encoder FILE")
        if encoder and not found.encoder:
            raise pfe.InputError("its charter has no encoder; leave out --encoder")
    others = [(found.encoder, encoder)] if found.encoder and encoder else []
    save_all([(found.public_key, output), *others], force=force)
    notes(committee_lines(found), quiet)
