"""Finds names that a reader could take for each other."""

import re
import unicodedata
from collections.abc import Sequence

# Printable characters that show nothing: joiners, fillers, variation selectors and blank Braille.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# For each ASCII character, the others that are drawn like it. Most are Cyrillic or Greek.
_TWINS = {
    "A": "\u0391\u0410",
    "B": "\u0392\u0412",
    "C": "\u0421",
    "E": "\u0395\u0415",
    "H": "\u0397\u041d",
    "I": "\u0399\u0406\u04c0",
    "J": "\u037f\u0408",
    "K": "\u039a\u041a",
    "M": "\u039c\u041c",
    "N": "\u039d",
    "O": "\u039f\u041e\u0555",
    "P": "\u03a1\u0420",
    "Q": "\u051a",
    "S": "\u0405",
    "T": "\u03a4\u0422",
    "W": "\u051c",
    "X": "\u03a7\u0425",
    "Y": "\u03a5\u0423\u04ae",
    "Z": "\u0396",
    "a": "\u0251\u03b1\u0430",
    "c": "\u0441\u1d04",
    "d": "\u0501",
    "e": "\u0435",
    "g": "\u0261",
    "h": "\u04bb\u0570",
    "i": "\u0131\u03b9\u0456",
    "j": "\u03f3\u0458",
    "l": "\u01c0\u04cf",
    "n": "\u0578",
    "o": "\u03bf\u043e\u0585\u1d0f",
    "p": "\u03c1\u0440",
    "q": "\u051b",
    "s": "\u0455\ua731",
    "u": "\u03c5\u057d",
    "v": "\u03bd\u0475\u1d20",
    "w": "\u051d\u1d21",
    "x": "\u0445",
    "y": "\u0443",
    "z": "\u1d22",
    "-": "\u2010\u2012\u2013\u2014\u2212",
    "'": "\u02bc\u2018\u2019",
}
_TO_ASCII = str.maketrans({twin: letter for letter, twins in _TWINS.items() for twin in twins})
_STROKES_AND_RINGS = str.maketrans("I1|0", "lllO")


def _appearances(name: str) -> list[tuple[str, str]]:
    """Returns what is left of a name in each of the ways in which a reader may misread it."""
    visible = "".join(_INVISIBLE.sub("", unicodedata.normalize("NFKD", name)).split())
    latin = visible.translate(_TO_ASCII)
    return [
        ("case", visible.casefold()),
        ("script", latin.casefold()),
        ("shape", latin.translate(_STROKES_AND_RINGS).replace("rn", "m").replace("VV", "W")),
    ]


def first_lookalikes(names: Sequence[str]) -> tuple[int, int] | None:
    """Returns the positions of two names that look alike, if there are any. Empty ones pass."""
    seen: dict[tuple[str, str], int] = {}
    for position, name in enumerate(names):
        if not name:
            continue
        for appearance in _appearances(name):
            earlier = seen.setdefault(appearance, position)
            if earlier != position:
                return earlier, position
    return None
