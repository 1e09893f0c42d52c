"""How the files here were made: by release 1, with its example plugin for als.

They stand for what users have stored: never make them again.
"""

import pickle
from pathlib import Path

import pfe_framework as pfe

HERE = Path(__file__).parent
CURVES = "bls12-381", "bn254"


def objects(curve):
    """One of each kind, by the end of its file's name."""
    als, rng = pfe.scheme("als", curve=curve), pfe.SeededRng(b"release 1")
    master, labels = als.setup(2, rng=rng), {"columns": ["größe", "b"], "scale": 10, "rng": rng}
    return {
        "master": master,
        "public": master.public_key,
        "keys": als.keygen(master, [[0.1, 0], [0, 0.5]], ids=["k", "l"], **labels),
        "ciphertexts": als.encrypt(master.public_key, [[1, 2], [-0.5, 4]], **labels),
    }


if __name__ == "__main__":
    for curve in CURVES:
        made = objects(curve)
        with open(HERE / f"{curve}.pickle", "xb") as file:  # fails if they are there already
            pickle.dump((pfe.scheme("als", curve=curve, threads=1), made), file)
        for kind, obj in made.items():
            pfe.save(obj, HERE / f"{curve}.{kind}.pfe")
