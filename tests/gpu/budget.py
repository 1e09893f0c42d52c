"""Holds ptxas's report, in a build's log, to a budget: `python budget.py LOG`.

A GPU reserves a kernel's stack for every thread that it can hold, so 16 KB is about 4 GB on an
H100.
"""

import re
import sys
from pathlib import Path

BUDGET = {"registers": 255, "bytes of stack": 16_384, "bytes of spills in a function": 1_024}
PATTERNS = {
    "registers": r"Used (\d+) registers",
    "bytes of stack": r"(\d+) bytes (?:cumulative stack size|stack frame)",
    "bytes of spills in a function": r"(\d+) bytes spill stores",
}


def excesses(log):
    """Prints the largest of each figure, and returns what is wrong."""
    kernels = len(re.findall(r"Compiling entry function .* for 'sm_90'", log))
    if not kernels:
        return ["the log has no kernels for sm_90"]
    most = {name: max(map(int, re.findall(pattern, log))) for name, pattern in PATTERNS.items()}
    print(f"{kernels} kernels; at most", ", ".join(f"{n} {name}" for name, n in most.items()))
    return [f"{n} {name}, over {BUDGET[name]}" for name, n in most.items() if n > BUDGET[name]]


if __name__ == "__main__":
    sys.exit("; ".join(excesses(Path(sys.argv[1]).read_text())) or 0)
