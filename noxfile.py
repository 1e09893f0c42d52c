"""`nox` runs the usual checks. `nox -l` lists the sessions, and `nox -s NAME -- ARGS` runs one."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

ROOT = Path(__file__).parent
TESTS = ROOT / "tests"
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
KNOWN_ANSWERS = "-p", "pfe_conformance.options", "--pyargs", "pfe_conformance", "-kknown_answers"
CLANG = {"CC": "clang", "CXX": "clang++"}
NATIVE_BACKENDS = "--backend=blst", "--backend=portable"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["everything"]
# The longest first, so that they end together.
CHECKS = (
    *("tests", "cuda", "native", "sanitize", "lowest", "py_ecc", "plugins", "blst", "wheel"),
    *("portable", "tlock", "types", "lint", "docs"),
)


def group(name: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, name)


@functools.cache
def built_wheel() -> str:
    """Made once a run, so that all sessions share one new wheel."""
    if given := os.environ.get("PFE_TEST_WHEEL"):
        return given
    shutil.rmtree(folder := ROOT / ".nox" / "dist", ignore_errors=True)
    options = "-q", "--no-deps", "-w", folder
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, ROOT], check=True)
    (built,) = folder.glob("*.whl")
    return str(built)


def install(session: nox.Session, *others: str) -> None:
    """Installs the wheel, and leaves the checkout, whose sources would shadow it."""
    if os.environ.get("PFE_TEST_INSTALLED"):  # cibuildwheel has installed the wheel to test
        return
    built = built_wheel()
    session.install(built, *others)
    session.install("--force-reinstall", "--no-deps", built)
    session.chdir(session.create_tmp())


def lacks(session: nox.Session, what: str) -> None:
    """Ends a session that this machine cannot run. In CI that is an error."""
    (session.error if os.environ.get("CI") else session.skip)(f"it needs {what}")


def needs(session: nox.Session, *programs: str) -> None:
    if missing := [name for name in programs if not shutil.which(name)]:
        lacks(session, " and ".join(missing))


def conformance(session: nox.Session, *backends: str) -> None:
    """Fails, rather than skips, if a backend is not there."""
    session.run("pfe", "conformance", *(f"--backend={name}" for name in backends), *session.posargs)


def pytest(session: nox.Session, *arguments: str | Path) -> None:
    session.run("pytest", "-q", "-n", "auto", "--dist=loadgroup", *arguments)


@nox.session(venv_backend="none")
def everything(session: nox.Session) -> None:
    """All but arm, clang and fuzz. Two run at a time, since each leaves cores idle at times."""
    env = os.environ | {"PFE_TEST_WHEEL": built_wheel()}

    def result(name: str) -> str:
        report, start = Path(session.cache_dir, f"{name}.json"), time.monotonic()
        command = [sys.executable, "-m", "nox", "-s", name, "--report", report]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=ROOT, env=env, check=False, **output)
        print(f"{done.stdout}{name} took {time.monotonic() - start:.0f} s\n", flush=True)
        return (
            "failed" if done.returncode else json.loads(report.read_text())["sessions"][0]["result"]
        )

    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(CHECKS, pool.map(result, CHECKS), strict=True))
    if skipped := [name for name in CHECKS if results[name] == "skipped"]:
        session.warn(f"these were NOT RUN, for want of a program: {', '.join(skipped)}")
    if failed := [name for name in CHECKS if results[name] == "failed"]:
        session.error(f"these failed: {', '.join(failed)}")


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, clang-format, and the rules on what may import what."""
    session.install(*group("lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    patterns = "*.h", "*.hpp", "*.cpp", "*.cu"
    native = [f for d in ("backends", "tests") for p in patterns for f in (ROOT / d).rglob(p)]
    session.run("clang-format", "--dry-run", "--Werror", *native, log=False)
    session.run("lint-imports", env={"PYTHONPATH": "backends:schemes:conformance"})


@nox.session
def types(session: nox.Session) -> None:
    """mypy, strict, on the source."""
    session.install(*group("types"), *PROJECT["project"]["dependencies"])
    session.run("mypy")
    session.run("mypy", TESTS / "api" / "typed_calls.py")


@nox.session
def blst(session: nox.Session) -> None:
    """Conformance on blst, and the leak test."""
    install(session, *group("pytest"), *PROJECT["project"]["optional-dependencies"]["ecies"])
    conformance(session, "blst", "exponents")


@nox.session
def py_ecc(session: nox.Session) -> None:
    """Conformance on py_ecc."""
    install(session, *group("pytest"))
    conformance(session, "py_ecc")


@nox.session
def portable(session: nox.Session) -> None:
    """Conformance on portable."""
    install(session, *group("pytest"))
    conformance(session, "portable")
    session.env["PFE_LANES"] = "none"  # on BN254 too, it then runs the GPU's kernels
    pytest(session, *KNOWN_ANSWERS, *NATIVE_BACKENDS)


def preload_sanitizers(session: nox.Session) -> None:
    """For a build with PFE_SANITIZE. Python itself leaks by design, so leaks are not reported."""
    runtimes = (
        session.run("c++", f"-print-file-name={name}", external=True, silent=True, log=False)
        for name in ("libasan.so", "libstdc++.so")
    )
    session.env["LD_PRELOAD"] = " ".join(str(path).strip() for path in runtimes)
    session.env["ASAN_OPTIONS"] = "detect_leaks=0:allocator_may_return_null=1"


@nox.session
def cuda(session: nox.Session) -> None:
    """Builds the CUDA backend, and checks it on the GPU, or else runs its PTX on a stand-in."""
    nvcc = shutil.which("nvcc")
    known = subprocess.check_output([nvcc, "--list-gpu-code"], text=True).split() if nvcc else []
    has_gpu = bool(shutil.which("nvidia-smi")) and not subprocess.call(["nvidia-smi", "-L"])
    if not known or not (has_gpu or "sm_110" in known):  # which came with CUDA 13
        lacks(session, "nvcc, from CUDA 13 or later")
    session.install(*group("cuda"), *PROJECT["project"]["dependencies"])
    shutil.rmtree(session.create_tmp())
    session.chdir(folder := Path(session.create_tmp()).resolve())
    options = {"PFE_CUDA": "1", "PFE_CHECKING": "1"}
    if not has_gpu:  # CUDA and AddressSanitizer cannot share a process
        (folder / "kept").mkdir()
        options |= {"PFE_SANITIZE": "checking", "PFE_CUDA_ARCHITECTURES": "90;120-virtual"}
        options["CUDAFLAGS"] = f"--keep --keep-dir={shlex.quote(str(folder / 'kept'))}"
    build = "python", "-m", "pip", "install", "-v", "--force-reinstall", "--no-deps", ROOT
    log = session.run(*build, f"-Cbuild-dir={folder / 'build'}", env=options, silent=True)
    if not has_gpu:
        session.warn("There is no GPU, so the CUDA backend runs on the stand-in.")
        (folder / "build.log").write_text(str(log))
        session.run("python", TESTS / "gpu" / "budget.py", "build.log")
        use_stand_in(session, folder)
        session.run("python", TESTS / "gpu" / "counts.py")
    conformance(session, "cuda")
    alone = ["-n", "0"] if has_gpu else []  # one test reads how much of the GPU is in use
    pytest(session, TESTS / "test_shared_kernels.py", TESTS / "gpu", *alone)


def use_stand_in(session: nox.Session, folder: Path) -> None:
    """Puts it in the CUDA runtime's place, for sm_90.

    Before that, its sm_120 and the checking engine must give the known answers.
    """
    out, tools = folder / "stand-in", {"PYTHONPATH": str(TESTS / "gpu")}
    session.run("python", "-m", "ptx.build", "build", "kept", out, env=tools)
    preload_sanitizers(session)
    pytest(session, TESTS / "test_shared_kernels.py", "-k", "without_a_device")
    (installed,) = Path(session.virtualenv.location).glob("lib/*/*/pfe_backends/native")
    shutil.copy(out / "libpfe_cuda.so", installed)
    session.env["LD_LIBRARY_PATH"] = str(out / "sm_120")
    pytest(session, *KNOWN_ANSWERS, "--backend=cuda", "--backend=checking")
    session.env["LD_LIBRARY_PATH"] = session.env["PFE_STAND_IN"] = str(out / "sm_90")


@nox.session
def tests(session: nox.Session) -> None:
    """The project's tests and the manual's examples, which must cover the core and the schemes."""
    install(session, *group("test"))
    cover = "--cov", f"--cov-config={ROOT / 'pyproject.toml'}"
    # The conformance suite's share of the coverage comes from the run of it in test_suite.py.
    pytest(session, TESTS, "-m", "not native", *(session.posargs or cover))


def oldest(requirement: str) -> str:
    """The requirement, pinned to its lower bound. That must be a release that exists."""
    pinned, count = re.subn(r"^([^<>=;]+)>=", r"\1==", requirement)
    if not count:
        raise ValueError(f"pyproject.toml must give {requirement!r} a lower bound, as name>=X")
    return pinned


@nox.session(python=PROJECT["project"]["requires-python"].removeprefix(">="))
def lowest(session: nox.Session) -> None:
    """The tests that use each dependency, on the oldest versions that pyproject.toml allows."""
    project, building = PROJECT["project"], PROJECT["build-system"]["requires"]
    extras = (one for extra in project["optional-dependencies"].values() for one in extra)
    pins = sorted({*map(oldest, (*project["dependencies"], *extras, *building))})
    others = "eciespy", "pandas", "polars", "py_arkworks_bls12381", "pymife"
    install(session, *pins, *group("native"), *others)
    # Without a compiler the build takes seconds, and still reads all of its configuration.
    build = "python", "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", ROOT
    session.run(*build, env={"CC": "false", "CXX": "false"})
    session.run("pfe", "conformance", "--backend=blst", "--scheme=sgp", "--scheme=ecies")
    folders = "api", "base", "bench", "format", "functional", "plugins", "schemes", "tables"
    names = (
        "cli/test_information",
        "cli/test_scoring",
        "models/test_models",
        "models/test_pipelines",
    )
    pytest(
        session,
        *(TESTS / folder for folder in (*folders, "dask_cluster")),
        *(TESTS / f"{name}.py" for name in names),
        # Old releases use what the newest of their own dependencies deprecate.
        "-Wignore::DeprecationWarning",
        # The eciespy that goes with the oldest coincurve lacks the options that one test needs, and
        # the oldest scikit-learn cannot fit the other's pipeline to a frame of today's Polars.
        "-k=not both_ways_with_eciespy and not pipeline_drops_may_hold_anything",
        *session.posargs,
    )


@nox.session
def sanitize(session: nox.Session) -> None:
    """The native code under AddressSanitizer and UBSan. The cuda session does the GPU's."""
    session.install(*group("pytest"), *PROJECT["project"]["dependencies"])
    session.install("--force-reinstall", "--no-deps", str(ROOT), env={"PFE_SANITIZE": "1"})
    session.chdir(session.create_tmp())
    preload_sanitizers(session)
    names = ["backends/test_blst_kernels", "backends/test_lane_kernels", "test_shared_kernels"]
    names += ["backends/test_subgroup_sums", "functional/test_properties"]
    pytest(session, *(TESTS / f"{name}.py" for name in names))


@nox.session(default=False)
def clang(session: nox.Session) -> None:
    """Builds both native backends with clang, and checks their kernels and the known answers."""
    needs(session, "clang", "clang++")
    session.install(*group("pytest"), *PROJECT["project"]["dependencies"])
    session.install("--force-reinstall", "--no-deps", str(ROOT), env=CLANG)
    session.chdir(session.create_tmp())
    pytest(session, *KNOWN_ANSWERS, *NATIVE_BACKENDS)
    pytest(session, TESTS / "backends" / "test_lane_kernels.py")


@nox.session(default=False)
def arm(session: nox.Session) -> None:
    """Cross-compiles both native backends for 64-bit Arm, and runs the known answers in qemu."""
    compilers = {"CC": "aarch64-linux-gnu-gcc", "CXX": "aarch64-linux-gnu-g++"}
    needs(session, *compilers.values(), "qemu-aarch64", "apt-get")
    shutil.rmtree(session.create_tmp())
    session.chdir(root := Path(session.create_tmp()).resolve())
    session.run("python", TESTS / "arm.py", root, "pytest", *PROJECT["project"]["dependencies"])
    cross = (
        "-Ccmake.define.CMAKE_SYSTEM_NAME=Linux",
        "-Ccmake.define.CMAKE_SYSTEM_PROCESSOR=aarch64",
    )
    target = "--no-deps", "--upgrade", f"--target={root / 'site'}"
    session.install(*target, *cross, str(ROOT), env=compilers)
    python = "qemu-aarch64", "-L", root, root / "usr" / "bin" / "python3"
    tests = "-m", "pytest", "-q", "-c", os.devnull, *KNOWN_ANSWERS, *NATIVE_BACKENDS
    session.run(*python, *tests, external=True, env={"PYTHONPATH": str(root / "site")})


@nox.session(default=False)
def fuzz(session: nox.Session) -> None:
    """Three minutes for each fuzzer. The native ones need clang, with its libFuzzer."""
    install(session, "atheris", "cmake", "ninja")
    limit = "-max_total_time=180"
    for target in ("files", "tables", "sheets"):
        session.run("python", TESTS / "fuzz" / "fuzz.py", target, limit)
    flags = "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
    options = [
        f"-DPFE_TEST_PROGRAM={TESTS / 'fuzz' / 'decoders.cpp'}",
        f"-DCMAKE_CXX_FLAGS={flags}",
    ]
    options.append("-DPFE_TEST_LINK_OPTIONS=-fsanitize=fuzzer")
    session.run("cmake", "-G", "Ninja", "-S", ROOT / "backends", "-B", "build", *options, env=CLANG)
    for program in ("test_blst", "test_portable"):
        session.run("cmake", "--build", "build", "--target", program)
        session.run(f"build/{program}", limit, "-max_len=600", external=True)


@nox.session(reuse_venv=False)
def plugins(session: nox.Session) -> None:
    """The manual's plugins, and release 1's als, installed into a clean environment."""
    install(session, *group("pytest"))
    folders = [ROOT / "docs" / "plugins" / name for name in ("abdp", "mcl", "distance")]
    for folder in (*folders, TESTS / "release-1-plugins" / "als"):
        # A copy, since setuptools builds in the source's folder.
        session.install(str(shutil.copytree(folder, Path(folder.name).resolve())))
    session.run("pfe", "conformance", "--scheme", "abdp", "--backend", "blst", "--backend", "mcl")
    session.run("pfe", "conformance", "--backend", "mcl", "--scheme", "tao", "--scheme", "sgp")
    session.run("pfe", "conformance", "--backend", "blst", "--scheme", "sgp")
    names = "test_example_plugins.py", "test_release_1_plugins.py"
    pytest(session, *(TESTS / "plugins" / name for name in names))


@nox.session
def tlock(session: nox.Session) -> None:
    """Timelock both ways with the real tlock-js, which npm installs and which runs offline."""
    needs(session, "node", "npm")
    install(session, *group("pytest"))
    folder = Path("tlock-js").resolve()
    shutil.copytree(TESTS / "tlock", folder, dirs_exist_ok=True)
    with session.chdir(folder):
        session.run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", external=True)
    session.env["PFE_TLOCK_JS"] = str(folder / "node_modules")
    pytest(session, TESTS / "tlock", "-n", "0", *session.posargs)


@nox.session
def docs(session: nox.Session) -> None:
    """Builds the manual into site/. A broken link fails it."""
    install(session, *group("docs"))
    session.run("mkdocs", "build", "--strict", "-f", ROOT / "mkdocs.yml")


@nox.session
def native(session: nox.Session) -> None:
    """The native code under valgrind, its fields, and its proofs."""
    needs(session, "valgrind")
    install(session, *group("native"))
    session.run("pytest", ROOT / "tests" / "native", "-q", *session.posargs)


@nox.session(reuse_venv=False)
def wheel(session: nox.Session) -> None:
    """A new user's install, with a compiler and without one."""
    readme = ROOT / "tests" / "run_examples.py", ROOT / "README.md"
    install(session)
    session.run("python", *readme, env={"PFE_BACKEND": "blst"})
    session.install(*PROJECT["project"]["optional-dependencies"]["demo"])
    session.run("pfe", "demo", "--backend", "blst")

    no_compiler = {"CC": "false", "CXX": "false"}
    session.install("--force-reinstall", "--no-deps", str(ROOT), env=no_compiler)
    output = session.run("python", *readme, silent=True)
    if "using the py_ecc backend" not in str(output) or "no C and C++ compiler" not in str(output):
        session.error(f"an install without a compiler did not say so:\n{output}")
