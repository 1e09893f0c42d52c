"""What every scheme has."""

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
