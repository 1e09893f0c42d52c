"""Every error and warning that the framework raises. No message shows a secret or a plaintext."""

from typing import Any

import numpy as np

from .printable import printable_lines


class Wording(str):
    """A message that has other words on the command line. Joining it with `+` keeps both."""

    in_commands: str

    def __new__(cls, text: str, in_commands: str | None = None) -> "Wording":
        self = super().__new__(cls, text)
        self.in_commands = in_commands or getattr(text, "in_commands", text)
        return self

    def __add__(self, later: str) -> "Wording":
        return Wording(f"{self}{later}", self.in_commands + Wording(later).in_commands)

    def __radd__(self, earlier: str) -> "Wording":
        return Wording(earlier) + self


def option(argument: str, flag: str | None = None) -> Wording:
    """Names an argument such as "replace=True" in a message. A command shows only its flag."""
    flag = flag or "--" + argument.partition("=")[0].replace("_", "-")
    return Wording(f"{argument} or {flag}", flag)


class Error(Exception):
    """The base class of this package's errors. File system failures remain `OSError`s."""

    def __str__(self) -> str:
        """Escapes control characters, since a message may quote another party's file."""
        return printable_lines(super().__str__())

    @property
    def _wording(self) -> Wording:
        message = self.args[0] if self.args else None
        return message if isinstance(message, Wording) else Wording(str(self))


class InputError(Error, ValueError):
    """An unusable argument, such as NaN, a fraction without a scale, or a size over a limit."""


class ShapeError(InputError):
    """An input has the wrong length, or has rows of different lengths."""


class MismatchError(Error, ValueError):
    """Objects do not belong together, or an object is of the wrong kind.

    For example, a key and a ciphertext come from different setups, or have different column names;
    or a trustee's deal or approval is wrong or missing.
    """

    inputs: tuple[int, ...] = ()
    """If the call took a list, such as one batch from each client, the positions at fault."""


class PolicyError(Error):
    """A call was refused, because it could reveal a data owner's rows, or a key.

    It is also raised if the ledger, the file that records earlier calls, cannot be used.
    """


class OutOfRangeError(Error, ValueError):
    """A result of decryption is outside the bounds that were searched.

    Attributes:
        bounds: The bounds, in the units of the result.
        results: What `errors="mask"` would have returned, so that the other results are not lost.
    """

    def __init__(
        self,
        message: str,
        bounds: tuple[float, float] | None = None,
        results: "np.ma.MaskedArray[Any, Any] | None" = None,
    ) -> None:
        super().__init__(message)
        self.bounds = bounds
        self.results = results

    @property
    def positions(self) -> list[tuple[int, ...]]:
        """The index in `results` of each missing result. For a single result this is `[()]`."""
        if self.results is None:
            return [()]
        return [tuple(index) for index in np.argwhere(np.ma.getmaskarray(self.results)).tolist()]


class FormatError(Error, ValueError):
    """Stored data is damaged, cut short or invalid, or was written by a newer version."""


class DecryptionError(Error, ValueError):
    """The key, signatures, beacon or passphrase given do not open the ciphertext or file."""


class PluginError(Error):
    """A scheme, backend or optional package is unknown, unavailable, duplicated or broken."""


class ClusterError(Error, ConnectionError):
    """A Dask cluster has lost its scheduler, or all of its workers."""


class LeakageWarning(UserWarning):
    """The call succeeded, but its output does not hide the input as you might expect."""


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 row" or "2 rows"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
