"""What every scheme has."""

from typing import Any, Protocol, runtime_checkable

from .._base.progress import Progress
from .._format.segments import Reader


@runtime_checkable
class Scheme(Protocol):
    """What every scheme has. Each family adds its algorithms."""

    name: str
    curve: str
    revision: int

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        """Reads one of its objects from a file. `load` and `loads` call this."""
