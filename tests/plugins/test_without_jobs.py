"""The library and its commands work with the jobs' plugins blocked."""

import pickle
import pickletools

import pytest

import pfe_framework as pfe

BLOCK = """
import sys
from pfe_framework._core.registry import discovery

sys.modules["pfe_framework._jobs"] = None
found = discovery.entry_points(group="pfe_framework")
discovery.entry_points = lambda group: [point for point in found if "._jobs." not in point.value]

import pfe_framework as pfe
from pfe_framework._cli import main

def run(line):
    sys.argv = ["pfe", *line.split()]
    try:
        main()
    except SystemExit as end:
        return end.code
"""
IN_PYTHON = """
import pfe_framework.benchmarks, pfe_framework.commands, pfe_framework.dask, pfe_framework.stream

for name in ("opt", "als"):
    scheme = pfe.scheme(name)
    master = scheme.setup(2)
    rows = pfe.loads(pfe.dumps(scheme.encrypt(master, [3, 4])))
    print(scheme.decrypt(scheme.keygen(master, [1, 2]), rows))

dmcfe = pfe.scheme("dmcfe")
secrets = [dmcfe.join(1) for _ in range(3)]
roster = dmcfe.roster([secret.card for secret in secrets])
clients = [dmcfe.client_key(secret, roster, fingerprint=roster.fingerprint) for secret in secrets]
request = pfe.loads(pfe.dumps(dmcfe.request(roster, pfe.Sum(), scope="s")))
key = dmcfe.combine([dmcfe.share(client, request) for client in clients])
print(*dmcfe.decrypt(key, [dmcfe.encrypt(client, [5], ids="a", scope="s") for client in clients]))
print(pfe.plugin.plugin_problems())
"""
COMMANDS = """
for line in (
    "setup opt --from x.csv -o master.pfe -q",
    "keygen master.pfe x.csv -o keys.pfe -q",
    "encrypt master.pfe x.csv -o rows.pfe -q",
    "decrypt keys.pfe rows.pfe -q",
    "inspect rows.pfe",
    "setup mcfe --length 1,1,1 -o owners.pfe",
    "mcfe keygen owners.pfe --sum --scope s -o sum.pfe",
    "demo --owners 3 -q",
    "--help",
):
    assert not run(line), line
assert run("decrypt keys.pfe rows.pfe --model keys.pfe") == run("demo") == 1
"""


def test_the_library_works(python):
    assert python("-c", BLOCK + IN_PYTHON).stdout.split() == ["11", "11", "15", "[]"]


def test_the_commands_work_and_say_what_is_missing(python, tmp_path):
    pytest.importorskip("sklearn")
    (tmp_path / "x.csv").write_text("a,b\n3,4\n")
    done = python("-c", BLOCK + COMMANDS)
    assert done.stdout.splitlines()[:2] == ["key_0", "25"]
    assert "\n  index " not in done.stdout
    assert "no installed plugin reads models and encoders" in done.stderr
    assert "no installed plugin has a default demo" in done.stderr


def test_the_jobs_classes_are_found_like_any_other():
    assert {*pfe.__all__} <= {*dir(pfe)}
    assert not hasattr(pfe, "Indexes")


def test_a_pickle_names_no_private_module(opt):
    for obj in (opt, opt.setup(1)):
        texts = [word for _, word, _ in pickletools.genops(pickle.dumps(obj))]
        assert [text for text in texts if str(text).startswith("pfe_")] == ["pfe_framework"]
