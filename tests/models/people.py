"""A made-up table with numbers, missing cells and text, and the usual pipeline for it."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS, TEXTS = ["age", "income", "visits"], ["city", "plan"]


def people(count=300, seed=0):
    dice = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "note": [f"person {i}" for i in range(count)],
            "age": dice.integers(18, 90, count).astype(float),
            "city": dice.choice(["Oslo", "Lima", "Pune", "Graz"], count, p=[0.5, 0.3, 0.16, 0.04]),
            "income": dice.lognormal(10, 0.6, count),
            "plan": dice.choice(["basic", "plus"], count),
            "visits": dice.integers(0, 6, count),
            "member": dice.random(count) < 0.4,
        }
    )
    risk = (x.age - 50) / 20 - x.income / 3e4 + 2 * (x.city == "Lima") + (x.plan == "plus")
    risk += dice.normal(size=count)
    for name in ("age", "income", "city"):
        x.loc[dice.random(count) < 0.1, name] = np.nan
    return x, risk.to_numpy()


def pipeline(last=None, *, strategy="median", **one_hot):
    numbers = make_pipeline(SimpleImputer(strategy=strategy), StandardScaler())
    texts = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(**one_hot))
    columns = ColumnTransformer([("numbers", numbers, NUMBERS), ("texts", texts, TEXTS)])
    return make_pipeline(columns, LogisticRegression() if last is None else last)
