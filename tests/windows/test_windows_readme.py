from pathlib import Path

from run_examples import BLOCK, run_python

README = Path(__file__).parents[2] / "README.md"


def test_the_readmes_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = BLOCK.findall(README.read_text("utf-8"))
    blocks = [block for language, block in found if language == "python"]
    assert blocks
    run_python("".join(blocks), str(README), {})
