"""How version 0.3 made the files trustees.*, and their ledger. Never remake them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import pfe_framework as pfe


def main():
    tr, rng = pfe.scheme("trustees", ledger="trustees.sqlite"), pfe.SeededRng(b"trustees")
    x = pd.DataFrame(np.random.default_rng(0).normal(0, 3, (200, 6)), columns=list("abcdef"))
    older = pfe.LinearModel.from_sklearn(LinearRegression().fit(x, x @ np.arange(2, 8)), x)
    model = pfe.LinearModel.from_sklearn(LinearRegression().fit(x, x.sum(axis=1)), x, after=older)
    secrets = [tr.join(name, rng=rng) for name in ("ann", "Zoë")]
    cards = [secret.card for secret in secrets]
    charter = tr.charter(cards, encoder=model.encoder, title="Loans", rng=rng)
    deals = [tr.deal(secret, charter) for secret in secrets]
    shares = [tr.finish(secret, deals, fingerprint=tr.fingerprint(deals)) for secret in secrets]
    committee = shares[0].committee
    request = tr.request(committee, model, after=tr.request(committee, older), ids=["total"])
    approvals = [tr.approve(share, request, sample=x, rng=rng) for share in shares]
    made = {"secret": secrets[0], "card": cards[0], "charter": charter, "committee": committee}
    made |= {"deal-0": deals[0], "deal-1": deals[1], "share": shares[0], "request": request}
    made |= {"approval": approvals[1], "model": model}
    row = np.arange(1, 7)[None]
    made["rows"] = model.encrypt(pfe.scheme("als"), committee.public_key, row, rng=rng)
    made["sums-charter"] = tr.charter(cards, purpose="sums", columns=["a", "b"], rng=rng)
    for name, obj in made.items():
        pfe.save(obj, f"trustees.{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    main()
