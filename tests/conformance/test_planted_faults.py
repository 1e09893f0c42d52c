"""The suite passes the manual's example schemes, and catches each fault planted in them."""

import re
from pathlib import Path

import pytest

import pfe_framework as pfe
import planted_faults
from example_plugins import DOCS, record_of
from faulty_plugins import registering
from pfe_conformance import test_declared, test_leaks

pytestmark = pytest.mark.slow
TESTS = Path(__file__).parents[1]


@pytest.fixture
def planted(install):
    install(planted={"pfe_register_schemes": planted_faults.pfe_register_schemes})


@pytest.fixture
def conformance(python, site):
    env = site(TESTS, planted="planted_faults")

    def run(options, only=None):
        more = {"PYTEST_ADDOPTS": f"-k '{only or 'not test_1_ and not test_2_'}'"}
        line = f"-m pfe_framework conformance -n 0 {options}"
        return python(*line.split(), env=env | more, check=False)

    return run


def states(output, scheme):
    row = re.search(rf"^{scheme}  .*", output[output.index("= conformance =") :], re.MULTILINE)
    return [cell for cell in re.split("  +", row[0])[1:] if cell not in ("not run", "-")]


def test_the_sound_examples_pass(conformance):
    schemes = "fame", "elgamal", "padded"
    done = conformance(f"--backend blst --backend exponents --scheme {' --scheme '.join(schemes)}")
    assert done.returncode == 0, done.stdout
    assert [states(done.stdout, name) for name in schemes] == [["passed", "passed"]] * 3
    assert "Skipped for elgamal, padded: it has no known answers" in done.stdout


def leak_in(name, case="every entry counts"):
    with pytest.raises(AssertionError, match="can tell the two worlds apart") as caught:
        test_leaks.test_ciphertexts_hide_their_vectors(name, case)
    return str(caught.value)


def test_a_plaintext_in_one_partys_file_is_caught_though_the_joined_batch_lacks_it(planted):
    found = leak_in("clients_telling")
    assert "First world: keys for [[1, 2, 1]], ciphertexts of [[1, 2, 3]]" in found
    assert "Second world: keys for [[1, 2, 1]], ciphertexts of [[6, -1, 4]]" in found
    assert "always: ciphertext2.scalar[0]·[1]g1 = 2·[1]g1" in found


def test_a_plaintext_in_a_multi_input_ciphertext_is_caught(planted):
    assert "always: ciphertext1.scalar[0]" in leak_in("dot_telling")


def test_the_tutorials_mistake_is_caught_as_the_page_says(planted):
    page = (DOCS / "families.md").read_text("utf-8")
    assert re.search(r"```text\n(.*?)\n```", page, re.DOTALL)[1] in leak_in("padded_partial")


def test_constant_randomness_in_fame_is_caught(planted):
    with pytest.raises(AssertionError, match="came out the same twice") as caught:
        test_declared.test_each_call_draws_fresh_randomness(pfe.scheme("fame_constant"))
    assert str(caught.value).startswith("encrypt.ct0[1] came out")


@pytest.mark.parametrize("name", ["fame_seeded", "fame_python"])
def test_randomness_that_repeats_in_each_process_is_caught(planted, name):
    check = test_declared.test_a_new_scheme_draws_anew_whatever_python_or_numpy_are_seeded_with
    with pytest.raises(AssertionError, match="came out the same twice"):
        check(pfe.scheme(name))


def test_a_dropped_random_value_is_caught_by_the_known_answers(install):
    install(spoilt=registering(schemes=[record_of(planted_faults.ConstantSigma)]))
    with pytest.raises(AssertionError, match="object 3 for the seed 'fame bls12-381 1'"):
        test_declared.test_known_answers(pfe.scheme("fame"))


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("fame_unmasked", r"always: ciphertext\.ct_prime = \S+·e\(\[1\]g1, \[1\]g2\)"),
        ("elgamal_note", r"always: the file of noted has bit \d of byte"),
    ],
)
def test_cleartext_in_a_record_is_caught(planted, name, finding):
    with pytest.raises(AssertionError, match=rf"First world: the plaintexts \[\d(?s:.*){finding}"):
        test_declared.test_public_records_hide_the_plaintexts(name)


