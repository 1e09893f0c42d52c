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
- `PFE_LANES`: the widest vector instructions to use: `none`, `avx2`, `avx512` or `ifma`. Set it
  before Python starts.
- `PFE_LEDGER`: the file that records what has been encrypted, approved and issued.
- `PFE_PASSPHRASE`: the passphrase for the `pfe` command.
- `PFE_CUDA_DEVICE`: the number of the GPU to use.
- `PFE_BLST_SOURCE`, `PFE_TARGET`, `PFE_CUDA` and `PFE_CUDA_ARCHITECTURES`: options of the build,
  which are read only when the package is installed.
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import plugin as plugin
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
from ._core.once import once
from ._core.protocols import DecryptionKey, Scheme
from ._core.randomness import SeededRng, SystemRng
from ._core.registry.backends import BackendInfo, backends, group
from ._core.registry.schemes import SchemeInfo, create_scheme, schemes
from ._core.stored import unpickle
from ._functional.batches import Ciphertext, Key
from ._functional.forms import LowRank, Sum
from ._functional.pipeline.streams import concatenate
from ._functional.protocols import InnerProductScheme, QuadraticScheme
from ._functional.setup_keys import MasterKey, PublicKey

__version__ = "0.3.0"

# Pickles find these two here, wherever their code may lie.
create_scheme.__module__ = unpickle.__module__ = __name__

# The modules of the plugins' classes. Each is imported on first use, so the rest works without it.
_LAZY_EXPORTS = {
    "Disclosure": "._jobs.models.disclosure",
    "Encoder": "._jobs.models.encoder",
    "LinearModel": "._jobs.models.linear",
    "QuadraticModel": "._jobs.models.quadratic",
    "Hits": "._jobs.search.hits",
    "Index": "._jobs.search.index",
    "IndexRows": "._jobs.search.rows_and_queries",
    "Indexer": "._jobs.search.indexer",
    "Query": "._jobs.search.rows_and_queries",
    "MultiClientScheme": "pfe_schemes.multi_client.central",
    "DecentralisedScheme": "pfe_schemes.multi_client.decentral",
    "TrusteesScheme": "pfe_schemes.trustees.scheme",
    "Survey": "pfe_schemes.surveys.survey",
    "SurveyReport": "pfe_schemes.surveys.report",
    "WitnessScheme": "pfe_schemes.witness.scheme",
    "TimelockScheme": "pfe_schemes.timelock.scheme",
    "EciesScheme": "pfe_schemes.ecies.scheme",
}

if TYPE_CHECKING:
    from pfe_schemes.ecies.scheme import EciesScheme
    from pfe_schemes.multi_client.central import MultiClientScheme
    from pfe_schemes.multi_client.decentral import DecentralisedScheme
    from pfe_schemes.surveys.report import SurveyReport
    from pfe_schemes.surveys.survey import Survey
    from pfe_schemes.timelock.scheme import TimelockScheme
    from pfe_schemes.trustees.scheme import TrusteesScheme
    from pfe_schemes.witness.scheme import WitnessScheme

    from ._jobs.models.disclosure import Disclosure
    from ._jobs.models.encoder import Encoder
    from ._jobs.models.linear import LinearModel
    from ._jobs.models.quadratic import QuadraticModel
    from ._jobs.search.hits import Hits
    from ._jobs.search.index import Index
    from ._jobs.search.indexer import Indexer
    from ._jobs.search.rows_and_queries import IndexRows, Query
else:

    @once  # so that no other thread forks in the middle of the import
    def __getattr__(name: str) -> Any:
        if name not in _LAZY_EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY_EXPORTS[name], __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *_LAZY_EXPORTS]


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
    "Survey",
    "SurveyReport",
    "SystemRng",
    "TimelockScheme",
    "TrusteesScheme",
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
