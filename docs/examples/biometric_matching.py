"""Finds whose iris a scan is, on a server that sees neither the scan nor anyone's template.

An iris code is a vector of bits. Two scans of one eye differ in few of them, and two eyes in about
half. These codes are random stand-ins. The server learns how many bits differ from each template.
"""

import tempfile
from pathlib import Path

import numpy as np

import pfe_framework as pfe

PEOPLE, BITS, NOISE, THRESHOLD = 24, 256, 0.12, 0.32
dice = np.random.default_rng(1)
templates = dice.random((PEOPLE, BITS)) < 0.5
names = [f"person {i}" for i in range(PEOPLE)]

# The owner holds the master key. It enrols each template, and turns each scan into a query.
ipfe = pfe.scheme("opt")
indexer = pfe.Indexer.from_sample(templates, "hamming")
master = ipfe.setup(indexer.n)
enrolled = indexer.encrypt(ipfe, master, templates, ids=names)


def identify(index, scan):
    hits = index.search(indexer.query(ipfe, master, scan), k=1)  # the server's part
    ((name, distance),) = hits
    assert distance == np.count_nonzero(scan != templates[names.index(name)])
    return f"{name if distance <= THRESHOLD * BITS else 'nobody'} ({distance} bits differ)"


with tempfile.TemporaryDirectory() as folder, pfe.Index(Path(folder, "irises.db")) as index:
    index.add(enrolled)
    scan = templates[7] ^ (dice.random(BITS) < NOISE)
    print("a new scan of person 7:", identify(index, scan))
    print("a stranger:", identify(index, dice.random(BITS) < 0.5))
    index.remove("person 7")
    print("person 7, once removed:", identify(index, scan))
