"""The commands, from their start to their end, on files in the working folder."""

import filecmp
import os
from collections.abc import Iterator

import numpy as np
from measuring import command, duration, markdown

import pfe_framework as pfe

# The published signature of round 123 of drand's quicknet.
SIGNATURE = (
    "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486"
    "d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92"
)


def both_ways(job: str, encrypt: str, decrypt: str) -> list[str]:
    (there, first_peak), (back, second_peak) = command(encrypt), command(decrypt)
    return [job, duration(there), first_peak, duration(back), second_peak]


def plain_tables() -> Iterator[list[str]]:
    dice = np.random.default_rng(0)
    np.save("weights.npy", weights := dice.integers(-99, 100, 16))
    command("setup opt --length 16 -o opt.pfe")
    command("keygen opt.pfe weights.npy -o keys.pfe")
    for rows in (3_000, 30_000):
        numbers = np.c_[np.arange(rows), dice.integers(-99, 100, (rows, 16))]
        np.savetxt("rows.csv", numbers, "%d", ",", header=",".join("iABCDEFGHJKLMNOPQ"))
        yield both_ways(
            f"`opt`: {rows:,} rows of 16 columns, with ids",
            "encrypt opt.pfe rows.csv --id-column i -o rows.pfe --force",
            "decrypt keys.pfe rows.pfe -o scores.csv --force",
        )
        scores = np.loadtxt("scores.csv", np.int64, delimiter=",", skiprows=1, usecols=1)
        assert np.array_equal(scores, numbers[:, 1:] @ weights)


def scoring() -> list[str]:
    from sklearn.datasets import load_breast_cancer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    estimator = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y)
    model = pfe.LinearModel.from_sklearn(estimator, x)
    pfe.save(model, "model.pfe")
    pfe.save(model.encoder, "encoder.pfe")
    rows = x.sample(10_000, replace=True, random_state=0)
    rows.to_csv("rows.csv", index=False)
    command("setup als --from encoder.pfe -o als.pfe --public public.pfe")
    command("keygen als.pfe model.pfe -o keys.pfe --force")
    row = both_ways(
        "`als`: 10,000 rows of 30 columns, scored by a model",
        "encrypt public.pfe rows.csv --encoder encoder.pfe -o rows.pfe --force",
        "decrypt keys.pfe rows.pfe -o scores.csv --force",
    )
    scores = np.loadtxt("scores.csv", delimiter=",", skiprows=1, usecols=-1)
    assert np.abs(scores - estimator.decision_function(rows)).max() <= model.tolerance
    return row


def large_files() -> Iterator[list[str]]:
    with open("plain", "wb") as file:
        file.writelines([os.urandom(10**6)] * 1000)
    command("ecies keygen -o key.pfe")
    for name, there, back in (
        ("ecies", "key.pfe", "key.pfe"),
        ("timelock", "--round 123 --allow-past", f"--signature {SIGNATURE}"),
    ):
        yield both_ways(
            f"`{name}`: a file of 1 GB",
            f"{name} encrypt {there} plain -o sealed",
            f"{name} decrypt {back} sealed -o opened",
        )
        assert filecmp.cmp("plain", "opened", shallow=False)
        os.remove("sealed")
        os.remove("opened")


def table() -> str:
    rows = [*plain_tables(), scoring(), *large_files()]
    start_up = min(command("inspect public.pfe")[0] for _ in range(5))
    times = markdown(["Job", "Encrypt", "Peak memory", "Decrypt", "Peak memory"], rows)
    return f"{times}\n\nA command with almost nothing to do takes {duration(start_up)}."
