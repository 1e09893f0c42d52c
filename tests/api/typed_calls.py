"""For mypy, which is strict, and so fails if a line that is marked as an error is accepted."""

import pfe_framework as pfe
from pfe_framework import dask, stream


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
