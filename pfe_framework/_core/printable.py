"""Text that others wrote, without characters that would command a terminal."""

import re

_WITHIN_A_LINE = re.compile(r"[^\t\r\n]+|\r(?!\n)")


def printable(text: str) -> str:
    """Returns one line, in which each character that does not print is escaped as in Python."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def printable_lines(text: str) -> str:
    """Escapes text as `printable` does, but keeps tabs and the ends of lines."""
    return _WITHIN_A_LINE.sub(lambda found: printable(found[0]), text)
