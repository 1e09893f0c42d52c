import platform
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BACKENDS = HERE.parent.parent / "backends"
FLAGS = Path("/proc/cpuinfo").read_text().split() if platform.system() == "Linux" else []


def needs(flag):
    return pytest.mark.skipif(flag not in FLAGS, reason=f"this processor has no {flag}")


def compile_alone(folder, source, *options):
    """Builds a source here that needs only the backends' headers."""
    options += "-std=c++17", "-fno-strict-aliasing", "-fPIC", "-Wno-psabi"
    options += f"-I{BACKENDS / 'native'}", f"-I{BACKENDS / 'pfe_backends' / 'native'}"
    subprocess.run(["c++", *options, HERE / source, "-o", folder / "built"], check=True)
    return folder / "built"
