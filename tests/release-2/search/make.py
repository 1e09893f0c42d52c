"""Wrote the files in this folder, which every later release must open. Never run it here again."""

import pfe_framework as pfe

vectors = [[0, 0], [1, 0], [1, 1], [9, 9], [8, 9]]
ipfe, indexer = pfe.scheme("opt"), pfe.Indexer.from_sample(vectors, "euclidean", partitions=2)
master = ipfe.setup(indexer.n)
rows = indexer.encrypt(ipfe, master, vectors, ids=list("abcde"))
query = indexer.query(ipfe, master, [2, 0], probes=1)
for name, obj in {"indexer": indexer, "master": master, "rows": rows, "query": query}.items():
    pfe.save(obj, f"{name}.pfe", overwrite=False)
with pfe.Index("index.db") as index:
    index.add(rows)
