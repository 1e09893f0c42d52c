"""Encrypted search over real passages: time, recall and memory, and FAISS in the clear.

    python search.py embed build build-large    # once; the folder keeps what they make
    python search.py scan partitions cold faiss
    python search.py large growth

embed        MiniLM's vectors of the installed packages' docstrings; needs sentence-transformers
build        the indexer, the encrypted rows and the index
build-large  ten times as many rows, which are random and shorter
scan         a search of all rows, which must give the clear integer ranking
partitions   the time and the recall of searches with partitions, on an open index
cold         the same searches from the command line, against the open index
faiss        an exact search in the clear; needs faiss-cpu
large        the memory that a search of the large index takes, under a small cap
growth       each call's time on --rows random rows, and on ten times as many

The stages of one command share an open index, and their peak memory.
"""

import argparse
import ast
import functools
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

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGES = ("numpy", "scipy", "sklearn", "sympy", "networkx", "torch")
HELD_OUT, K = 200, 10


def timed(call, *arguments, clock=time.perf_counter, **keywords):
    start = clock()
    return call(*arguments, **keywords), clock() - start


def peak_memory():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB"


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
    model, path = SentenceTransformer(MODEL), folder / "vectors.npy"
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
    """Gives each row's partition, if there are any."""
    master, path = ipfe.setup(indexer.n), folder / f"{name}.db"
    pfe.save(indexer, folder / f"{name}-indexer.pfe", overwrite=True)
    pfe.save(master, folder / f"{name}-master.pfe", overwrite=True)
    path.unlink(missing_ok=True)
    ids = [f"{i:07}" for i in range(len(rows))]
    made, encrypting = timed(indexer.encrypt, ipfe, master, rows, ids=ids, clock=time.process_time)
    with pfe.Index(path) as index:
        _, adding = timed(index.add, made, clock=time.process_time)
    print(indexer)
    print(
        f"{len(rows):,} rows: {encrypting:.1f} s of CPU to encrypt, {adding:.1f} to add, "
        f"{path.stat().st_size / len(rows):,.0f} bytes each"
    )
    return made.partitions


def build():
    rows, _ = vectors()
    indexer = pfe.Indexer.from_sample(rows, partitions=options.partitions)
    np.save(folder / "homes.npy", make("real", rows, indexer))


def build_large():
    rows, _ = large_vectors()
    make("large", rows, pfe.Indexer.from_sample(rows[:2000]))


def owner(name="real"):
    return pfe.load(folder / f"{name}-indexer.pfe"), pfe.load(folder / f"{name}-master.pfe")


@functools.cache
def open_index():
    return pfe.Index(folder / "real.db", create=False)


def best(scores, k=K):
    return np.argsort(-scores, kind="stable")[:k]


def scan_all(index, name, rows, query):
    indexer, master = owner(name)
    exact = indexer.integers(rows) @ indexer.integers(query)
    asked = indexer.query(ipfe, master, query, probes=indexer.partitions)
    hits, seconds = timed(index.search, asked, len(rows))
    assert list(map(int, hits.ids)) == best(exact, len(rows)).tolist(), "a wrong ranking"
    assert np.rint(hits.scores * indexer.scale**2).tolist() == sorted(exact)[::-1], "wrong scores"
    print(
        f"a scan of {len(rows):,} rows: {seconds:.1f} s, exactly the clear ranking; "
        f"{index._cache.used / 2**20:.1f} MiB of rows kept"
    )


def scan():
    """The first one loads the index. Name the stage twice to time it on an open one."""
    rows, queries = vectors()
    scan_all(open_index(), "real", rows, queries[0])


def large():
    rows, queries = large_vectors()
    print(f"peak memory before the search: {peak_memory()}; the cap: {options.memory} MiB")
    with pfe.Index(folder / "large.db", memory=options.memory << 20, create=False) as index:
        scan_all(index, "large", rows, queries[0])


@functools.cache
def warm_search(number):
    """A query, its hits, and their seconds once its partitions have been read."""
    (_, queries), (indexer, master), index = vectors(), owner(), open_index()
    query, used = indexer.query(ipfe, master, queries[number]), index._cache.used
    hits, seconds = timed(index.search, query, K)
    if index._cache.used != used:
        hits, seconds = timed(index.search, indexer.query(ipfe, master, queries[number]), K)
    return query, hits, seconds


