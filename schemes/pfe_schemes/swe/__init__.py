"""Signature-based witness encryption, after McFly (ePrint 2022/433).

Encrypt to n independent BLS keys and a tag. Any t of their signatures on that tag decrypt.
"""

from pfe_framework.plugin import SchemePlugin, hookimpl

from .scheme import Swe

PFE_INTERFACE = 1


@hookimpl
def pfe_register_schemes() -> list[SchemePlugin]:
    summary = "Any t of n BLS signatures on a tag decrypt; also timelock"
    return [SchemePlugin("swe", "witness", summary, ("bls12-381",), lambda _, group: Swe(group()))]
