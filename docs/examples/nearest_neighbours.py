"""Nearest-neighbour search, on a server that sees neither the records nor the query.

The squared distance |x - q|² is the inner product of (x, |x|², 1) and (-2q, 1, |q|²). The server
learns the distance from each query to each record, and enough of those reveal the data's shape.
"""

import numpy as np
from sklearn.datasets import load_digits

import pfe_framework as pfe

pixels, labels = load_digits(return_X_y=True)
records, queries = pixels[:200].astype(int), pixels[200:203].astype(int)


def squares(rows):
    return (rows**2).sum(axis=1)


# The owner encrypts the records once, and turns each query into a key.
ipfe = pfe.scheme("opt")
master = ipfe.setup(records.shape[1] + 2)
database = ipfe.encrypt(master, np.c_[records, squares(records), np.ones(len(records))])
keys = ipfe.keygen(master, np.c_[-2 * queries, np.ones(len(queries)), squares(queries)])

# The server has those alone. No two images are further apart than 64 pixels of 16 levels allow.
distances = ipfe.decrypt(keys, database, bounds=(0, 64 * 16**2))

for i, nearest in enumerate(distances.argmin(axis=0)):
    assert np.array_equal(distances[:, i], squares(records - queries[i]))
    print(f"a {labels[200 + i]} is nearest to record {nearest}, which is a {labels[nearest]}")
