"""What `pfe conformance` checks of ECIES, on each of its curves. It uses no backend."""

from typing import Any

import pytest

import pfe_framework as pfe

pytestmark = pytest.mark.family("ecies")


def skip_without_arithmetic(scheme: Any) -> None:
    """Skips the test if coincurve is missing, when secp256k1 has keys but no encryption."""
    try:
        scheme.encrypt(scheme.keygen().public_key, b"")
    except pfe.PluginError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("message", [b"", b"\0", bytes(range(256)) * 2000], ids=len)
def test_a_message_comes_back_through_stored_keys(scheme: Any, message: bytes) -> None:
    skip_without_arithmetic(scheme)
    secret = scheme.keygen()
    public, secret = (pfe.loads(pfe.dumps(key)) for key in (secret.public_key, secret))
    assert scheme.decrypt(secret, scheme.encrypt(public, message)) == message


def test_randomness_is_fresh(scheme: Any) -> None:
    skip_without_arithmetic(scheme)
    public = scheme.keygen().public_key
    assert scheme.encrypt(public, b"")[:32] != scheme.encrypt(public, b"")[:32]


def test_any_change_or_another_key_is_refused(scheme: Any) -> None:
    skip_without_arithmetic(scheme)
    secret = scheme.keygen()
    data = scheme.encrypt(secret.public_key, b"hello")
    attempts = [(scheme.keygen(), data), (secret, data + b"\0")]
    for i in range(len(data)):
        attempts += [(secret, data[:i]), (secret, data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :])]
    for key, attempt in attempts:
        with pytest.raises(pfe.DecryptionError):
            scheme.decrypt(key, attempt)
