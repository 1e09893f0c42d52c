"""A survey's two requests: for the sizes of all groups, and then for the sums of the large ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Reader, Writer, counted

from ..parties.hashing import DIGEST_BYTES, Field, digest, framed
from ..parties.names import quoted
from ..trustees.approvals import Approval, Tally, interpolate
from ..trustees.charter import MAX_TRUSTEES
from ..trustees.files import read_array
from ..trustees.ledger import Record
from ..trustees.requests import Request, Review
from .answers import receipt_of
from .files import SurveyObject, label
from .inbox import Inbox
from .openings import Opening
from .questions import COUNT, FIRST_SUM, FLAG, plain
from .totals import Size, find_sizes
from .wording import group_names, rule, some_of, survey_lines

if TYPE_CHECKING:
    from .survey import Survey


class Watched(NamedTuple):
    """A trustee's answers, and the progress that a command shows while they are checked."""

    inbox: Inbox
    progress: plugin.Progress


@dataclass(frozen=True, eq=False, repr=False)
class SurveyRequest(SurveyObject, Request):
    """What the analyst asks the trustees to open of a survey.

    The second request carries approvals of the first, so whoever has it can read the groups' sizes.
    """

    survey: "Survey"
    """The survey."""
    _hashes: Mapping[str, bytes]
    """The hash of each answer, in the order of the contributors' names."""
    _sums: Array
    """The sum of the answers' ciphertexts, which each trustee works out again."""
    _opened: tuple[int, ...] | None = None
    """In the second request, the numbers of the groups to open."""
    _approvals: tuple[Approval, ...] = ()
    """In the second request, enough approvals of the first."""
    kind, purpose = "request", "sums"
    secret = True

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "_hashes", MappingProxyType(dict(sorted(self._hashes.items()))))
        if self.committee._id != self.survey.committee._id:
            raise pfe.MismatchError("the request is for another setup than its survey")
        if len(self._hashes) < self.survey.min_contributors:
            raise pfe.PolicyError(
                f"this survey needs answers from {self.survey.min_contributors} contributors, and "
                f"has {len(self._hashes)}; wait for more"
            )

    @property
    def step(self) -> int:
        """1 for the request that opens the groups' sizes, and 2 for the one that opens sums."""
        return 1 if self._opened is None else 2

    @property
    def receipts(self) -> dict[str, str]:
        """The receipt of each answer that counts, by its contributor's name."""
        return {name: receipt_of(hashed) for name, hashed in self._hashes.items()}

    @plugin.once_property
    def _set(self) -> bytes:
        """Identifies the set of answers, which both requests share."""
        listed = framed(*(field for item in self._hashes.items() for field in item))
        return digest(label("answers"), self.survey._id, listed)

    @override
    def _terms(self) -> tuple[Field, ...]:
        """Any quorum's approvals of the first request give a second one with the same hash."""
        opened = np.array(self._opened or (), np.int64)
        return label("request"), self._set, self._group.encode(self._sums), self.step, opened

    @plugin.once_property
    def _opening(self) -> Opening:
        folding = self.survey._cipher.folding
        cells = np.arange(folding.cells).reshape(folding.groups, folding.width)
        if self._opened is None:
            cells = cells[:, [FLAG, COUNT]]
        else:
            cells = cells[list(self._opened), FIRST_SUM:]
        return Opening(self.committee, self._tag, folding, self._sums, cells.ravel())

    @override
    def _checked_value(self, j: int, data: bytes) -> Array | None:
        return self._opening.checked(j, data)

    def _cells(self, values: Mapping[int, Array]) -> Array:
        """Returns Eᵢ − Σ λⱼ·Vⱼ for each cell that this request opens, with a row for each group."""
        cells, folding = self._opening.E - interpolate(values), self.survey._cipher.folding
        if self._opened is None:
            return cells.reshape(folding.groups, FIRST_SUM)
        return cells.reshape(len(self._opened), folding.width - FIRST_SUM)

    def _find_sizes(self, values: Mapping[int, Array]) -> list[Size]:
        return find_sizes(self._cells(values), len(self._hashes), self.survey.questions.max_rows)

    def _large(self, sizes: Sequence[Size]) -> tuple[int, ...]:
        parties, rows = self.survey.min_contributors, self.survey.min_rows
        return tuple(
            group
            for group, size in enumerate(sizes)
            if size.contributors >= parties and size.rows is not None and size.rows >= rows
        )

    def _second(self, approvals: Sequence[Approval], tally: Tally) -> Self:
        values = tally.unlock()
        tally.require_quorum()
        opened = self._large(self._find_sizes(values))
        good = [approvals[at] for at in tally.approved.values()]
        enough = tuple(good[: self.committee.charter.threshold])
        return replace(self, _opened=opened, _approvals=enough)

    def _checked_sizes(self) -> list[Size]:
        """Works the groups' sizes out from the first request's approvals, and applies the rule."""
        first = replace(self, _opened=None, _approvals=())
        tally = Tally(first, self._approvals)
        values = tally.unlock()
        if tally.faults or len(values) < self.committee.charter.threshold:
            raise pfe.PolicyError(
                "the request must carry good approvals of the first request for the same answers, "
                f"but {'; '.join(tally.faults) or 'it has too few'}. The analyst must make it again"
            )
        sizes = first._find_sizes(values)
        if self._opened != (large := self._large(sizes)):
            names = group_names(self.survey.questions)
            wrong = [names[group] for group in sorted(set(self._opened or ()) ^ set(large))]
            raise pfe.PolicyError(
                f"{rule(self.survey)}, and the request does not keep to that for "
                f"{some_of(wrong)}. The analyst must make it again"
            )
        return sizes

    def _lines(self) -> Iterator[str]:
        invited, names = self.survey.contributors, group_names(self.survey.questions)
        yield f"Answers: {len(self._hashes)} of {len(invited)}, from {some_of([*self._hashes])}"
        if absent := [name for name in invited if name not in self._hashes]:
            yield f"Without: {some_of(absent)}"
        if self._opened is None:
            yield "This first request opens how many rows and contributors each group has."
            return
        yield f"This second request opens the sums of {len(self._opened)} of {len(names)} groups."
        if closed := sorted(set(range(len(names))) - set(self._opened)):
            yield f"Closed: {some_of([names[group] for group in closed])}"

    def _differences(self, inbox: Inbox) -> Iterator[str]:
        heard = inbox._heard()
        if late := [name for name in heard if name not in self._hashes]:
            yield f"warning: the request leaves out the answer that you have from {some_of(late)}"
        for name, receipt in self.receipts.items():
            if heard[name] > 1:
                yield (
                    f"warning: you have several answers from {quoted(name)}; check that {receipt}, "
                    "which the request lists, is the last one, and came from that contributor"
                )

    @override
    def _review(self, evidence: Any) -> Review:
        if evidence is None:
            raise pfe.InputError(
                "to approve a survey's request, give the answers that you have from the "
                "contributors, after the request"
            )
        given, progress = evidence if isinstance(evidence, Watched) else (evidence, None)
        inbox = Inbox._of(self.survey, given)
        copies = inbox._listed(self._hashes)
        if self._opened is not None:
            self._checked_sizes()
        if (self._group.adopt(inbox._sum(copies, progress)) != self._sums).any():
            raise pfe.PolicyError(
                "the request asks to open something else than the sum of the answers that it "
                "lists, so it is forged; do not approve it"
            )
        lines = [*survey_lines(self.survey), *self._lines(), *self._differences(inbox)]
        return Review(lines, None, self._opening.value)

    @property
    def _topic(self) -> str:
        return f"survey {self.survey._id.hex()}"

    @property
    def _round_topic(self) -> str:
        """Contributors take a second answer under one title and round for a harmless correction."""
        return f"round {digest(plain(self.survey.title), plain(self.survey.round)).hex()}"

    @override
    def _check_record(self, record: Record) -> None:
        if set(record.read(self._topic)) - {self._set}:
            other = "another set of answers for this survey"
        elif set(record.read(self._round_topic)) - {self.survey._id}:
            other = "another version of this survey, with the same title and round"
        else:
            return
        raise pfe.PolicyError(
            f"{quoted(record.name)} has approved {other}, and the difference between two results "
            "could show one contributor's totals. Go on with that one. A new round is no safer, "
            "if it asks for the same data again"
        )

    @override
    def _add_to(self, record: Record) -> None:
        record.add(self._topic, [self._set])
        record.add(self._round_topic, [self.survey._id])

    @override
    def __repr__(self) -> str:
        answers = counted(len(self._hashes), "answer")
        return f"<survey request {self.step} of 2 for {quoted(self.survey.title)}, {answers}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {
            **super()._fields(),
            **self.survey._fields(),
            "step": self.step,
            "contributors": tuple(self._hashes),
            "approvals": len(self._approvals),
        }

    @override
    def write_body(self, writer: Writer) -> int:
        self.survey._write_inner(writer)
        writer.write(b"".join(self._hashes.values()) + self._group.encode(self._sums))
        if self._opened is not None:
            groups = np.arange(self.survey.questions.group_count)
            writer.write(np.isin(groups, self._opened).tobytes())
        for approval in self._approvals:
            approval._write_inner(writer)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        from .survey import Survey  # which makes requests, and so imports this module

        header, survey = reader.header, Survey._read_inner(G, reader)
        names, folding = header.texts("contributors"), survey._cipher.folding
        if len(set(names) & survey._names) < max(len(names), survey.min_contributors):
            raise plugin.damaged("it lists too few answers, or one that the survey does not invite")
        hashes = {name: reader.read(DIGEST_BYTES) for name in names}
        first = cls(
            G, survey.committee, survey, hashes, read_array(G, reader, "g1", 1, folding.points)[0]
        )
        if header.integer("step") == 1:
            return first
        marks, count = reader.read(folding.groups), header.integer("approvals")
        if max(marks) > 1 or count > MAX_TRUSTEES:
            raise plugin.damaged("its list of groups or of approvals is not valid")
        opened = tuple(group for group, mark in enumerate(marks) if mark)
        approvals = tuple(Approval._read_inner(G, reader) for _ in range(count))
        return replace(first, _opened=opened, _approvals=approvals)
