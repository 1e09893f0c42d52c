import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BACKENDS = HERE.parent.parent / "backends"
FLAGS = Path("/proc/cpuinfo").read_text().split() if platform.system() == "Linux" else []


def needs(flag):
    return pytest.mark.skipif(flag not in FLAGS, reason=f"this processor has no {flag}")


@dataclass(frozen=True)
class Lane:
    setting: str  # of PFE_LANES, and the name of its header
    name: str
    flag: str  # in /proc/cpuinfo, and for the compiler
    count: int
    registers: int


LANES = [
    Lane(setting="avx2", name="AVX2 lanes", flag="avx2", count=4, registers=16),
    Lane(setting="avx512", name="AVX-512 lanes", flag="avx512f", count=8, registers=32),
]
# A proof runs on any processor, but a lane's own instructions do not.
PROVABLE_LANES = [pytest.param(lane, id=lane.setting) for lane in LANES]
RUNNABLE_LANES = [pytest.param(lane, id=lane.setting, marks=needs(lane.flag)) for lane in LANES]


def compile_alone(folder, source, *options):
    """Builds a source here that needs only the backends' headers."""
    options += "-std=c++17", "-fno-strict-aliasing", "-fPIC", "-Wno-psabi"
    options += f"-I{BACKENDS / 'native'}", f"-I{BACKENDS / 'pfe_backends' / 'native'}"
    subprocess.run(["c++", *options, HERE / source, "-o", folder / "built"], check=True)
    return folder / "built"
