"""Plugins that are wrong on purpose, for test_suite.py."""

import ctypes

from pfe_backends.blst import BlstGroup
from pfe_framework.plugin import (
    BackendPlugin,
    InnerProduct,
    Layout,
    Logarithm,
    functional_scheme,
    hookimpl,
)
from pfe_schemes.opt import Opt
from stock_blst import Points, StockGroup, blst, call

PFE_INTERFACE = 1


class OtherGt(BlstGroup):
    """Bilinear, but every value is the inverse of the agreed one."""

    def pair_kernel(self, out, terms):
        super().pair_kernel(out, terms)
        self.copy_kernel(out, -out)


class NoIdentity(BlstGroup):
    """Gives the identity for any product with the identity in one of its pairs."""

    def pair_kernel(self, out, terms):
        super().pair_kernel(out, terms)
        if any(self.is_identity(side).any() for term in terms for side in term):
            self.copy_kernel(out, out - out)


class UncheckedPoints(Points):
    def decode(self, data):
        point = ctypes.create_string_buffer(96 * self.degree)
        if getattr(blst, self.prefix + "uncompress")(point, data):
            return super().decode(data)
        return call(self.prefix + "from_affine", self.size, point)


def no_subgroup(curve, threads):
    group = StockGroup(curve)
    group._laws |= {"g1": UncheckedPoints(1), "g2": UncheckedPoints(2)}
    return group


class Stale(Opt):
    """Encrypts with the same randomness every time."""

    name = "stale"

    def encrypt(self, msk, x, fresh):
        return super().encrypt(msk, x, lambda length: (msk[0][:, 0].broadcast((len(x), length)),))


class Halves(InnerProduct):
    """kks's two layers, twice side by side, with one u and v for both."""

    name, summary = "halves", "Leaks"

    def layout(self):
        return Layout(key=[("g2", 2 * self.n + 8)], ciphertext=[("g1", 2 * self.n + 8)])

    def setup(self, draw):
        halves = [(draw.scalars(self.n), draw.scalars(self.n)) for _ in range(2)]
        return draw.scalars(1), draw.scalars(1), halves, draw.scalars(2, self.n + 2)

    def keygen(self, msk, y, fresh):
        G, (_, eta, halves, (u, v)), parts = self.G, msk, []
        for rho, (s, t), w in zip(fresh(1, 1), halves, (y, y - y), strict=True):
            parts += [rho, eta * rho, G.join(-G.dot(s, w), -G.dot(t, w), w) + rho * (u + eta * v)]
        return (G.lift("g2", G.join(*parts)),)

    def encrypt(self, msk, x, fresh):
        G, (eta, _, halves, (u, v)), parts = self.G, msk, []
        for sigma, (s, t), w in zip(fresh(1, 1), halves, (x, x - x), strict=True):
            c = G.join(sigma, eta * sigma, w + sigma * (s + eta * t))
            parts += [-G.dot(u, c), -G.dot(v, c), c]
        return (G.lift("g1", G.join(*parts)),)

    def decrypt(self, key, ciphertext):
        return Logarithm(self.G.pair((ciphertext[0], key[0])))


@hookimpl
def pfe_register_backends():
    groups = {"other_gt": OtherGt, "no_identity": NoIdentity, "no_subgroup": no_subgroup}
    return [BackendPlugin(name, "", ("bls12-381",), create) for name, create in groups.items()]


@hookimpl
def pfe_register_schemes():
    return [functional_scheme(Stale), functional_scheme(Halves)]
