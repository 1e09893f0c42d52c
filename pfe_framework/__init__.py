"""Pairing-based functional encryption: a key opens one function of encrypted data, and no more.

>>> import pfe_framework as pfe
>>> ipfe = pfe.scheme("opt")
>>> master = ipfe.setup(3)
>>> ipfe.decrypt(ipfe.keygen(master, [1, 2, 3]), ipfe.encrypt(master, [4, -5, 6]))
12

Authors of schemes and backends also need `pfe_framework.plugin`.
"""

from ._algebra.protocol import PairingGroup
from ._choice import BackendInfo, SchemeInfo, backends, group, scheme, schemes
from ._errors import (
    DecryptionError,
    Error,
    FormatError,
    InputError,
    LeakageWarning,
    MismatchError,
    OutOfRangeError,
    PluginError,
    ShapeError,
)
from ._functional.forms import LowRank
from ._functional.objects import Ciphertext, Key, MasterKey, PublicKey
from ._models import LinearModel
from ._protocols import (
    DecryptionKey,
    EciesScheme,
    InnerProductScheme,
    QuadraticScheme,
    Scheme,
    WitnessScheme,
)
from ._random import SeededRng
from ._storage.files import dumps, load, loads, save

__version__ = "0.1.0"

__all__ = [
    "BackendInfo",
    "Ciphertext",
    "DecryptionError",
    "DecryptionKey",
    "EciesScheme",
    "Error",
    "FormatError",
    "InnerProductScheme",
    "InputError",
    "Key",
    "LeakageWarning",
    "LinearModel",
    "LowRank",
    "MasterKey",
    "MismatchError",
    "OutOfRangeError",
    "PairingGroup",
    "PluginError",
    "PublicKey",
    "QuadraticScheme",
    "Scheme",
    "SchemeInfo",
    "SeededRng",
    "ShapeError",
    "WitnessScheme",
    "backends",
    "dumps",
    "group",
    "load",
    "loads",
    "save",
    "scheme",
    "schemes",
]
