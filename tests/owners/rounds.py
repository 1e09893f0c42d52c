"""A setup with all its clients, driven alike under both schemes."""

import numpy as np

import pfe_framework as pfe

X = np.array([[[1, 2], [3, 4], [5, 6]], [[10, 20], [30, 40], [50, 60]], [[-7, 0], [8, 9], [0, 1]]])
IDS = ["a", "b", "c"]
Y = np.array([1, -2, 3, 0, 5, 7])
WIDE = np.hstack(list(X))
ANYTHING = {"allow_disclosure": True}


def accept(scheme, secret, roster):
    return scheme.client_key(secret, roster, fingerprint=roster.fingerprint)


class Round:
    """`policy` has the options for every key. By default they allow any function."""

    def __init__(self, name, widths=(2, 2, 2), rng=None, title="", policy=ANYTHING, **options):
        self.policy = {"scope": ""} | policy
        self.scheme = scheme = pfe.scheme(name, **options)
        self.central = name == "mcfe"
        if self.central:
            self.master = scheme.setup(widths, rng=rng)
            self.clients = [scheme.client_key(self.master, i) for i in range(len(widths))]
        else:
            self.secrets = [scheme.join(width, rng=rng) for width in widths]
            self.roster = scheme.roster([secret.card for secret in self.secrets], title=title)
            self.clients = [accept(scheme, secret, self.roster) for secret in self.secrets]

    def shares(self, y, signers=None, **options):
        chosen = self.clients if signers is None else [self.clients[i] for i in signers]
        options = self.policy | options
        return [self.scheme.share(client, y, signers=signers, **options) for client in chosen]

    def key(self, y, **options):
        if self.central:
            return self.scheme.keygen(self.master, y, **self.policy | options)
        return self.scheme.combine(self.shares(y, **options))

    def encrypt(self, i, x, ids=IDS, **options):
        return self.scheme.encrypt(self.clients[i], x, ids=ids, **options)

    def rows(self, x=X, ids=IDS, **options):
        return [self.encrypt(i, own, ids, **options) for i, own in enumerate(x)]

    def decrypt(self, key, rows, **options):
        return self.scheme.decrypt(key, rows, **{"bounds": (-(10**5), 10**5)} | options)
