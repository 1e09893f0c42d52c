"""The commands that ask for keys, and approve them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import pfe_framework as pfe
from pfe_framework.commands import (
    AllowDisclosure,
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
    note,
    read_sample,
    read_weights,
    reads_table,
    save,
)
from pfe_framework.commands import load as load_any
from pfe_framework.plugin import counted

from ...parties.commands import notes, write_made
from ...parties.names import quoted
from ..approvals import Approval, Tally
from ..cards import Secret
from ..committee import Committee
from ..judging import column_labels
from ..key_requests import KeyRequest
from ..requests import shown_hash
from ..scheme import TrusteesScheme
from .common import committee_lines, load, print_lines, trustees

ShareFile = Annotated[Path, typer.Argument(help="Your share, from pfe trustees finish.")]
RequestFile = Annotated[
    Path, typer.Argument(metavar="REQUEST", help="The request, from pfe trustees request.")
]
Sample = Annotated[
    Path | None,
    typer.Option(
        metavar="TABLE",
        help="Typical rows of your own, which must not come from the analyst. The options for "
        "reading a table apply to this file.",
    ),
]


def _request_lines(request: KeyRequest, you: str | None = None) -> Iterator[str]:
    yield from committee_lines(request.committee, you)
    yield f"Request: {shown_hash(request._tag)}"


def _first_request(
    committee: Committee, path: Path, options: TableOptions, quiet: bool
) -> tuple[KeyRequest, str | None]:
    """Returns the request for a model or a table of weights, and why trustees will refuse it."""
    charter = committee.charter
    given = read_weights(path, charter.n, options, charter.columns, quiet=quiet)
    with naming(path):
        if isinstance(given, tuple):
            names = charter.columns or given.columns
            made = KeyRequest._first(
                committee, given.values, given.ids, scale=options.scale, columns=names
            )
            return made, "raw weights"
        made = KeyRequest._of_model(committee, given, None)
    if charter.encoder is None:
        return made, "a model, since their charter has no encoder"
    if given.disclosure and given.disclosure.is_too_much:
        return made, "a model that discloses too much, as this one does by its own estimate"
    return made, None


@reads_table
def request(
    committee: Annotated[Path, typer.Argument(help="The committee, from pfe trustees finish.")],
    model: Annotated[
        Path,
        typer.Argument(help="A saved linear model, or a table with a row of weights for each key."),
    ],
    output: Output,
    after: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="REQUEST",
            help="The last request that any trustee approved, even if it was never completed. May "
            "be repeated.",
        ),
    ] = None,
    *,
    options: TableOptions,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: ask the trustees for a model's keys.

    Send the request to the trustees, for pfe trustees approve, and keep it: once a trustee has
    approved it, the next request must come --after it.

    \b
    Example:
      pfe trustees request committee.pfe model.pfe -o request.pfe
    """
    check_output(output, committee, model, *after or (), force=force)
    tr = trustees(backend, threads)
    found = load(tr, committee, "committee")
    with naming(committee):
        KeyRequest._check_purpose(found)
    made, refused = _first_request(found, model, options, quiet)
    earlier = [load(tr, path, "request") for path in after or ()]
    with naming(*after or (), sort=pfe.MismatchError):
        made = made._after(earlier)
    save(made, output, force=force)
    keys, before = counted(len(made.weights), "key"), counted(len(made.earlier), "earlier key")
    notes([*_request_lines(made), f"The request is for {keys}, after {before}."], quiet)
    if refused:
        note(f"warning: by default, trustees refuse {refused}")


def _sample(request: KeyRequest, path: Path | None, options: TableOptions, quiet: bool) -> Any:
    if path is None:
        if options != TableOptions():
            raise pfe.InputError("the options for reading a table can only be used with --sample")
        return None
    if request.committee.encoder is None:
        raise pfe.InputError("the charter has no encoder to read a sample with; leave out --sample")
    return read_sample(path, request.committee.encoder, options, quiet=quiet)


def _weight_lines(request: KeyRequest) -> Iterator[str]:
    labels = column_labels(request.committee.charter)
    for at, row in enumerate(request.weights.tolist()):
        terms = [f"{label} * {weight}" for label, weight in zip(labels, row, strict=True) if weight]
        name = quoted(request.ids[at]) if request.ids else at + 1
        yield f"Key {name} has the weights: {', '.join(terms) or 'all 0'}"


