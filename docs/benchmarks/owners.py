"""Time and peak memory of whole rounds of `mcfe` and `dmcfe`, on one thread, and at half the size.

Each step is the work of all parties together, from the bytes that they receive to those that they
send. Each round runs in a process of its own, with a ledger on the disk. It needs Linux.

    python docs/benchmarks/owners.py [mcfe|dmcfe] [CLIENTS ROWS WIDTH]
"""

import contextlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pfe_framework as pfe

# Clients, rows and width: many clients; long vectors, folded; and the same as one wide row.
ROUNDS = [
    *((clients, 1, 100) for clients in (500, 1000)),
    *((10, rows, 1000) for rows in (50, 100)),
    *((10, 1, width) for width in (50_000, 100_000)),
]


@contextlib.contextmanager
def step(name):
    """Gives a list, for the bytes that the step sends."""
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again
    start, sent = time.perf_counter(), []
    yield sent
    seconds = time.perf_counter() - start
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10
    size = f"{sum(map(len, sent)) / 1e6:9.2f} MB sent" if sent else ""
    print(f"  {name:12}{seconds:8.2f} s{peak:7} MB at the peak{size}", flush=True)


def load(data):
    return pfe.loads(data, threads=1)


def run(name, count, rows, width, ledger):
    print(f"{name}: {count:,} clients, each with {rows} × {width:,} values", flush=True)
    scheme = pfe.scheme(name, threads=1, ledger=ledger)
    x = np.random.default_rng(0).integers(0, 256, (count, rows, width))
    with step("set up") as sent:
        if name == "mcfe":
            master = scheme.setup([width] * count)
            clients = [scheme.client_key(master, i) for i in range(count)]
            sent += map(pfe.dumps, clients)
        else:
            secrets = [scheme.join(width) for _ in range(count)]
            sent += (pfe.dumps(secret.card) for secret in secrets)
            sent.append(pfe.dumps(scheme.roster(map(load, sent))))
            roster = load(sent[-1])  # here the clients share one copy
            agreed = roster.fingerprint
            clients = [scheme.client_key(secret, roster, fingerprint=agreed) for secret in secrets]
    with step("encrypt") as files:
        for client, own in zip(clients, x, strict=True):
            files.append(pfe.dumps(scheme.encrypt(client, own, ids=range(rows))))
    if name == "mcfe":
        with step("keygen") as sent:
            sent.append(pfe.dumps(key := scheme.keygen(master, pfe.Sum(), scope="")))
    else:
        with step("share") as shares:
            request = pfe.dumps(scheme.request(roster, pfe.Sum(), scope=""))
            shares += (pfe.dumps(scheme.share(client, load(request))) for client in clients)
        with step("combine"):
            key = scheme.combine(map(load, shares))
    with step("load rows"):
        batches = list(map(load, files))
    with step("decrypt"):
        sums = scheme.decrypt(key, batches, bounds=(0, 255 * count))
    if not np.array_equal(sums, x.sum(axis=0)):
        sys.exit("the sums are wrong")


if __name__ == "__main__":
    schemes, sizes = sys.argv[1:2] or ["mcfe", "dmcfe"], sys.argv[2:]
    if sizes:
        with tempfile.TemporaryDirectory() as folder:
            run(*schemes, *map(int, sizes), Path(folder, "ledger"))
    else:
        for scheme in schemes:
            for shape in ROUNDS:
                subprocess.run([sys.executable, __file__, scheme, *map(str, shape)], check=True)
