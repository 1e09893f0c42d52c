"""Key exchange with X25519. G1 would not do, since its encoding is not constant-time."""

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

KEY_BYTES = 32
_FIELD_ORDER = 2**255 - 19


def is_canonical(key: bytes) -> bool:
    """Returns whether a public key has its one right encoding. Another could hide a repeat."""
    return int.from_bytes(key, "little") < _FIELD_ORDER


class Exchange:
    """One party's side of the exchange, from its 32 secret bytes."""

    def __init__(self, secret: bytes) -> None:
        self._private = X25519PrivateKey.from_private_bytes(secret)

    @property
    def public_key(self) -> bytes:
        return self._private.public_key().public_bytes_raw()

    def shared_with(self, key: bytes) -> bytes | None:
        """Returns the secret Z, or None for a forged key, which gives everyone a Z of zeros."""
        try:
            return self._private.exchange(X25519PublicKey.from_public_bytes(key))
        except ValueError:
            return None