def test_a_secret_key_in_a_public_record_is_caught(planted):
    with pytest.raises(AssertionError, match=r"they hold secret-key\.x"):
        test_declared.test_no_public_record_holds_a_secret_scalar(pfe.scheme("elgamal_key"))


def test_an_unentitled_key_that_decrypts_is_caught(planted):
    check = test_declared.test_no_step_opens_a_plaintext_with_an_exposed_record
    with pytest.raises(AssertionError, match="decrypt opens it with <fame_unmasked key"):
        check(pfe.scheme("fame_unmasked"))


def test_a_misspelt_step_is_caught(planted, monkeypatch):
    monkeypatch.setattr(planted_faults.ElGamal, "deterministic", ["keygen.X", "encrypt.Q"])
    with pytest.raises(AssertionError, match="no steps of the example"):
        test_declared.test_what_is_listed_as_deterministic_exists(pfe.scheme("elgamal"))


def test_a_scheme_that_the_leak_test_cannot_see_into_does_not_pass_it(conformance):
    done = conformance("--backend exponents --scheme elgamal_hashed")
    assert states(done.stdout, "elgamal_hashed") == ["partly run"]
    assert "no equation even with every secret record" in done.stdout


def test_a_record_that_the_example_never_makes_is_caught(planted):
    with pytest.raises(AssertionError, match="nothing checks them"):
        test_declared.test_its_example_holds_and_makes_every_kind_of_record(
            pfe.scheme("elgamal_forgetful")
        )


def test_an_example_that_hides_nothing_does_not_pass_the_leak_test(conformance):
    done = conformance("--backend exponents --scheme elgamal_unhidden")
    assert (done.returncode, states(done.stdout, "elgamal_unhidden")) == (1, [])


def test_a_scheme_does_not_pass_on_a_backend_that_it_ignores(conformance):
    done = conformance("--backend portable --scheme elgamal_blst", "makes_every_kind")
    assert states(done.stdout, "elgamal_blst") == ["FAILED", "FAILED"]
    assert "does not run on the group that it is given" in done.stdout


PLUGIN = """
import pytest
from pfe_framework.plugin import *
PFE_INTERFACE = 1
class Own:
    revision, curve = 1, "bls12-381"
    def __init__(self, name): self.name = name
    def double(self, x): return 2 * x
@hookimpl
def pfe_register_schemes():
    def record(name):
        return SchemePlugin(name, "own", "", ("bls12-381",), lambda curve, group: Own(name))
    return map(record, ["idle", "busy", "failing"])
@hookimpl
def pfe_register_conformance():
    return [ConformancePlugin("own", "own")]
@pytest.mark.scheme("idle")
def test_another_scheme(scheme):
    assert Own("busy").double(2) == 4
@pytest.mark.scheme("busy", "failing")
def test_it(scheme):
    assert scheme.double(2) == 4
@pytest.mark.scheme("failing")
@pytest.mark.xfail
def test_what_fails(scheme):
    assert scheme.double(2) == 5
"""


def test_a_scheme_passes_only_by_checks_that_ran_on_it(python, site, tmp_path):
    env = site(own="own") | {"PYTEST_ADDOPTS": "-k own"}
    (tmp_path / "site" / "own.py").write_text(PLUGIN)
    options = "-n 0 --backend blst --scheme idle --scheme busy --scheme failing"
    done = python("-m", "pfe_framework", "conformance", *options.split(), env=env, check=False)
    found = [states(done.stdout, name) for name in ("idle", "busy", "failing")]
    assert (done.returncode, found) == (1, [[], ["passed"], ["partly run"]])
    assert "Only checks that plugins bring ran on busy, failing" in done.stdout
    assert "Not counted for idle: checks that never called the scheme" in done.stdout
