"""Time and peak memory of a 3 GB file through `pfe ecies` and `pfe timelock`."""

import filecmp
import os
import subprocess
import sys
import tempfile
import time

# The published signature of round 123 of drand's quicknet.
SIGNATURE = (
    "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486"
    "d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92"
)


def pfe(line):
    start, command = time.perf_counter(), [sys.executable, "-m", "pfe_framework", *line.split()]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, line
    print(*line.split()[:2], f"{time.perf_counter() - start:.0f} s, {usage.ru_maxrss >> 10} MB")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("plain", "wb") as file:
        file.writelines([os.urandom(10**6)] * 3000)
    pfe("ecies keygen -o key.pfe")
    for there, back in (
        ("ecies encrypt key.pfe", "ecies decrypt key.pfe"),
        ("timelock encrypt --round 123 --allow-past", f"timelock decrypt --signature {SIGNATURE}"),
    ):
        pfe(f"{there} plain -o sealed")
        pfe(f"{back} sealed -o opened")
        assert filecmp.cmp("plain", "opened", shallow=False)
        os.remove("sealed")
        os.remove("opened")
