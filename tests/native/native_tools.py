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
class Limbs:
    name: str
    curve: str
    bits: int
    count: int
    most_limb_bound: int
    most_column_bound: int

    @property
    def options(self):
        return f"-DLIMBS={self.name}", f"-DCURVE={self.curve.capitalize().replace('-', '')}"


SHORT = Limbs("ShortLimbs", "bls12-381", 28, 14, most_limb_bound=15, most_column_bound=36)
SHORT_BN = Limbs("ShortLimbs", "bn254", 27, 10, most_limb_bound=31, most_column_bound=224)
LONG = Limbs("LongLimbs", "bls12-381", 52, 8, most_limb_bound=15, most_column_bound=128)


@dataclass(frozen=True)
class Lane:
    name: str
    header: str
    flags: tuple[str, ...]  # in /proc/cpuinfo, and for the compiler
    count: int
    registers: int
    limbs: tuple[Limbs, ...]


IFMA_FLAGS = "avx512ifma", "avx512vl"
LANES = [
    Lane("Avx2", "lanes/avx2.hpp", ("avx2",), count=4, registers=16, limbs=(SHORT, SHORT_BN)),
    Lane("Avx512", "lanes/avx512.hpp", ("avx512f",), 8, registers=32, limbs=(SHORT, SHORT_BN)),
    Lane("Ifma", "lanes/ifma.hpp", IFMA_FLAGS, count=8, registers=32, limbs=(LONG,)),
    Lane("HalfIfma", "lanes/ifma.hpp", IFMA_FLAGS, count=4, registers=32, limbs=(LONG,)),
]
PLAIN_LANE = Lane("PlainLane", "plain_lane.hpp", (), count=4, registers=16, limbs=(LONG,))
# A proof runs on any processor, but a lane's own instructions do not.
PROVABLE_FIELDS = [
    pytest.param((lane, limbs), id=f"{lane.name}-{limbs.curve}")
    for lane in LANES
    for limbs in lane.limbs
]
RUNNABLE_FIELDS = [
    pytest.param((lane, limbs), id=f"{lane.name}-{limbs.curve}", marks=[*map(needs, lane.flags)])
    for lane in (*LANES, PLAIN_LANE)
    for limbs in lane.limbs
]
# For each value of PFE_LANES, the instructions that it needs.
SETTINGS = {"avx2": "avx2", "avx512": "avx512f", "ifma": "avx512ifma"}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout


def compile_alone(folder, source, *options):
    """Builds a source here that needs only the backends' headers."""
    options += "-std=c++17", "-fno-strict-aliasing", "-fPIC", "-Wno-psabi"
    options += f"-I{BACKENDS / 'native'}", f"-I{BACKENDS / 'pfe_backends' / 'native'}"
    subprocess.run(["c++", *options, HERE / source, "-o", folder / "built"], check=True)
    return folder / "built"
