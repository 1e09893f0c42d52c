"""ECIES on each of its curves. It uses no backend."""

from typing import Any

import pytest

import pfe_framework as pfe

pytestmark = pytest.mark.family("ecies")


@pytest.fixture
def ecies(choice: tuple[str, str, str]) -> Any:
    try:
        return pfe.scheme(choice[0], curve=choice[2])
    except pfe.PluginError as error:
        if "extra" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize("message", [b"", b"\0", bytes(range(256)) * 2000], ids=len)
def test_a_message_comes_back_through_stored_keys(ecies: Any, message: bytes) -> None:
    secret = ecies.keygen()
    public, secret = (pfe.loads(pfe.dumps(key)) for key in (secret.public_key, secret))
    assert ecies.decrypt(secret, ecies.encrypt(public, message)) == message


def test_randomness_is_fresh(ecies: Any) -> None:
    public = ecies.keygen().public_key
    assert ecies.encrypt(public, b"")[:32] != ecies.encrypt(public, b"")[:32]


def test_any_change_or_another_key_is_refused(ecies: Any) -> None:
    secret = ecies.keygen()
    data = ecies.encrypt(secret.public_key, b"hello")
    attempts = [(ecies.keygen(), data), (secret, data + b"\0")]
    for i in range(len(data)):
        attempts += [(secret, data[:i]), (secret, data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :])]
    for key, attempt in attempts:
        with pytest.raises(pfe.DecryptionError):
            ecies.decrypt(key, attempt)
