"""A second implementation of the trustees' files, from the manual. It prints the known answers.

It imports nothing of pfe-framework. known_answers.md, beside the answers, says what they show.
"""

import hashlib
import json
import math
import struct
from pathlib import Path

from plain_primitives import (
    G1,
    G2,
    Seeded,
    aes_gcm,
    chacha_poly,
    challenge,
    combination,
    g1_bytes,
    g2_bytes,
    hash_to_g1,
    hkdf_64,
    hmac,
    multiple,
    pairing_bytes,
    q,
    scalar_bytes,
    sha256,
    x25519,
)

ENCODER = Path(__file__).parents[1] / "release-3" / "counts.encoder.pfe"
GIVEN = {
    "seed": "trustees",
    "names": ["ann", "bo", "Zoë"],
    "threshold": 2,
    "title": "Known answers",
    "columns": ["age", "dose"],
    "earlier": [3, 1],
    "y": [[0.5, -2.0], [7.0, 0.25]],
    "scale": 4,
    "ids": ["risk", "load"],
    "encoder": ENCODER.read_bytes().hex(),
}
NAMES, T, COLUMNS = GIVEN["names"], GIVEN["threshold"], GIVEN["columns"]
N = len(COLUMNS)


# The file format.


def text(string):
    return len(string.encode()).to_bytes(4) + string.encode()


def field_bytes(value):
    if isinstance(value, int):
        return value.to_bytes(8)
    if isinstance(value, float):
        return struct.pack(">d", value)
    if isinstance(value, list):
        return b"".join(map(text, value))
    return value.encode() if isinstance(value, str) else value


def file(kind, fields, body, scheme="trustees", count=1):
    fields = {"scheme": scheme, "revision": 1, "curve": "bls12-381", "kind": kind, **fields}
    packed = {name: field_bytes(value) for name, value in sorted(fields.items())}
    header = b"".join(text(name) + len(raw).to_bytes(4) + raw for name, raw in packed.items())
    out = b"\x89PFE\r\n\x1a\n\0\x01"
    checksum = sha256(out)
    for letter, payload in (b"H", header), (b"B", body), (b"E", count.to_bytes(8)):
        segment = letter + len(payload).to_bytes(4) + payload
        checksum = sha256(checksum + segment)
        out += segment + checksum
    return out


def inner(data):
    return len(data).to_bytes(8) + data


def integers(rows):
    return b"".join(number.to_bytes(8, signed=True) for row in rows for number in row)


def F(*fields):
    return b"".join(inner(field_bytes(field)) for field in fields)


def hashed(purpose, *fields):
    return sha256(F(f"pfe/1/trustees/{purpose}", *fields))


def at(coefficients, x):
    return sum(c * x**power for power, c in enumerate(coefficients)) % q


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) % q


# swe.


def L(purpose):
    return f"pfe/1/swe/{purpose}/".encode()


def swe_scalar(purpose, data):
    return int.from_bytes(hashlib.sha512(L(purpose) + data).digest()) % q


