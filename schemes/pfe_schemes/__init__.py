"""The built-in schemes, one module each.

Scalars are mod q, the group order. Vectors are rows, and (a, b, …) joins them. [v]₁, [v]₂ and [v]ₜ
are multiples of the generators, entry by entry, and ⟨[a]₁, [b]₂⟩ = [a·b]ₜ. The order of the draws
is part of each scheme: a seed must give the same bytes on every backend, and in every release.
"""

from dataclasses import replace

from pfe_framework.plugin import BenchmarkPlugin, SchemePlugin, functional_scheme, hookimpl

from . import owners
from .als import Als
from .bcfg import Bcfg
from .bjk import Bjk
from .kim import Kim
from .kks import Kks
from .lin import Lin
from .opt import Opt
from .sgp import Sgp
from .tao import Tao

PFE_INTERFACE = 1


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    single = [
        replace(functional_scheme(scheme), recommended=scheme in (Opt, Sgp))
        for scheme in (Bjk, Tao, Kim, Lin, Kks, Opt, Als, Bcfg, Sgp)
    ]
    return single + owners.records()


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    run = f"{__name__}.pymife_benchmark:run"
    return [BenchmarkPlugin("PyMIFE", run, schemes=(Kim.name,), threaded=False, peers_only=True)]
