"""Finds whether the GPU works, without starting CUDA here, which would spoil later forks."""

import subprocess
import sys
import threading

from pfe_framework.plugin import once

from ..native.library import OUT_OF_MEMORY, interface, is_built, library_path, obstacle

_PATIENCE = 120  # seconds; the driver may have to compile for a GPU that is newer than the build
_ASK = """
import ctypes, sys
call = ctypes.create_string_buffer(int(sys.argv[2]))
status = ctypes.CDLL(sys.argv[1]).pfe_open(call)
print(status, call[int(sys.argv[3]):].partition(b"\\0")[0].decode())
"""
_started = threading.Event()


def start() -> str | None:
    """Starts CUDA in this process, or says why it cannot."""
    _started.set()
    return obstacle("cuda")


def probe() -> str | None:
    """Returns why CUDA cannot start, or None if it can, without starting it in this process."""
    if _started.is_set() or not is_built("cuda"):
        return obstacle("cuda")
    return _ask_a_child()


@once
def _ask_a_child() -> str | None:
    if not sys.executable or getattr(sys, "frozen", False):  # there is no Python to run
        return start()
    layout = interface().sizeof("pfe_call"), interface().offsetof("pfe_call", "message")
    command = [sys.executable, "-S", "-P", "-c", _ASK, library_path("cuda"), *map(str, layout)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE, check=True
        )
    except subprocess.TimeoutExpired:
        return f"the NVIDIA driver did not answer in {_PATIENCE} s"
    except (OSError, subprocess.CalledProcessError):  # the reason will show here
        return start()
    status, _, message = done.stdout.decode().strip().partition(" ")
    if status == "0":
        return None
    return message or OUT_OF_MEMORY
