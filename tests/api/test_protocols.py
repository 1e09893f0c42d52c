"""What the Protocols promise: to `isinstance`, to mypy and to `help`."""

import inspect
import pydoc

import pytest

import pfe_framework as pfe
from pfe_framework import plugin


def test_only_keys_are_decryption_keys(sgp):
    master = sgp.setup(1)
    key, row = sgp.keygen(master, [[1]], columns=["a"]), sgp.encrypt(master, [1])
    assert isinstance(key, pfe.DecryptionKey)
    assert not any(isinstance(obj, pfe.DecryptionKey) for obj in (row, master, master.public_key))
    others = sgp.encrypt(sgp.setup(1), [1]), sgp.encrypt(master, [1], columns=["b"]), key
    assert [key.matches(other) for other in (row, *others)] == [True, False, False, False]


@pytest.mark.parametrize("name", [info.name for info in pfe.schemes()])
def test_help_shows_the_text_of_every_method(name):
    scheme = pfe.scheme(name, curve="x25519" if name == "ecies" else None)
    for owner in (scheme, getattr(scheme, "group", None)):
        for method_name, method in inspect.getmembers(owner, inspect.ismethod):
            is_promised = owner is scheme or hasattr(pfe.PairingGroup, method_name)
            if is_promised and not method_name.startswith("_"):
                assert method.__doc__, method_name
                assert method.__doc__.splitlines()[0] in pydoc.render_doc(method)


CLASSES = {
    "mcfe": "MultiClientScheme",
    "dmcfe": "DecentralisedScheme",
    "trustees": "TrusteesScheme",
    "swe": "WitnessScheme",
    "timelock": "TimelockScheme",
    "ecies": "EciesScheme",
}


@pytest.mark.parametrize("name", CLASSES)
def test_a_scheme_is_an_instance_of_its_own_class_only(name):
    scheme = pfe.scheme(name)
    assert isinstance(scheme, pfe.Scheme)
    found = [cls for cls in CLASSES.values() if isinstance(scheme, getattr(pfe, cls))]
    assert found == [CLASSES[name]]


@pytest.mark.parametrize("name", CLASSES)
def test_help_on_a_class_names_its_scheme(name):
    assert f'The scheme "{name}"' in pydoc.render_doc(f"pfe_framework.{CLASSES[name]}")


@pytest.mark.parametrize("name", ["mcfe", "dmcfe"])
def test_help_on_decrypt_tells_of_clients(name):
    assert "one batch from each client" in pydoc.render_doc(pfe.scheme(name).decrypt)


def test_a_construction_needs_a_family():
    with pytest.raises(pfe.PluginError, match="base class"):
        plugin.functional_scheme(plugin.Construction)
