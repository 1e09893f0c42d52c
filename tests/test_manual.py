"""Every example in the README and the manual runs, and gives what it says."""

import importlib
import pkgutil
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from sklearn.feature_extraction.text import HashingVectorizer

import pfe_framework as pfe
from run_examples import BLOCK, run

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
WITH_ITS_OWN_TEST = ROOT / "docs" / "deploying-a-model.md"
PAGES = sorted({ROOT / "README.md", *(ROOT / "docs").glob("*.md")} - {WITH_ITS_OWN_TEST})
EXAMPLES = ROOT / "docs" / "examples"
WITH_A_MODEL = EXAMPLES / "semantic_search.py"
RUNNER = ROOT / "tests" / "run_examples.py"
REFERENCE = ROOT / "docs" / "reference.py"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_page(python, page):
    assert python(RUNNER, page, env={"PFE_PASSPHRASE": None}).returncode == 0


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


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```python\n1 + 1  # -> 3\n```\n", "the page says 3"),
        ("```sh\necho 12\n#> 2\n```\n", "the page says\n2"),
        ("```sh\necho a; echo b\n#> b\n#> a\n```\n", "the page says\nb"),
        ("```sh\nfalse | cat\necho on\n```\n", "this failed"),
        ("<!-- not run -->\n```sh\n: A\n```\n\n```sh\nfalse B\n```\n", "this failed:\nfalse B"),
    ],
)
def test_a_wrong_page_is_caught(tmp_path, page, complaint):
    (path := tmp_path / "page.md").write_text(page)
    with pytest.raises(AssertionError, match=complaint):
        run(path)


def test_one_shell_runs_all_of_a_page_but_what_is_marked(tmp_path):
    blocks = f"cd '{tmp_path}'; name=made", "false", "echo 0.25 | tee $name\n#> 0.2…"
    first, skipped, last = (f"```sh\n{block}\n```\n" for block in blocks)
    (path := tmp_path / "page.md").write_text(f"{first}<!-- not run -->\n{skipped}{last}", "utf-8")
    run(path)
    assert (tmp_path / "made").read_text() == "0.25\n"


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=lambda p: p.name)
def test_the_links_of_a_page_outside_the_manual(page):
    """MkDocs checks those of the others."""
    links = re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text("utf-8"))
    assert links
    for name, anchor in links:
        headings = re.findall(r"^#+ (.*)", (ROOT / name).read_text("utf-8"), re.MULTILINE)
        assert not anchor or anchor in [h.lower().replace(" ", "-") for h in headings], name


def stale_pages(folder):
    written = [folder / name for name in ("api.md", "plugin-api.md", "commands.md")]
    return [p.name for p in written if p.read_bytes() != (ROOT / "docs" / p.name).read_bytes()]


def test_the_reference_is_up_to_date(python, tmp_path):
    python(REFERENCE, tmp_path)
    assert not stale_pages(tmp_path), "run `python docs/reference.py`, and commit the pages"


def test_the_reference_is_the_same_with_another_plugin_and_terminal(python, site, tmp_path):
    (other := tmp_path / "other").mkdir()
    env = site(ROOT / "docs" / "plugins" / "distance", distance="pfe_distance")
    python(REFERENCE, tmp_path)
    python(REFERENCE, other, env=env | {"COLUMNS": "40", "LC_ALL": "C"})
    assert (other / "commands.md").read_bytes() == (tmp_path / "commands.md").read_bytes()


def test_every_public_name_has_a_heading_in_the_reference():
    text = "".join((ROOT / "docs" / n).read_text("utf-8") for n in ("api.md", "plugin-api.md"))
    headings = re.findall(r"^### (?:class )?(?:\w+\.)?(\w+)$", text, re.MULTILINE)
    public = (m.name for m in pkgutil.iter_modules(pfe.__path__) if not m.name.startswith("_"))
    modules = pfe, *(importlib.import_module(f"pfe_framework.{name}") for name in public)
    assert sorted(headings) == sorted(name for module in modules for name in module.__all__)


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        pytest.param([*pfe.__all__, "novel"], "add novel to SECTIONS", id="new"),
        pytest.param({*pfe.__all__} - {"Sum"}, "remove Sum from SECTIONS", id="gone"),
    ],
)
def test_the_reference_says_which_name_needs_a_section(monkeypatch, names, advice):
    monkeypatch.setattr(pfe, "__all__", names)
    with pytest.raises(SystemExit, match=advice):
        runpy.run_path(str(REFERENCE))["names_pages"]()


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
