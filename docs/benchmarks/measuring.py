"""What the benchmarks share: clocks, new processes, and Markdown."""

import multiprocessing
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

# getrusage would start from the parent's peak.
_COMMAND = """
import atexit, shutil
from pfe_framework._cli import start
atexit.register(shutil.copyfile, "/proc/self/status", "status")
start()
"""


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Returns a call's result and its seconds."""
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def least_time(call: Callable[[], object], tries: int) -> float:
    return min(timed(call)[1] for _ in range(tries))


def peak_memory(status: str = "/proc/self/status") -> str:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(status).read_text())
    return f"{int(kilobytes) >> 10} MiB"


def in_new_process(call: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(call, *arguments).result()


def command(line: str) -> tuple[float, str]:
    """Runs `pfe`, and returns its seconds and its peak memory."""
    words = [sys.executable, "-c", _COMMAND, *line.split()]
    done, seconds = timed(subprocess.run, words, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"pfe {line}: {done.stderr}")
    return seconds, peak_memory("status")


def rounded(number: float) -> str:
    """Returns two significant digits, or all that come before the point."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def duration(seconds: float) -> str:
    if seconds < 1e-4:
        return f"{rounded(seconds * 1e6)} µs"
    return f"{rounded(seconds * 1e3)} ms" if seconds < 0.1 else f"{rounded(seconds)} s"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a table whose columns, but for the first, are aligned to the right."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
