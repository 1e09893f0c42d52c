"""Builds the stand-in from a CUDA build: `python -m ptx.build BUILD KEPT OUT`.

BUILD is CMake's folder, and KEPT is nvcc's --keep-dir. OUT gets libpfe_cuda.so, which is nvcc's
host code without the CUDA runtime, and for each architecture a folder with a libcuda.so.1 to run it
on, which goes in LD_LIBRARY_PATH.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .translate import translate

HERE = Path(__file__).parent
DRIVER = "libcuda.so.1"


def _run(*command):
    subprocess.run(command, check=True)


def compile_module(ptx, target):
    source = target.with_suffix(".c")
    source.write_text(translate(ptx))
    options = "-O0", "-fPIC", "-fwrapv", "-fno-strict-aliasing", "-w", f"-I{HERE}"
    _run("cc", *options, "-c", source, "-o", target)


def link(objects, folder):
    _run("c++", "-shared", f"-Wl,-soname,{DRIVER}", *objects, "-o", folder / DRIVER)


def build(cmake_folder, kept, out):
    out.mkdir(parents=True, exist_ok=True)
    runtime, jobs = out / "runtime.o", []
    options = "-std=c++17", "-O2", "-Xcompiler=-fPIC,-Wall,-Wextra,-Werror"
    _run("nvcc", *options, "-c", HERE / "runtime.cpp", "-o", runtime)
    for path in sorted(kept.glob("*.ptx"), key=lambda path: -path.stat().st_size):
        ptx, module = path.read_text(), path.name.partition(".")[0]
        if module.startswith("CMake"):  # its test of the compiler
            continue
        folder = out / re.search(r"^\.target (\w+)", ptx, re.M)[1]
        folder.mkdir(exist_ok=True)
        (folder / f"{module}.ptx").write_text(ptx)
        jobs.append((ptx, folder / f"{module}.o"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: compile_module(*job), jobs))
    for folder in {target.parent for _, target in jobs}:
        link([runtime, *folder.glob("*.o")], folder)
    host = [path for path in cmake_folder.rglob("*.o") if "cuda_kernels.dir" in path.parts]
    options = "-shared", "-Wl,-Bsymbolic,--no-undefined", folder / DRIVER, "-ldl"
    _run("c++", *host, *options, "-o", out / "libpfe_cuda.so")


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
