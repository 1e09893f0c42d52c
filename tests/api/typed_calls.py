"""For mypy, which is strict, and so fails if a line that is marked as an error is accepted."""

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
    dm.keygen(master, pfe.Sum())  # type: ignore[attr-defined]
    mc.setup(2)  # type: ignore[arg-type]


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
