"""Sorts out the signatures that were brought to a ciphertext."""

from collections.abc import Iterable
from typing import NamedTuple

from pfe_framework import DecryptionError, FormatError, InputError, PairingGroup
from pfe_framework.plugin import Array, once_property

from .ciphertext import LockTerms
from .construction import are_valid, hash_tags, pair_with_generator
from .keys import Signature, signature_point
from .quorums import Quorum, Witness


class _Claim(NamedTuple):
    """A signature that may be good, and its place in the caller's list."""

    place: int
    point: Array


class Signers:
    """The signature of each key on each of a ciphertext's tags. `faults` names all the others.

    A signature that names its key is taken on trust until `verify`, which only a failure makes
    necessary. A bare one is tried against every key and tag.
    """

    def __init__(self, G: PairingGroup, terms: LockTerms, signatures: Iterable[object]) -> None:
        self._group, self._terms = G, terms
        self._faults: dict[int, str] = {}
        self._places = {key: j for j, key in enumerate(terms.keys)}
        # The claims are kept by tag, then by the key's number, then by their encoding.
        self._claims: dict[bytes, dict[int, dict[bytes, _Claim]]]
        self._claims = {tag: {} for tag in terms.tags}
        self.verified = True  # until a signature is taken on trust
        for i, signature in enumerate(signatures):
            try:
                self._add(i, signature, signature_point(G, signature))
            except (FormatError, InputError) as error:
                self._faults[i] = f"is not a signature ({error})"
        if any(len(rivals) > 1 for keys in self._claims.values() for rivals in keys.values()):
            self.verify()

    @once_property
    def _keys(self) -> Array:
        return self._group.decode("g2", b"".join(self._terms.keys))

    @once_property
    def _expected(self) -> dict[bytes, tuple[bytes, int]]:
        """The tag and key of each e(H(T), vk)."""
        G, tags = self._group, list(self._claims)
        values = G.pair(hash_tags(G, tags)[:, None], self._keys)
        return {
            G.encode(value): (tag, j)
            for tag, row in zip(tags, values, strict=True)
            for j, value in enumerate(row)
        }

    def _add(self, i: int, signature: object, point: Array) -> None:
        G = self._group
        if isinstance(signature, Signature):
            if signature.key not in self._places:
                key = signature.key.hex()[:12]
                self._faults[i] = f"is by the key {key}, which is not one of the ciphertext's"
                return
            tag, j = signature.tag, self._places[signature.key]
            if tag not in self._claims:
                self._faults[i] = f"is by key {j}, but on another tag"
                return
            self.verified = False
        else:
            paired = G.encode(pair_with_generator(point))
            if paired not in self._expected:
                self._faults[i] = (
                    "is not valid under any of the keys, on the tag (if it is an aggregate, name "
                    "its signers)"
                )
                return
            tag, j = self._expected[paired]
        self._claims[tag].setdefault(j, {}).setdefault(G.encode(point), _Claim(i, point))

    def verify(self) -> bool:
        """Checks every signature, once. Returns whether this call found any to be bad."""
        if self.verified:
            return False
        G = self._group
        faults_before = len(self._faults)
        for tag, keys in self._claims.items():
            claims = [(j, data, claim) for j in keys for data, claim in keys[j].items()]
            if not claims:
                continue
            points = G.stack([claim.point for _, _, claim in claims])
            vk = self._keys[[j for j, _, _ in claims]]
            valid = are_valid(points, hash_tags(G, [tag]), vk)
            for (j, data, claim), good in zip(claims, valid, strict=True):
                if not good:
                    key = self._terms.keys[j].hex()[:12]
                    self._faults[claim.place] = f"names key {j} ({key}), but is not valid"
                    del keys[j][data]
            self._claims[tag] = {j: rivals for j, rivals in keys.items() if rivals}
        self.verified = True
        return len(self._faults) > faults_before

    @property
    def faults(self) -> str:
        named = [f"signature {i} {fault}" for i, fault in sorted(self._faults.items())]
        return "; ".join(named[:10]) + (f"; and {len(named) - 10} more" if len(named) > 10 else "")

    def witness(self) -> Witness:
        """Returns, for each tag, the aggregate of the first t keys that have a signature."""
        threshold = self._terms.threshold
        if any(len(keys) < threshold for keys in self._claims.values()):
            self.verify()  # so that the count is of good ones
            tag, keys = min(self._claims.items(), key=lambda entry: len(entry[1]))
            about = f"for {self._terms.label}" if self._terms.label else f"on the tag {tag[:60]!r}"
            raise DecryptionError(
                f"too few signatures {about}: {len(keys)} good, of the {threshold} needed"
                + (f"; {self.faults}" if self._faults else "")
            )
        witness = {}
        for tag, keys in self._claims.items():
            quorum = Quorum(self._group, self._terms, sorted(keys)[:threshold])
            points = [next(iter(keys[j].values())).point for j in quorum.places]
            witness[tag] = quorum, quorum.weights @ self._group.stack(points)
        return witness
