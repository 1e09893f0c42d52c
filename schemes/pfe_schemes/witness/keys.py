"""BLS keys with proofs of possession, and signatures."""

import hashlib
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pfe_framework import FormatError, InputError, MismatchError, PairingGroup, SeededRng
from pfe_framework.plugin import Array, HeaderValue, Stored, Writer, once_property, to_raw

REVISION = 1
SIGNATURE_DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
SEED_BYTES, KEY_BYTES, PROOF_BYTES, SIGNATURE_BYTES = 32, 96, 128, 48


def label(purpose: str) -> bytes:
    return f"pfe/{REVISION}/swe/{purpose}/".encode()


def hash_to_scalar(G: PairingGroup, purpose: str, data: bytes) -> int:
    return int.from_bytes(hashlib.sha512(label(purpose) + data).digest()) % G.curve.order


def check_tag(tag: object) -> bytes:
    if not isinstance(tag, bytes | bytearray | memoryview):
        raise InputError(f"a tag must be bytes, not {type(tag).__name__}")
    return bytes(tag)


def decode_point(G: PairingGroup, kind: Any, data: bytes, what: str) -> Array:
    point = G.decode(kind, data, ())
    if G.is_identity(point):
        raise FormatError(f"the identity is not a valid {what}")
    return point


@dataclass(frozen=True, eq=False, repr=False)
class SweObject(Stored):
    """What the keys, signatures and ciphertexts of swe have in common."""

    _group: PairingGroup
    kind: ClassVar[str]
    scheme = "swe"
    curve = "bls12-381"

    @property
    def backend(self) -> str:
        return self._group.name

    def header_fields(self) -> dict[str, HeaderValue]:
        return {"scheme": self.scheme, "revision": REVISION, "curve": self.curve, "kind": self.kind}

    def __repr__(self) -> str:
        return f"<swe {self.kind.replace('-', ' ')}>"


@dataclass(frozen=True, eq=False, repr=False)
class PublicKey(SweObject):
    """A signer's public key, vk = [x]₂. `bytes(key)` gives its 96 bytes."""

    _point: Array
    _data: bytes
    proof: bytes | None
    """The verified proof that the signer knows the secret key, or None if the key has none."""
    kind = "public-key"

    @classmethod
    def _checked(cls, G: PairingGroup, data: bytes, proof: bytes | None = None) -> Self:
        """Returns a key, once its point and any proof have been checked.

        A proof is (R, s), with [s]₂ = R + c·vk for the challenge c of vk and R.
        """
        point = decode_point(G, "g2", data, "key")
        if proof is not None:
            commitment, response = proof[:KEY_BYTES], proof[KEY_BYTES:]
            c = hash_to_scalar(G, "proof", data + commitment)
            expected = G.decode("g2", commitment, ()) + c * point
            if G.lift("g2", G.decode("scalar", response, ())) != expected:
                raise FormatError("the key's proof of possession is not valid")
        return cls(G, point, data, proof)

    def __bytes__(self) -> bytes:
        return self._data

    def __repr__(self) -> str:
        return f"<swe public key {self._data.hex()[:12]}>"

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the key's bytes, in a list under "g2"."""
        return {"g1": [], "g2": [self._data], "gt": []}

    def header_fields(self) -> dict[str, HeaderValue]:
        return super().header_fields() | {"proof": self.proof}

    def write_body(self, writer: Writer) -> int:
        writer.write(self._data)
        return 1


def as_public_key(G: PairingGroup, key: object) -> PublicKey:
    """Returns a `PublicKey` for one of ours, or for a foreign one as 96 bytes or their hex."""
    if isinstance(key, PublicKey):
        return key
    data = to_raw(key, "a public key")
    if data is None:
        raise MismatchError(f"expected a public key of swe, or its bytes, not {type(key).__name__}")
    return PublicKey._checked(G, data)


@dataclass(frozen=True, eq=False, repr=False)
class SecretKey(SweObject):
    """A signer's secret key. x, and the nonce of its proof, follow from a 32-byte seed."""

    _seed: bytes
    kind = "secret-key"
    secret = irreplaceable = True

    def _scalars(self, G: PairingGroup) -> Array:
        return G.random(SeededRng(label("key") + self._seed), (2,))

    @once_property
    def public_key(self) -> PublicKey:
        """The public key, with a proof that the signer knows the secret key."""
        G = self._group
        x, nonce = scalars = self._scalars(G)
        point, commitment = G.lift("g2", scalars)
        data, commitment_data = G.encode(point), G.encode(commitment)
        c = hash_to_scalar(G, "proof", data + commitment_data)
        return PublicKey(G, point, data, commitment_data + G.encode(nonce + c * x))

    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed)
        return 1


@dataclass(frozen=True, eq=False, repr=False)
class Signature(SweObject):
    """A signature on a tag, σ = x·H(tag). `bytes(signature)` gives its 48 bytes."""

    _point: Array
    key: bytes
    """The bytes of the signer's public key."""
    tag: bytes
    """What was signed."""
    kind = "signature"

    def __bytes__(self) -> bytes:
        return self._group.encode(self._point)

    def __repr__(self) -> str:
        return f"<swe signature of the key {self.key.hex()[:12]}>"

    def header_fields(self) -> dict[str, HeaderValue]:
        return super().header_fields() | {"key": self.key, "tag": self.tag}

    def write_body(self, writer: Writer) -> int:
        writer.write(bytes(self))
        return 1


def signature_point(G: PairingGroup, signature: object) -> Array:
    """Returns the point of one of our signatures, or of a bare one as 48 bytes or their hex."""
    if isinstance(signature, Signature):
        return G.adopt(signature._point)
    data = to_raw(signature, "a signature")
    if data is None:
        raise MismatchError(f"expected a signature, or its bytes, not {type(signature).__name__}")
    return decode_point(G, "g1", data, "signature")
