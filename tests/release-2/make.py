"""How version 0.2 made the files here. They stand for what users have stored: never remake them.

They hold what the first release, in `format-1`, could not write. `search` has a script of its own.
"""

import json
import os
import pickle
import warnings
from pathlib import Path

import numpy as np

import pfe_framework as pfe

HERE = Path(__file__).parent
PASSPHRASE = "pässphrase"
PROTECTED = "mcfe.master", "dmcfe.secret-0", "dmcfe.client-0", "cosine.indexer"
ENCODER = bytes(range(16))

# One setup with named columns.
NAMED = [("opt", "bls12-381"), ("als", "bls12-381"), ("als", "bn254")]
NAMED += [("sgp", "bls12-381"), ("bcfg", "bls12-381")]
COLUMNS, IDS = ("größe", "b"), ("007", "=1")
X = np.array([[1, 2], [-0.5, 4]])
Y = np.array([[0.1, -2], [0, 0.5]])
F = np.array([[[0.1, 1], [0, 0]], [[0, 0.5], [-1, 0]]])

# Three clients. The first two add up their columns, and all three share in two scores.
NAMES = "Nørd", "", "West"
OWN_COLUMNS = ("größe", "b"), ("größe", "b"), ("c",)
ROWS = np.array([[1, 2], [-0.5, 4]]), np.array([[3, 0], [7, -1]]), np.array([[5.5], [6]])
SHARES_OF_SUM = [2, -1, 0]
WEIGHTS = np.array([[1, 0, -2, 3, 0.5], [0, 1, 0, 1, -1]])

# Twelve vectors in two clusters.
VECTORS = np.array([(9 - i % 3, i // 2) for i in range(6)] + [(-i, 7 + i % 2) for i in range(6)])
VECTOR_IDS = [f"v{i}" for i in range(12)]
QUERIES = np.array([[5, 2], [-3, 8]])

PEOPLE = {"age": [25, None, 61], "income": [18.5, 31, 24], "city": ["Oslo", "Lima", "Köln"]}
POINTS = np.array([[0.5, -1], [1, 0.25]])
P, D = np.array([[1, 0.5], [-0.25, 1]]), np.array([[1, -0.5], [0.25, 2]])

MESSAGE, ROUND = b"old news\n", 123


def named(name, curve, rng):
    scheme = pfe.scheme(name, curve=curve)
    master = scheme.setup(2, columns=COLUMNS, rng=rng)
    labels = {"ids": IDS, "scale": 10, "encoded_by": ENCODER, "rng": rng}
    made = {"master": master, "rows": scheme.encrypt(master, X, **labels)}
    made["keys"] = scheme.keygen(master, F if name in ("sgp", "bcfg") else Y, **labels)
    return made | ({} if name == "opt" else {"public": master.public_key})


def plain_als(rng):
    als = pfe.scheme("als")
    master = als.setup(2, rng=rng)
    key, row = als.keygen(master, [1, -2], rng=rng), als.encrypt(master, [3, 4], rng=rng)
    return {"master": master, "public": master.public_key, "key": key, "row": row}


def numbered(**lists):
    return {f"{name}-{i}": obj for name, some in lists.items() for i, obj in enumerate(some)}


def rows_of(scheme, clients):
    """Scaled batches for the scores, and one row of integers for the sum."""
    labels = {"ids": IDS, "scope": "scores", "scale": 10, "encoded_by": ENCODER}
    return numbered(
        rows=[scheme.encrypt(c, x, **labels) for c, x in zip(clients, ROWS, strict=True)],
        row=[scheme.encrypt(clients[i], ROWS[i][0].astype(int), ids="jan") for i in range(2)],
    )


SCORES = {"scope": "scores", "scale": 10, "ids": ["k", "l"], "encoded_by": ENCODER}


def mcfe(rng):
    scheme = pfe.scheme("mcfe", ledger="ledger.sqlite")
    master = scheme.setup([2, 2, 1], columns=OWN_COLUMNS, rng=rng)
    clients = [scheme.client_key(master, i) for i in range(3)]
    made = {"master": master, "sum-key": scheme.keygen(master, pfe.Sum(SHARES_OF_SUM))}
    made["keys"] = scheme.keygen(master, WEIGHTS, **SCORES)
    return made | numbered(client=clients) | rows_of(scheme, clients)


def dmcfe(rng):
    scheme = pfe.scheme("dmcfe", ledger="ledger.sqlite")
    each = zip(NAMES, OWN_COLUMNS, strict=True)
    secrets = [scheme.join(len(own), name=name, columns=own, rng=rng) for name, own in each]
    roster = scheme.roster([secret.card for secret in secrets], title="Größen")
    clients = [scheme.client_key(secret, roster) for secret in secrets]
    made = numbered(secret=secrets, card=roster.cards, client=clients) | rows_of(scheme, clients)
    for start, end, request in (
        ("sum-", "", scheme.request(roster, pfe.Sum(SHARES_OF_SUM), signers=[0, 1])),
        ("", "s", scheme.request(roster, WEIGHTS, **SCORES)),
    ):
        shares = [scheme.share(clients[i], request) for i in request.signers]
        made |= {f"{start}request": request, f"{start}key{end}": scheme.combine(shares)}
        made |= numbered(**{f"{start}share": shares})
    return made | {"roster": roster}


def unnamed(rng):
    """A roster with no title, names or columns, whose fingerprint is made in another way."""
    scheme = pfe.scheme("dmcfe")
    secrets = [scheme.join(1, rng=rng) for _ in range(2)]
    return {"secret": secrets[0], "roster": scheme.roster([secret.card for secret in secrets])}


def cosine(rng):
    """An indexer's index, with partitions and packed rows. One row is gone, and one replaced."""
    import pandas as pd

    opt, frame = pfe.scheme("opt"), pd.DataFrame(VECTORS, columns=COLUMNS)
    indexer = pfe.Indexer.from_sample(frame, "cosine", partitions=2, scale=30)
    master = opt.setup(indexer.n, rng=rng)
    rows = indexer.encrypt(opt, master, frame, ids=VECTOR_IDS)
    with pfe.Index("cosine.db") as index:
        index.add(rows)
        index.remove("v4")
        index.add(rows.select(["v7"]), replace=True)
    query = indexer.query(opt, master, QUERIES, probes=1, ids=IDS)
    return {"indexer": indexer, "master": master, "rows": rows[:2], "query": query}


def fitted():
    """The models, and what their estimators give in the clear."""
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

    dice = np.random.default_rng(0)
    age = np.where(dice.random(90) < 0.2, np.nan, dice.integers(18, 90, 90))
    cities = dice.choice(["Köln", "Lima", "Oslo"], 90)
    x = pd.DataFrame({"age": age, "income": dice.uniform(10, 40, 90), "city": cities})
    risk = x.age.fillna(70) / 10 + 2 * (x.city == "Lima") + x.income / 20
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]),
        (OneHotEncoder(), ["city"]),
    )
    labels = np.array(["low", "mäßig", "high"])[np.digitize(risk, [6, 8.5])]
    pipeline = make_pipeline(columns, LogisticRegression()).fit(x, labels)
    points = dice.uniform(-2, 2, (50, 2))
    curve = make_pipeline(PolynomialFeatures(2), LinearRegression())
    curve.fit(points, points[:, 0] * points[:, 1] - points[:, 1] ** 2 + points[:, 0] + 3)
    owners, people = [["age", "city"], ["income"]], pd.DataFrame(PEOPLE)
    models = {
        "linear": pfe.LinearModel.from_sklearn(pipeline, x, 12),
        "shared": pfe.LinearModel.from_sklearn(pipeline, x, 12, owners=owners),
        "quadratic": pfe.QuadraticModel.from_sklearn(curve, points, 9),
        "factors": pfe.QuadraticModel.from_factors(P, D, points, 9, classes=[3, 8]),
    }
    return models, {
        "scores": pipeline.decision_function(people).tolist(),
        "probabilities": pipeline.predict_proba(people).tolist(),
        "labels": pipeline.predict(people).tolist(),
        "quadratic": curve.predict(POINTS).tolist(),
    }


