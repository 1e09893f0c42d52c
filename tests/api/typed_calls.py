"""For mypy, which is strict, and so fails if a line that is marked as an error is accepted."""

from typing import assert_type

import pfe_framework as pfe
from pfe_framework import dask, stream


def each_scheme_of_clients_has_its_own_calls() -> None:
    mc, dm = pfe.scheme("mcfe", ledger=":memory:"), pfe.scheme("dmcfe")
    master = mc.setup([1, 1])
    rows = mc.encrypt(mc.client_key(master, 0), [[1]], ids=[7], scope="May")
    mc.decrypt(mc.keygen(master, pfe.Sum(), scope="May", allow_more=True), [rows])
    stream.decrypt(dm, dm.combine([]), [rows])
    stream.keygen(mc, master, [[1, 1]], scope="May")
    dask.encrypt(None, master, [1], path="rows", scheme=mc)
    mc.setup(2)  # type: ignore[arg-type]


def dmcfe_has_no_setup(dm: pfe.DecentralisedScheme) -> None:
    dm.setup([1, 1])  # type: ignore[arg-type]


def dmcfe_has_no_keygen(dm: pfe.DecentralisedScheme, master: pfe.MasterKey) -> None:
    dm.keygen(master, pfe.Sum())  # type: ignore[arg-type]


def each_name_gives_its_class() -> list[pfe.Scheme]:
    return [
        assert_type(pfe.scheme("mcfe"), pfe.MultiClientScheme),
        assert_type(pfe.scheme("dmcfe"), pfe.DecentralisedScheme),
        assert_type(pfe.scheme("trustees"), pfe.TrusteesScheme),
        assert_type(pfe.scheme("swe"), pfe.WitnessScheme),
        assert_type(pfe.scheme("timelock"), pfe.TimelockScheme),
        assert_type(pfe.scheme("ecies"), pfe.EciesScheme),
    ]


def a_model_takes_schemes_of_clients(model: pfe.LinearModel) -> None:
    mc, dm = pfe.scheme("mcfe"), pfe.scheme("dmcfe")
    master = mc.setup([1, 1])
    rows = [model.encrypt(mc, mc.client_key(master, 0), [[1]], ids=[7])]
    model.decrypt(mc, model.keygen(mc, master, scope="May"), rows)
    model.decrypt(dm, dm.combine([]), rows)
    model.keygen(dm, master)  # type: ignore[arg-type]
    model.request(mc, master)  # type: ignore[arg-type]


def only_a_secret_key_signs(swe: pfe.WitnessScheme) -> None:
    secret = swe.keygen()
    locked = swe.encrypt([secret.public_key], b"", tag=b"t", threshold=1, rng=pfe.SystemRng())
    swe.decrypt([swe.sign(secret, b"t")], locked)
    swe.sign(secret.public_key, b"t")  # type: ignore[arg-type]


def only_a_key_decrypts(model: pfe.LinearModel) -> None:
    scheme = pfe.scheme("opt")
    master = scheme.setup(1)
    key: pfe.DecryptionKey = scheme.keygen(master, [1])
    row = scheme.encrypt(master, [1])
    scheme.decrypt(key, row)
    stream.decrypt(scheme, key, stream.encrypt(scheme, master, [[1]]))
    scheme.decrypt(row, row)  # type: ignore[arg-type]
    scheme.decrypt(master, row)  # type: ignore[arg-type]
    scheme.decrypt(key, key)  # type: ignore[arg-type]
    stream.decrypt(scheme, row, row)  # type: ignore[arg-type]
    dask.decrypt(None, row, row)  # type: ignore[arg-type]
    model.decrypt(scheme, row, row)  # type: ignore[arg-type]
