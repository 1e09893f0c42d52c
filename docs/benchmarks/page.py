"""Measures every table of performance.md on this machine, and writes them into that page.

    python docs/benchmarks/page.py --processor "an AMD EPYC (Zen 3)" --mnist MODEL.json [TABLE ...]

It needs Linux, the `test` group of pyproject.toml, sentence-transformers, faiss-cpu, and what
surveys.py says. On two cores it takes about 20 minutes, and the first run must also compute the
search's vectors.
"""

import argparse
import os
import platform
import re
import tempfile
from functools import partial
from pathlib import Path

import files
import group_layer
import mnist
import scaling
from measuring import in_new_process

import owners
import pfe_framework as pfe
import schemes
import search
import surveys

PAGE = Path(__file__).resolve().parents[1] / "performance.md"


def machine(processor: str) -> str:
    group = pfe.group("blst")
    return (
        f"The machine has {group.threads} cores of {processor}, and runs {platform.system()} and "
        f"Python {platform.python_version()}. The `blst` backend uses its {group.code_path}."
    )


def write(name: str, text: str) -> None:
    marks = re.compile(rf"(<!-- measured: {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page, count = marks.subn(lambda m: f"{m[1]}\n{text}\n\n{m[2]}", PAGE.read_text("utf-8"))
    if count != 1:
        raise SystemExit(f"{PAGE.name} must have one place for {name}")
    PAGE.write_text(page, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: all")
    parser.add_argument("--processor", required=True, help="as the page should name it")
    parser.add_argument("--mnist", type=Path, required=True, help="see mnist.py")
    parser.add_argument("--vectors", type=Path, default=Path("build/vectors.npy"), help="a cache")
    given = parser.parse_args()
    tables = {
        "machine": partial(machine, given.processor),
        "schemes": schemes.times,
        "plot": partial(schemes.plot, PAGE.with_suffix(".svg")),
        "sizes": schemes.sizes,
        "bn254": schemes.bn254,
        "bytes": schemes.on_bytes,
        "group-layer": group_layer.table,
        "scaling": scaling.table,
        "commands": files.table,
        "owners": owners.table,
        "trustees": surveys.trustees,
        "surveys": surveys.table,
        "search": partial(search.table, given.vectors.resolve()),
        "growth": search.growth,
        "mnist": partial(mnist.table, given.mnist.resolve()),
    }
    for name in given.tables or tables:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["PFE_LEDGER"] = str(Path(folder, "ledger"))
            text = in_new_process(tables[name])  # which has no look-up tables yet
            os.chdir(PAGE.parent)
        print(text, end="\n\n", flush=True)
        write(name, text)


if __name__ == "__main__":
    main()
