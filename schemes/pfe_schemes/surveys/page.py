"""The contributor's page: one HTML file, which is the blank page with a survey put in."""

import json
import re

from pfe_framework import MismatchError

from .survey import Survey

MAX_PAGE_BYTES = 64 << 20
_SLOT = b"{{survey}}"
_EMBEDDED = re.compile(rb'<script type="application/json" id="survey">([^<]*)<')


def page_data(survey: Survey) -> dict[str, object]:
    """Returns what web/src/survey.ts calls a `Survey`."""
    G, charter = survey._group, survey.committee.charter
    return {
        "terms": survey._terms.decode(),
        "trustees": charter.names,
        "threshold": charter.threshold,
        "n": charter.n,
        "committee": survey.committee._id.hex(),
        "h": G.encode(survey._h).hex(),
        "keys": [G.encode(key).hex() for key in survey._keys],
    }


def _as_json(data: dict[str, object]) -> bytes:
    """Returns ASCII with no <, so that no text can end its element or start a comment."""
    return json.dumps(data).replace("<", r"\u003c").encode()


def filled_page(blank: bytes, data: dict[str, object]) -> bytes:
    return blank.replace(_SLOT, _as_json(data))


def check_page(page: bytes, blank: bytes, survey: Survey) -> None:
    """Raises `MismatchError` unless the page is this survey's, byte for byte."""
    data = page_data(survey)
    if page == filled_page(blank, data):
        return
    embedded = _EMBEDDED.search(page)
    if embedded is None:
        why = "it is not a survey's page as pfe survey page writes one"
    elif embedded[1] != _as_json(data):
        why = "it holds another survey, another round or other keys"
    else:
        why = "its code has been changed, or is that of another release of pfe-framework"
    raise MismatchError(f"{why}. Do not use it: make the page again, with pfe survey page")
