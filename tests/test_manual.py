"""Every example in the README and the manual runs, and gives what it says."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNER = ROOT / "tests" / "run_examples.py"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_page(python, page):
    assert python(RUNNER, page).returncode == 0


@pytest.mark.parametrize(
    "script", sorted((ROOT / "docs" / "examples").glob("*.py")), ids=lambda p: p.name
)
def test_script(python, script):
    assert python(script).stdout


def test_a_wrong_claim_is_caught(python, tmp_path):
    (tmp_path / "page.md").write_text("```python\n1 + 1  # -> 3\n```\n")
    assert "the page says 3" in python(RUNNER, "page.md", check=False).stderr


def test_the_demo(python):
    out = python("-m", "pfe_framework", "demo", "--images", "5").stdout
    assert "all 50 equal the clear computation" in out
    assert "blst" in out
