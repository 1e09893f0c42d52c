"""The `TrusteesScheme` that users call."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Header, Reader

from ..parties.names import check_flag, described, listed, mismatch, quoted
from . import NAME, finishing
from . import ledger as rules
from .approvals import Approval, Tally
from .cards import SEED_BYTES, Card, Secret, check_name
from .charter import NONCE_BYTES, Charter, default_threshold
from .committee import Committee, Share, spoken
from .deals import Deal
from .files import CURVE, REVISION, TrusteesObject
from .key_requests import KeyRequest
from .requests import Request, Review, shown_hash
from .wording import charter_facts

Own = TypeVar("Own", bound=TrusteesObject)
Rng = pfe.SeededRng | pfe.SystemRng | None
KINDS: dict[str, type[TrusteesObject]] = {
    cls.kind: cls for cls in (Secret, Card, Charter, Deal, Committee, Share, KeyRequest, Approval)
}
_WAY_ON = ". If the data owners accept the risk, pass " + plugin.option("allow_disclosure=True")


def _one_or_more(given: object) -> object:
    return [given] if isinstance(given, plugin.Stored) else given


def _again(backend: str, threads: int, ledger: object) -> Any:
    return pfe.scheme(NAME, backend, threads=threads, ledger=ledger)


class TrusteesScheme(pfe.Scheme):
    """The scheme "trustees": keys of "als", from trustees who hold its master key together.

    - Once: each trustee calls `join`, and publishes its card. Anyone collects the cards in a
      `charter`. Each trustee calls `deal`, and sends the deal to all. Each then compares the
      `fingerprint` with the others, and calls `finish`.
    - Data owners encrypt with "als", under the committee's `public_key`.
    - For each model: the analyst sends out a `request`, enough trustees `approve` it, and the
      analyst calls `combine`. That gives ordinary keys of "als".

    The setup is Pedersen's sharing. The locked approvals and the rules for requests are our own,
    and nobody has reviewed them.
    """

    name, curve, revision = NAME, CURVE, REVISION

    def __init__(self, group: pfe.PairingGroup, ledger: object = None) -> None:
        self.group = group
        """The backend's low-level arithmetic."""
        self.backend = group.name
        """The name of the backend that does the arithmetic."""
        self.ledger = plugin.choose_ledger(ledger)
        """Where the trustee's deals and approvals are recorded."""

    def __repr__(self) -> str:
        return f"<{self.name} on {self.backend}, {self.curve}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps the same ledger, whatever its own process would choose."""
        return _again, (self.backend, self.group.threads, self.ledger)

    def _own(self, given: object, cls: type[Own], what: str) -> Own:
        if not isinstance(given, cls):
            raise pfe.MismatchError(f"expected {what} of {self.name}, not {described(given)}")
        return given._on(self.group)

    def _all(self, given: object, cls: type[Own], kind: str) -> list[Own]:
        return [item._on(self.group) for item in listed(given, cls, kind, self.name)]

    def join(self, name: str, *, rng: Rng = None) -> Secret:
        """Makes a new trustee's secret, and enrols it in this scheme's ledger.

        Args:
            name: The public name by which everyone knows this trustee.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            The secret, which the trustee keeps. Its `card` is public, and goes to whoever makes the
                charter. Both have a `name`.
        """
        secret = Secret(self.group, check_name(name), plugin.choose_rng(rng).read(SEED_BYTES))
        rules.enrol_secret(self.ledger, secret, is_new=True)
        return secret

    def charter(
        self,
        cards: Iterable[Card],
        *,
        purpose: str = "keys",
        encoder: "pfe.Encoder | None" = None,
        n: int | None = None,
        columns: Iterable[str] | None = None,
        threshold: int | None = None,
        title: str = "",
        rng: Rng = None,
    ) -> Charter:
        """Makes the public terms of a new setup. Each call gives another charter.

        Args:
            cards: The cards of 2 to 64 trustees. No two may have names that look alike.
            purpose: "keys", for scoring; or "sums", for a setup that never issues a key.
            encoder: A model's `encoder`. Trustees can judge only models that have this encoder.
            n: The length of the rows, in place of an encoder.
            columns: Names for the rows' columns, in place of an encoder.
            threshold: How many trustees must approve a request: more than half of them. The
                default is more than two thirds.
            title: A public name for the setup.
            rng: As for `join`.

        Returns:
            The charter, to send to every trustee. It has the arguments as attributes, `names`, and
                `dishonest`: the most trustees who can be so while the rules for requests hold.
        """
        members = tuple(self._all(cards, Card, Card.kind))
        if (encoder is None) == (n is None and columns is None):
            raise pfe.InputError("give a charter either encoder=, or else n= or columns=")
        if encoder is not None and not isinstance(encoder, pfe.Encoder):
            raise pfe.MismatchError(f"expected a model's encoder, not {described(encoder)}")
        if isinstance(columns, Iterable) and not isinstance(columns, str | bytes):
            columns = tuple(columns)
            n = len(columns) if n is None else n
        length = encoder.n if encoder else plugin.whole_number(n, "n")
        needed = default_threshold(len(members)) if threshold is None else threshold
        made = Charter(
            self.group,
            title=title,
            purpose=purpose,
            cards=members,
            threshold=plugin.whole_number(needed, "threshold"),
            n=length,
            columns=plugin.check_columns(columns, length),
            _encoder_file=pfe.dumps(encoder) if encoder else b"",
            _nonce=plugin.choose_rng(rng).read(NONCE_BYTES),
        )
        made._check_encoder()
        made._check_cards()
        return made

    def deal(self, secret: Secret, charter: Charter) -> Deal:
        """Makes a trustee's part of the setup, to send to every trustee. It is public.

        The same secret and charter always give the same deal, so a lost one can be made again.

        Raises:
            MismatchError: The charter lacks this trustee's card, or has a forged or repeated one.
            PolicyError: The ledger does not know the secret, or cannot be used.
        """
        own, terms = self._own(secret, Secret, "a secret"), self._own(charter, Charter, "a charter")
        terms._check_cards()
        terms._number_of(own)
        rules.check_secret(self.ledger, own)
        return Deal._of(own, terms)

    def _share(self, secret: Secret, deals: Iterable[Deal]) -> Share:
        own = self._own(secret, Secret, "a secret")
        return finishing.share_of(self.ledger, own, self._all(deals, Deal, Deal.kind))

    def fingerprint(self, deals: Iterable[Deal], secret: Secret | None = None) -> str:
        """Checks the deals, and returns the 60 digits that all trustees must compare.

        Compare them by another channel, such as a call. Someone who swaps cards or deals on their
        way could otherwise hold the master key.

        Args:
            deals: One deal from each trustee, in any order.
            secret: A trustee gives its secret, so that what was dealt to it is checked before it
                vouches for the setup. `finish` checks that in any case.

        Raises:
            MismatchError: As for `finish`.
        """
        if secret is not None:
            return self._share(secret, deals).committee.fingerprint
        return finishing.committee_of(self._all(deals, Deal, Deal.kind)).fingerprint

    def finish(
        self, secret: Secret, deals: Iterable[Deal], *, fingerprint: str | None = None
    ) -> Share:
        """Checks all the deals, and makes the trustee's share of the master key.

        Args:
            secret: The trustee's secret, from `join`.
            deals: One deal from each trustee, in any order.
            fingerprint: The fingerprint as the other trustees told it to you by another channel.
                This is required. Taking it from your own copy of the deals checks nothing.

        Returns:
            The share, which must stay secret. Its `committee` is public, and has the `charter`, the
                `fingerprint`, and for data owners the `public_key` and any `encoder`.

        Raises:
            MismatchError: The fingerprint differs; or a deal is missing, repeated, unsigned, for
                another charter or wrong. The error names the dealer. A wrong deal ends the setup.
            PolicyError: The trustee has had other deals for this charter, or the ledger does not
                know the secret, or cannot be used.
        """
        share = self._share(secret, deals)
        share.committee._check_fingerprint(fingerprint)
        rules.admit_deals(self.ledger, share._own, share.committee, keep=True)
        return share

    def request(
        self,
        committee: Committee,
        y: Any,
        *,
        after: KeyRequest | Iterable[KeyRequest] | None = None,
        scale: float | None = None,
        ids: Iterable[str] | None = None,
    ) -> KeyRequest:
        """Describes the keys that the trustees are to approve. This needs no secret.

        Args:
            committee: The committee, from any trustee's share.
            y: A `LinearModel`; or raw weights, as one vector or a table with a row for each key.
            after: The last request that any trustee approved, even if it was never completed; or
                a list, if none came after the others. Trustees judge all keys together.
            scale: Multiply raw weights by this and round them. Needed if they are not whole.
            ids: A name for each key.

        Returns:
            A public request, to send to the trustees. It has `committee`, `weights`, `scale`,
                `ids`, and the weights of the `earlier` keys.

        Raises:
            MismatchError: The charter is for sums, or has another encoder than the model.
        """
        own = self._own(committee, Committee, "a committee")
        if not isinstance(y, plugin.Stored):
            made = KeyRequest._of_weights(own, y, ids, scale)
        elif scale is None:
            made = KeyRequest._of_model(own, y, ids)
        else:
            raise pfe.InputError("a model has its own scale; leave out scale=")
        earlier = [] if after is None else _one_or_more(after)
        return made._after(self._all(earlier, KeyRequest, KeyRequest.kind))

    def _asked(self, share: Share, request: object) -> Request:
        asked = self._own(request, Request, "a request")  # type: ignore[type-abstract]
        if asked.committee._id != share.committee._id:
            raise pfe.MismatchError(
                f"the request is for another setup ({asked.committee.setup_id.hex()}) than the "
                f"share of {quoted(share.name)} ({share.committee.setup_id.hex()})"
            )
        return asked

    def _review(self, share: Share, request: Request, evidence: Any, allow: object) -> Review:
        """Makes all of a trustee's checks, and records nothing."""
        is_allowed = check_flag(allow, "allow_disclosure")
        with rules.record_of(self.ledger, share, keep=False) as record:
            request._check_record(record)
        review = request._review(evidence)
        if review.objection and not is_allowed:
            who = quoted(share.name)
            raise pfe.PolicyError(f"{who} refuses this request: " + review.objection + _WAY_ON)
        return review

    def _approve(self, share: Share, request: Request, review: Review, rng: Rng) -> Approval:
        # The approval comes first, so that a failure in making it uses nothing up.
        approval = Approval._of(share, request, review.answer(share), rng)
        with rules.record_of(self.ledger, share, keep=True) as record:
            request._check_record(record)  # another may have been approved during the review
            request._add_to(record)
        return approval

    def check(
        self, share: Share, request: Request, sample: Any = None, *, allow_disclosure: bool = False
    ) -> str:
        """Raises the error that `approve` would raise, or else says what the request opens.

        It makes no approval, and records nothing. The arguments are those of `approve`.

        Returns:
            Lines of plain words, which also say what all the setup's keys so far disclose.
        """
        own = self._own(share, Share, "a share")
        review = self._review(own, self._asked(own, request), sample, allow_disclosure)
        return "\n".join(review.account())

    def approve(
        self,
        share: Share,
        request: Request,
        sample: Any = None,
        *,
        allow_disclosure: bool = False,
        rng: Rng = None,
    ) -> Approval:
        """Judges a request, records it in the ledger, and returns this trustee's approval.

        The trustee works out for itself what all the setup's keys would disclose together, from
        their integer weights, the charter's encoder and its own sample.

        Args:
            share: The trustee's share, from `finish`.
            request: The analyst's request.
            sample: Typical rows, which must not come from the analyst, in any form that the
                encoder takes. The estimate uses up to 2,000. For a `Survey`'s request, give the
                answers that you have from the contributors in its place, as `Survey.collect` takes
                or returns them. A trustee approves one set of answers for a survey.
            allow_disclosure: Approve even raw weights, or keys that would give the rows away.
            rng: As for `join`.

        Returns:
            The approval, to send to the analyst. It stays locked until enough trustees have
                approved this very request.

        Raises:
            PolicyError: The keys could give rows away, or the request leaves out a key that the
                trustee has recorded, or the ledger does not know the share, or cannot be used. A
                refused call records nothing.
            MismatchError: The request is for another setup, or the sample does not fit the encoder.
        """
        own = self._own(share, Share, "a share")
        asked = self._asked(own, request)
        return self._approve(own, asked, self._review(own, asked, sample, allow_disclosure), rng)

    def combine(self, request: KeyRequest, approvals: Iterable[Approval]) -> pfe.Key:
        """Makes the keys from enough trustees' approvals. Every quorum gives the same keys.

        Each approval is checked. If enough good ones remain, a wrong one is left out, and a warning
        names its trustee.

        Returns:
            Ordinary keys of "als", for its `decrypt` or the model's.

        Raises:
            MismatchError: There are too few good approvals. The error names the trustees.
        """
        asked = self._own(request, KeyRequest, "a request")
        tally = Tally(asked, self._all(approvals, Approval, Approval.kind))
        keys = asked._keys(tally)
        for fault in tally.faults:
            warnings.warn(f"{fault}; it was left out", stacklevel=2)
        return keys

    def history(self, share: Share) -> KeyRequest:
        """Returns one request that lists every key in this trustee's ledger.

        It takes the place of lost requests, as `after` in `request` or as `approved` in `enrol`.
        """
        own = self._own(share, Share, "a share")
        with rules.record_of(self.ledger, own, keep=False) as record:
            return KeyRequest._of_record(own.committee, record)

    def enrol(
        self, key: Secret | Share, approved: Request | Iterable[Request] | None = None
    ) -> None:
        """Lets a secret or a share from elsewhere work with this scheme's ledger.

        Copying the old ledger is safer, so call this only if that is lost. From then on, use no
        other ledger. A trustee that forgets what it has done counts as a dishonest one.

        Args:
            key: The secret or the share. With a secret, never finish a charter for which it has
                had other deals. A share that it makes must be enrolled too.
            approved: For a share, the last request that it approved, or a list of all of them,
                with one for each survey. This is required. `[]` says that it has approved none.
        """
        if isinstance(key, Secret) and approved is None:
            rules.enrol_secret(self.ledger, key, is_new=False)
            return
        share = self._own(key, Share, "a share, or without requests a secret,")
        if approved is None:
            raise pfe.InputError(
                "a share needs approved=, the last request that it approved, or [] if there is none"
            )
        requests = self._all(_one_or_more(approved), Request, "request")  # type: ignore[type-abstract]
        with rules.enrolling(self.ledger, share) as record:
            for at, request in enumerate(requests):
                if request.committee._id != share.committee._id:
                    raise mismatch("the request is for another setup than the share", at)
                request._add_to(record)

    def restore(self, reader: Reader, progress: plugin.Progress = None) -> Any:
        """Reads one of this scheme's objects from a file. `load` and `loads` call this for you."""
        kind = reader.header.text("kind")
        if kind not in KINDS:
            raise pfe.FormatError(f"{self.name} has no objects of the kind {kind[:40]!r}")
        return KINDS[kind]._restore(self.group, reader)

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        """Yields the names and values that `pfe inspect` shows of a file's header."""
        if "trustee" in header:
            yield "trustee", quoted(header.raw("trustee"))
        if "committee" in header:
            yield "fingerprint", spoken(header.raw("committee"))
        if "request" in header:
            yield "request", shown_hash(header.raw("request"))
        yield from plugin.show_fields(header, ("keys", "earlier"))

    def describe_content(self, reader: Reader) -> Iterator[tuple[str, str]]:
        """Yields what `pfe inspect` shows of a file that has no passphrase, once it is checked."""
        found = self.restore(reader)
        committee = getattr(found, "committee", found)
        if isinstance(committee, Committee):
            yield "setup", committee.setup_id.hex()
        charter = getattr(committee, "charter", committee)
        if isinstance(charter, Charter):
            yield from charter_facts(charter)
