"""Holds the machine code for sm_90 to a budget: `python budget.py LOG`, with the log of a build.

A GPU reserves the largest stack for every thread that it can hold, which is 2,048 on each
multiprocessor. Registers have no budget: ptxas may take all 255, and what does not fit is a spill.
"""

import re
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

HERE = Path(__file__).parent
BACKENDS = HERE.parent.parent / "backends"
BUDGET = {
    "machine instructions in a product in Fp": 430,
    "machine instructions in a sum in Fp": 45,
    "bytes of stack": 6_656,
    "bytes of spills in a function": 1_536,
}


def over_budget(figures, budget):
    """Prints the figures, and returns what is wrong, or None."""
    for name, figure in figures.items():
        print(f"{figure:>12,} {name} (at most {budget[name]:,})")
    wrong = [f"{n:,} {name}" for name, n in figures.items() if n > budget[name]]
    return f"over budget: {'; '.join(wrong)}" if wrong else None


def reported(log):
    """The largest figures in ptxas's report."""
    if not re.search(r"Compiling entry function .* for 'sm_90'", log):
        raise ValueError("the log has no kernels for sm_90")
    patterns = {
        "bytes of stack": r"(\d+) bytes (?:cumulative stack size|stack frame)",
        "bytes of spills in a function": r"(\d+) bytes spill stores",
    }
    return {name: max(map(int, re.findall(pattern, log))) for name, pattern in patterns.items()}


def disassembled():
    (nvdisasm,) = (f.locate() for f in files("nvidia-cuda-nvdisasm") if f.name == "nvdisasm")
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "field.cubin")
        options = ["-std=c++17", "-arch=sm_90", "-cubin", "-DPFE_NARROW_WORDS", "-o", cubin]
        options += [f"-I{BACKENDS / 'native'}", f"-I{BACKENDS / 'pfe_backends' / 'native'}"]
        subprocess.run(["nvcc", *options, HERE / "field.cu"], check=True)
        code = subprocess.check_output([nvdisasm, "-c", cubin], text=True)
    figures = {}
    for name in ("product", "sum"):
        body = re.search(rf"^\$\S*\d{name}\S*:$(.*?\bRET\b)", code, re.M | re.S)[1]
        figures[f"machine instructions in a {name} in Fp"] = len(re.findall(r"/\*\w+\*/", body))
    return figures


if __name__ == "__main__":
    sys.exit(over_budget(disassembled() | reported(Path(sys.argv[1]).read_text()), BUDGET))
