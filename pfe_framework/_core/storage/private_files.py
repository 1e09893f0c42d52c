"""Files that only their owner can read."""

import contextlib
import os
import stat
import sys
from pathlib import Path
from typing import IO, Any

from .descriptors import status_of

NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL
"""The flags that make a file, and fail if there is one."""

if sys.platform == "win32":
    from .windows import create_private as create_private
    from .windows import restrict

    # With 0o700, a folder made in an administrator's window would shut out the same user's others.
    FOLDER_MODE = 0o777
else:
    FOLDER_MODE = 0o700

    def create_private(path: Path) -> int:
        """Opens a new file, which is private from the start."""
        return os.open(path, NEW_FILE, 0o600)

    def restrict(file: int) -> None:
        os.fchmod(file, 0o600)


def make_private(file: IO[Any]) -> None:
    """Restricts an open file, such as a shell makes for `>`, where that is allowed."""
    status = status_of(file)
    if status and stat.S_ISREG(status.st_mode):
        with contextlib.suppress(OSError):
            restrict(file.fileno())
