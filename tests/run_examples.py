"""Follows a Markdown page as its reader would: `python run_examples.py PAGE`.

The `python` blocks run in one namespace and the `sh` blocks in one shell, in the page's order.

- In Python, a line of the form `expression  # -> value` must print as that value.
- In the shell, lines that start with `#> ` must be in the block's output. `…` stands for any text.
- A block that follows the comment `<!-- not run -->` is skipped.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

BLOCK = re.compile(r"^(?<!<!-- not run -->\n)```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def check(value, expected):
    shown = repr(value.tolist() if hasattr(value, "tolist") else value)
    assert shown == expected, f"the page says {expected}, but it is {shown}"


def run_python(block, name, namespace):
    code = re.sub(
        r"^( *)(.+?) +# -> (.+)$",
        lambda line: f"{line[1]}check(({line[2]}), {line[3]!r})",
        block,
        flags=re.MULTILINE,
    )
    namespace |= {"check": check, "__name__": "example"}
    exec(compile(code, name, "exec"), namespace)


def check_output(block, output):
    for claim in re.findall(r"(?:^#> .*\n)+", block, re.MULTILINE):
        claim = re.sub(r"(?m)^#> ", "", claim)
        pattern = "^" + ".*".join(map(re.escape, claim.split("…")))
        assert re.search(pattern, output, re.MULTILINE), f"the page says\n{claim}not\n{output}"


@contextmanager
def shell(env):
    """Gives a function that runs a block. The folder and the variables carry over to the next."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(["bash", "-eo", "pipefail"], env=env, **pipes) as bash,
    ):
        script, output = paths = Path(folder, "block.sh"), Path(folder, "output")
        line = "source {} </dev/null >{} 2>&1; echo".format(*(shlex.quote(str(p)) for p in paths))
        print(f'pfe() {{ {shlex.quote(sys.executable)} -m pfe_framework "$@"; }}', file=bash.stdin)

        def run_block(block):
            script.write_text(block, "utf-8")
            print(line, file=bash.stdin)
            assert bash.stdout.readline(), f"this failed:\n{block}\n{output.read_text('utf-8')}"
            check_output(block, output.read_text("utf-8"))

        yield run_block


def run(page, env=None):
    """`env` is the shell's environment."""
    text, namespace = page.read_text(encoding="utf-8"), {}
    with shell(env) as run_shell:
        for block in BLOCK.finditer(text):
            if block[1] == "sh":
                run_shell(block[2])
            else:
                padding = "\n" * text.count("\n", 0, block.start(2))  # for true line numbers
                run_python(padding + block[2], str(page), namespace)


if __name__ == "__main__":
    run(Path(sys.argv[1]))
