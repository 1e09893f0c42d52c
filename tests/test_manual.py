"""Every example in the README and the manual runs, and gives what it says."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from sklearn.feature_extraction.text import HashingVectorizer

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = ROOT / "docs" / "examples"
WITH_A_MODEL = EXAMPLES / "semantic_search.py"
RUNNER = ROOT / "tests" / "run_examples.py"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_page(python, page):
    assert python(RUNNER, page).returncode == 0


@pytest.mark.parametrize(
    "script", sorted({*EXAMPLES.glob("*.py")} - {WITH_A_MODEL}), ids=lambda p: p.name
)
def test_script(python, script):
    assert python(script).stdout


def test_semantic_search_with_counts_of_words_in_place_of_the_model(monkeypatch, capsys):
    def encode(texts):
        return HashingVectorizer(n_features=96).transform(texts).toarray()

    stand_in = SimpleNamespace(SentenceTransformer=lambda name: SimpleNamespace(encode=encode))
    monkeypatch.setitem(sys.modules, "sentence_transformers", stand_in)
    monkeypatch.setattr(sys, "argv", ["", "read and write gzipped files"])
    runpy.run_path(str(WITH_A_MODEL))
    assert re.search(r"  0\.\d\d  gzip: ", capsys.readouterr().out)


@pytest.mark.parametrize(("page", "outputs"), [("many-owners.md", 3), ("search.md", 1)])
def test_the_commands_of_a_page(tmp_path, page, outputs):
    """A line that starts with #> is what the commands print."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    shell = ["bash", "-ec", f'pfe() {{ "$0" -m pfe_framework "$@"; }}\n{script}', sys.executable]
    env = {name: value for name, value in os.environ.items() if name != "PFE_PASSPHRASE"}
    done = subprocess.run(shell, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    claims = re.findall(r"(?:^#> .*\n)+", script, re.MULTILINE)
    assert len(claims) == outputs
    for claim in claims:
        assert claim.replace("#> ", "") in done.stdout


def test_a_wrong_claim_is_caught(python, tmp_path):
    (tmp_path / "page.md").write_text("```python\n1 + 1  # -> 3\n```\n")
    assert "the page says 3" in python(RUNNER, "page.md", check=False).stderr


def test_the_demo(python):
    out = python("-m", "pfe_framework", "demo", "--images", "5").stdout
    assert "all 50 equal the clear computation" in out
    assert "blst" in out


def test_the_demo_with_several_owners(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path / "ledger"))
    out = cli("demo --owners 5").out
    assert "all 10 equal the clear computation" in out
    assert re.search(r"malignant +212 +17\.46 ", out)
    assert not list(tmp_path.iterdir())
