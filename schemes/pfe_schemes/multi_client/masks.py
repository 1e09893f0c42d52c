"""The distributed sum of Chotard, Dufour Sans, Gay, Phan and Pointcheval.

It is from "Multi-Client Functional Encryption with Repetition for Inner Product" (ePrint
2018/1021). Their "Dynamic Decentralized Functional Encryption" (CRYPTO 2020, ePrint 2020/197) is a
second paper, with a sum that users can join at any time.

Every two signers share a mask, which one adds to its part of a key and the other subtracts. So the
shares are uniform but for their sum, the key. Links come from X25519.
"""

import io
from collections.abc import Mapping

import numpy as np

from pfe_framework import InputError, PairingGroup, SeededRng
from pfe_framework.plugin import Array

from ..parties.exchange import Exchange
from ..parties.hashing import PAIR_BYTES, digest, mac

_PAIRS_AT_ONCE = 1 << 14


def _exchange(seed: bytes) -> Exchange:
    return Exchange(mac(seed, "pfe/1/dmcfe/exchange"))


def card_of(seed: bytes) -> bytes:
    return _exchange(seed).public_key


def exchanges(seed: bytes, cards: Mapping[int, bytes]) -> dict[int, bytes]:
    """Returns the X25519 secret Z that the seed shares with each of these clients."""
    own = _exchange(seed)
    secrets = {}
    for j, card in cards.items():
        if (Z := own.shared_with(card)) is None:
            raise InputError(
                f"the card of client {j} is forged: anyone could compute the masks shared with it"
            )
        secrets[j] = Z
    return secrets


def links(seed: bytes, roster: bytes, i: int, cards: Mapping[int, bytes]) -> dict[int, bytes]:
    """Returns Lᵢⱼ, for each of these other clients j."""
    return {
        j: digest("pfe/1/dmcfe/link", roster, min(i, j), max(i, j), Z)
        for j, Z in exchanges(seed, cards).items()
    }


def masked(G: PairingGroup, P: Array, i: int, L: Mapping[int, bytes], R: bytes) -> Array:
    """Dᵢ = Pᵢ + Σ_{j>i} Mᵢⱼ − Σ_{j<i} Mᵢⱼ, in row order. Mᵢⱼ = pairs(mac(Lᵢⱼ; …, R), m)."""
    m = P.size // 2
    others = list(L)
    step = max(_PAIRS_AT_ONCE // m, 1)
    D = P
    for start in range(0, len(others), step):
        some = others[start : start + step]
        drawn = [SeededRng(mac(L[j], "pfe/1/dmcfe/mask", R)).read(PAIR_BYTES * m) for j in some]
        M = G.random(io.BytesIO(b"".join(drawn)), (len(some), 2 * m))
        D = D + G.scalars(np.where(np.array(some) > i, 1, -1)) @ M
    return D
