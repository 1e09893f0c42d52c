"""Time and peak memory of `pfe encrypt` and `pfe decrypt`, on tables of 16 columns with ids.

"Handling" is all of a command's time but its start-up and the native arithmetic and decoding:
reading and checking the table, encoding points, checksums, writing, and the Python between the
kernels.
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from pfe_backends.native.group import NativeGroup
from pfe_framework._cli import main


def peak_megabytes():
    """Not getrusage, whose figure starts from the parent process's."""
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) >> 10


def run_measured():
    spent, run = 0.0, NativeGroup._run

    def timed(self, function, *arguments, **options):
        nonlocal spent
        start, result = time.perf_counter(), run(self, function, *arguments, **options)
        spent += (time.perf_counter() - start) * (function is not self._lib.pfe_encode)
        return result

    NativeGroup._run, start = timed, time.perf_counter()
    try:
        main()
    finally:
        seconds, peak = time.perf_counter() - start, peak_megabytes()
        print(f"  {sys.argv[1]:8}{seconds:7.1f} s, overhead {seconds - spent:5.1f} s, {peak} MB")


def pfe(line):
    subprocess.run([sys.executable, os.path.abspath(__file__), *line.split()], check=True)


if sys.argv[1:]:
    run_measured()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    dice = np.random.default_rng(0)
    np.save("weights.npy", weights := dice.integers(-99, 100, 16))
    pfe("setup opt --length 16 -o master.pfe")
    pfe("keygen master.pfe weights.npy -o keys.pfe -q")
    for rows in (10_000, 100_000):
        print(f"{rows:,} rows", flush=True)
        table = np.c_[np.arange(rows), dice.integers(-99, 100, (rows, 16))]
        np.savetxt("rows.csv", table, "%d", ",", header=",".join("iABCDEFGHJKLMNOPQ"))
        pfe("encrypt master.pfe rows.csv --id-column i -o rows.pfe --force -q")
        pfe("decrypt keys.pfe rows.pfe -o scores.csv --force -q")
        scores = np.loadtxt("scores.csv", np.int64, delimiter=",", skiprows=1, usecols=1)
        assert np.array_equal(scores, table[:, 1:] @ weights)
