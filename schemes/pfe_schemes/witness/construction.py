"""The algebra: locking a mask to keys and tags, and getting it back with signatures."""

from collections.abc import Sequence
from typing import NamedTuple

from pfe_framework import PairingGroup
from pfe_framework.plugin import Array, Flags, Rng, lagrange_coefficients, shamir_shares

from .keys import SIGNATURE_DOMAIN, hash_to_scalar


class Lock(NamedTuple):
    """The points that lock the masks: cⱼ for each key, and aᵢ and tᵢ for each mask."""

    shares: Array
    a: Array
    t: Array


def hash_tags(G: PairingGroup, tags: Sequence[bytes]) -> Array:
    """Returns H(T) for each tag."""
    return G.hash_to_g1(tags, SIGNATURE_DOMAIN)


def positions(G: PairingGroup, keys: Sequence[bytes]) -> Array:
    """Returns ξⱼ, where each key's share of the polynomial lies."""
    return G.scalars([hash_to_scalar(G, "position", key) for key in keys])


def lagrange(G: PairingGroup, keys: Sequence[bytes]) -> Array:
    """Returns Lⱼ, the weight of each of these keys in an aggregate of them all."""
    return lagrange_coefficients(positions(G, keys))


def pair_with_generator(p: Array) -> Array:
    """Returns e(P, [1]₂) for each P."""
    return p.group.pair(p, p.group.generator("g2"))


def pairings_agree(p: Array, q: Array, r: Array, s: Array) -> Flags:
    """Returns whether e(P, Q) = e(R, S), for each element, with one final exponentiation."""
    G = p.group
    return G.is_identity(G.pair((-p[..., None], q[..., None]), (r[..., None], s[..., None])))


def are_valid(signatures: Array, hashed: Array, keys: Array) -> Flags:
    """Returns whether e(σ, [1]₂) = e(H(T), vk), for each signature."""
    return pairings_agree(signatures, signatures.group.generator("g2"), hashed, keys)


def lock(
    vk: Array, keys: Sequence[bytes], threshold: int, hashed: Array, masks: int, rng: Rng
) -> tuple[Lock, Array, Array, Array]:
    """Returns the lock, its masks, and the f(0) and r that the proof and the paper's form need.

    `hashed` has one H(T) for all masks, or one for each.
    """
    G = vk.group
    f0 = G.random(rng, ())
    values = shamir_shares(f0, threshold, positions(G, keys), rng)  # f(ξⱼ)
    r, alpha = G.random(rng, ()), G.random(rng, (masks,))
    shares = r * vk + G.lift("g2", values)  # cⱼ = r·vkⱼ + [f(ξⱼ)]₂
    a = G.lift("g2", alpha * r)  # aᵢ = αᵢ·c, where c = [r]₂
    t = alpha * hashed  # tᵢ = αᵢ·H(Tᵢ)
    # The mask e(tᵢ, [f(0)]₂) is a secret multiple of a public pairing, and is made as one.
    return Lock(shares, a, t), (alpha * f0) * pair_with_generator(hashed), f0, r


def unlock(combined: Array, sigma: Array, a: Array, t: Array) -> Array:
    """Returns the masks e(tᵢ, Σ Lⱼ·cⱼ) − e(σ, aᵢ), given that sum and the aggregate σ."""
    return a.group.pair((t[..., None], combined[..., None]), (-sigma[..., None], a[..., None]))
