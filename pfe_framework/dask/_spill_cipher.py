"""Keeps secrets off the workers' disks.

A worker that is short of memory writes the results of tasks to its disk, but never their
arguments. So every result is encrypted, under a key that travels only in arguments.
"""

import os
import pickle
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from .._core.extras import require

_KEY_BYTES, _NONCE_BYTES = 32, 16


class SpillCipher:
    """Encrypts the results of one call. It only hides: a disk is trusted to change nothing."""

    def __init__(self) -> None:
        self._key = os.urandom(_KEY_BYTES)

    def _masked(self, nonce: bytes, data: bytes) -> bytes:
        return Cipher(algorithms.AES(self._key), modes.CTR(nonce)).encryptor().update(data)

    def encrypt(self, value: object) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        data = require("cloudpickle", "dask", "a Dask cluster").dumps(value)
        return nonce + self._masked(nonce, data)

    def decrypt(self, sealed: bytes) -> Any:
        return pickle.loads(self._masked(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]))