def deployed(name, model, rng):
    made = {"model": model, "encoder": model.encoder}
    if name == "shared":
        scheme = pfe.scheme("mcfe", ledger=":memory:")
        master = scheme.setup(model.encoder.widths, rng=rng)
        parts = [model.encoder.part(i) for i in range(2)]
        rows = [
            part.encrypt(scheme, scheme.client_key(master, i), PEOPLE, ids=list("abc"))
            for i, part in enumerate(parts)
        ]
        made |= numbered(part=parts, rows=rows)
    else:
        scheme = pfe.scheme("als" if name == "linear" else "sgp")
        master = scheme.setup(model.n, rng=rng)
        made["rows"] = model.encrypt(scheme, master, PEOPLE if name == "linear" else POINTS)
    return made | {"master": master, "keys": model.keygen(scheme, master)}


def main():
    rng = pfe.SeededRng(b"release 2")
    models, clear = fitted()
    with open("clear.json", "x", encoding="utf-8") as file:  # fails if they are there already
        file.write(json.dumps(clear, indent=1) + "\n")
    groups = {f"{name}.{curve}": named(name, curve, rng) for name, curve in NAMED}
    groups |= {make.__name__: make(rng) for make in (plain_als, mcfe, dmcfe, unnamed, cosine)}
    groups |= {name: deployed(name, model, rng) for name, model in models.items()}
    made = {f"{group}.{name}": obj for group, own in groups.items() for name, obj in own.items()}
    for name, obj in made.items():
        pfe.save(obj, f"{name}.pfe", overwrite=False)
    for name in PROTECTED:
        pfe.save(made[name], f"{name}.protected", passphrase=PASSPHRASE, overwrite=False)

    # An index with no indexer, partitions or packs.
    with pfe.Index("plain.db") as index:
        index.add(made["opt.bls12-381.rows"])

    timelock = pfe.scheme("timelock")
    forms = {"age": {}, "age.txt": {"armor": True}, "pfe": {"format": "pfe"}}
    with warnings.catch_warnings(action="ignore", category=pfe.LeakageWarning):
        for end, options in forms.items():
            Path(f"timelock.{end}").write_bytes(timelock.encrypt(MESSAGE, round=ROUND, **options))

    one_of_each = {type(obj): name for name, obj in made.items()}
    names = [*one_of_each.values(), *(f"{name}.model" for name in models)]
    schemes = {name: pfe.scheme(name, threads=1) for name in ("als", "swe", "timelock")}
    schemes["ecies"] = pfe.scheme("ecies", curve="x25519", nonce_length=12)
    schemes["mcfe"] = pfe.scheme("mcfe", threads=1, ledger=":memory:")
    schemes["mcfe"].encrypt(made["mcfe.client-2"], [1], ids="pickled")
    schemes["dmcfe"] = pfe.scheme("dmcfe", threads=1, ledger="/srv/example/ledger.sqlite")
    with pfe.Index("plain.db") as index:
        others = {"hits": index.search(made["opt.bls12-381.keys"][0])}
    others |= {"sum": pfe.Sum(SHARES_OF_SUM), "round": timelock.round_at("2100-01-01T00:00Z")}
    with open("objects.pickle", "xb") as file:
        pickle.dump(({name: made[name] for name in names}, schemes, others), file, 4)


if __name__ == "__main__":
    os.chdir(HERE)
    main()
