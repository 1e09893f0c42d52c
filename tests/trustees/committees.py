"""Trustees, each with a ledger of its own; and a lender's rows and models for them to judge."""

import dataclasses
import functools

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pfe_framework as pfe

NAMES = "ann", "bo", "cy", "di", "ed", "flo", "gus"
NUMBERS = ["income", "loan", "age", "years", "used"]
als = pfe.scheme("als")


def machine():
    """The scheme with a new ledger."""
    return pfe.scheme("trustees", ledger=":memory:")


class Board:
    """Trustees who have dealt. They finish when `shares` is first used."""

    def __init__(self, m=4, **terms):
        self.machines = [machine() for _ in range(m)]
        self.secrets = [tr.join(name) for tr, name in zip(self.machines, NAMES, strict=False)]
        self.cards = [secret.card for secret in self.secrets]
        self.anyone = machine()
        if not terms.keys() & {"encoder", "columns"}:
            terms.setdefault("n", 3)
        self.charter = self.anyone.charter(self.cards, **terms)
        self.deals = self.deal(self.charter)

    def deal(self, charter):
        return [tr.deal(own, charter) for tr, own in zip(self.machines, self.secrets, strict=True)]

    def finish(self, j, deals):
        fingerprint = self.anyone.fingerprint(deals)
        return self.machines[j].finish(self.secrets[j], deals, fingerprint=fingerprint)

    @functools.cached_property
    def shares(self):
        return [self.finish(j, self.deals) for j in range(len(self.secrets))]

    @property
    def committee(self):
        return self.shares[0].committee

    def request(self, y, **options):
        return self.anyone.request(self.committee, y, **options)

    def approve(self, j, request, sample=None):
        """Without a sample, it allows any disclosure."""
        tr, share = self.machines[j], self.shares[j]
        return tr.approve(share, request, sample, allow_disclosure=sample is None)

    def approvals(self, request, sample=None, who=None):
        return [self.approve(j, request, sample) for j in who or range(len(self.shares))]

    def altered(self, j, sent, **changes):
        """A deal or an approval that trustee j has changed, and signed again."""
        return dataclasses.replace(sent, **changes)._signed_by(self.secrets[j])


def applicants(count, seed=0):
    dice = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": dice.lognormal(10, 0.5, count).round(2),
            "loan": dice.lognormal(9, 0.5, count).round(2),
            "age": dice.integers(18, 80, count).astype(float),
            "years": dice.integers(0, 30, count),
            "used": dice.random(count).round(3),
            "home": dice.choice(["owns", "rents", "other"], count),
        }
    )
    risk = np.log(table.loan / table.income) + table.used - table.age / 50 - table.years / 30
    defaults = risk + (table.home == "rents") + dice.logistic(size=count) > -1.5
    table.loc[::13, "age"] = np.nan
    return table, defaults


def fitted(rows, seed=0, **options):
    """A pipeline that was fitted to so many applicants, and its model."""
    x, y = applicants(rows, seed)
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((numbers, NUMBERS), (OneHotEncoder(), ["home"]))
    pipeline = make_pipeline(columns, LogisticRegression()).fit(x, y)
    return pipeline, pfe.LinearModel.from_sklearn(pipeline, x, **options)


@functools.cache
def versions():
    """A model, and its retrained version."""
    first = fitted(500)[1]
    return first, fitted(900, 1, after=first)[1]


def with_weights(model, times=1, noise=None):
    """What a hostile analyst makes of a model. The model's own figures stay as they were."""
    weights = model.weights.copy()
    weights[:, model.encoder._data_places] *= times
    if noise is not None:
        weights[:, model.encoder._noise_places[0]] = noise
    return dataclasses.replace(model, weights=weights)


SAMPLE = applicants(400, seed=7)[0]
