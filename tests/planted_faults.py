"""The manual's example schemes, and copies that are wrong on purpose, as one plugin."""

import hashlib
import random
from dataclasses import replace

import pfe_framework as pfe
from example_plugins import RECORDS, Dot, ElGamal, Fame, Padded, class_on_page, record_of
from multi_client import Clients, MultiClient, MultiClientScheme
from pfe_framework import plugin

PFE_INTERFACE = 1


class Unanswered(Fame):
    known_answers = None


class ConstantInEncrypt(Unanswered):
    """Only the second of the two scalars is constant, and only in this one method."""

    name = "fame_constant"

    def encrypt(self, *arguments):
        self.random = lambda n: self.G.join(Fame.random(self, 1), self.G.scalars([5]))
        try:
            return super().encrypt(*arguments)
        finally:
            del self.random


class SeededAlike(Unanswered):
    name = "fame_seeded"

    def __init__(self, group, rng=None):
        super().__init__(group, pfe.SeededRng(b"forgotten"))


class PythonsRandom(Unanswered):
    name = "fame_python"

    def random(self, *shape):
        return self.G.random(pfe.SeededRng(random.randbytes(16)), shape)


class ConstantSigma(Fame):
    """Nothing repeats, so only the known answers can tell."""

    name = "fame"

    def random(self, *shape):
        drawn = super().random(*shape)
        return 0 * drawn if len(shape) == 2 else drawn


class Unmasked(Unanswered):
    name = "fame_unmasked"

    def encrypt(self, pk, policy, m):
        return replace(super().encrypt(pk, policy, m), ct_prime=m)

    def decrypt(self, key, c):
        return c.ct_prime


class Noted(plugin.PublicRecord):
    note: bytes


class WithNote(ElGamal):
    name = "elgamal_note"
    records = *ElGamal.records, Noted
    deterministic = ("label",)

    def label(self, text):
        return Noted(self, text[:1])

    def example(self, run):
        super().example(run)
        run(self.label, run.plaintext_bytes())


class Forgetful(ElGamal):
    name = "elgamal_forgetful"
    records = *ElGamal.records, Noted


class Unhidden(ElGamal):
    name = "elgamal_unhidden"

    def example(self, run):
        secret, public = run(self.keygen)
        run.check(self.decrypt(secret, run(self.encrypt, public, public.X[None])) == public.X)


class Padding(ElGamal):
    """It hides bytes under a hash, through which no equation passes."""

    name = "elgamal_hashed"
    records = *ElGamal.records[:2], Noted

    def seal(self, public, m):
        R, shared = (r := self.random()) * self.G.generator("g1"), r * public.X
        pad = hashlib.sha256(self.G.encode(shared)).digest()
        return Noted(self, self.G.encode(R) + bytes(a ^ b for a, b in zip(m, pad, strict=True)))

    def example(self, run):
        _, public = run(self.keygen)
        run.check(len(run(self.seal, public, run.plaintext_bytes()).note) > 32)


class KeyInNote(WithNote):
    name = "elgamal_key"

    def label(self, secret):
        return Noted(self, b"key " + self.G.encode(secret.x))

    def example(self, run):
        secret, _ = run(self.keygen)
        run.check(run(self.label, secret).note != b"")


class OnOneBackend(ElGamal):
    name = "elgamal_blst"

    def __init__(self, group, rng=None):
        super().__init__(pfe.group("blst"), rng)


class PlaintextInOneFile(MultiClient):
    """The second client's file has a further part, which the joined batch does not keep."""

    def shape(self, kind, setup, attributes):
        n, sizes = super().shape(kind, setup, attributes)
        is_second = attributes.get("client") == (1).to_bytes(8)
        return n, [*sizes, ("scalar", n)] if is_second else sizes

    def encrypt(self, construction, key, rows, fresh):
        parts = super().encrypt(construction, key, rows, fresh)
        return (*parts, construction.G.scalars(rows.vectors[0])) if key.client == 1 else parts


class Telling(Clients):
    name = "clients_telling"


class PartyShowsItsRow(Dot):
    name, known_answers = "dot_telling", None

    def party_layout(self, width):
        layout = super().party_layout(width)
        return replace(layout, ciphertext=[*layout.ciphertext, ("scalar", width)])

    def encrypt(self, B, x, fresh):
        return *super().encrypt(B, x, fresh), x


PartialSums = class_on_page("families.md", Padded.__name__, without=" + zero[:, [i]]")
PartialSums.name = "padded_partial"


@plugin.hookimpl
def pfe_register_schemes():
    def telling(curve, get_group):
        return MultiClientScheme(Telling, PlaintextInOneFile({}), get_group())

    spoilt = ConstantInEncrypt, SeededAlike, PythonsRandom, Unmasked, WithNote, Forgetful
    spoilt += Padding, KeyInNote, Unhidden, OnOneBackend, PartyShowsItsRow, PartialSums
    own = plugin.SchemePlugin(Telling.name, "toy-clients", "", ("bls12-381",), telling)
    return [*RECORDS, *map(record_of, spoilt), own]
