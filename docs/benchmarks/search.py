"""Encrypted search over real passages: time, recall and memory, and FAISS in the clear.

    python search.py STAGE [STAGE ...] [--folder DIR] [--rows N]

Each stage keeps what it makes in the folder, for the later ones. In order:

embed       MiniLM's vectors of the installed packages' docstrings; needs sentence-transformers
build       the indexer, the encrypted rows and the index
recall      that of many queries, from the integers in the clear
partitions  time and recall of searches with partitions, on an open index
scan        a search of all rows, which must give the clear integer ranking
cold        a search from the command line, against a warm one
faiss       an exact search in the clear; needs faiss-cpu
build-large ten times as many rows, which are random and shorter
large       the memory that searches of those take

Run one stage at a time for its own peak memory.
"""

import argparse
import ast
import json
import os
import resource
import statistics
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np

import pfe_framework as pfe

PACKAGES = ("numpy", "scipy", "sklearn", "sympy", "networkx", "torch")
HELD_OUT, K = 200, 10


def timed(call, *arguments, **keywords):
    start = time.perf_counter()
    return call(*arguments, **keywords), time.perf_counter() - start


def docstrings():
    """The first 60 words of each that has 15 or more, and begins as no other does."""
    found, holders = {}, (ast.Module, ast.ClassDef, ast.FunctionDef)
    for package in PACKAGES:
        for path in sorted(Path(sysconfig.get_path("purelib"), package).rglob("*.py")):
            if not {"tests", "testing"} & {*path.parts}:
                for node in ast.walk(ast.parse(path.read_bytes())):
                    words = isinstance(node, holders) and (ast.get_docstring(node) or "").split()
                    if words and len(words) >= 15:
                        found.setdefault(tuple(words[:15]), " ".join(words[:60]))
    return list(found.values())


def embed():
    """It can be stopped, and goes on from where it was."""
    from sentence_transformers import SentenceTransformer

    if not (texts := folder / "passages.json").exists():
        texts.write_text(json.dumps(docstrings()))
    passages = json.loads(texts.read_text())
    chosen = np.random.default_rng(0).permutation(len(passages))[: HELD_OUT + options.rows]
    assert len(chosen) == HELD_OUT + options.rows, f"there are only {len(passages)} docstrings"
    model, path = (
        SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"),
        folder / "vectors.npy",
    )
    done = np.load(path) if path.exists() else np.empty((0, 384), np.float32)
    while len(done) < len(chosen):
        some = [passages[i] for i in chosen[len(done) : len(done) + 256]]
        np.save(folder / "next.npy", done := np.vstack([done, model.encode(some)]))
        os.replace(folder / "next.npy", path)
    print(f"{len(done):,} vectors, from {len(passages):,} docstrings")


def vectors():
    """The rows, and queries that are not among them."""
    held = np.load(folder / "vectors.npy")
    assert len(held) >= HELD_OUT + options.rows, "run embed to its end first"
    return held[HELD_OUT : HELD_OUT + options.rows], held[:HELD_OUT]


def large_vectors():
    held = np.random.default_rng(0).normal(size=(1 + 10 * options.rows, options.dimensions))
    return held[1:], held[:1]


def make(name, rows, indexer):
    master, path = ipfe.setup(indexer.n), folder / f"{name}.db"
    pfe.save(indexer, folder / f"{name}-indexer.pfe")
    pfe.save(master, folder / f"{name}-master.pfe")
    path.unlink(missing_ok=True)
    encrypting = []

    def pieces():
        for start in range(0, len(rows), 1000):
            some = rows[start : start + 1000]
            ids = [f"{i:07}" for i in range(start, start + len(some))]
            made, seconds = timed(indexer.encrypt, ipfe, master, some, ids=ids)
            encrypting.append(seconds)
            yield made

    with pfe.Index(path) as index:
        _, seconds = timed(index.add, pieces())
    print(
        f"{indexer}\n{len(rows):,} rows: {sum(encrypting):.1f} s to encrypt, "
        f"{seconds - sum(encrypting):.1f} s to add, "
        f"{path.stat().st_size / len(rows):,.0f} bytes each"
    )


def owner(name="real"):
    return pfe.load(folder / f"{name}-indexer.pfe"), pfe.load(folder / f"{name}-master.pfe")


def build():
    rows, _ = vectors()
    make("real", rows, pfe.Indexer.from_sample(rows, partitions=options.partitions))


def build_large():
    rows, _ = large_vectors()
    make("large", rows, pfe.Indexer.from_sample(rows[:2000]))


def best(scores, k=K):
    return np.argsort(-scores, kind="stable")[:k]


def share_found(found, rows, query):
    """Against an exact search of the unrounded vectors."""
    return np.isin(best(rows @ query), found).mean()


def in_the_clear(indexer, rows, queries):
    """For each query: the rows that its search should find, and how many it must score."""
    from pfe_framework._index.fitting import nearest

    def closest(some, count):
        return nearest(indexer._reals(some)[0], indexer._centres, count, by_distance=True)

    homes, integers = closest(rows, 1)[:, 0], indexer.integers(rows)
    for query, probed in zip(
        queries, closest(queries, options.probes or indexer.probes), strict=True
    ):
        among = np.flatnonzero(np.isin(homes, probed))
        yield among[best(integers[among] @ indexer.integers(query))], len(among)


