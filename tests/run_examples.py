"""Runs the Python blocks of a Markdown page, in one namespace: `python run_examples.py PAGE`.

A line of the form `expression  # -> value` must print as that value.
"""

import re
import sys
from pathlib import Path


def check(value, expected):
    shown = repr(value.tolist() if hasattr(value, "tolist") else value)
    assert shown == expected, f"the page says {expected}, but it is {shown}"


def run_block(block, name, namespace):
    code = re.sub(
        r"^( *)(.+?) +# -> (.+)$",
        lambda line: f"{line[1]}check(({line[2]}), {line[3]!r})",
        block,
        flags=re.MULTILINE,
    )
    namespace |= {"check": check, "__name__": "example"}
    exec(compile(code, name, "exec"), namespace)


def run(page):
    text, namespace = page.read_text(encoding="utf-8"), {}
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        padding = "\n" * text.count("\n", 0, block.start(1))  # for true line numbers
        run_block(padding + block[1], str(page), namespace)


if __name__ == "__main__":
    run(Path(sys.argv[1]))
