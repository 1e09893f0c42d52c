"""Python for Windows, in a folder, under Wine.

python wine.py prepare ROOT PACKAGE...    makes the program ROOT/run, a Python with these packages
python wine.py shell ROOT PAGE            runs a page's `sh` blocks with that Python's `pfe`
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import run_examples

VERSION = "3.12"
FOR_WINDOWS = "--only-binary=:all:", f"--python-version={VERSION}", "--platform=win_amd64"
# Under Wine 8, later releases of NumPy, cryptography and Typer do not load. pip leaves out
# colorama, since it reads the conditions on a dependency for this system.
FOR_WINE = "numpy==2.1.3", "cryptography==42.0.5", "typer==0.20.0", "click==8.2.1", "colorama"
# Wine 8 cannot give Python a file as a standard stream. After a crash, its debugger would wait.
LAUNCHER = """#!/usr/bin/env bash
set -o pipefail
root=$(dirname "$(realpath "$0")")
export WINEPREFIX=$root/prefix WINEDEBUG=-all WINEDLLOVERRIDES=winedbg.exe=d
export WINEPATH=Z:$root/Lib/site-packages/bin
wine "$root/python.exe" "$@" </dev/null 2>&1 | cat
"""


def _run(*command):
    subprocess.run(command, check=True)


def prepare(root, *packages):
    source = "--platform=win-64", "--channel=conda-forge", f"python={VERSION}"
    _run("micromamba", "create", "-q", "-y", "-p", root, *source)
    site = Path(root, "Lib", "site-packages")
    target = f"--target={site}", "--no-compile"
    _run(sys.executable, "-m", "pip", "install", "-q", *target, *FOR_WINDOWS, *FOR_WINE, *packages)
    # Wine 8 crashes in these two, and `platform` and `shutil` can do without them.
    Path(root, "DLLs", "_wmi.pyd").unlink()
    (site / "wine.pth").write_text("import _winapi; vars(_winapi).pop('CopyFile2', None)\n")
    Path(root, "run").write_text(LAUNCHER)
    Path(root, "run").chmod(0o755)
    os.environ.update(WINEPREFIX=os.path.realpath(Path(root, "prefix")), WINEDEBUG="-all")
    _run("wine", "winecfg", "-v", "win10")
    # Wine looks for network shares here. Windows has such a share for each drive.
    devices = Path(os.environ["WINEPREFIX"], "dosdevices")
    (devices / "unc" / "localhost").mkdir(parents=True)
    for drive in "cz":
        (devices / "unc" / "localhost" / f"{drive}$").symlink_to(devices / f"{drive}:")


def shell(root, page):
    python = shlex.quote(str(Path(root, "run")))
    with run_examples.shell(None) as run:
        run(f'pfe() {{ {python} -m pfe_framework "$@"; }}')
        for language, block in run_examples.BLOCK.findall(Path(page).read_text("utf-8")):
            if language == "sh":
                run(block)


if __name__ == "__main__":
    {"prepare": prepare, "shell": shell}[sys.argv[1]](*sys.argv[2:])
