"""Every error and warning that the framework raises. No message shows a secret or a plaintext."""

from typing import Any

import numpy as np


class Error(Exception):
    """The base of all errors."""


class InputError(Error, ValueError):
    """An argument that cannot be used as it is, or that passes a limit."""


class ShapeError(InputError):
    """An input of the wrong length, or with ragged rows."""


class MismatchError(Error, ValueError):
    """Objects that do not belong together, or an object of the wrong kind."""

    inputs: tuple[int, ...] = ()
    """Where a call takes a list of several parties' objects, the places in it of those at fault."""


class PolicyError(Error):
    """A call that would give data away, or whose record of earlier calls cannot be kept."""


class OutOfRangeError(Error, ValueError):
    """A decryption has no result within the bounds.

    `results` is what `errors="mask"` would have returned, and `bounds` is in the caller's units.
    """

    def __init__(
        self,
        message: str,
        bounds: tuple[float, float] | None = None,
        results: np.ma.MaskedArray[Any, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.bounds = bounds
        self.results = results

    @property
    def positions(self) -> list[tuple[int, ...]]:
        """The index in `results` of each miss. A single pair has the empty index."""
        if self.results is None:
            return [()]
        return [tuple(index) for index in np.argwhere(np.ma.getmaskarray(self.results)).tolist()]


class FormatError(Error, ValueError):
    """Bytes that are damaged, cut short, of a newer version, or not members of their group."""


class DecryptionError(Error, ValueError):
    """Something sealed cannot be opened with what was given."""


class PluginError(Error):
    """A scheme or backend that is unknown, unavailable, duplicated or broken."""


class ClusterError(Error, ConnectionError):
    """A cluster has lost its scheduler, or all of its workers."""


class LeakageWarning(UserWarning):
    """The scheme works on this input, but does not hide it."""
