"""The sizes of open files."""

import os
from typing import BinaryIO


def remaining_bytes(file: BinaryIO) -> int:
    """How much of a seekable file, such as `reading` gives, is still to be read."""
    start = file.tell()
    return file.seek(0, os.SEEK_END) - file.seek(start)
