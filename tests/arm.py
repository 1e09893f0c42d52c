"""Makes a folder with Python for 64-bit Arm, for qemu-user: `python arm.py ROOT PACKAGE...`.

Python comes from the machine's own apt sources, and the packages go into ROOT/site. Nothing is
installed on the machine, and root's rights are not needed.
"""

import subprocess
import sys
from pathlib import Path


def _run(*command):
    subprocess.run(command, check=True)


def unpack_python(root):
    state = root / "apt"
    for folder in ("lists", "archives"):
        (state / folder / "partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Debug::NoLocking": 1,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    _run(*apt, "update")
    _run(*apt, "install", "--download-only", "--no-install-recommends", "python3", "libstdc++6")
    for package in (state / "archives").glob("*.deb"):
        _run("dpkg-deb", "--extract", package, root)
    if not (root / "lib").exists():  # newer systems keep it all in /usr
        (root / "lib").symlink_to("usr/lib")


def install(root, packages):
    version = (root / "usr/bin/python3").resolve().name.removeprefix("python")
    tags = "manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 37))
    options = "--only-binary=:all:", f"--python-version={version}", f"--target={root / 'site'}"
    platforms = (f"--platform={tag}_aarch64" for tag in tags)
    _run(sys.executable, "-m", "pip", "install", "-q", *options, *platforms, *packages)


if __name__ == "__main__":
    unpack_python(folder := Path(sys.argv[1]).resolve())
    install(folder, sys.argv[2:])
