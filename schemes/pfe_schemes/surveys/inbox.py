"""The answers that one party has received: copies, corrections, strays and all."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Reader

from ..parties.names import described, quoted
from ..trustees.files import REVISION
from . import NAME
from .answers import RECEIPT_DIGITS, Answer, receipt_of
from .wording import some_of

if TYPE_CHECKING:
    from .survey import Survey

_SHOWN_PROBLEMS = 10


def refusal(problems: Sequence[str], advice: str) -> pfe.MismatchError:
    more = len(problems) - _SHOWN_PROBLEMS
    shown = [*problems[:_SHOWN_PROBLEMS], f"and {more:,} more"] if more > 0 else problems
    return pfe.MismatchError(f"{'; '.join(shown)}. {advice}")


def _digits(receipt: object, where: str) -> str:
    digits = re.sub(r"[\s-]", "", receipt).lower() if isinstance(receipt, str) else ""
    if not re.fullmatch(f"[0-9a-f]{{{RECEIPT_DIGITS}}}", digits):
        raise pfe.InputError(f"{where} needs a name, a colon and all {RECEIPT_DIGITS} digits")
    return digits


def read_receipts(survey: "Survey", given: object) -> dict[str, list[str]]:
    """Returns the digits of each contributor's lines, of which the last one counts."""
    if isinstance(given, Mapping):
        given = "\n".join(f"{name}: {receipt}" for name, receipt in given.items())
    if not isinstance(given, str):
        raise pfe.InputError('receipts are a dict, or text with lines such as "Acme: 3f2a1 …"')
    receipts: dict[str, list[str]] = {}
    for number, line in enumerate(given.removeprefix("\ufeff").splitlines(), 1):
        if line.strip():
            name, _, receipt = unicodedata.normalize("NFC", line).rpartition(":")
            digits = _digits(receipt, f"line {number} of the receipts")
            receipts.setdefault(survey._invited(name), []).append(digits)
    return receipts


def _read_answer(G: pfe.PairingGroup, path: Path) -> Answer | None:
    """Returns None for a sound file of another kind."""
    with plugin.reading(path) as file:
        reader = Reader(file)
        if (reader.header.text("scheme"), reader.header.text("kind")) != (NAME, Answer.kind):
            return None
        reader.header.check_revision(REVISION)
        return Answer._restore(G, reader)


class Copy(NamedTuple):
    """An answer that is at hand. One in a file stays there until it is needed."""

    name: str
    hash: bytes
    source: Answer | Path

    @property
    def place(self) -> str:
        """The start of a message about it."""
        return f"{self.source}: " if isinstance(self.source, Path) else ""

    @property
    def failure(self) -> str:
        return f"{self.place}the answer of {quoted(self.name)} fails its proofs"

    def __str__(self) -> str:
        return f"{self.place}receipt {receipt_of(self.hash)}"


