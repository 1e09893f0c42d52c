"""What every request has, whatever it asks for."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue

from ..parties.hashing import Field, digest
from .committee import Committee, Share
from .files import TrusteesObject, label
from .ledger import Record


def shown_hash(tag: bytes) -> str:
    """Returns enough of a request's hash for people to tell it from any that another could make."""
    return tag.hex()[:40]


class Review(NamedTuple):
    """What a trustee has found out about a request, by its own means."""

    lines: list[str]
    """What the request opens, and what all the requests so far disclose, in plain words."""
    objection: str | None
    """Why it should not be approved, or None."""
    answer: Callable[[Share], bytes]
    """Returns the bytes of Vⱼ, which an approval locks."""

    def account(self) -> list[str]:
        """Returns the lines, with any objection last, beside the question that follows them."""
        return [*self.lines, f"warning: {self.objection}"] if self.objection else self.lines


@dataclass(frozen=True, eq=False, repr=False)
class Request(TrusteesObject):
    """What an analyst asks the trustees to open. Nothing in it is taken on trust."""

    committee: Committee
    """The committee that is asked."""
    purpose: ClassVar[str]
    """The purpose that the committee's charter must have."""

    def __post_init__(self) -> None:
        self._check_purpose(self.committee)

    @classmethod
    def _check_purpose(cls, committee: Committee) -> None:
        if (purpose := committee.charter.purpose) != cls.purpose:
            raise pfe.MismatchError(
                f"this setup's charter is for {purpose}, so its trustees never approve a request "
                f"for {cls.purpose}"
            )

    @abstractmethod
    def _terms(self) -> tuple[Field, ...]:
        """Returns all of the request but its committee, for its hash."""

    @plugin.once_property
    def _tag(self) -> bytes:
        """The hash that trustees sign, and to which their approvals are locked."""
        return digest(label("request"), self.committee._id, self.kind, *self._terms())

    @abstractmethod
    def _review(self, evidence: Any) -> Review:
        """Judges the request by itself. `evidence` is the trustee's own, such as its sample."""

    @abstractmethod
    def _check_record(self, record: Record) -> None:
        """Refuses a request that conflicts with what the trustee has approved before."""

    @abstractmethod
    def _add_to(self, record: Record) -> None:
        """Records the request as approved."""

    @abstractmethod
    def _checked_value(self, j: int, data: bytes) -> Array | None:
        """Returns the value Vⱼ with these bytes, or None unless it fits j's public share."""

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"committee": self.committee._id, "request": self._tag}
