"""The built-in schemes, in a folder for each family.

Scalars are mod q, the group order. Vectors are rows, and (a, b, …) joins them. [v]₁, [v]₂ and [v]ₜ
are multiples of the generators, entry by entry, and ⟨[a]₁, [b]₂⟩ = [a·b]ₜ. The order of the draws
is part of each scheme: a seed must give the same bytes on every backend, and in every release.
"""

from dataclasses import replace

from pfe_framework.plugin import (
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    DemoPlugin,
    SchemePlugin,
    functional_scheme,
    hookimpl,
)

from . import multi_client
from .inner_product.als import Als
from .inner_product.als_keys import als_record
from .inner_product.bjk import Bjk
from .inner_product.kim import Kim
from .inner_product.kks import Kks
from .inner_product.lin import Lin
from .inner_product.opt import Opt
from .inner_product.tao import Tao
from .quadratic.bcfg import Bcfg
from .quadratic.sgp import Sgp

PFE_INTERFACE = 1
_OWNERS, _CHECKS = ("mcfe", "dmcfe"), f"{multi_client.__name__}.checks"


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    return [
        *(functional_scheme(scheme) for scheme in (Bjk, Tao, Kim, Lin, Kks)),
        replace(functional_scheme(Opt), recommended=True),
        als_record(),
        functional_scheme(Bcfg),
        replace(functional_scheme(Sgp), recommended=True),
        *multi_client.records(),
    ]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    package = f"{multi_client.__name__}.commands"
    summary = "Sums and scores over many owners"
    enrol = "Let a client key from elsewhere work on this machine."
    return [
        CommandPlugin("enrol", enrol, f"{package}.enrol:enrol"),
        CommandPlugin("mcfe", f"{summary}, with an authority.", f"{package}.central:app"),
        CommandPlugin("dmcfe", f"{summary}, with no authority.", f"{package}.decentral:app"),
    ]


@hookimpl
def pfe_register_demos() -> list[DemoPlugin]:
    return [DemoPlugin("owners", f"{multi_client.__name__}.commands.demo:pool_statistics")]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    def pymife(name: str, schemes: tuple[str, ...], note: str | None = None) -> BenchmarkPlugin:
        run = f"{__name__}.pymife_benchmark:run"
        return BenchmarkPlugin(name, run, schemes, threaded=False, note=note, peers_only=True)

    rounds = (
        "Under mcfe and dmcfe five clients have n values each, and the ledger is in memory; "
        "encrypt is one client's work, and keygen is that of all."
    )
    modular = (
        "zp-1024 is PyMIFE's default group, the integers modulo a 1,024-bit prime, which is weaker "
        "than our curves. Its mcfe and dmcfe hash ids to exponents, and its dmcfe has other masks."
    )
    return [
        BenchmarkPlugin("rounds", f"{_CHECKS}.benchmarks:run", _OWNERS, note=rounds),
        pymife("PyMIFE", (Kim.name,)),
        pymife("PyMIFE-zp", (Als.name, *_OWNERS), modular),
    ]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [
        ConformancePlugin("owners", f"{_CHECKS}.rounds"),
        ConformancePlugin("owners-leaks", f"{_CHECKS}.leaks"),
    ]
