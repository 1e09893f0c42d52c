"""What the families with a public key share."""

from typing_extensions import override

from ..batches import Ciphertext, Key
from ..family import Algorithms, Family, Function
from ..setup_keys import MasterKey, PublicKey
from ..setups import Member


class PublicKeyFamily(Family[Algorithms, Function, PublicKey]):
    """The public key encrypts. So does the master key, through its public key."""

    kinds = (MasterKey, PublicKey, Key, Ciphertext)
    encrypts_with = (MasterKey, PublicKey)

    @override
    def encrypter(self, key: Member) -> PublicKey:
        public = key.public_key if isinstance(key, MasterKey) else key
        assert isinstance(public, PublicKey)
        return public
