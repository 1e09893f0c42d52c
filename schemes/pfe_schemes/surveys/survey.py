"""The `Survey` that users call."""

import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Integers, Reader, Writer

from ..parties.hashing import digest
from ..parties.names import described, listed, quoted
from ..trustees import NAME as TRUSTEES
from ..trustees.approvals import Approval, Tally
from ..trustees.committee import Committee, spoken
from ..trustees.files import read_inner, write_inner
from .answers import Answer
from .ciphertexts import Cipher
from .files import SurveyObject, label
from .inbox import Inbox
from .questions import Questions, plain
from .report import SurveyReport
from .requests import SurveyRequest
from .sheets import read_rows
from .terms import Terms, suggestion
from .wording import some_of

Rng = pfe.SeededRng | pfe.SystemRng | None


def _warn_of(faults: Sequence[str]) -> None:
    for fault in faults:
        warnings.warn(f"{fault}; it was left out", stacklevel=3)


@dataclass(frozen=True, eq=False, repr=False)
class Survey(SurveyObject):
    """Statistics over many contributors' tables, which nobody gets to see. A survey is public.

    - The organiser calls `from_toml`, with a committee of trustees whose purpose is "sums".
    - Each contributor calls `answer`, and sends the result to the analyst and to each trustee.
    - The analyst calls `request`, and then `next` and `report`, each with enough approvals of the
      request before. A trustee approves with `approve(share, request, answers)`.

    The proofs and the rules are our own, and nobody has reviewed them.
    """

    committee: Committee
    """The trustees who open the sums."""
    _given: Terms
    kind = "survey"

    def __post_init__(self) -> None:
        if self.committee.charter.purpose != SurveyRequest.purpose:
            raise pfe.MismatchError(
                "this setup's charter is for keys, and a key would open each contributor's totals; "
                "a survey needs a charter with " + plugin.option('purpose="sums"', "--purpose sums")
            )

    @classmethod
    def from_toml(cls, text: str, committee: Committee) -> Self:
        """Makes a survey. The same terms and committee always give the same one.

        Args:
            text: The survey in TOML, as the guide to surveys describes it.
            committee: The committee, from any trustee's share.

        Raises:
            InputError: The text is not valid, or the survey is too large.
            MismatchError: The committee's charter is not for sums.
        """
        if not isinstance(committee, Committee):
            raise pfe.MismatchError(f"expected a committee of trustees, not {described(committee)}")
        return cls(committee._group, committee, Terms.from_toml(text))

    @property
    def title(self) -> str:
        """The survey's title."""
        return self._given.title

    @property
    def round(self) -> str:
        """The name of this round. Its answers count in no other."""
        return self._given.round

    @property
    def organiser(self) -> str:
        """Who asks, or an empty text."""
        return self._given.organiser

    @property
    def send_to(self) -> str:
        """Where contributors are to send their answers, or an empty text."""
        return self._given.send_to

    @property
    def contributors(self) -> tuple[str, ...]:
        """The names of those who are invited, sorted."""
        return self._given.contributors

    @property
    def min_contributors(self) -> int:
        """How many contributors a group needs to be opened."""
        return self._given.min_contributors

    @property
    def min_rows(self) -> int:
        """How many rows a group needs to be opened."""
        return self._given.min_rows

    @property
    def questions(self) -> Questions:
        """The `groupings`, with their `categories`; the `measures`; and `max_rows`."""
        return self._given.questions

    @property
    def fingerprint(self) -> str:
        """60 digits that identify the terms and the committee."""
        return spoken(self._id)

    @plugin.once_property
    def _terms(self) -> bytes:
        return self._given.encoded()

    @plugin.once_property
    def _id(self) -> bytes:
        return digest(label("survey"), self.committee._id, self._terms)

    @plugin.once_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.contributors)

    @plugin.once_property
    def _cipher(self) -> Cipher:
        return Cipher(self.committee, self._id, self.questions.group_count, self.questions.width)

    @property
    def _h(self) -> Array:
        return self._cipher.h

    @property
    def _keys(self) -> Array:
        return self._cipher.keys

    def _invited(self, name: object) -> str:
        """Returns a contributor's name as the survey spells it."""
        if not isinstance(name, str):
            raise pfe.InputError(f"a contributor's name is text, not {described(name)}")
        if (exact := unicodedata.normalize("NFC", name.strip())) in self._names:
            return exact
        alike = [other for other in self.contributors if plain(other) == plain(name)]
        if len(alike) != 1:
            hint = suggestion(name, self.contributors)
            raise pfe.InputError(
                f"the survey does not invite {quoted(name)}. {hint}It invites "
                f"{some_of(self.contributors)}"
            )
        return alike[0]

    def _encrypt(self, cells: Integers, name: str, rng: Rng = None) -> Answer:
        body = self._cipher.encrypt(cells, name, plugin.choose_rng(rng))
        return Answer(self._group, name, self.title, self.round, self._id, body)

    def answer(self, table: Any, *, name: str, sheet: str | None = None, rng: Rng = None) -> Answer:
        """Sums up a contributor's table, and encrypts the totals. This needs no secret.

        Args:
            table: A data frame or a table's path, with a row for each person or other unit.
            name: The contributor's name, which the survey must invite.
            sheet: Which sheet of a workbook to read.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            The answer, which has a `name` and a `receipt`. Send it to the analyst. Send it, or its
                receipt, to each trustee too. To correct it, make and send a new one.

        Raises:
            InputError: A column is missing, or a cell is not valid. The error gives its row.
        """
        own = self._invited(name)
        rows = read_rows(self.questions, table, sheet=sheet)
        for note in rows.notes:
            warnings.warn(note, stacklevel=2)
        return self._encrypt(self.questions.cells(rows.groups, rows.steps), own, rng)

    def collect(self, answers: Any, *, receipts: Mapping[str, str] | str | None = None) -> Inbox:
        """Gathers answers, to pass to `request` or to a trustee's `approve`.

        Args:
            answers: A list of answers or of paths, or a folder's path. Files are read one at a
                time. In a folder, those that are no answers to this survey are skipped.
            receipts: A receipt by each name, or text with lines such as `Acme: 3f2a1 …`. Only the
                answers that match them count. A trustee that has the receipts from the contributors
                can take the answers from the analyst.
        """
        return Inbox(self, answers, receipts)

    def check(self, answer: Answer) -> None:
        """Raises a `MismatchError` unless this is an answer to the survey, whose proofs hold."""
        inbox = Inbox(self, [answer])
        inbox._sum(inbox._one_each())

    def request(self, answers: Any, *, progress: plugin.Progress = None) -> SurveyRequest:
        """Checks the answers, and makes the first request, which opens only the groups' sizes.

        A trustee approves one set of answers for a survey. So wait for all that are to count.

        Args:
            answers: As for `collect`, or its result. Each contributor has at most one.
            progress: True for a progress bar, or a function of (done, total).

        Returns:
            A request, to send to the trustees. It has `survey`, `step` and `receipts`.

        Raises:
            MismatchError: An answer is forged, or is for another survey, or a contributor has two.
                The error names the contributor.
            PolicyError: There are too few answers.
        """
        inbox = Inbox._of(self, answers)
        copies = inbox._one_each()
        sums = self._group.adopt(inbox._sum(copies, progress))
        hashes = {copy.name: copy.hash for copy in copies}
        return SurveyRequest(self._group, self.committee, self, hashes, sums)

    def _asked(self, request: object, step: int) -> SurveyRequest:
        if not isinstance(request, SurveyRequest):
            raise pfe.MismatchError(f"expected a survey's request, not {described(request)}")
        if request.survey._id != self._id:
            raise pfe.MismatchError("the request is for another survey, or another round")
        if request.step != step:
            which, call = ("first", "next") if request.step == 1 else ("second", "report")
            advice = plugin.option(f"survey.{call}", f"pfe survey {call}")
            raise pfe.MismatchError(f"this is the {which} request, whose approvals go to " + advice)
        return request._on(self._group)

    def next(self, request: SurveyRequest, approvals: Iterable[Approval]) -> SurveyRequest:
        """Makes the second request, for the sums of the groups that are large enough.

        Each approval of the first request is checked. If enough good ones remain, a wrong one is
        left out, and a warning names its trustee.

        Raises:
            MismatchError: There are too few good approvals. The error names the trustees.
        """
        first, given = self._asked(request, 1), listed(approvals, Approval, Approval.kind, TRUSTEES)
        tally = Tally(first, given)
        second = first._second(given, tally)
        _warn_of(tally.faults)
        return second

    def report(
        self,
        request: SurveyRequest,
        approvals: Iterable[Approval],
        answers: Any = None,
        *,
        progress: plugin.Progress = None,
    ) -> SurveyReport:
        """Opens the sums. Every quorum of trustees gives the same report.

        Args:
            request: The second request, from `next`.
            approvals: Its approvals, which are checked as in `next`.
            answers: If given, they must include those that the request lists.
            progress: As for `request`.

        Raises:
            MismatchError: There are too few good approvals, or an answer is missing.
        """
        second = self._asked(request, 2)
        if answers is not None:
            Inbox._of(self, answers)._listed(second._hashes)
        tally = Tally(second, listed(approvals, Approval, Approval.kind, TRUSTEES))
        report = SurveyReport._opened(second, tally, progress)
        _warn_of([*tally.faults, *report._faults()])
        return report

    @override
    def __repr__(self) -> str:
        groups = plugin.counted(self.questions.group_count, "group")
        return f"<survey {quoted(self.title)}, round {quoted(self.round)}, {groups}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"title": self.title, "round": self.round, "survey": self._id}

    @override
    def write_body(self, writer: Writer) -> int:
        self.committee._write_inner(writer)
        write_inner(writer, self._terms)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        return cls(G, Committee._read_inner(G, reader), Terms.decoded(read_inner(reader)))
