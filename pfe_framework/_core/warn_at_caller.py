"""Warnings that point at the user's line, however deep they arise."""

import itertools
import sys
import traceback
import warnings

_OURS = __name__.partition(".")[0]


def warn(message: str, category: type[Warning]) -> None:
    frames = traceback.walk_stack(sys._getframe())
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames)
    inside = sum(1 for _ in itertools.takewhile(_OURS.__eq__, packages))
    warnings.warn(message, category, stacklevel=inside + 1)
