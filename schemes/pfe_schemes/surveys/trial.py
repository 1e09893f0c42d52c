"""All the trustees in one process, for the demo, the benchmark and the conformance checks."""

from collections.abc import Sequence
from typing import Any

import pfe_framework as pfe

from ..trustees.committee import Share
from .requests import SurveyRequest


def set_up(
    tr: pfe.TrusteesScheme,
    names: Sequence[str],
    n: int,
    rng: pfe.SeededRng | None = None,
    **terms: Any,
) -> list[Share]:
    secrets = [tr.join(name, rng=rng) for name in names]
    charter = tr.charter([one.card for one in secrets], purpose="sums", n=n, rng=rng, **terms)
    deals = [tr.deal(secret, charter) for secret in secrets]
    fingerprint = tr.fingerprint(deals)
    return [tr.finish(secret, deals, fingerprint=fingerprint) for secret in secrets]


def approvals(
    tr: pfe.TrusteesScheme,
    shares: Sequence[Share],
    request: SurveyRequest,
    answers: Any,
    rng: pfe.SeededRng | None = None,
) -> list[Any]:
    return [tr.approve(share, request, answers, rng=rng) for share in shares]
