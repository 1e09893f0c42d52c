"""`pfe survey status`: who still owes what, and what to run next."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

import pfe_framework as pfe
from pfe_framework.commands import Backend, Quiet, Threads, note
from pfe_framework.plugin import Reader

from ...parties.names import quoted
from ...trustees.approvals import Approval, Tally
from ...trustees.commands.common import print_lines, trustees
from ...trustees.commands.folders import Folders
from ...trustees.commands.status import _new_file, _own_file, _words
from ...trustees.committee import Committee
from ...trustees.wording import all_of
from .. import NAME
from ..answers import Answer
from ..inbox import Inbox
from ..requests import SurveyRequest
from ..survey import Survey
from .common import progress


def _with_inner(folders: Iterable[Path]) -> list[Path]:
    """Adds the folders that lie directly in these, such as one for the answers."""
    found = []
    for folder in folders:
        found += [folder, *(one for one in sorted(folder.iterdir()) if _is_open_folder(one))]
    return list(dict.fromkeys(found))


def _is_open_folder(path: Path) -> bool:
    return not path.name.startswith(".") and path.is_dir() and os.access(path, os.R_OK | os.X_OK)


class SurveyFolders(Folders):
    """Finds surveys and their requests too. Of answers, it notes only where they are."""

    def __init__(self, tr: pfe.TrusteesScheme, folders: Iterable[Path]) -> None:
        self.answers: dict[bytes, list[Path]] = {}
        """The files of answers, by their survey's hash."""
        super().__init__(tr, folders)

    def _take(self, path: Path, reader: Reader) -> None:
        if reader.header.text("scheme") != NAME:
            super()._take(path, reader)
        elif reader.header.text("kind") == Answer.kind:
            self.answers.setdefault(reader.header.raw("survey"), []).append(path)
        else:
            self._load(path)


def _answering(found: SurveyFolders, survey: Survey, inbox: Inbox, quiet: bool) -> Iterator[str]:
    path = found._objects.get(survey)
    file, faults = _own_file(path, "SURVEY"), [*inbox._problems, *inbox._conflicts()]
    _, unproved = inbox._check(list(inbox._all()), progress(quiet))
    faults += (copy.failure for copy in unproved)
    good = {copy.name for copy in set(inbox._all()) - set(unproved)}
    yield f"  Answers are here from {len(good)} of {len(survey.contributors)} contributors."
    if missing := [name for name in survey.contributors if name not in good]:
        yield f"  Still owed: an answer from {all_of(missing)}."
        yield "    Each uses the survey's page, or runs:"
        yield f"    pfe survey answer {file} TABLE --name NAME -o NAME.answer.pfe"
    yield from (f"  To put right: {fault}." for fault in faults)
    if faults:
        yield "    Move away what is damaged, forged or corrected."
    elif len(good) < survey.min_contributors:
        yield f"  The survey needs at least {survey.min_contributors} answers."
    else:
        folders = _words(dict.fromkeys(one.parent for one in inbox._paths()))
        yield f"  {'To go on without them, for good, the' if missing else 'The'} analyst runs:"
        yield f"    pfe survey request {file} {folders} -o {_free_name(path, 'first')}"


def _free_name(beside: Path | None, stem: str) -> str:
    """Returns a path that is not taken, as it may be by an earlier round."""
    folder = beside.parent if beside else Path()
    paths = (folder / f"{stem}{number if number > 1 else ''}.pfe" for number in itertools.count(1))
    return _words([next(path for path in paths if not path.exists())])


def _approvals(found: SurveyFolders, request: SurveyRequest) -> dict[Path, Approval]:
    return {at: one for at, one in found.of(Approval) if one._request == request._tag}


def _bound_elsewhere(found: SurveyFolders, request: SurveyRequest) -> set[str]:
    """Returns the trustees who have approved other answers for this title and round."""
    names: set[str] = set()
    for _, other in found.of(SurveyRequest):
        is_same_round = other._round_topic == request._round_topic
        if is_same_round and other.committee == request.committee and other._set != request._set:
            names |= set(Tally(other, list(_approvals(found, other).values())).approved)
    return names


