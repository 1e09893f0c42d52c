"""The tables that come from `pfe bench`, and the sizes of the schemes' files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import command, markdown, rounded

import pfe_framework as pfe

NAMES = "opt", "kim", "lin", "kks", "tao", "bjk", "als", "sgp", "bcfg"
LENGTHS = 10, 100
OPERATIONS = "setup", "keygen", "encrypt", "decrypt", "decrypt, prepared", "encrypt, prepared"
HEADINGS = "Setup", "Keygen", "Encrypt", "Decrypt", "Decrypt, prepared", "Encrypt, prepared"

# The milliseconds that RustPFE's authors report for the first five operations.
RUSTPFE = {
    ("opt", 10): (0.02, 0.49, 0.18, 3.43, 2.36),
    ("kim", 10): (0.07, 0.40, 0.15, 3.91, 3.10),
    ("lin", 10): (0.00, 0.73, 0.26, 5.11, 3.66),
    ("kks", 10): (0.00, 0.95, 0.32, 6.28, 4.33),
    ("tao", 10): (1.56, 0.84, 0.30, 5.68, 3.87),
    ("bjk", 10): (0.43, 0.88, 0.32, 6.82, 4.95),
    ("sgp", 10): (0.48, 0.04, 8.86, 5.41, 5.34),
    ("bcfg", 10): (0.59, 0.59, 8.59, 7.31, 6.62),
    ("opt", 100): (0.02, 3.47, 1.31, 23.75, 15.10),
    ("kim", 100): (23.75, 3.59, 1.33, 23.53, 15.10),
    ("lin", 100): (0.01, 6.64, 2.27, 42.59, 29.07),
    ("kks", 100): (0.02, 7.08, 2.42, 45.28, 30.02),
    ("tao", 100): (202.62, 7.73, 2.89, 43.57, 28.35),
    ("bjk", 100): (197.57, 7.57, 3.01, 44.49, 29.79),
    ("sgp", 100): (4.64, 0.37, 84.42, 48.13, 48.89),
    ("bcfg", 100): (4.62, 5.03, 80.16, 67.29, 61.24),
}

Figures = dict[tuple[str, int, str], dict[str, Any]]


def bench(*names: str, options: str = "", passes: int = 3) -> Figures:
    """Returns the best figures of `pfe bench`, by scheme, length and operation.

    PyMIFE's are under that name and the scheme's, such as "PyMIFE kim". There are several passes,
    since a shared machine can be slow for seconds on end.
    """
    chosen = " ".join(f"--scheme {name}" for name in names)
    figures: Figures = {}
    for _ in range(passes):
        command(f"bench {chosen} {options} --json figures.json --force")
        for one in json.loads(Path("figures.json").read_bytes())["figures"]:
            name = f"PyMIFE {one['scheme']}" if one["backend"] == "PyMIFE" else one["scheme"]
            place = name, one["n"], one["operation"]
            if place not in figures or one["ms"] < figures[place]["ms"]:
                figures[place] = one
    return figures


def cell(figure: dict[str, Any] | None, peer: str = "stock blst") -> str:
    """Returns our milliseconds, and in brackets their ratio to a peer's."""
    if figure is None:
        return ""
    ms, theirs = figure["ms"], figure["peers_ms"].get(peer)
    return f"{rounded(ms)} ({rounded(ms / theirs)})" if theirs else rounded(ms)


def _row(figures: Figures, name: str, n: int) -> list[str]:
    return [f"`{name}`", *(cell(figures.get((name, n, step))) for step in OPERATIONS)]


def times() -> str:
    figures = bench(*NAMES)

    def rows(n: int) -> Iterator[list[str]]:
        for name in NAMES:
            yield _row(figures, name, n)
            if any(theirs := _row(figures, f"PyMIFE {name}", n)[1:]):
                yield ["*PyMIFE*", *(f"*{ms}*" if ms else "" for ms in theirs)]
            if published := RUSTPFE.get((name, n)):
                yield ["*RustPFE*", *(f"*{ms:.2f}*" for ms in published), ""]

    return "\n\n".join(markdown([f"n = {n}", *HEADINGS], rows(n)) for n in LENGTHS)


def plot(path: Path) -> str:
    bench("opt", "lin", "sgp", options="--length 100 --plot plot.svg", passes=1)
    path.write_bytes(Path("plot.svg").read_bytes())
    return f"![Our times beside those of stock blst, arkworks and mcl]({path.name})"


def bn254() -> str:
    names = "opt", "als", "sgp"
    figures = bench(*names, options="--length 100 --curve bn254")
    return markdown(["n = 100", *HEADINGS], (_row(figures, name, 100) for name in names))


def on_bytes() -> str:
    figures = bench("swe", "ecies")

    def both(name: str, n: int, case: str, peer: str) -> list[str]:
        return [cell(figures[name, n, f"{step}, {case}"], peer) for step in ("encrypt", "decrypt")]

    rows = [
        [f"`swe`, {t} of {n} signers, 128 B, {form}", *both("swe", n, f"t={t}, 128 B, {form}", "")]
        for n, t in ((5, 3), (20, 15))
        for form in ("default", "16-bit chunks", "24-bit chunks")
    ]
    rows += (
        [f"`ecies`, {size}", *both("ecies", 1, size, "eciespy")] for size in ("32 B", "100 MB")
    )
    return markdown(["Message", "Encrypt", "Decrypt"], rows)


def _file_sizes(name: str, n: int) -> list[int | None]:
    scheme = pfe.scheme(name)
    master, x = scheme.setup(n), np.ones(n, np.int64)
    function = np.ones((n, n), np.int64) if name in ("sgp", "bcfg") else x
    public = getattr(master, "public_key", None)
    objects = master, public, scheme.keygen(master, function), scheme.encrypt(master, x)
    return [None if one is None else len(pfe.dumps(one)) for one in objects]


def sizes() -> str:
    def row(name: str) -> list[str]:
        pairs = zip(*(_file_sizes(name, n) for n in LENGTHS), strict=True)
        return [f"`{name}`", *(f"{short:,} / {long:,}" if short else "" for short, long in pairs)]

    return markdown(["Scheme", "Master key", "Public key", "Key", "Ciphertext"], map(row, NAMES))
