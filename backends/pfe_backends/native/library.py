"""Finds and opens a native library."""

import importlib
import os
import sys
from importlib.resources import files
from typing import Any

from pfe_framework import PluginError
from pfe_framework.plugin import once

# In an editable install the libraries are not beside this file, but they are among its resources.
_FOLDER = files(__package__)
OUT_OF_MEMORY = "it is out of memory"

if sys.platform == "win32":
    _SUFFIX = ".dll"
    _REMEDY = (
        "in a Python for x86-64, install pfe-framework again with pip install -v --no-cache-dir "
        "--force-reinstall, which downloads a compiler and shows why a build fails; or install a "
        "wheel for win_amd64"
    )
else:
    _SUFFIX = ".so"
    _REMEDY = (
        "install a C and C++ compiler, and then install pfe-framework again with pip install "
        "--no-cache-dir --force-reinstall"
    )


@once
def interface() -> Any:
    """Returns the FFI object that knows pfe.h, from the module that the build wrote."""
    return importlib.import_module("._interface", __package__).ffi


def is_built(backend: str) -> bool:
    return _FOLDER.joinpath(f"libpfe_{backend}{_SUFFIX}").is_file()


def library_path(backend: str) -> str:
    if not is_built(backend):
        if backend == "cuda":
            raise PluginError(
                "it was not built; install nvcc, and then install pfe-framework again with "
                "PFE_CUDA=1 set"
            )
        note = _FOLDER.joinpath("not-built.txt")
        why = note.read_text(encoding="utf-8") if note.is_file() else "its library is missing"
        raise PluginError(f"{why}; {_REMEDY}")
    return str(_FOLDER.joinpath(f"libpfe_{backend}{_SUFFIX}"))


@once
def open_library(backend: str) -> Any:
    path = library_path(backend)
    try:
        # At exit an array may outlive this object, and its memory is the library's to release.
        if sys.platform == "win32":
            import ctypes

            ctypes.CDLL(path)  # which is never unloaded
            return interface().dlopen(path)
        return interface().dlopen(path, os.RTLD_NOW | os.RTLD_NODELETE)
    except OSError as error:
        raise PluginError(f"its library does not load ({error})") from None


def check_lanes_setting() -> None:
    """Refuses a misspelt PFE_LANES, which the libraries would pass over as they load."""
    setting = os.environ.get("PFE_LANES", "")
    if setting not in ("", "none", "avx2", "avx512", "ifma"):
        raise PluginError(
            f"PFE_LANES is {setting!r}; set it to none, avx2, avx512 or ifma, or unset it"
        )


def message_of(call: Any) -> str:
    return str(interface().string(call.message).decode())


def obstacle(backend: str) -> str | None:
    """Returns why a backend's library cannot be used, or None if it can."""
    try:
        library = open_library(backend)
    except PluginError as error:
        return str(error)
    call = interface().new("pfe_call *")
    if library.pfe_open(call) == 0:
        return None
    return message_of(call) or OUT_OF_MEMORY