@partial(reads_table, takes_scale=False)
def read(
    request: RequestFile,
    sample: Sample = None,
    *,
    options: TableOptions,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: show a request's weights and what it would reveal, without approving."""
    asked = load(trustees(backend, threads), request, "request")
    table = _sample(asked, sample, options, quiet)
    with naming(sample or request):
        review = asked._review(table)
    print_lines([*_request_lines(asked), *_weight_lines(asked), *review.account()])


@partial(reads_table, takes_scale=False)
def approve(
    share: ShareFile,
    request: RequestFile,
    output: Output,
    sample: Sample = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without being asked.")] = False,
    allow_disclosure: AllowDisclosure = False,
    *,
    options: TableOptions,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: review a request, and approve it.

    The command works out from your sample what all the setup's keys would disclose, says so, and
    asks whether you agree. Send the approval to the analyst. It stays locked until enough trustees
    have approved this very request.

    \b
    Example:
      pfe trustees approve share.pfe request.pfe --sample own.csv \\
          -o approval-ann.pfe
    """
    check_output(output, share, request, sample, force=force)
    tr = trustees(backend, threads)
    own, asked = load(tr, share, "share"), load(tr, request, "request")
    with naming(request):
        tr._asked(own, asked)
    table = _sample(asked, sample, options, quiet)
    with naming(request, sort=pfe.PolicyError), naming(sample or request, sort=pfe.MismatchError):
        review = tr._review(own, asked, table, allow_disclosure)
    weights = _weight_lines(asked) if review.objection else ()
    lines = [*_request_lines(asked, own.name), *weights, *review.account()]
    notes(lines, quiet and yes)
    if not yes:
        confirm("Do you approve this request?", "if you approve this request, pass --yes")
    write_made(lambda: tr._approve(own, asked, review, None), output, False, force)


def _readable(tr: TrusteesScheme, paths: list[Path]) -> dict[int, Approval]:
    """Returns the approvals by their places. A damaged one need not hold up the others."""
    found = {}
    for at, path in enumerate(paths):
        try:
            found[at] = load(tr, path, "approval")
        except pfe.FormatError as error:
            note(f"warning: {error}; it was left out")
    return found


def combine(
    request: RequestFile,
    approvals: Annotated[
        list[Path], typer.Argument(help="The files from pfe trustees approve, in any order.")
    ],
    output: Output,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: combine enough approvals into the keys.

    They are ordinary keys, for pfe decrypt. A wrong approval is named, and left out.
    """
    check_output(output, request, *approvals, force=force)
    tr = trustees(backend, threads)
    asked, found = load(tr, request, "request"), _readable(tr, approvals)
    paths = [approvals[at] for at in found]
    tally = Tally(asked, list(found.values()), [f"{path}: " for path in paths])
    keys = asked._keys(tally)
    for fault in tally.faults:
        note(f"warning: {fault}; it was left out")
    save(keys, output, protect=protect, force=force)


def history(
    share: ShareFile,
    output: Output,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: write one request that lists every key in your ledger.

    An analyst who has lost a request gives this one after --after.
    """
    check_output(output, share, force=force)
    tr = trustees(backend, threads)
    save(tr.history(load(tr, share, "share")), output, force=force)


def enrol(
    key: Annotated[Path, typer.Argument(metavar="FILE", help="Your share, or your secret.")],
    approved: Annotated[
        list[Path] | None,
        typer.Argument(
            help="For a share: the last request for keys that you approved, or one request of each "
            "survey."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Enrol it without being asked.")] = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: let a share or a secret work with a new ledger.

    The ledger records what you have finished and approved. To move to another machine, copy it
    there, and stop using the old one. Enrol only if the ledger is lost.

    \b
    Example:
      pfe trustees enrol share.pfe last-request.pfe
    """
    tr, paths = trustees(backend, threads), approved or []
    found = load(tr, key, "share", "secret-key")
    requests = [load_any(path, "request")[1] for path in paths]  # for keys, or of surveys
    is_secret = isinstance(found, Secret)
    if is_secret and requests:
        raise pfe.InputError("requests are enrolled with a share, and not with a secret")
    if is_secret:
        risk = "Never finish a charter for which you have had other deals"
    elif requests:
        risk = f"It will know only what is in {counted(len(requests), 'request')}"
    else:
        risk = "With no request given, it will take it that you have approved none"
    note(
        f"warning: the ledger {tr.ledger.path} cannot know what {quoted(found.name)} did with any "
        f"other. {risk}. A trustee that forgets counts as a dishonest one, and two keys that "
        "nobody judged together can open every row. From now on, use this ledger alone"
    )
    if not yes:
        confirm("Enrol it?", "if you accept that, pass --yes")
    with naming(*paths, sort=pfe.MismatchError):
        tr.enrol(found, None if is_secret else requests)
    notes([f"{key} is enrolled"], quiet)
