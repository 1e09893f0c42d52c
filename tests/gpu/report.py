"""Builds and checks the CUDA backend on a machine with a GPU, nvcc and CMake, but no network.

Beforehand, with a network, for the other machine's version of Python:

    python tests/gpu/report.py prepare build/gpu-kit --python 3.12

There, in a copy of the checkout and the kit:

    python tests/gpu/report.py run build/gpu-kit report.md
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
NEEDS = [
    *PROJECT["build-system"]["requires"],
    *PROJECT["project"]["dependencies"],
    *PROJECT["dependency-groups"]["pytest"],
    "ninja",
    "nvidia-cuda-sanitizer-api>=13.4",  # earlier wheels lack the program that starts its target
]
PIP = sys.executable, "-m", "pip"
SECONDS = 570


def prepare(kit, python):
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in (17, 25, 27, 28, 34))]
    options = ["--only-binary=:all:", "--python-version", python]
    options += [f"--platform={tag}_x86_64" for tag in tags]
    subprocess.run([*PIP, "download", "-q", "-d", kit, *options, *NEEDS], check=True)
    subprocess.run([sys.executable, ROOT / "backends" / "cmake" / "fetch_blst.py", kit], check=True)


class Report:
    """Each step goes into the file as it ends, and the steps share one time limit."""

    def __init__(self, path, folder, environment):
        self.path, self.folder, self.environment = path, folder, environment
        self.deadline, self.failed = time.monotonic() + SECONDS, False
        path.write_text("# The CUDA backend on a device\n")

    def step(self, title, most_seconds, *command):
        start = time.monotonic()
        limit, state, output = min(most_seconds, self.deadline - start), "not run", ""
        if limit > 1:
            try:
                state, output = self._run(command, limit)
            except FileNotFoundError:
                output = f"{command[0]} was not found"
        self.failed |= state != "passed"
        heading = f"{title}: {state}, in {time.monotonic() - start:.0f} s"
        print(heading, flush=True)
        with self.path.open("a") as file:
            file.write(f"\n## {heading}\n\n````\n{output[-6000:].strip()}\n````\n")
        return state == "passed"

    def _run(self, command, limit):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, start_new_session=True, **options
        ) as process:
            try:
                output = process.communicate(timeout=limit)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return "out of time", process.communicate()[0]
        return "failed" if process.returncode else "passed", output


def find_sanitizer(site):
    """The machine's own, which is likelier to suit its driver, or else the kit's."""
    (carried,) = site.glob("nvidia/*/compute-sanitizer/compute-sanitizer")
    return shutil.which("compute-sanitizer") or carried


def run(kit, path, folder, rehearse):
    site, backend = folder / "site", "portable" if rehearse else "cuda"
    with tarfile.open(next(kit.glob("ckzg-*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    environment = os.environ | {
        "PYTHONPATH": str(site),
        "PATH": f"{site / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PFE_BLST_SOURCE": str(next(folder.glob("ckzg-*/blst"))),
        "PFE_CUDA": "1",
        "PFE_CUDA_ARCHITECTURES": "90" if rehearse else "",
        "PYTHONUNBUFFERED": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # the machine's own plugins may clash with ours
    }
    report, python = Report(path, folder, environment), sys.executable
    install = *PIP, "install", "-q", "--no-index", "--no-deps", "--target", site
    pytest = python, "-m", "pytest", "-q", "-p", "xdist", "-p", "timeout"
    suite = *pytest, "-p", "pfe_conformance.options", "--backend", backend
    bench = python, "-m", "pfe_framework", "bench", "--no-peers", "--backend", backend

    if not rehearse:
        report.step("Device", 20, "nvidia-smi")
    report.step("Compiler", 20, "nvcc", "--version")
    if not report.step("Dependencies", 60, *install, *kit.glob("*.whl")):
        return report
    if not report.step("Build", 400, *install, "--no-build-isolation", ROOT):
        return report
    report.step("Backends", 30, python, "-m", "pfe_framework", "backends")
    workloads = ROOT / "tests" / "gpu" / "workloads.py"
    report.step("Workloads", 100, python, workloads, backend, "100" if rehearse else "1")
    # Processes take turns on a GPU, so more than a few gain nothing.
    report.step("Conformance", 180, *suite, "-n", "4", "--pyargs", "pfe_conformance")
    tests = ROOT / "tests" / "test_shared_kernels.py", ROOT / "tests" / "gpu" / "test_device.py"
    report.step("Kernels and engine", 90, *pytest, *tests)
    for scheme, length in (("opt", "10000"), ("kim", "1000")):
        report.step(f"{scheme}, n = {length}", 30, *bench, "--scheme", scheme, "--length", length)
    sanitizer = find_sanitizer(site)
    report.step("Sanitizer", 20, sanitizer, "--version")
    laws = "--pyargs", "pfe_conformance.test_1_group_laws", "pfe_conformance.test_2_encodings"
    for tool in () if rehearse else ("memcheck", "initcheck"):
        options = "--tool", tool, "--error-exitcode", "1"
        report.step(f"compute-sanitizer {tool}", 120, sanitizer, *options, *suite, *laws)
    return report


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["prepare", "run"])
    parser.add_argument("kit", type=Path)
    parser.add_argument("report", type=Path, nargs="?", default=Path("report.md"))
    parser.add_argument("--python", default="{}.{}".format(*sys.version_info))
    parser.add_argument("--rehearse", action="store_true", help="use the portable backend instead")
    given = parser.parse_args()
    if given.action == "prepare":
        return prepare(given.kit, given.python)
    with tempfile.TemporaryDirectory() as folder:
        return run(given.kit.resolve(), given.report, Path(folder), given.rehearse).failed


if __name__ == "__main__":
    sys.exit(main())