def recall():
    (rows, queries), (indexer, _) = vectors(), owner()
    integers = indexer.integers(rows)
    rounded = [share_found(best(integers @ indexer.integers(q)), rows, q) for q in queries]
    found, scored = zip(*in_the_clear(indexer, rows, queries), strict=True)
    probed = [share_found(own, rows, q) for own, q in zip(found, queries, strict=True)]
    print(
        f"recall at {K} of {len(queries)} queries: {np.mean(rounded):.3f} after rounding, and "
        f"{np.mean(probed):.3f} with {options.probes or indexer.probes} partitions, which hold "
        f"{np.mean(scored):,.0f} rows on average and {max(scored):,} at most"
    )


def partitions():
    """The index is warm: an earlier search, for another vector, has read the same partitions."""
    (rows, queries), (indexer, master) = vectors(), owner()
    times, shares, chosen = [], [], queries[: options.queries]
    with pfe.Index(folder / "real.db") as index:
        asked = [indexer.query(ipfe, master, q, probes=options.probes) for q in chosen]
        other = indexer.query(ipfe, master, queries[-1])
        index.search(other, partitions=np.unique([query.partitions for query in asked]))
        for query, q, (clear, _) in zip(
            asked, chosen, in_the_clear(indexer, rows, chosen), strict=True
        ):
            hits, seconds = timed(index.search, query, K)
            assert list(map(int, hits.ids)) == clear.tolist(), "it differs from the clear search"
            times.append(seconds)
            shares.append(share_found(clear, rows, q))
    print(
        f"{len(times)} searches with partitions: median {statistics.median(times):.2f} s, longest "
        f"{max(times):.2f} s, recall {np.mean(shares):.3f}; all equal the same search in the clear"
    )


def scan_twice(name, rows, query, **how):
    indexer, master = owner(name)
    exact = indexer.integers(rows) @ indexer.integers(query)
    with pfe.Index(folder / f"{name}.db") as index:
        for turn in ("first", "second"):
            hits, seconds = timed(
                index.search, indexer.query(ipfe, master, query, **how), len(rows)
            )
            assert list(map(int, hits.ids)) == best(exact, len(rows)).tolist(), "a wrong ranking"
            assert np.rint(hits.scores * indexer.scale**2).tolist() == sorted(exact)[::-1]
            print(
                f"{turn} scan of {len(rows):,} rows: {seconds:.1f} s, exactly the clear ranking; "
                f"{index._cache.used >> 20} MiB of rows kept"
            )


def scan():
    rows, queries = vectors()
    scan_twice("real", rows, queries[0], probes=options.partitions)


def large():
    rows, queries = large_vectors()
    scan_twice("large", rows, queries[0])


def command(*words):
    """Its seconds, and its peak memory in MiB."""
    line = [sys.executable, "-m", "pfe_framework", *map(str, words)]
    start, process = time.perf_counter(), subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, line
    return time.perf_counter() - start, usage.ru_maxrss >> 10


def cold():
    """Start-up is the same command on an empty index. Warm is the best of two later searches."""
    (_, queries), (indexer, master) = vectors(), owner()
    pfe.Index(folder / "empty.db").close()
    cases = [("partitions", q, options.probes) for q in queries[:3]]
    colds = []
    for number, (_, q, probes) in enumerate(
        cases := [*cases, ("all rows", queries[0], options.partitions)]
    ):
        pfe.save(
            indexer.query(ipfe, master, q, probes=probes), path := folder / f"query-{number}.pfe"
        )
        start_up = min(command("index", "search", folder / "empty.db", path, "-q")[0] for _ in "ab")
        colds.append((path, start_up, *command("index", "search", folder / "real.db", path, "-q")))
    with pfe.Index(folder / "real.db") as index:
        for (name, *_), (path, start_up, seconds, peak) in zip(cases, colds, strict=True):
            warm = min([timed(index.search, pfe.load(path))[1] for _ in range(3)][1:])
            print(
                f"{name}: cold {seconds:.2f} s and {peak} MiB, start-up {start_up:.2f} s, "
                f"warm {warm:.2f} s; ratio {(seconds - start_up) / warm:.2f}"
            )


def faiss():
    import faiss

    rows, queries = vectors()
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    seconds = statistics.median(timed(index.search, q[None], K)[1] for q in queries)
    print(
        f"FAISS {faiss.__version__}, exact: {seconds * 1e3:.3f} ms, {rows[0].nbytes:,} bytes a row"
    )


STAGES = (embed, build, recall, partitions, scan, cold, faiss, build_large, large)
stages = {stage.__name__.replace("_", "-"): stage for stage in STAGES}
parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("stages", nargs="+", choices=stages, metavar="STAGE")
parser.add_argument("--folder", type=Path, default=Path("search-benchmark"))
parser.add_argument("--rows", type=int, default=10_000)
parser.add_argument("--partitions", type=int, default=256)
parser.add_argument("--probes", type=int, help="default: the indexer's choice")
parser.add_argument("--queries", type=int, default=20, help="that are timed")
parser.add_argument("--dimensions", type=int, default=64, help="of the random rows")
options = parser.parse_args()
(folder := options.folder).mkdir(parents=True, exist_ok=True)
ipfe = pfe.scheme("opt")
for name in options.stages:
    stages[name]()
    print(
        f"peak memory after {name}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB"
    )