class Inbox:
    """Answers to one survey, from `Survey.collect`. Their proofs are checked when they are used."""

    def __init__(self, survey: "Survey", given: object, receipts: object = None) -> None:
        self._survey = survey
        self._receipts = None if receipts is None else read_receipts(survey, receipts)
        self._copies: dict[str, dict[bytes, Copy]] = {}
        self._problems: list[str] = []
        """What cannot be used, though it was meant to be an answer to this survey."""
        self._skipped: list[str] = []
        """What lay in a folder and is for another survey, and what has no receipt."""
        if isinstance(given, str | os.PathLike | Answer):
            given = [given]
        if not isinstance(given, Iterable) or isinstance(given, bytes | Mapping):
            raise pfe.InputError(
                f"expected the answers as a list, or as a folder's path, not {described(given)}"
            )
        for at, item in enumerate(given):
            if isinstance(item, Answer):
                self._add(item, item, self._problems)
            elif isinstance(item, str | os.PathLike):
                self._add_path(Path(item))
            else:
                raise pfe.InputError(
                    f"answers[{at}] must be an answer or its path, not {described(item)}"
                )

    @classmethod
    def _of(cls, survey: "Survey", given: object) -> "Inbox":
        if not isinstance(given, Inbox):
            return cls(survey, given)
        if given._survey._id != survey._id:
            raise pfe.MismatchError("these answers were collected for another survey")
        return given

    def __repr__(self) -> str:
        return f"<survey answers from {plugin.counted(len(self._copies), 'contributor')}>"

    @property
    def names(self) -> list[str]:
        """The contributors who have answered."""
        return sorted(self._copies)

    def _add_path(self, path: Path) -> None:
        if not path.is_dir():
            path.stat()  # a path that was mistyped is an error
            self._add_file(path, is_named=True)
            return
        for inner in sorted(path.iterdir()):
            if inner.is_file() and not inner.name.startswith("."):
                self._add_file(inner, is_named=False)

    def _add_file(self, path: Path, *, is_named: bool) -> None:
        try:
            answer = _read_answer(self._survey._group, path)
        except (pfe.Error, OSError) as error:
            if is_named or path.suffix.lower() == ".pfe":
                self._problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
            return
        if answer:
            source = path if path.is_file() else answer  # a pipe can be read only once
            self._add(answer, source, self._problems if is_named else self._skipped)
        elif is_named:
            self._problems.append(f"{path}: it holds no answer")

    def _add(self, answer: Answer, source: Answer | Path, strays: list[str]) -> None:
        survey, copy = self._survey, Copy(answer.name, answer._hash, source)
        whose = f"{copy.place}the answer of {quoted(answer.name)}"
        is_alike = (answer.title, answer.round) == (survey.title, survey.round)
        if answer._survey != survey._id:
            other = f"{quoted(answer.title)}, round {quoted(answer.round)}"
            strays.append(f"{whose} is for {'another version of ' if is_alike else ''}{other}")
        elif answer.name not in survey._names or not is_alike:
            self._problems.append(f"{whose} has a name, title or round that the survey has not")
        elif not self._has_receipt(copy):
            self._skipped.append(f"{whose} does not match the receipts")
        else:
            self._copies.setdefault(copy.name, {}).setdefault(copy.hash, copy)

    def _has_receipt(self, copy: Copy) -> bool:
        if self._receipts is None:
            return True
        return self._receipts.get(copy.name, [])[-1:] == [copy.hash.hex()[:RECEIPT_DIGITS]]

    def _heard(self) -> dict[str, int]:
        """Returns how many different answers came from each contributor.

        With receipts, the files may be the analyst's choice, so they say nothing of that.
        """
        sent = self._copies if self._receipts is None else self._receipts
        return {name: len(set(sent[name])) for name in sorted(sent)}

    def _all(self) -> Iterator[Copy]:
        return (copy for name in self.names for copy in self._copies[name].values())

    def _paths(self) -> list[Path]:
        return [copy.source for copy in self._all() if isinstance(copy.source, Path)]

    def _conflicts(self) -> list[str]:
        return [
            f"{quoted(name)} has {len(copies)} answers ({', '.join(map(str, copies.values()))})"
            for name, copies in sorted(self._copies.items())
            if len(copies) > 1
        ]

    def _one_each(self) -> list[Copy]:
        """Returns the answers for a request. A set is approved only once, so nothing is guessed."""
        if self._problems:
            raise refusal(self._problems, "Leave that out, or ask its sender for a new answer")
        if conflicts := self._conflicts():
            advice = "Leave out what was corrected, or choose with "
            raise refusal(conflicts, advice + "the receipts that the contributors were shown")
        if absent := sorted(set(self._receipts or ()) - set(self._copies)):
            raise pfe.MismatchError(f"no answer here matches the receipt of {some_of(absent)}")
        return list(self._all())

    def _listed(self, hashes: Mapping[str, bytes]) -> list[Copy]:
        """Returns the answers that a request lists. Any others do no harm."""
        if absent := [name for name in hashes if hashes[name] not in self._copies.get(name, ())]:
            problem = f"the request lists an answer of {some_of(absent)} that is not among these"
            raise refusal(
                [problem, *self._problems, *self._skipped],
                "Ask that contributor, and never the analyst, for the answer or its receipt: an "
                "analyst who invents all the answers but one can read that one",
            )
        return [self._copies[name][hashed] for name, hashed in hashes.items()]

    def _ciphertext(self, copy: Copy) -> Array | None:
        """Returns an answer's ciphertext, or None unless its proofs hold."""
        source = copy.source
        answer = source if isinstance(source, Answer) else _read_answer(self._survey._group, source)
        if answer is None or answer._hash != copy.hash:
            raise pfe.MismatchError(f"{copy.place}it changed while it was being read; try again")
        return self._survey._cipher.checked(answer._body, copy.name)

    def _check(self, copies: Sequence[Copy], progress: plugin.Progress) -> tuple[Array, list[Copy]]:
        """Takes the answers one at a time. Returns the sum of the good ones, and the others."""
        G, unproved = self._survey._group, []
        total = G.lift("g1", G.zeros(self._survey._cipher.folding.points))
        with plugin.reporting(progress, "checking answers", len(copies)) as advance:
            for copy in copies:
                if (ciphertext := self._ciphertext(copy)) is None:
                    unproved.append(copy)
                else:
                    total += ciphertext
                advance(1)
        return total, unproved

    def _sum(self, copies: Sequence[Copy], progress: plugin.Progress = None) -> Array:
        total, unproved = self._check(copies, progress)
        if unproved:
            advice = "It was changed or forged: leave it out, or ask for a new one"
            raise refusal([copy.failure for copy in unproved], advice)
        return total
