"""Turns pfe.h into a Python module, so that no program has to parse C as it starts.

python write_interface.py HEADER MODULE
"""

import sys
from pathlib import Path

import cffi

header, module = sys.argv[1:]
ffi = cffi.FFI()
ffi.cdef(Path(header).read_text(encoding="utf-8"))
ffi.set_source("pfe_backends.native._interface", None)
ffi.emit_python_code(module)
