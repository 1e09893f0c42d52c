"""Patients with numbers, text and empty cells, and pipelines that are fitted to them."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TOWNS = ["York", "Zürich", "St. Ives, Cornwall", "NA"]


def patients(count, seed=0):
    """The table, and each row's risk."""
    dice = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "age": dice.integers(20, 90, count),
            "dose": dice.normal(30, 8, count).round(2),
            "town": pd.Series(dice.choice(TOWNS, count), dtype=object),
            "ward": dice.choice([1.5, 2, 7], count),
        }
    )
    risk = (x.age - 55) / 20 - (x.dose - 30) / 8 + (x.town == "York") + dice.normal(size=count)
    x.loc[1::7, "dose"] = x.loc[2::5, "town"] = np.nan
    return x, risk.to_numpy()


def pipeline(last=None, unseen="error", columns=("age", "dose", "town", "ward")):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    text = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown=unseen)
    )
    steps = (numbers, list(columns[:2])), (text, [columns[2]]), (OneHotEncoder(), [columns[3]])
    return make_pipeline(make_column_transformer(*steps), last or LogisticRegression())