def _approving(found: SurveyFolders, path: Path, request: SurveyRequest) -> Iterator[str]:
    approvals = _approvals(found, request)
    tally = Tally(request, list(approvals.values()), [f"{at}: " for at in approvals])
    tally.unlock()
    committee, approved = request.committee, tally.approved
    whose = f"is approved by {all_of(list(approved))}" if approved else "has no approval here"
    which = "first" if request.step == 1 else "second"
    yield f"  The {which} request, {path}, lists {len(request._hashes)} answers, and {whose}."
    yield from (f"    Left out: {fault}." for fault in tally.faults)
    if (needed := committee.charter.threshold - len(approved)) <= 0:
        files = _words([path, *(list(approvals)[at] for at in approved.values())])
        if request.step == 1:
            yield f"    The analyst runs: pfe survey next {files} -o {_free_name(path, 'second')}"
        else:
            yield f"    Nothing is owed. The analyst runs: pfe survey report {files}"
        return
    bound = _bound_elsewhere(found, request) - set(approved)
    others = [name for name in committee.charter.names if name not in {*approved, *bound}]
    if len(others) < needed:
        yield f"    It cannot be finished: {all_of(sorted(bound))} approved other answers."
        return
    yield f"    Still owed: an approval from {needed} of {all_of(others)}."
    for name in others:
        share = _own_file(found.shares.get((name, committee._id)), "share.pfe")
        command = f"pfe survey approve {share} {_words([path])} OWN-ANSWERS"
        yield f"    {quoted(name)} runs: {command} -o {_new_file(path, path.stem, name)}"


def _survey(found: SurveyFolders, survey: Survey, quiet: bool) -> Iterator[str]:
    yield f"Survey {quoted(survey.title)}, round {quoted(survey.round)}: {survey.fingerprint}"
    inbox = survey.collect(found.answers.get(survey._id, []))
    requests = {at: one for at, one in found.of(SurveyRequest) if one.survey._id == survey._id}
    latest = {one._set: at for at, one in sorted(requests.items(), key=lambda item: item[1].step)}
    if not latest:
        yield from _answering(found, survey, inbox, quiet)
    if len(latest) > 1:
        yield "  These requests list different answers, and each trustee approves only one set."
    for path in latest.values():
        yield from _approving(found, path, requests[path])
        listed = requests[path]._hashes
        if late := [copy for copy in inbox._all() if listed.get(copy.name) != copy.hash]:
            names = all_of([*dict.fromkeys(copy.name for copy in late)])
            yield f"    It leaves out an answer here, from {names}."
            yield f"    Not counted: {_words(Path(str(copy.source)) for copy in late)}"
            yield "    A trustee who has approved this request will refuse one that differs."


def _before_survey(found: SurveyFolders) -> Iterator[str]:
    yield "There is no survey here."
    paths = (path for path, one in found.of(Committee) if one.charter.purpose == "sums")
    if path := next(paths, None):
        yield f"  The organiser runs: pfe survey new TOML {_words([path])} -o survey.pfe"
    else:
        yield "  It needs trustees with a charter for sums; see pfe trustees status."


def _lines(found: SurveyFolders, quiet: bool) -> Iterator[str]:
    held = (request.survey for _, request in found.of(SurveyRequest))
    surveys = {one._id: one for one in [*dict(found.of(Survey)).values(), *held]}
    for survey in surveys.values():
        yield from _survey(found, survey, quiet)
    if not surveys:
        yield from _before_survey(found)
    for key, paths in found.answers.items():
        if key not in surveys:
            yield f"These answers are for a survey that is not here: {_words(paths)}"


def status(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="The folders with the files that were sent around. Default: this one."),
    ] = None,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: say who still owes what, and what to run next.

    The command looks in the folders, and in those directly inside them. It goes by what the files
    hold, and not by their names. It checks answers and approvals, and changes nothing.

    \b
    Example:
      pfe survey status shared
    """
    found = SurveyFolders(trustees(backend, threads), _with_inner(folders or [Path()]))
    for problem in found.problems:
        note(f"warning: {problem}")
    print_lines(_lines(found, quiet))
