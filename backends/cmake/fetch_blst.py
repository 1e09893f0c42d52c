"""Downloads the archive that carries blst, and runs none of its code.

python fetch_blst.py FOLDER

pip does it, since pip knows the user's indexes, certificates and passwords. pip asks setuptools for
the archive's metadata, which would run its setup.py, so metadata_only/ answers instead.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

(folder,) = sys.argv[1:]
paths = str(HERE / "metadata_only"), os.environ.get("PYTHONPATH")
env = os.environ | {
    "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_USE_PEP517": "1",  # or an older pip would run setup.py itself
    "PIP_CHECK_BUILD_DEPENDENCIES": "0",
}
env.pop("PIP_CONSTRAINT", None)
options = "--quiet", "--no-deps", "--no-binary=ckzg", "--no-build-isolation", "--require-hashes"
requirement = "-r", str(HERE / "blst-requirement.txt")
command = sys.executable, "-m", "pip", "download", *options, *requirement, "--dest", folder
sys.exit(subprocess.call(command, env=env))
