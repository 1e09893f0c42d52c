"""Plugins that are wrong on purpose, for the tests of the conformance suite and the registry."""

import ctypes
import random

from pfe_backends.blst import BlstGroup
from pfe_framework.plugin import (
    BackendPlugin,
    InnerProduct,
    Layout,
    Logarithm,
    SchemePlugin,
    choose_rng,
    functional_scheme,
    hookimpl,
)
from pfe_schemes.inner_product.opt import Opt
from stock_blst import Points, StockGroup, blst, call

PFE_INTERFACE = 1


def registering(**records):
    """A module's hooks, such as `pfe_register_commands` for `commands=[...]`."""

    def hook(given):
        return hookimpl(lambda: given)

    return {f"pfe_register_{sort}": hook(given) for sort, given in records.items()}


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


class PythonsRandom(Opt):
    """Takes its keys' randomness from the module random."""

    name = "pythons_random"

    def keygen(self, msk, y, fresh):
        def draw(length):
            rows = [[random.getrandbits(250) for _ in range(length)] for _ in range(len(y))]
            return (self.G.scalars(rows).reshape(len(y), length),)

        return super().keygen(msk, y, draw)


class StaleKeys(Opt):
    name = "stale_keys"

    def keygen(self, msk, y, fresh):
        return super().keygen(msk, y, lambda length: (msk[0][:, 0].broadcast((len(y), length)),))


class Confessing(Opt):
    """Warns of a leak on every input, so that the leak test has nothing to try."""

    name = "confessing"

    def leak(self, vectors):
        return "it may leak"


def with_more(side, kinds, make):
    """opt, with further parts of length 1 in its "key" or "ciphertext": `make(G, v, r, s)`."""

    class WithMore(Opt):
        name = "with_more"

        def layout(self):
            parts = {name: list(getattr(Opt.layout(self), name)) for name in ("key", "ciphertext")}
            parts[side] += [(kind, 1) for kind in kinds]
            return Layout(**parts)

        def more(self, which, v):
            r, s = self.G.random(choose_rng(None), (2, len(v), 1))
            return tuple(make(self.G, v, r, s)) if which == side else ()

        def keygen(self, msk, y, fresh):
            return super().keygen(msk, y, fresh) + self.more("key", y)

        def encrypt(self, msk, x, fresh):
            return super().encrypt(msk, x, fresh) + self.more("ciphertext", x)

        def decrypt(self, key, ciphertext):
            return super().decrypt(key[:1], ciphertext[:1])

    return functional_scheme(WithMore)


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
    return [
        *map(functional_scheme, (Stale, StaleKeys, PythonsRandom, Confessing, Halves)),
        with_more("ciphertext", ["scalar"], lambda G, x, r, s: [x[:, -1:]]),
        SchemePlugin("unchecked", "new family", "", ("bls12-381",), lambda curve, group: None),
    ]
