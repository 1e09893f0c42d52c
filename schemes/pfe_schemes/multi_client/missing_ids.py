"""Checks that the clients' batches have the same ids, and says who lacks which."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence

from pfe_framework.plugin import option

from ..parties.names import mismatch, quoted
from .batches import Ciphertext
from .names import ClientNames, one_client

_SHOWN_CLIENTS = 4
_MOST_COMPARED = 2000  # ids, each of at most so many characters, in the search for a misspelling
_LONGEST_COMPARED = 80


def _gist(name: str) -> list[str]:
    """Returns an id's words and numbers, without case, accents, order, marks or leading zeros."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    plain = "".join(c for c in letters if not unicodedata.combining(c))
    parts = (part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", plain))
    return sorted(filter(None, parts))


def _near_match(name: str, spare: Sequence[str]) -> str | None:
    """Returns the one of the spare ids that may be another spelling of this one."""
    gist = _gist(name)
    for other in spare:
        if _gist(other) == gist:
            return other
    short = [other for other in spare[:_MOST_COMPARED] if len(other) <= _LONGEST_COMPARED]
    return next(iter(difflib.get_close_matches(name[:_LONGEST_COMPARED], short, 1, 0.75)), None)


def _gap(rows: Ciphertext, holders: Mapping[str, Ciphertext], names: ClientNames) -> str:
    """Describes the ids that a batch lacks. `holders` has a batch for every id."""
    own = set(rows.ids or ())
    name = next(name for name in holders if name not in own)
    text = (
        f"{one_client(rows.client, names)} has no row with the id {quoted(name)}, which "
        f"{one_client(holders[name].client, names)} has"
    )
    if more := len(holders) - len(own) - 1:
        text += f", nor with {more:,} more"
    theirs = set(holders[name].ids or ())
    near = _near_match(name, [other for other in rows.ids or () if other not in theirs])
    if near is None:
        return text
    if unicodedata.normalize("NFC", near) == unicodedata.normalize("NFC", name):
        return f"{text} (it has the same id with its accents stored in another form)"
    return f"{text} (it has {quoted(near)}, which is nearly the same)"


def check_lined_up(batches: Mapping[int, Ciphertext], names: ClientNames) -> None:
    """Refuses batches whose ids differ. They are given by their places in the caller's list."""
    first, *others = batches.values()
    differing = [rows for rows in others if rows.ids != first.ids]
    if not differing:
        return
    holders: dict[str, Ciphertext] = {}
    for rows in (first, *differing):
        new = itertools.filterfalse(holders.__contains__, rows.ids or ())
        holders |= dict.fromkeys(new, rows)
    lacking = [at for at, rows in batches.items() if len(set(rows.ids or ())) < len(holders)]
    if not lacking:
        return
    shown = lacking[:_SHOWN_CLIENTS]
    gaps = [_gap(batches[at], holders, names) for at in shown]
    if len(lacking) > len(shown):
        gaps.append(f"in all, {len(lacking):,} clients lack some id")
    raise mismatch(
        f"{'; '.join(gaps)}. Add the missing rows, or leave their results empty with "
        + option('errors="mask"', "--allow-misses"),
        *shown,
    )
