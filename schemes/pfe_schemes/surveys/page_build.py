"""Builds the page from its source, with Node, on first use. The result is kept for later."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from pfe_framework import PluginError
from pfe_framework.plugin import writing

_HERE = Path(__file__).parent
_PLACES = _HERE / "web", _HERE.parents[2] / "web"  # in a wheel, and in a checkout
_INPUTS = "package.json", "package-lock.json", "tsconfig.json", "build.js", "src/**/*.*"
_OLDEST_NODE = 20, 19
_INSTALL = "ci", "--ignore-scripts", "--omit=dev", "--include=optional", "--no-audit", "--no-fund"
_SECONDS = 600
_LINES_SHOWN = 8
_GET_NODE = (
    "install Node.js {}.{} or later, with npm, from https://nodejs.org or with your package "
    "manager, and try again. Contributors can also answer with pfe survey answer, which needs "
    "neither"
).format(*_OLDEST_NODE)


def _sources() -> dict[str, bytes]:
    folder = next(place for place in _PLACES if place.is_dir())
    paths = (path for pattern in _INPUTS for path in folder.glob(pattern))
    return dict(sorted((path.relative_to(folder).as_posix(), path.read_bytes()) for path in paths))


def _run(folder: str | None, program: str, *arguments: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise PluginError(f"building the page needs {program}; {_GET_NODE}")
    failure = f"{program} {arguments[0]} failed, so the page could not be built"
    try:
        done = subprocess.run(
            [path, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = error.stderr if isinstance(error.stderr, str) else f"nothing in {_SECONDS} s"
        last = "\n  ".join(said.splitlines()[-_LINES_SHOWN:])
        raise PluginError(
            f"{failure}. The first build needs to reach npm's registry. It said:\n  {last}"
        ) from None
    return done.stdout


def _build(sources: dict[str, bytes], announce: Callable[[str], None]) -> bytes:
    version = _run(None, "node", "--version").strip()
    if tuple(map(int, re.findall("[0-9]+", version))) < _OLDEST_NODE:
        raise PluginError(f"Node.js {version} is too old to build the page; {_GET_NODE}")
    announce("building the page with Node.js, which is needed only this once")
    with tempfile.TemporaryDirectory(prefix="pfe-page-") as folder:
        for name, data in sources.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        _run(folder, "npm", *_INSTALL)
        _run(folder, "node", "build.js")
        return Path(folder, "dist", "page.html").read_bytes()


def _cache(sources: dict[str, bytes]) -> Path:
    state = hashlib.sha256()
    for name, data in sources.items():
        state.update(f"{name}\0{len(data)}\0".encode() + data)
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home, "pfe-framework", f"page-{state.hexdigest()}")


def blank_page(announce: Callable[[str], None]) -> bytes:
    """Returns the page without a survey. The kept copy starts with a checksum of the rest."""
    sources = _sources()
    cache = _cache(sources)
    with contextlib.suppress(OSError):
        kept = cache.read_bytes()
        if kept[:32] == hashlib.sha256(kept[32:]).digest():
            return kept[32:]
    page = _build(sources, announce)
    with contextlib.suppress(OSError):  # without a cache, it is built each time
        cache.parent.mkdir(parents=True, exist_ok=True)
        with writing(cache) as file:
            file.write(hashlib.sha256(page).digest() + page)
    return page
