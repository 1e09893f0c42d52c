"""Randomness: the operating system's, or a seeded stream for tests."""

import hashlib
import os
import threading
from typing import NoReturn, Protocol

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms

from .errors import InputError
from .once import once


class Rng(Protocol):
    """A source of random bytes."""

    def read(self, size: int, /) -> bytes:
        """Returns `size` random bytes."""


class SystemRng:
    """Secure randomness from the operating system. Schemes use it by default.

    Pass one to `PairingGroup.random` to draw secrets. It keeps no state, so threads, forks and
    copies never repeat its values.
    """

    def read(self, size: int, /) -> bytes:
        """Returns `size` new random bytes."""
        return os.urandom(size)


def _keystream(key: bytes) -> CipherContext:
    return Cipher(algorithms.ChaCha20(key, bytes(16)), mode=None).encryptor()


@once
def _start_cryptography() -> None:
    """cryptography holds locks during a cipher's first use, on which a forked child would hang."""
    _keystream(bytes(32)).update(bytes(1))


class SeededRng:
    """Repeatable randomness from a seed, for tests only. Pass it as `rng=`.

    The same seed gives the same keys and ciphertexts on every backend. The bytes are the ChaCha20
    keystream under SHA-256(seed). Reusing randomness exposes plaintexts, so the object cannot be
    pickled, copied or used after a fork.
    """

    def __init__(self, seed: bytes) -> None:
        if not isinstance(seed, bytes | bytearray | memoryview):
            raise InputError(f"a seed must be bytes, not {type(seed).__name__}")
        _start_cryptography()
        self._stream = _keystream(hashlib.sha256(seed).digest())
        self._process = os.getpid()
        self._lock = threading.Lock()

    def read(self, size: int, /) -> bytes:
        """Returns the next `size` bytes."""
        if os.getpid() != self._process:
            raise InputError(
                "a SeededRng cannot be used after a fork, since both processes would draw the "
                "same values; make a new one with another seed, or leave out rng"
            )
        with self._lock:
            return self._stream.update(bytes(size))

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "a SeededRng cannot be pickled or copied, since the copy would draw the same values; "
            "make a new one with another seed, or leave out rng"
        )


def choose_rng(rng: SeededRng | SystemRng | None) -> Rng:
    """Checks an `rng=` argument, and returns the generator to use: a `SystemRng` for None."""
    if rng is None:
        return SystemRng()
    if not isinstance(rng, SeededRng | SystemRng):
        raise InputError(
            f"rng must be None, a pfe.SystemRng or a pfe.SeededRng, not {type(rng).__name__}"
        )
    return rng
