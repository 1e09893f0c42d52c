"""The algebra: locking a mask to keys and tags, and getting it back with signatures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pfe_framework import PairingGroup
from pfe_framework.plugin import Array, Flags, Rng

from .keys import SIGNATURE_DOMAIN, hash_to_scalar


class Lock(NamedTuple):
    """The points that lock the masks: cⱼ for each key, and aᵢ and tᵢ for each mask."""

    shares: Array
    a: Array
    t: Array


def stack(G: PairingGroup, points: Sequence[Array]) -> Array:
    return G.join(*(G.adopt(point)[None] for point in points))


def hash_tags(G: PairingGroup, tags: Sequence[bytes]) -> Array:
    """Returns H(T) for each tag."""
    return G.hash_to_g1(tags, SIGNATURE_DOMAIN)


def positions(G: PairingGroup, keys: Sequence[bytes]) -> list[int]:
    """Returns ξⱼ, where each key's share of the polynomial lies."""
    return [hash_to_scalar(G, "position", key) for key in keys]


def lagrange(G: PairingGroup, keys: Sequence[bytes]) -> Array:
    """Returns Lⱼ = Π ξᵢ/(ξᵢ − ξⱼ) over i ≠ j. All of it is public."""
    q, xi = G.curve.order, positions(G, keys)

    def product(factors: list[int]) -> int:
        if len(factors) < 9:
            return math.prod(factors) % q
        return product(factors[::2]) * product(factors[1::2]) % q

    below = [product([own, *(other - own for other in xi if other != own)]) for own in xi]
    return G.scalars(product(xi)) * G.invert(G.scalars(below))


def weighted_sum(points: Array, weights: Array) -> Array:
    """Returns Σ Lⱼ·Pⱼ."""
    return points.group.combine(points * weights, np.ones(len(weights), np.int64))


def pair_with_generator(p: Array) -> Array:
    """Returns e(P, [1]₂) for each P."""
    return p.group.pair((p[..., None], p.group.generator("g2")[None]))


def are_valid(signatures: Array, hashed: Array, keys: Array) -> Flags:
    """Returns whether e(σ, [1]₂) = e(H(T), vk), for each signature."""
    G = signatures.group
    terms = (-signatures[..., None], G.generator("g2")[None]), (hashed[..., None], keys[..., None])
    return G.is_identity(G.pair(*terms))


def lock(
    vk: Array, keys: Sequence[bytes], threshold: int, hashed: Array, masks: int, rng: Rng
) -> tuple[Lock, Array, Array, Array]:
    """Returns the lock, its masks, and the f(0) and r that the paper's form also needs.

    `hashed` has one H(T) for all masks, or one for each.
    """
    G = vk.group
    f, r, alpha = G.random(rng, (threshold,)), G.random(rng, ()), G.random(rng, (masks,))
    values = _evaluate(f, positions(G, keys))
    shares = r * vk + G.lift("g2", values)  # cⱼ = r·vkⱼ + [f(ξⱼ)]₂
    a = G.lift("g2", alpha * r)  # aᵢ = αᵢ·c, where c = [r]₂
    t = alpha * hashed  # tᵢ = αᵢ·H(Tᵢ)
    # The mask e(tᵢ, [f(0)]₂) is a secret multiple of a public pairing, and is made as one.
    return Lock(shares, a, t), (alpha * f[0]) * pair_with_generator(hashed), f[0], r


def _evaluate(f: Array, points: list[int]) -> Array:
    """Returns f(ξ) at each point, 64 at a time so that few of their powers are held at once."""
    G = f.group
    pieces = []
    for start in range(0, len(points), 64):
        powers = _powers(points[start : start + 64], len(f), G.curve.order)
        pieces.append(G.dot(G.scalars(powers), f).T)
    return G.join(*pieces)[0]


def _powers(points: list[int], count: int, q: int) -> list[list[int]]:
    rows = [[1] for _ in points]
    for row, point in zip(rows, points, strict=True):
        while len(row) < count:
            row.append(row[-1] * point % q)
    return rows


def unlock(shares: Array, keys: Sequence[bytes], signatures: Array, a: Array, t: Array) -> Array:
    """Returns the masks e(tᵢ, Σ Lⱼ·cⱼ) − e(σ, aᵢ), from the signers' shares and signatures."""
    L = lagrange(a.group, keys)
    combined, sigma = weighted_sum(shares, L), weighted_sum(signatures, L)
    return a.group.pair((t[..., None], combined[None]), (-sigma[None], a[..., None]))
