"""Pairing-based functional encryption: a key opens one function of encrypted data, and no more.

>>> import pfe_framework as pfe
>>> ipfe = pfe.scheme("opt")
>>> master = ipfe.setup(3)
>>> ipfe.decrypt(ipfe.keygen(master, [1, 2, 3]), ipfe.encrypt(master, [4, -5, 6]))
12

Start with `scheme`. `pfe_framework.stream` handles data larger than memory, and
`pfe_framework.dask` uses a cluster. Authors of plugins also need `pfe_framework.plugin`,
`pfe_framework.commands` and `pfe_framework.benchmarks`.

The public names of these modules are supported in later releases. Names that start with an
underscore, and the modules of `pfe_backends` and `pfe_schemes`, are not.

These environment variables are read:

- `PFE_BACKEND`: the default backend.
- `PFE_LANES`: the widest vector instructions to use: `none`, `avx2` or `avx512`. Set it before
  Python starts.
- `PFE_LEDGER`: the file that records what has been encrypted, approved and issued.
- `PFE_PASSPHRASE`: the passphrase for the `pfe` command.
- `PFE_CUDA_DEVICE`: the number of the GPU to use.
- `PFE_BLST_SOURCE`, `PFE_CUDA` and `PFE_CUDA_ARCHITECTURES`: options of the build, which are read
  only when the package is installed.
"""

from ._api.owners import DecentralisedScheme, MultiClientScheme
from ._api.protocols import EciesScheme, TimelockScheme, WitnessScheme
from ._api.schemes import scheme
from ._api.storage import dumps, load, loads, save
from ._core.errors import (
    ClusterError,
    DecryptionError,
    Error,
    FormatError,
    InputError,
    LeakageWarning,
    MismatchError,
    OutOfRangeError,
    PluginError,
    PolicyError,
    ShapeError,
)
from ._core.groups.protocol import PairingGroup
from ._core.protocols import Scheme
from ._core.randomness import SeededRng, SystemRng
from ._core.registry.backends import BackendInfo, backends, group
from ._core.registry.schemes import SchemeInfo, schemes
from ._functional.batches import Ciphertext, Key
from ._functional.forms import LowRank, Sum
from ._functional.pipeline.streams import concatenate
from ._functional.protocols import DecryptionKey, InnerProductScheme, QuadraticScheme
from ._functional.setup_keys import MasterKey, PublicKey
from ._jobs.models import Disclosure, Encoder, LinearModel, QuadraticModel
from ._jobs.search import Hits, Index, Indexer, IndexRows, Query

__version__ = "0.2.0"

__all__ = [
    "BackendInfo",
    "Ciphertext",
    "ClusterError",
    "DecentralisedScheme",
    "DecryptionError",
    "DecryptionKey",
    "Disclosure",
    "EciesScheme",
    "Encoder",
    "Error",
    "FormatError",
    "Hits",
    "Index",
    "IndexRows",
    "Indexer",
    "InnerProductScheme",
    "InputError",
    "Key",
    "LeakageWarning",
    "LinearModel",
    "LowRank",
    "MasterKey",
    "MismatchError",
    "MultiClientScheme",
    "OutOfRangeError",
    "PairingGroup",
    "PluginError",
    "PolicyError",
    "PublicKey",
    "QuadraticModel",
    "QuadraticScheme",
    "Query",
    "Scheme",
    "SchemeInfo",
    "SeededRng",
    "ShapeError",
    "Sum",
    "SystemRng",
    "TimelockScheme",
    "WitnessScheme",
    "backends",
    "concatenate",
    "dumps",
    "group",
    "load",
    "loads",
    "save",
    "scheme",
    "schemes",
]
