"""What release 1's example plugin stored opens under the built-in als."""

import runpy
from pathlib import Path

import pytest

import pfe_framework as pfe

FOLDER = Path(__file__).parents[1] / "release-1-plugins" / "made"
MAKE = runpy.run_path(str(FOLDER / "make.py"))


@pytest.mark.parametrize("curve", MAKE["CURVES"])
def test_its_files_open_under_the_built_in_scheme(curve):
    als = pfe.scheme("als", curve=curve)
    files = {path.name.split(".")[1]: pfe.load(path) for path in FOLDER.glob(f"{curve}.*.pfe")}
    again, G = MAKE["objects"](curve), als.group
    in_g2 = [G.encode(G.lift("g2", scalars)) for scalars in again["keys"].parts]
    assert in_g2 == [G.encode(points) for points in files["keys"].parts]
    assert files == again | {"keys": files["keys"]}
    assert als.decrypt(files["keys"], files["ciphertexts"]).tolist() == [[0.1, 1], [-0.05, 2]]
    assert als.decrypt(files["keys"], als.encrypt(files["public"], [1, 2])).tolist() == [0.1, 1]
