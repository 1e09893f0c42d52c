"""Whole rounds of `mcfe` and `dmcfe`, on one thread, each in a new process.

A step is the work of all parties together, from the bytes that they receive to those that they
send. The ledger is on the disk.
"""

from typing import Any

import numpy as np
from measuring import duration, in_new_process, markdown, peak_memory, timed

import pfe_framework as pfe

# A scheme, its clients, and the rows and the width that each of them has.
ROUNDS = (
    ("mcfe", 1000, 1, 100),
    ("dmcfe", 100, 1, 100),
    ("dmcfe", 300, 1, 100),
    ("dmcfe", 10, 10, 1000),
)


def load(data: bytes) -> Any:
    return pfe.loads(data, threads=1)


def with_authority(scheme: Any, count: int, width: int) -> tuple[list[Any], Any]:
    """Returns the clients' keys, and a function that makes the key of their sums."""
    master = scheme.setup([width] * count)
    clients = [scheme.client_key(master, i) for i in range(count)]
    return clients, lambda: load(pfe.dumps(scheme.keygen(master, pfe.Sum(), scope="")))


def without_authority(scheme: Any, count: int, width: int) -> tuple[list[Any], Any]:
    secrets = [scheme.join(width) for _ in range(count)]
    roster = scheme.roster(secret.card for secret in secrets)
    clients = [scheme.client_key(one, roster, fingerprint=roster.fingerprint) for one in secrets]

    def make_key() -> Any:
        request = pfe.dumps(scheme.request(roster, pfe.Sum(), scope=""))
        shares = [pfe.dumps(scheme.share(client, load(request))) for client in clients]
        return scheme.combine(map(load, shares))

    return clients, make_key


def whole_round(name: str, count: int, rows: int, width: int) -> list[str]:
    scheme = pfe.scheme(name, threads=1)
    x = np.random.default_rng(0).integers(0, 256, (count, rows, width))
    set_up = with_authority if name == "mcfe" else without_authority
    clients, make_key = set_up(scheme, count, width)

    def encrypt(client: Any, own: Any) -> bytes:
        return pfe.dumps(scheme.encrypt(client, own, ids=range(rows)))

    files, encrypting = timed(list, map(encrypt, clients, x))
    key, making = timed(make_key)
    batches, loading = timed(list, map(load, files))
    sums, decrypting = timed(scheme.decrypt, key, batches, bounds=(0, 255 * count))
    assert np.array_equal(sums, x.sum(axis=0))
    times = map(duration, (encrypting, making, loading, decrypting))
    return [f"`{name}`", f"{count:,}", f"{rows * width:,}", *times, peak_memory()]


def table() -> str:
    steps = "Encrypt", "Make the key", "Load rows", "Decrypt"
    rows = (in_new_process(whole_round, *case) for case in ROUNDS)
    return markdown(["Scheme", "Clients", "Values each", *steps, "Peak memory"], rows)
