"""How version 0.3 made the files named.*, and their ledger. Never remake them."""

import os
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression

import pfe_framework as pfe

NAMES = "north", "south", "Zürich"


def main():
    dmcfe, rng = pfe.scheme("dmcfe", ledger="named.sqlite"), pfe.SeededRng(b"named")
    x = np.random.default_rng(0).normal(size=(200, 6))
    estimator = LinearRegression().fit(x, x.sum(axis=1))
    model = pfe.LinearModel.from_sklearn(estimator, x, owners=[[0, 1], [2, 3], [4, 5]])
    widths = zip(model.encoder.widths, NAMES, strict=True)
    secrets = [dmcfe.join(width, name=name, rng=rng) for width, name in widths]
    roster = dmcfe.roster([secret.card for secret in secrets], min_clients=3)
    clients = [dmcfe.client_key(s, roster, fingerprint=roster.fingerprint) for s in secrets]
    request = model.request(dmcfe, roster, scope="scores")
    shares = [dmcfe.share(client, request) for client in clients]
    made = {"model": model, "roster": roster, "client": clients[0], "request": request}
    made |= {"share": shares[0], "keys": dmcfe.combine(shares)}
    for i, client in enumerate(clients):
        own = x[:1, 2 * i : 2 * i + 2]
        made[f"rows-{i}"] = model.encrypt(dmcfe, client, own, ids=["a"], scope="scores")
    for name, obj in made.items():
        pfe.save(obj, f"named.{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    main()