def partitions():
    """Recall is of all queries, in the clear. The timed searches must find the very same rows."""
    (rows, queries), (indexer, master) = vectors(), owner()
    homes, probed = np.load(folder / "homes.npy"), indexer.query(ipfe, master, queries).partitions
    scores = indexer.integers(queries) @ indexer.integers(rows).T
    among = [np.flatnonzero(np.isin(homes, own)) for own in probed]
    found = [some[best(own[some])] for own, some in zip(scores, among, strict=True)]

    def recall(hits):
        return np.mean([np.isin(best(rows @ q), h) for q, h in zip(queries, hits, strict=True)])

    sizes = list(map(len, among))
    print(
        f"recall at {K} of {len(queries)} queries: {recall(map(best, scores)):.3f} after rounding, "
        f"and {recall(found):.3f} with {indexer.probes} of {indexer.partitions} partitions, which "
        f"hold {np.mean(sizes):,.0f} rows on average and {max(sizes):,} at most"
    )
    times = []
    for number in range(options.queries):
        _, hits, seconds = warm_search(number)
        assert list(map(int, hits.ids)) == found[number].tolist(), "not the hits in the clear"
        times.append(seconds)
    print(
        f"{len(times)} searches with partitions: median {statistics.median(times):.2f} s, longest "
        f"{max(times):.2f} s, of {np.mean(sizes[: len(times)]):,.0f} rows on average"
    )


def command(*words):
    """Its seconds."""
    line = [sys.executable, "-m", "pfe_framework", *map(str, words)]
    return timed(subprocess.run, line, stdout=subprocess.DEVNULL, check=True)[1]


def cold():
    """Start-up is the same command on an empty index. Each time is the best of three, in turns."""
    pfe.Index(empty := folder / "empty.db").close()
    for number in range(options.queries):
        pfe.save(query := warm_search(number)[0], path := folder / "query.pfe")
        tries = [
            [
                command("index", "search", folder / "real.db", path, "-q"),
                command("index", "search", empty, path, "-q"),
                timed(open_index().search, query, K)[1],
            ]
            for _ in range(3)
        ]
        seconds, start_up, warm = np.min(tries, axis=0)
        print(
            f"cold {seconds:.2f} s, of which start-up {start_up:.2f} s; warm {warm:.2f} s; "
            f"ratio {(seconds - start_up) / warm:.2f}"
        )


def least_time(call, tries):
    return min(timed(call)[1] for _ in range(tries))


def costs(rows, query):
    """Returns the seconds of each call, on a new index of these rows."""
    indexer = pfe.Indexer.from_sample(rows)
    master, path = ipfe.setup(indexer.n), folder / "growth.db"
    made = indexer.encrypt(ipfe, master, rows, ids=range(len(rows)))
    one, asked = indexer.encrypt(ipfe, master, query, ids="new"), indexer.query(ipfe, master, query)
    path.unlink(missing_ok=True)
    with pfe.Index(path) as index:
        seconds = {
            "fit": least_time(lambda: pfe.Indexer.from_sample(rows), 3),
            "add": timed(index.add, made)[1],
            "scan": timed(index.search, asked)[1],
            "look up one id": least_time(lambda: "7" in index, 50),
        }
        turns = [(timed(index.add, one)[1], timed(index.remove, "new")[1]) for _ in range(20)]
        seconds["add one row"], seconds["remove it"] = np.median(turns, axis=0)
        old = [timed(index.remove, number)[1] for number in range(0, 1000, 50)]
    return seconds | {"remove an old row": statistics.median(old)}


def growth():
    rows, (query,) = large_vectors()
    costs(rows[:1000], query)  # loads the libraries, and builds their tables
    few, many = costs(rows[: options.rows], query), costs(rows, query)
    print(f"| Call | {options.rows:,} rows | {len(rows):,} rows | Ratio |")
    for name, seconds in few.items():
        print(f"| {name} | {seconds:.2g} s | {many[name]:.2g} s | {many[name] / seconds:.1f} |")


def faiss():
    import faiss

    rows, queries = vectors()
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    seconds = statistics.median(timed(index.search, q[None], K)[1] for q in queries)
    print(f"FAISS {faiss.__version__}, exact: {seconds * 1e3:.3f} ms, {rows[0].nbytes} bytes a row")


STAGES = (embed, build, build_large, scan, partitions, cold, faiss, large, growth)
stages = {stage.__name__.replace("_", "-"): stage for stage in STAGES}
parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("stages", nargs="+", choices=stages, metavar="STAGE")
parser.add_argument("--folder", type=Path, default=Path("search-benchmark"))
parser.add_argument("--rows", type=int, default=10_000)
parser.add_argument("--partitions", type=int, default=1024)
parser.add_argument("--queries", type=int, default=10, help="that are timed")
parser.add_argument("--dimensions", type=int, default=8, help="of the large index's rows")
parser.add_argument("--memory", type=int, default=32, help="the large index's cap, in MiB")
options = parser.parse_args()
(folder := options.folder).mkdir(parents=True, exist_ok=True)
ipfe = pfe.scheme("opt")
for name in options.stages:
    stages[name]()
    print(f"peak memory after {name}: {peak_memory()}", flush=True)