def H(tag):
    return hash_to_g1(tag, b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_")


def well_formed(statement, r, vks, xi):
    def pair(points):
        return {"g2": ([2], g2_bytes(*points))}

    c = g2_bytes(multiple(r, G2))
    p = challenge(L("parity"), [statement, {"g2": ([], c)}], len(vks) - T)
    below = [math.prod(x - other for other in xi if other != x) for x in xi]
    w = [at(p, x) * pow(product, -1, q) for x, product in zip(xi, below, strict=True)]
    B = [G2, combination(w, vks)]
    (k,) = Seeded(L("nonce") + scalar_bytes(r) + statement).scalars(1)
    multiples = [pair(multiple(s, base) for base in B) for s in (1, r, k)]
    e = challenge(L("well-formed"), [statement, *multiples])
    return c + scalar_bytes(e, k + e * r)


def locked(message, vks, tag, rng):
    f, (r, alpha) = rng.scalars(T), rng.scalars(2)
    xi = [swe_scalar("position", g2_bytes(vk)) for vk in vks]
    shares = [combination([r, at(f, x)], [vk, G2]) for vk, x in zip(vks, xi, strict=True)]
    t = multiple(alpha, H(tag))
    opening = g2_bytes(*vks) + len(tag).to_bytes(4) + tag
    opening += g2_bytes(*shares, multiple(alpha * r, G2)) + g1_bytes(t)
    fields = {"n": len(vks), "threshold": T, "tags": 1, "length": len(message), "chunk-bits": 0}
    digest = sha256(integers([fields.values()]) + opening)
    material = hkdf_64(pairing_bytes(t, multiple(f[0], G2)), L("seal") + digest)
    key, commitment = material[:32], material[32:]
    fields["proof?"] = well_formed(digest + commitment, r, vks, xi)
    sealed = aes_gcm(key, bytes(11) + b"\x01", message)
    return file("ciphertext", fields, opening + commitment + sealed, "swe")


# The trustees.


class Trustee:
    def __init__(self, name, seed):
        self.name, self.seed = name, seed
        self.exchange = self.derived("exchange")
        self.X = x25519(self.exchange)
        self.x, nonce = Seeded(L("key") + self.derived("signer")).scalars(2)
        self.vk = multiple(self.x, G2)
        key, R = g2_bytes(self.vk), g2_bytes(multiple(nonce, G2))
        possession = R + scalar_bytes(nonce + swe_scalar("proof", key + R) * self.x)
        self.tag = hashed("card", name, self.X, key)
        self.secret = file("secret-key", {"trustee": name}, seed)
        self.card = file("card", {"trustee": name}, self.X + key + possession + self.sign(self.tag))

    def derived(self, purpose, *fields):
        return hmac(self.seed, F(f"pfe/1/trustees/{purpose}", *fields))

    def sign(self, tag):
        return g1_bytes(multiple(self.x, H(tag)))


class Charter:
    def __init__(self, trustees, nonce, n, columns, encoder):
        self.trustees = trustees
        tags = b"".join(trustee.tag for trustee in trustees)
        self.id = hashed("charter", GIVEN["title"], "keys", tags, T, n, F(*columns), encoder, nonce)
        self.h = hash_to_g1(self.id, b"PFE-V01-TRUSTEES-with-BLS12381G1_XMD:SHA-256_SSWU_RO_")
        fields = {"title": GIVEN["title"], "purpose": "keys", "trustees": len(trustees)}
        fields |= {"threshold": T, "n": n} | ({"columns": columns} if columns else {})
        cards = b"".join(inner(trustee.card) for trustee in trustees)
        self.file = file("charter", fields, nonce + cards + inner(encoder))

    def commit(self, s, t):
        return combination([s, t], [G1, self.h])


class Deal:
    def __init__(self, charter, k):
        dealer = charter.trustees[k - 1]
        rng = Seeded(dealer.derived("polynomials", charter.id))
        self.f = [[rng.scalars(T) for _ in range(N)] for _ in range(2)]
        u = rng.scalars(2)
        flat = [[c for polynomial in half for c in polynomial] for half in self.f]
        self.A = list(map(charter.commit, *flat))
        context = hashed("commitments", charter.id, k, g1_bytes(*self.A))

        R = g1_bytes(charter.commit(*u))
        rho = challenge(b"pfe/1/trustees/combination", [context], N)
        c = challenge(b"pfe/1/trustees/proof", [context, {"g1": ([], R)}])
        z = [u[i] + c * dot(rho, [polynomial[0] for polynomial in self.f[i]]) for i in range(2)]
        proof = R + scalar_bytes(*z)

        sealed = b""
        for j, other in enumerate(charter.trustees, 1):
            key = hashed("seal", context, j, x25519(dealer.exchange, other.X))
            sealed += chacha_poly(key, scalar_bytes(*self.values(j)))
        self.tag = hashed("deal", context, proof, sealed)
        body = inner(charter.file) + g1_bytes(*self.A) + proof + sealed + dealer.sign(self.tag)
        self.file = file("deal", {"trustee": dealer.name}, body)

    def values(self, x):
        """Returns each f(x), and then each f′(x)."""
        return [at(polynomial, x) for half in self.f for polynomial in half]


def request(committee_id, committee, earlier, weights, more):
    """Returns a request's hash and its file."""
    scale = field_bytes(more["scale"]) if "scale" in more else b""
    names = F(*COLUMNS), F(*more.get("ids", ()))
    terms = integers(earlier), integers(weights), scale, b"", *names, int("batch" in more)
    tag = hashed("request", committee_id, "request", *terms)
    fields = {"committee": committee_id, "request": tag, "columns": COLUMNS}
    fields |= {"keys": len(weights), "earlier": len(earlier), **more}
    return tag, file("request", fields, inner(committee) + integers(earlier) + integers(weights))


def known_answers():
    rng = Seeded(GIVEN["seed"].encode())
    trustees = [Trustee(name, rng.read(32)) for name in NAMES]
    charter = Charter(trustees, rng.read(32), N, COLUMNS, b"")
    deals = [Deal(charter, k) for k in range(1, len(NAMES) + 1)]

    B = [combination([1] * len(deals), terms) for terms in zip(*(d.A for d in deals), strict=True)]
    dealt = hashed("deals", *(deal.tag for deal in deals))
    id_ = hashed("committee", charter.id, dealt, g1_bytes(*B))
    committee = file("committee", {"committee": id_}, inner(charter.file) + dealt + g1_bytes(*B))
    digits = str(int.from_bytes(id_))[-60:]
    als = {"n": N, "setup": id_[:16], "columns": COLUMNS}

    def summed(x):
        return [sum(terms) for terms in zip(*(deal.values(x) for deal in deals), strict=True)]

    def value(x, y):
        return scalar_bytes(dot(summed(x)[:N], y), dot(summed(x)[N:], y))

    weights = [[round(w * GIVEN["scale"]) for w in y] for y in GIVEN["y"]]
    batch = {"scale": float(GIVEN["scale"]), "batch": b""}
    _, first = request(id_, committee, [], [GIVEN["earlier"]], {})
    tag, second = request(
        id_, committee, [GIVEN["earlier"]], weights, batch | {"ids": GIVEN["ids"]}
    )

    shares, approvals = [], []
    for j, trustee in enumerate(trustees, 1):
        fields = {"trustee": trustee.name, "committee": id_}
        body = trustee.seed + inner(committee) + scalar_bytes(*summed(j))
        shares.append(file("share", fields | {"irreplaceable?": b""}, body))
        V = b"".join(value(j, y) for y in weights)
        lock, consent = locked(V, [one.vk for one in trustees], tag, rng), trustee.sign(tag)
        signature = trustee.sign(hashed("approval", trustee.name, id_, tag, consent, lock))
        approvals.append(
            file("approval", fields | {"request": tag}, consent + inner(lock) + signature)
        )

    # The keys come from the master key, the sum of the polynomials at 0, and not from approvals.
    named = zip(GIVEN["ids"], weights, strict=True)
    keys = b"".join(text(name) + integers([y]) + value(0, y) for name, y in named)
    key_fields = als | batch | {"ids": b"", "key-form": "scalars"}

    encoder = bytes.fromhex(GIVEN["encoder"])
    length = encoder.split(text("n") + (8).to_bytes(4))[1][:8]  # its header's field n
    with_encoder = Charter(trustees, rng.read(32), int.from_bytes(length), [], encoder)
    files = {
        "secrets": [trustee.secret for trustee in trustees],
        "cards": [trustee.card for trustee in trustees],
        "charters": [charter.file, with_encoder.file],
        "deals": [deal.file for deal in deals],
        "committee": [committee],
        "shares": shares,
        "public_key": [file("public-key", als, g1_bytes(charter.h, *B[::T]), "als")],
        "requests": [first, second],
        "approvals": approvals,
        "keys": [file("key", key_fields, keys, "als", len(weights))],
    }
    return {
        "given": GIVEN,
        "fingerprint": " ".join(digits[i : i + 5] for i in range(0, 60, 5)),
        "sha256": {name: [sha256(one).hex() for one in some] for name, some in files.items()},
    }


if __name__ == "__main__":
    print(json.dumps(known_answers(), indent=1))
