"""The standard building blocks of `plain_trustees.py`, on Python's integers, hashlib and py_ecc.

They are slow and not constant-time, and are for known answers only.
"""

import hashlib

from py_ecc import optimized_bls12_381 as curve
from py_ecc.bls import hash_to_curve, point_compression
from py_ecc.bls.hash import expand_message_xmd

q = curve.curve_order


def sha256(data):
    return hashlib.sha256(data).digest()


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=False))


def hmac(key, data):
    block = key.ljust(64, b"\0")
    return sha256(xor(block, b"\x5c" * 64) + sha256(xor(block, b"\x36" * 64) + data))


def hkdf_64(material, info):
    key = hmac(bytes(32), material)
    first = hmac(key, info + b"\x01")
    return first + hmac(key, first + info + b"\x02")


# ChaCha20 and Poly1305 (RFC 8439), always with a nonce of zeros.


def chacha_block(key, counter):
    data = b"expand 32-byte k" + key + counter.to_bytes(16, "little")
    start = [int.from_bytes(data[i : i + 4], "little") for i in range(0, 64, 4)]
    x = list(start)
    columns = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
    diagonals = [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    for a, b, c, d in (columns + diagonals) * 10:
        for total, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            x[total] = (x[total] + x[term]) % 2**32
            word = x[mixed] ^ x[total]
            x[mixed] = (word << bits) % 2**32 | word >> (32 - bits)
    return b"".join(((a + b) % 2**32).to_bytes(4, "little") for a, b in zip(x, start, strict=True))


def keystream(key, size):
    return b"".join(chacha_block(key, i) for i in range(size // 64 + 1))[:size]


def padded(data):
    return data + bytes(-len(data) % 16)


def chacha_poly(key, message):
    stream = keystream(key, 64 + len(message))
    body = xor(message, stream[64:])
    r = int.from_bytes(stream[:16], "little") & 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
    data, total = padded(body) + bytes(8) + len(body).to_bytes(8, "little"), 0
    for i in range(0, len(data), 16):
        total = (total + int.from_bytes(data[i : i + 16] + b"\x01", "little")) * r % (2**130 - 5)
    tag = (total + int.from_bytes(stream[16:32], "little")) % 2**128
    return body + tag.to_bytes(16, "little")


class Seeded:
    """The manual's `SeededRng`."""

    def __init__(self, seed):
        self.key, self.used = sha256(seed), 0

    def read(self, size):
        self.used += size
        return keystream(self.key, self.used)[-size:]

    def scalars(self, count):
        return [int.from_bytes(self.read(48), "little") % q for _ in range(count)]


# AES-256 (FIPS 197) in GCM (SP 800-38D).


def times(a, b):
    """Multiplies in AES's field."""
    product = 0
    for bit in range(8):
        product ^= a if b >> bit & 1 else 0
        a = a << 1 ^ (0x11B if a & 0x80 else 0)
    return product


def substitute(byte):
    inverse = next((b for b in range(256) if times(byte, b) == 1), 0)
    spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
    return (spread ^ spread >> 8 ^ 0x63) & 0xFF


SBOX = bytes(map(substitute, range(256)))


def aes(key, block):
    words = [key[i : i + 4] for i in range(0, 32, 4)]
    for i in range(8, 60):
        word = words[-1]
        if i % 8 == 0:
            word = xor((word[1:] + word[:1]).translate(SBOX), bytes([1 << (i // 8 - 1), 0, 0, 0]))
        elif i % 8 == 4:
            word = word.translate(SBOX)
        words.append(xor(words[-8], word))
    state = xor(block, b"".join(words[:4]))
    for step in range(1, 15):
        state = bytes(SBOX[state[(i + 4 * (i % 4)) % 16]] for i in range(16))
        if step < 14:
            turned = [[state[i - i % 4 + (i + k) % 4] for k in range(4)] for i in range(16)]
            state = bytes(times(a, 2) ^ times(b, 3) ^ c ^ d for a, b, c, d in turned)
        state = xor(state, b"".join(words[4 * step : 4 * step + 4]))
    return state


def aes_gcm(key, nonce, message):
    stream = b"".join(aes(key, nonce + i.to_bytes(4)) for i in range(1, len(message) // 16 + 3))
    body = xor(message, stream[16:])
    data, total = padded(body) + (8 * len(body)).to_bytes(16), 0
    for i in range(0, len(data), 16):
        factor, power, total = total ^ int.from_bytes(data[i : i + 16]), aes(key, bytes(16)), 0
        power = int.from_bytes(power)
        for bit in reversed(range(128)):
            total ^= power if factor >> bit & 1 else 0
            power = power >> 1 ^ (0xE1 << 120 if power & 1 else 0)
    return body + xor(total.to_bytes(16), stream)


def x25519(secret, public=b"\x09"):
    """Montgomery's ladder (RFC 7748)."""
    p, u = 2**255 - 19, int.from_bytes(public, "little")
    k = int.from_bytes(secret, "little") & (2**254 - 8) | 2**254

    def double(x, z):
        plus, minus = (x + z) ** 2, (x - z) ** 2
        return plus * minus % p, (plus - minus) * (plus + 121665 * (plus - minus)) % p

    low, high = (1, 0), (u, 1)
    for bit in reversed(range(255)):
        (a, b), (c, d) = low, high
        both = (a * c - b * d) ** 2 % p, u * (a * d - b * c) ** 2 % p
        low, high = (both, double(*high)) if k >> bit & 1 else (double(*low), both)
    return (low[0] * pow(low[1], -1, p) % p).to_bytes(32, "little")


# BLS12-381, with the manual's encodings.

G1, G2 = curve.G1, curve.G2


def combination(scalars, points):
    """Returns Σ s·P."""
    first, *others = (curve.multiply(P, s % q) for s, P in zip(scalars, points, strict=True))
    for term in others:
        first = curve.add(first, term)
    return first


def multiple(s, point):
    return combination([s], [point])


def g1_bytes(*points):
    return b"".join(point_compression.compress_G1(P).to_bytes(48) for P in points)


def g2_bytes(*points):
    return b"".join(half.to_bytes(48) for P in points for half in point_compression.compress_G2(P))


def scalar_bytes(*scalars):
    return b"".join((s % q).to_bytes(32) for s in scalars)


def pairing_bytes(P, Q):
    """py_ecc writes GT in powers of w, where v = w² and u = w⁶ − 1."""
    c = [int(number) for number in (curve.pairing(Q, P) ** (q - 3)).coeffs]
    places = [i + 2 * j for i in range(2) for j in range(3)]
    pairs = [((c[at] + c[at + 6]) % curve.field_modulus, c[at + 6]) for at in places]
    return b"".join(number.to_bytes(48) for pair in pairs for number in pair)


def hash_to_g1(message, domain):
    return hash_to_curve.hash_to_G1(message, domain, hashlib.sha256)


def typed(part):
    """Frames a part of a challenge. An array is given as {kind: (shape, bytes)}."""
    if isinstance(part, dict):
        ((kind, (shape, data)),) = part.items()
        letter, content = b"A", typed([kind, shape, data])
    elif isinstance(part, list):
        letter, content = b"L", b"".join(map(typed, part))
    elif isinstance(part, int):
        letter, content = b"I", b"%x" % part
    else:
        letter, content = (b"T", part.encode()) if isinstance(part, str) else (b"B", part)
    return letter + len(content).to_bytes(8) + content


def challenge(domain, parts, count=None):
    """The group layer's `challenge`: one scalar, or a list of `count`."""
    seed = sha256(typed(["bls12-381", [] if count is None else [count], parts]))
    messages = (seed + i.to_bytes(8) for i in range(count or 1))
    wide = (expand_message_xmd(message, domain, 48, hashlib.sha256) for message in messages)
    scalars = [int.from_bytes(number) % q for number in wide]
    return scalars[0] if count is None else scalars
