"""What every scheme and every key has. A backend's Protocol is in `groups.protocol`."""

from typing import Any, Protocol, runtime_checkable

from .progress import Progress
from .storage.segments import Reader


@runtime_checkable
class Scheme(Protocol):
    """What every scheme has. The Protocols that extend this one add the methods that you call."""

    name: str
    """The name that `pfe.scheme` takes."""
    curve: str
    """The name of the elliptic curve."""
    revision: int
    """The version of the scheme's algorithms, which is recorded in its files."""

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        """Reads one of this scheme's objects from a file. `load` and `loads` call this for you."""


@runtime_checkable
class DecryptionKey(Protocol):
    """The type of the `key` argument of `decrypt`, for annotations.

    A `Key` satisfies this Protocol. Master keys, public keys and ciphertexts do not.
    """

    @property
    def n(self) -> int:
        """The length of the vectors."""

    @property
    def scale(self) -> float | None:
        """The scale that was given to `keygen`, or None."""

    @property
    def setup_id(self) -> bytes:
        """Identifies the master key that made this key."""

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the bytes of each group element, in lists under "g1", "g2" and "gt"."""

    def matches(self, ciphertext: Any) -> bool:
        """Returns whether the key and the ciphertext agree in setup, columns and encoder."""
