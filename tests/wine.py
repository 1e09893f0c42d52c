"""Python for Windows, in a folder, under Wine. WINEPREFIX must name a folder for Wine's own files.

python wine.py prepare ROOT PACKAGE...    makes ROOT/python.exe, with these packages
python wine.py download FOLDER PACKAGE... gets their wheels, for a pip that runs under Wine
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
# Under Wine 8, later releases of the first three do not load. pip leaves out the last, since it
# reads the conditions on a dependency for this system.
FOR_WINE = "numpy==2.1.3", "cryptography==42.0.5", "typer==0.20.0", "colorama"


def _run(*command):
    subprocess.run(command, check=True)


def prepare(root, *packages):
    source = "--platform=win-64", "--channel=conda-forge", f"python={VERSION}"
    _run("micromamba", "create", "-q", "-y", "-p", root, *source)
    Path(root, "DLLs", "_wmi.pyd").unlink()  # Wine 8 crashes in it, and `platform` can do without
    target = f"--target={Path(root, 'Lib', 'site-packages')}", "--no-compile"
    _run(sys.executable, "-m", "pip", "install", "-q", *target, *FOR_WINDOWS, *FOR_WINE, *packages)
    _run("wine", "winecfg", "-v", "win10")
    # Wine looks for network shares here. This one is the share that Windows has for its drive C.
    devices = Path(os.environ["WINEPREFIX"], "dosdevices")
    (devices / "unc" / "localhost").mkdir(parents=True)
    (devices / "unc" / "localhost" / "c$").symlink_to(devices / "c:")


def download(folder, *packages):
    _run(sys.executable, "-m", "pip", "download", "-q", "-d", folder, *FOR_WINDOWS, *packages)


def shell(root, page):
    python = shlex.quote(str(Path(root, "python.exe")))
    with run_examples.shell(None) as run:
        run(f'pfe() {{ wine {python} -m pfe_framework "$@"; }}')
        for language, block in run_examples.BLOCK.findall(Path(page).read_text("utf-8")):
            if language == "sh":
                run(block)


if __name__ == "__main__":
    {"prepare": prepare, "download": download, "shell": shell}[sys.argv[1]](*sys.argv[2:])
