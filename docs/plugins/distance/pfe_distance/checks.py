"""What this plugin adds to `pfe conformance`."""

import pytest

import pfe_framework as pfe

from . import distance_from


@pytest.mark.family("quadratic")
def test_a_key_gives_squared_distances(scheme: pfe.QuadraticScheme) -> None:
    master = scheme.setup(3)
    key = scheme.keygen(master, distance_from([3, -4]))
    rows = scheme.encrypt(master.public_key, [[1, 0, 0], [1, 3, -4]])
    assert scheme.decrypt(key, rows, bounds=(0, 100)).tolist() == [25, 0]
