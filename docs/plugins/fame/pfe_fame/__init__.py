"""FAME (Agrawal and Chase, CCS 2017). A key needs one attribute from each clause of a policy."""

from collections.abc import Sequence
from pathlib import Path

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, PublicRecord, SecretRecord, part

PFE_INTERFACE = 1


class PublicKey(PublicRecord):
    H: Array = part("g2", 2)
    T: Array = part("gt", 2)


class MasterKey(SecretRecord):
    a: Array = part("scalar", 2)
    b: Array = part("scalar", 2)
    d: Array = part("scalar", 3)


class Key(SecretRecord):
    attributes: Sequence[str]
    sk0: Array = part("g2", 3)
    sk: Array = part("g1", "attributes", 3)
    sk_prime: Array = part("g1", 3)


class Ciphertext(PublicRecord):
    policy: Sequence[Sequence[str]]
    ct0: Array = part("g2", 3)
    ct: Array = part("g1", "rows", 3)
    ct_prime: Array = part("gt")


class Fame(plugin.DeclaredScheme):
    name, family, curves = "fame", "attribute-based", ("bls12-381",)
    summary = "Ciphertext-policy attribute-based encryption, from DLIN"
    records = PublicKey, MasterKey, Key, Ciphertext
    known_answers = Path(__file__).with_name("known_answers.json")

    def hash(self, names: Sequence[str | int]) -> Array:
        """Returns H(y, ℓ, t) for each attribute y, or for each column's number."""
        texts = [f"{i}:{isinstance(y, int):d}:{y}".encode() for y in names for i in range(6)]
        return self.G.hash_to_g1(texts, b"FAME").reshape(len(names), 3, 2)

    def setup(self) -> tuple[PublicKey, MasterKey]:
        G, a, b, d = self.G, self.random(2), self.random(2), self.random(3)
        H, T = G.lift("g2", a), G.lift("gt", d[:2] * a + d[2])
        return PublicKey(self, H, T), MasterKey(self, a, b, d)

    def keygen(self, msk: MasterKey, attributes: Sequence[str]) -> Key:
        G, r, sigma = self.G, self.random(2), self.random(1 + len(attributes), 1)
        Br = G.join(msk.b * r, r[:1] + r[1:])  # (b₁r₁, b₂r₂, r₁ + r₂)
        hashed = (Br[:, None] / msk.a * self.hash([0, *attributes])).sum(1)
        sk = G.join(hashed + G.lift("g1", sigma / msk.a), G.lift("g1", -sigma))
        return Key(self, attributes, G.lift("g2", Br), sk[1:], G.lift("g1", msk.d) + sk[0])

    def encrypt(self, pk: PublicKey, policy: Sequence[Sequence[str]], m: Array) -> Ciphertext:
        G, s, n = self.G, self.random(2), len(policy)
        rows = [y for clause in policy for y in clause]
        if len(set(rows)) != len(rows) or not (policy and all(policy)):
            raise pfe.InputError("a policy has clauses of attributes, and names each only once")
        V = self.hash(range(n)) @ s
        MV = G.stack([V.sum(0), *-V[1:]])  # M's rows are (1, …, 1), −e₂, −e₃, … by their clauses
        ct = self.hash(rows) @ s + MV[[i for i in range(n) for _ in policy[i]]]
        ct0 = G.join(s * pk.H, G.lift("g2", s[:1] + s[1:]))
        return Ciphertext(self, policy, ct0, ct, s @ pk.T + m)

    def decrypt(self, key: Key, c: Ciphertext) -> Array:
        rows = [y for clause in c.policy for y in clause]
        held = [[y for y in clause if y in key.attributes] for clause in c.policy]
        if not all(held):
            raise pfe.DecryptionError("the key's attributes do not satisfy the policy")
        ct = c.ct[[rows.index(some[0]) for some in held]].sum(0)
        sk = key.sk[[key.attributes.index(some[0]) for some in held]].sum(0) + key.sk_prime
        return c.ct_prime + self.G.pair((ct, key.sk0), (-sk, c.ct0))

    def example(self, run: plugin.Rehearsal) -> None:
        names, m = [f"a{i}" for i in range(run.size)], run.plaintext("gt")
        pk, msk = run(self.setup)
        c = run(self.encrypt, pk, [[y] for y in names], m)
        run.check(run(self.decrypt, run(self.keygen, msk, names), c) == m)
        run.expose(self.keygen(msk, names[1:]))  # a key that lacks one attribute


@plugin.hookimpl
def pfe_register_schemes() -> list[plugin.SchemePlugin]:
    return [plugin.declared_scheme(Fame)]
