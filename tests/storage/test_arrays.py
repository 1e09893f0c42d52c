"""Arrays of a pairing group in files."""

import io

import pytest

import pfe_framework as pfe
from pfe_framework import plugin


@pytest.mark.parametrize("kind", ["scalar", "g1", "g2", "gt"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 3, 1)], ids=str)
@pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
def test_an_array_comes_back_whole_on_another_backend(kind, shape, curve):
    G = pfe.group(curve=curve)
    a = G.lift(kind, G.random(shape=shape)).T
    twin = pfe.loads(pfe.dumps(a), backend="portable")
    assert (twin.kind, twin.shape, twin.group.name) == (kind, a.shape, "portable")
    assert (twin == a).all()


def test_its_file_is_private_and_can_be_inspected(cli, tmp_path):
    pfe.save(pfe.group().random(shape=(2, 3)), "a.pfe", passphrase="open sesame")
    assert (tmp_path / "a.pfe").stat().st_mode & 0o777 == 0o600
    assert "2 × 3 of scalar" in cli("inspect a.pfe").out


@pytest.mark.parametrize(
    "change",
    [{"of": "g3"}, {"kind": "key"}, {"shape": b"1"}, {"shape": bytes(40)}, {"shape": 2**63}],
    ids=str,
)
def test_a_header_that_describes_no_array_is_refused(change):
    fields = {"scheme": "pfe-array", "revision": 1, "curve": "bn254", "kind": "array", "of": "g1"}
    plugin.Writer(file := io.BytesIO(), fields | {"shape": 0} | change).finish(1)
    with pytest.raises(pfe.FormatError, match="damaged"):
        pfe.loads(file.getvalue())
