"""Encrypted search over real passages beside FAISS in the clear, and how an index's calls grow."""

import statistics
from pathlib import Path

import numpy as np
import passages
from measuring import command, duration, in_new_process, least_time, markdown, peak_memory, timed

import pfe_framework as pfe

QUERIES, TIMED_QUERIES, ROWS, PARTITIONS, K = 200, 10, 10_000, 1024, 10
GROWTH = 5_000, 50_000


def best(scores: np.ndarray, k: int = K) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:k]


def table(cache: Path) -> str:
    """Recall is of all queries, in the clear. The timed searches must find the very same rows."""
    import faiss

    passages.embed(cache, QUERIES + ROWS)
    queries, rows = np.split(np.load(cache), [QUERIES])
    opt, indexer = pfe.scheme("opt"), pfe.Indexer.from_sample(rows, partitions=PARTITIONS)
    master = opt.setup(indexer.n)
    ids = [f"{i:07}" for i in range(ROWS)]
    made, encrypting = timed(indexer.encrypt, opt, master, rows, ids=ids)
    with pfe.Index("index.db") as index:
        _, adding = timed(index.add, made)

    scores = indexer.integers(queries) @ indexer.integers(rows).T
    asked = indexer.query(opt, master, queries)
    among = [np.flatnonzero(np.isin(made.partitions, own)) for own in asked.partitions]
    found = [some[best(own[some])] for own, some in zip(scores, among, strict=True)]

    def recall(hits: list[np.ndarray]) -> str:
        pairs = zip(queries, hits, strict=True)
        return f"{np.mean([np.isin(best(rows @ query), own) for query, own in pairs]):.3f}"

    warm, cold = [], []
    with pfe.Index("index.db") as index:
        for query, expected in zip(queries[:TIMED_QUERIES], found, strict=False):
            pfe.save(one := indexer.query(opt, master, query), "query.pfe")
            cold.append(command("index search index.db query.pfe")[0])
            index.search(one, K)  # which reads its partitions
            hits, seconds = timed(index.search, indexer.query(opt, master, query), K)
            assert list(map(int, hits.ids)) == expected.tolist()
            warm.append(seconds)
    with pfe.Index("index.db") as index:
        everywhere = indexer.query(opt, master, queries[0], probes=PARTITIONS)
        hits, scanning = timed(index.search, everywhere, ROWS)
        assert list(map(int, hits.ids)) == best(scores[0], ROWS).tolist()

    exact = faiss.IndexFlatIP(rows.shape[1])
    exact.add(rows)
    clear = statistics.median(timed(exact.search, query[None], K)[1] for query in queries)
    scored = f"{np.mean(list(map(len, among[:TIMED_QUERIES]))):,.0f}"
    probing = f"{indexer.probes} partitions, on an open index"
    lines = [
        [probing, scored, duration(np.mean(warm)), recall(found)],
        ["The same from the command line", scored, duration(np.mean(cold)), recall(found)],
        ["All rows, with loading", f"{ROWS:,}", duration(scanning), recall([*map(best, scores)])],
        [f"FAISS {faiss.__version__}, exact and in the clear", f"{ROWS:,}", duration(clear), "1"],
    ]
    kilobytes = Path("index.db").stat().st_size / ROWS / 1000
    return (
        markdown([f"Search for the best {K}", "Rows scored", "Time", "Recall"], lines)
        + f"\n\nA row takes {duration(encrypting / ROWS)} to encrypt, {duration(adding / ROWS)} to "
        f"add with the others, and {kilobytes:.0f} KB in the file. The scale is {indexer.scale}."
    )


def costs(count: int) -> tuple[dict[str, float], str]:
    """Returns the seconds of each call on a new index of random rows, and a search's memory."""
    new, *others = np.random.default_rng(0).normal(size=(1 + count, 8))
    rows = np.array(others)
    opt, indexer = pfe.scheme("opt"), pfe.Indexer.from_sample(rows)
    master = opt.setup(indexer.n)
    made = indexer.encrypt(opt, master, rows, ids=range(count))
    one = indexer.encrypt(opt, master, new, ids="new")
    pfe.save(indexer.query(opt, master, new), "query.pfe")
    with pfe.Index(path := f"{count}.db") as index:
        seconds = {
            "Fit an indexer": least_time(lambda: pfe.Indexer.from_sample(rows), 3),
            "Add all rows": timed(index.add, made)[1],
        }
        seconds["Search them"], peak = in_new_process(scan, path)
        seconds["Look up one id"] = least_time(lambda: "7" in index, 50)
        turns = [(timed(index.add, one)[1], timed(index.remove, "new")[1]) for _ in range(20)]
        seconds["Add one row"], seconds["Remove it"] = np.median(turns, axis=0)
        old = [timed(index.remove, number)[1] for number in range(0, 1000, 50)]
    return seconds | {"Remove an old row": statistics.median(old)}, peak


def scan(path: str) -> tuple[float, str]:
    query = pfe.load("query.pfe")
    with pfe.Index(path, memory=32 << 20) as index:
        return timed(index.search, query)[1], peak_memory()


def growth() -> str:
    (few, few_peak), (many, many_peak) = map(costs, GROWTH)
    rows = [
        [name, duration(seconds), duration(many[name]), f"{many[name] / seconds:.1f}"]
        for name, seconds in few.items()
    ]
    rows.append(["Peak memory of the search, with `memory=` at 32 MiB", few_peak, many_peak, ""])
    return markdown(["Call", *(f"{count:,} rows" for count in GROWTH), "Ratio"], rows)
