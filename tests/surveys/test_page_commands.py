"""`pfe survey page` and `check-page`. tests/web/ tries the page itself, in a browser."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from page_surveys import TOML, survey_of

import pfe_framework as pfe
from pfe_schemes.surveys import page_build

BLANK = '<script type="application/json" id="survey">{{survey}}</script><script>code</script>'
NODE = f"""
if sys.argv[1] == "--version":
    print("v20.19.0")
else:
    pathlib.Path("dist").mkdir()
    pathlib.Path("dist/page.html").write_text({BLANK!r})
"""
WRITE = "survey page survey.pfe -o page.html"
CHECK = "survey check-page survey.pfe page.html"


@pytest.fixture(autouse=True)
def _survey(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    pfe.save(survey_of(), "survey.pfe")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Leaves on the PATH only programs that run this Python code."""

    def install(**codes):
        shutil.rmtree(folder := tmp_path / "bin", ignore_errors=True)
        folder.mkdir()
        for name, code in codes.items():
            (folder / name).write_text(f"#!{sys.executable}\nimport pathlib, sys, time\n{code}")
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))

    return install


@pytest.fixture
def page(cli, programs):
    programs(node=NODE, npm='assert {"ci", "--ignore-scripts"} <= set(sys.argv)')
    cli(WRITE)
    return Path("page.html")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="it needs Node.js and npm")
def test_two_real_builds_give_the_same_bytes(cli):
    cli(WRITE)
    shutil.rmtree("cache")
    checked = cli(CHECK)
    assert "building the page" in checked.err
    assert survey_of().fingerprint in checked.out
    assert "default-src 'none'" in Path("page.html").read_text()


def test_the_lock_file_pins_every_library_and_names_no_registry():
    _, *packages = json.loads(page_build._sources()["package-lock.json"])["packages"].values()
    assert all("integrity" in package and "resolved" not in package for package in packages)


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ({}, "needs node; install Node.js 20.19 or later"),
        ({"node": NODE}, "needs npm; install Node.js"),
        ({"node": "print('v18.20.4')"}, "v18.20.4 is too old"),
        ({"node": NODE, "npm": "sys.exit('no registry')"}, "no registry"),
    ],
    ids=["no node", "no npm", "an old node", "npm fails"],
)
def test_a_build_that_cannot_run_says_why_and_writes_nothing(cli, programs, codes, message):
    programs(**codes)
    cli(WRITE, fails=message)


def test_a_build_that_hangs_is_ended(cli, programs, monkeypatch):
    programs(node="time.sleep(60)")
    monkeypatch.setattr(page_build, "_SECONDS", 0.1)
    cli(WRITE, fails="nothing in 0.1 s")


def test_node_is_needed_only_once(cli, page, programs):
    programs()
    assert "unchanged" in cli(CHECK).out


def test_a_damaged_cache_is_built_again(cli, page):
    (kept,) = Path("cache/pfe-framework").iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert "building the page" in cli(CHECK).err


def test_a_cache_that_cannot_be_written_does_no_harm(cli, page, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(page))
    assert "unchanged" in cli(CHECK).out


def test_a_page_is_replaced_only_by_force(cli, page):
    cli(WRITE, fails="--force")


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("code", "leak", "its code has been changed"),
        (r"\Z", "<img>", "its code has been changed"),
        ('(?<="keys": \\[")..', "00", "other keys"),
        (".+", "<html>", "not a survey's page"),
    ],
    ids=["code", "an addition", "a key", "another file"],
)
def test_a_changed_page_fails_its_check(cli, page, pattern, replacement, message):
    page.write_text(re.sub(pattern, replacement, page.read_text()))
    cli(CHECK, fails=message)


def test_the_page_of_another_round_fails_its_check(cli, page):
    pfe.save(survey_of(TOML.replace("Q4", "Q3")), "other.pfe")
    cli("survey check-page other.pfe page.html", fails="page.html: it holds another survey")
