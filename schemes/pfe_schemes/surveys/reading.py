"""Reads the files of surveys, for `load` and `pfe inspect`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Header, Reader

from ..parties.names import quoted
from ..trustees.committee import spoken
from ..trustees.files import CURVE, REVISION
from . import NAME
from .answers import Answer
from .files import SurveyObject
from .requests import SurveyRequest
from .survey import Survey
from .wording import survey_facts

KINDS: dict[str, type[SurveyObject]] = {cls.kind: cls for cls in (Survey, Answer, SurveyRequest)}


@dataclass
class SurveyFormat:
    """Takes a scheme's place."""

    curve: str
    backend: str | None
    threads: int | None
    name, revision = NAME, REVISION

    def restore(self, reader: Reader, progress: plugin.Progress = None) -> Any:
        kind = reader.header.text("kind")
        if kind not in KINDS:
            raise pfe.FormatError(f"surveys have no objects of the kind {kind[:40]!r}")
        G = pfe.group(self.backend, curve=CURVE, threads=self.threads)
        return KINDS[kind]._restore(G, reader)

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        for name in filter(header.__contains__, ("title", "round", "contributor")):
            yield name, quoted(header.raw(name))
        yield "fingerprint", spoken(header.raw("survey"))

    def describe_content(self, reader: Reader) -> Iterator[tuple[str, str]]:
        found = self.restore(reader)
        if isinstance(found, Answer):
            yield "receipt", found.receipt
        elif isinstance(found, Survey):
            yield from survey_facts(found)
        else:
            yield from survey_facts(found.survey)
            yield "request", f"{found._tag.hex()[:16]}, step {found.step} of 2"
            for name, receipt in found.receipts.items():
                yield "answer", f"{receipt}, from {quoted(name)}"
