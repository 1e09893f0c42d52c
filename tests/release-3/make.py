"""How version 0.3 made the files here. They stand for what users have stored: never remake them.

They hold what the releases before it could not write.
"""

import json
import os
from pathlib import Path

import numpy as np

import pfe_framework as pfe

PEOPLE = {
    "age": [25, None, 61],
    "income": [18.5, 31, 24],
    "hour": [3, 23.5, 12],
    "city": ["Oslo", "Lima", "Köln"],
}
IDS, OWNERS = ["a", "b", "c"], [["age", "city"], ["income", "hour"]]
POINTS = np.array([[0.5, -1], [1, 0.25]])
P, D = np.array([[1, 0.5], [-0.25, 1]]), np.array([[1, -0.5], [0.25, 2]])


def fitted():
    """Each model, and what its estimator says of `PEOPLE` or `POINTS`."""
    import pandas as pd
    from sklearn import compose, impute, linear_model, multiclass, preprocessing
    from sklearn.pipeline import make_pipeline

    dice = np.random.default_rng(0)
    x = pd.DataFrame(
        {
            "age": dice.integers(18, 90, 200),
            "income": dice.lognormal(3, 0.4, 200),
            "hour": dice.uniform(0, 24, 200),
            "city": dice.choice(PEOPLE["city"], 200),
        }
    )
    risk = x.age / 40 - x.income / 20 + np.sin(x.hour / 4) + (x.city == "Lima")
    bins = make_pipeline(impute.SimpleImputer(), preprocessing.KBinsDiscretizer(3))
    columns = compose.make_column_transformer(
        (bins, ["age"]),
        (preprocessing.FunctionTransformer(np.log), ["income"]),
        (preprocessing.SplineTransformer(4, 2, extrapolation="periodic"), ["hour"]),
        (preprocessing.OneHotEncoder(), ["city"]),
    )
    counts = make_pipeline(columns, linear_model.PoissonRegressor()).fit(x, np.exp(risk))
    flags = multiclass.OneVsRestClassifier(linear_model.LogisticRegression())
    flags = make_pipeline(columns, flags).fit(x, np.c_[risk > 0, risk > 1])
    people, points = pd.DataFrame(PEOPLE), dice.uniform(-1, 1, (50, 2))

    first = pfe.LinearModel.from_sklearn(counts, x, tolerance=0.05)
    dense = pfe.QuadraticModel.from_factors(P, D[0], points, tolerance=0.003)
    models = {
        "counts": first,
        "flags": pfe.LinearModel.from_sklearn(flags, x, tolerance=0.2, after=first),
        "shared": pfe.LinearModel.from_sklearn(counts, x, tolerance=0.05, owners=OWNERS),
        "factors": pfe.QuadraticModel.from_factors(P, D, points, tolerance=2),
        "dense": dense,
    }
    return models, {
        "counts": counts.predict(people).tolist(),
        "flags": flags.predict_proba(people).tolist(),
    }


def deployed(model, name, x, rng):
    scheme = pfe.scheme(name)
    master = scheme.setup(model.n, rng=rng)
    return {
        "model": model,
        "master": master,
        "keys": model.keygen(scheme, master, allow_disclosure=True, rng=rng),
        "rows": model.encrypt(scheme, master, x, ids=IDS[: len(model.clear_scores(x))], rng=rng),
    }


def requested(model, rng):
    dmcfe = pfe.scheme("dmcfe")
    roster = dmcfe.roster([dmcfe.join(width, rng=rng).card for width in model.encoder.widths])
    request = model.request(dmcfe, roster, scope="scores", allow_disclosure=True)
    return {"model": model, "part": model.encoder.part(1), "roster": roster, "request": request}


def main():
    rng = pfe.SeededRng(b"release 3")
    models, clear = fitted()
    with open("clear.json", "x", encoding="utf-8") as file:  # fails if they are there already
        file.write(json.dumps(clear, indent=1) + "\n")
    groups = {name: deployed(models[name], "sgp", POINTS, rng) for name in ("dense", "factors")}
    groups["flags"] = deployed(models["flags"], "opt", PEOPLE, rng)
    groups["counts"] = counts = deployed(models["counts"], "als", PEOPLE, rng)
    groups["shared"] = requested(models["shared"], rng)
    encoder, public = counts["model"].encoder, counts["master"].public_key
    counts["encoder"] = encoder
    counts["public-rows"] = encoder.encrypt(pfe.scheme("als"), public, PEOPLE, ids=IDS, rng=rng)
    for group, own in groups.items():
        for name, obj in own.items():
            pfe.save(obj, f"{group}.{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    os.environ["PFE_LEDGER"] = "ledger.sqlite"
    main()
