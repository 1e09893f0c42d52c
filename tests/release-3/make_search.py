"""How version 0.3 made the files search.* and fine.*. Never remake them."""

import os
from pathlib import Path

import numpy as np

import pfe_framework as pfe

VECTORS = np.array([[0, 0], [1, 3], [4, 1], [9, 9], [8, 6], [5, 5]])


def main():
    opt = pfe.scheme("opt")
    indexer = pfe.Indexer.from_sample(VECTORS, "euclidean")
    master = opt.setup(indexer.n, rng=pfe.SeededRng(b"search"))
    rows = indexer.encrypt(opt, master, VECTORS, ids=range(6))
    query = indexer.query(opt, master, [2.5, 1.25])
    for name, obj in {"indexer": indexer, "master": master, "rows": rows, "query": query}.items():
        pfe.save(obj, f"search.{name}.pfe", overwrite=False)
    with pfe.Index("search.db") as index:
        index.add(rows)
        index.remove(3)

    sample = np.random.default_rng(0).normal(size=(100, 4))
    indexer = pfe.Indexer.from_sample(sample, capacity=1000, partitions=3)
    master = opt.setup(indexer.n, rng=pfe.SeededRng(b"fine"))
    rows = indexer.encrypt(opt, master, np.ones(4), ids="a")
    for name, obj in {"indexer": indexer, "master": master, "rows": rows}.items():
        pfe.save(obj, f"fine.{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    main()
