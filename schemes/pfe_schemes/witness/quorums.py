"""What opens a ciphertext: some of its keys, and their aggregate signature on each tag."""

from collections.abc import Mapping, Sequence
from typing import Self

from pfe_framework import DecryptionError, FormatError, MismatchError, PairingGroup
from pfe_framework.plugin import Array, once_property, to_raw

from .ciphertext import Ciphertext, LockTerms
from .construction import are_valid, hash_tags, lagrange, pair_with_generator, unlock
from .keys import PublicKey, signature_point


class Quorum:
    """At least t of a ciphertext's keys, given by their places in it."""

    def __init__(self, G: PairingGroup, terms: LockTerms, places: Sequence[int]) -> None:
        self.places = list(places)
        self._keys = [terms.keys[j] for j in places]
        self.weights = lagrange(G, self._keys)

    @classmethod
    def of(cls, G: PairingGroup, terms: LockTerms, signers: Sequence[object]) -> Self:
        """Returns the quorum of these public keys. Repeats count once, as in an aggregate."""
        known = {key: j for j, key in enumerate(terms.keys)}
        places = set()
        for i, signer in enumerate(signers):
            key = bytes(signer) if isinstance(signer, PublicKey) else to_raw(signer, "a public key")
            if key is None:
                raise MismatchError(f"a signer must be a public key, not {type(signer).__name__}")
            if key not in known:
                raise DecryptionError(
                    f"signer {i} has the key {key.hex()[:12]}, which is not one of the "
                    "ciphertext's; aggregate the signatures of its own keys only"
                )
            places.add(known[key])
        if len(places) < terms.threshold:
            raise DecryptionError(
                f"too few signers: {len(places)}, of the {terms.threshold} needed"
            )
        return cls(G, terms, sorted(places))

    @once_property
    def key(self) -> Array:
        """Σ Lⱼ·vkⱼ, under which the quorum's aggregates are valid."""
        return self.weights @ self.weights.group.decode("g2", b"".join(self._keys))


Witness = Mapping[bytes, tuple[Quorum, Array]]
"""For each of a ciphertext's tags, a quorum and its aggregate signature σ = Σ Lⱼ·σⱼ."""


def is_valid(G: PairingGroup, witness: Witness) -> bool:
    """Returns whether each aggregate is valid for its quorum and its tag."""
    keys = G.stack([quorum.key for quorum, _ in witness.values()])
    aggregates = G.stack([sigma for _, sigma in witness.values()])
    return bool(are_valid(aggregates, hash_tags(G, list(witness)), keys).all())


def match_aggregates(
    G: PairingGroup, terms: LockTerms, quorum: Quorum, aggregates: Sequence[object]
) -> Witness:
    """Finds the tag of each aggregate. Every aggregate must be valid, and every tag have one."""
    tags = list(dict.fromkeys(terms.tags))
    expected = G.pair(hash_tags(G, tags), quorum.key)
    tag_of = dict(zip(map(G.encode, expected), tags, strict=True))
    witness = {}
    for i, aggregate in enumerate(aggregates):
        name = f"aggregate {i}" if len(aggregates) > 1 else "the aggregate"
        try:
            sigma = signature_point(G, aggregate)
        except FormatError as error:
            raise DecryptionError(f"{name} is not a signature ({error})") from None
        tag = tag_of.get(G.encode(pair_with_generator(sigma)))
        if tag is None:
            raise DecryptionError(
                f"{name} is not valid for these signers and the ciphertext's tag; list exactly "
                "those whose signatures are in it, and make it with swe's aggregate, which is not "
                "a plain sum"
            )
        witness[tag] = quorum, sigma
    for tag in tags:
        if tag not in witness:
            raise DecryptionError(f"there is no aggregate on the tag {tag[:60]!r}")
    return witness


def masks(G: PairingGroup, ciphertext: Ciphertext, witness: Witness) -> Array:
    """Returns the ciphertext's masks, which are right if the aggregates are valid."""
    shares, a, t = map(G.adopt, ciphertext._lock)
    quorums = {quorum for quorum, _ in witness.values()}
    combined = {quorum: quorum.weights @ shares[quorum.places] for quorum in quorums}
    used = [witness[tag] for tag in ciphertext._terms.tags]
    sums = G.stack([combined[quorum] for quorum, _ in used])
    return unlock(sums, G.stack([sigma for _, sigma in used]), a, t)
