"""`nox` runs the quick checks, `nox -t all` all, and `nox -s NAME -- ARGS` one."""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

ROOT = Path(__file__).parent
TESTS = ROOT / "tests"
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
KNOWN_ANSWERS = (
    *("-p", "pfe_conformance.options", "--pyargs", "pfe_conformance"),
    "-k=test_known_answers or test_2_encodings",
)
CLANG = {"CC": "clang", "CXX": "clang++"}
NATIVE_BACKENDS = "--backend=blst", "--backend=portable"
UNITY = "-Ccmake.define.CMAKE_UNITY_BUILD=ON"  # one file for each backend takes half the time
WITHOUT_PYMCL = 3, 13  # from this Python on; coincurve ends one later
BUILDING = *PROJECT["build-system"]["requires"], "cmake", "ninja"
MACH_O_FOR_ARM = bytes.fromhex("cffaedfe0c000001")
UNDER_WINE = (
    *("windows", "backends/test_lane_kernels.py", "backends/test_subgroup_sums.py"),
    *("storage/test_format_1.py", "storage/test_release_2.py", "storage/test_release_3.py"),
    "storage/test_release_3_plugins.py",
)
BUILDS = ROOT / ".nox" / "builds"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.download_python = "never"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["usual"]

# In each list the longest comes first, so that they end together.
QUICK = "quick_tests", "quick_conformance", "types", "lint"
OF_PYTHON = (
    *("tests", "lowest", "py_ecc", "newest", "free_threaded", "plugins", "blst", "wheel"),
    *("web", "portable", "types", "tlock", "docs", "lint", "workflow"),
)
# These sessions build the native code again. Each has the paths that it checks, beside `backends`.
OF_NATIVE_CODE = {
    "cuda": ("tests/gpu", "tests/test_shared_kernels.py", "pfe_framework/_core/groups"),
    "windows": (
        *("pfe_framework", "schemes", "conformance", "README.md", "tests/conftest.py"),
        *("tests/wine.py", "tests/windows", "tests/run_examples.py", "tests/storage"),
        *("tests/format-1", "tests/release-2", "tests/release-3", "tests/backends"),
        *("tests/lanes.py", "pyproject.toml", "docs/command-line.md"),
    ),
    "sanitize": ("tests/backends", "tests/test_shared_kernels.py", "tests/lanes.py"),
    "native": ("tests/native", "tests/lanes.py"),
    "arm": ("tests/arm.py",),
    "clang": ("tests/backends", "tests/lanes.py"),
    "macos": ("pyproject.toml",),
    "old_gcc": ("conformance/pfe_conformance/known_answers.json",),
}
PASSED = ROOT / ".ci" / "passed.json"
"""For each of those, the digest of its paths when it last passed."""

# Otherwise each of hundreds of processes would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# And each would start threads for NumPy and scikit-learn, which spin while they wait.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


def group(name: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, name)


def shared_objects() -> dict[str, str]:
    """With these variables and ccache, the builds in BUILDS compile each file only once."""
    env = {"CFLAGS": "-g1", "CXXFLAGS": "-g1"}  # line numbers for valgrind; a wheel is stripped
    env |= {"CC": os.environ.get("CC", "cc"), "CXX": os.environ.get("CXX", "c++")}
    if shutil.which("ccache"):
        env |= {f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("C", "CXX")}
        env |= {"CCACHE_DIR": str(ROOT / ".nox" / "ccache"), "CCACHE_BASEDIR": str(ROOT)}
        env["CCACHE_NOHASHDIR"] = "1"
    return env


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder.resolve()


def enter_empty_folder(session: nox.Session) -> Path:
    session.chdir(folder := emptied(Path(session.create_tmp())))
    return folder


@functools.cache
def built_wheel() -> str:
    """Made once a run, so that all sessions share one new wheel."""
    if given := os.environ.get("PFE_TEST_WHEEL"):
        return given
    folder = emptied(ROOT / ".nox" / "dist")
    options = "-q", "--no-deps", "-w", folder, f"-Cbuild-dir={emptied(BUILDS / 'wheel')}"
    command = sys.executable, "-m", "pip", "wheel", *options, ROOT
    subprocess.run(command, env=os.environ | shared_objects(), check=True)
    (built,) = folder.glob("*.whl")
    return str(built)


def install(session: nox.Session, *others: str) -> None:
    """Installs the wheel, and leaves the checkout, whose sources would shadow it."""
    if not os.environ.get("PFE_TEST_INSTALLED"):  # as it is by cibuildwheel
        built = built_wheel()
        session.install(built, *others)
        session.install("--force-reinstall", "--no-deps", built)
    enter_empty_folder(session)


def install_own_build(session: nox.Session, env: dict[str, str]) -> None:
    """As `install`, with pytest, for a session that has its own compiler or options."""
    session.install(*group("pytest"), *PROJECT["project"]["dependencies"])
    session.install("--force-reinstall", "--no-deps", UNITY, str(ROOT), env=env)
    enter_empty_folder(session)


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


def digest_for(name: str) -> str:
    """Returns a digest of all that one of the native sessions checks, and of how it does so."""
    state = hashlib.sha256()
    for top in ("noxfile.py", "backends", *OF_NATIVE_CODE[name]):
        for path in sorted([ROOT / top, *(ROOT / top).rglob("*")]):
            is_named = path == ROOT / top
            if path.is_file() and (is_named or path.suffix not in (".pyc", ".so", ".md")):
                state.update(f"{path.relative_to(ROOT).as_posix()}\0".encode())
                state.update(hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()


def run_side_by_side(session: nox.Session, names: Sequence[str]) -> None:
    """Runs sessions two at a time, on one wheel, and records the native ones that pass."""
    digests = {name: digest_for(name) for name in names if name in OF_NATIVE_CODE}
    half = (os.cpu_count() or 1) // 2
    wheel = built_wheel()

    def result(name: str) -> str:
        env = os.environ | {"PFE_TEST_WHEEL": wheel}
        if name not in ("tests", "quick_tests"):  # which would otherwise end last, on one core
            env["PYTEST_XDIST_AUTO_NUM_WORKERS"] = str(half if half > 1 else 0)  # 0 is no workers
        report, start = Path(session.cache_dir, f"{name}.json"), time.monotonic()
        command = [sys.executable, "-m", "nox", "-s", name, "--report", report]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=ROOT, env=env, check=False, **output)
        print(f"{done.stdout}{name} took {time.monotonic() - start:.0f} s\n", flush=True)
        if done.returncode:
            return "failed"
        return json.loads(report.read_text())["sessions"][0]["result"]

    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(names, pool.map(result, names), strict=True))
    if passed := {name: digest for name, digest in digests.items() if results[name] == "success"}:
        PASSED.write_text(json.dumps(json.loads(PASSED.read_text()) | passed, indent=2) + "\n")
    if skipped := [name for name in names if results[name] == "skipped"]:
        session.warn(f"these were NOT RUN, for want of a program: {', '.join(skipped)}")
    if failed := [name for name in names if results[name] == "failed"]:
        session.error(f"these failed: {', '.join(failed)}")


@nox.session(venv_backend="none")
def usual(session: nox.Session) -> None:
    """The quick checks. With PFE_THOROUGH, all but the native ones whose code has not changed."""
    if not os.environ.get("PFE_THOROUGH"):
        run_side_by_side(session, QUICK)
        session.log("These were the quick checks. nox -t all runs the others too.")
        return
    passed = json.loads(PASSED.read_text())
    changed = [name for name in OF_NATIVE_CODE if passed.get(name) != digest_for(name)]
    if unchanged := [name for name in OF_NATIVE_CODE if name not in changed]:
        session.warn(f"NOT RUN, since they have passed on this very code: {', '.join(unchanged)}")
    run_side_by_side(session, [*changed, *OF_PYTHON])


@nox.session(venv_backend="none", tags=["all"])
def everything(session: nox.Session) -> None:
    """All checks but fuzz."""
    run_side_by_side(session, [*OF_NATIVE_CODE, *OF_PYTHON])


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


@nox.session(venv_backend="none")
def workflow(session: nox.Session) -> None:
    """actionlint, on the workflow for GitHub."""
    needs(session, "actionlint")
    session.run("actionlint", *(ROOT / ".github" / "workflows").glob("*.yml"))


@nox.session
def types(session: nox.Session) -> None:
    """mypy, strict, on the source."""
    session.install(*group("types"), *PROJECT["project"]["dependencies"])
    session.run("mypy")
    windows = ROOT / "pfe_framework" / "_core" / "storage" / "windows.py"
    session.run("mypy", "--platform=win32", "--follow-imports=silent", windows)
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
def quick_conformance(session: nox.Session) -> None:
    """Conformance on each CPU backend: for every scheme on the native ones, and one on py_ecc."""
    install(session, *group("pytest"), *PROJECT["project"]["optional-dependencies"]["ecies"])
    conformance(session, "blst", "portable")
    session.run("pfe", "conformance", "--backend=py_ecc", "--scheme=opt")


@nox.session
def portable(session: nox.Session) -> None:
    """Conformance on portable, and both native backends' known answers on the narrower paths."""
    install(session, *group("pytest"))
    conformance(session, "portable")
    for lanes in ("avx2", "none"):  # with none, BN254 too runs the GPU's kernels
        session.env["PFE_LANES"] = lanes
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
    folder = enter_empty_folder(session)
    options = shared_objects() | {"PFE_CUDA": "1"}
    if not has_gpu:
        options["PFE_CUDA_ARCHITECTURES"] = "90;120-virtual"
        options["CUDAFLAGS"] = f"--keep --keep-dir={shlex.quote(str(emptied(folder / 'kept')))}"
    build = "python", "-m", "pip", "install", "-v", "--force-reinstall", "--no-deps", ROOT
    log = session.run(*build, f"-Cbuild-dir={emptied(BUILDS / 'cuda')}", env=options, silent=True)
    if not has_gpu:
        session.warn("There is no GPU, so the CUDA backend runs on the stand-in.")
        (folder / "build.log").write_text(str(log))
        session.run("python", TESTS / "gpu" / "budget.py", "build.log")
        use_stand_in(session, folder)
        session.run("python", TESTS / "gpu" / "counts.py")
    conformance(session, "cuda")
    pytest(session, TESTS / "test_shared_kernels.py", "-k", "cuda")
    if not has_gpu:  # CUDA and AddressSanitizer cannot share a process
        preload_sanitizers(session)
    alone = ["-n", "0"] if has_gpu else []  # one test reads how much of the GPU is in use
    pytest(session, TESTS / "gpu", *alone)


def use_stand_in(session: nox.Session, folder: Path) -> None:
    """Puts it in the CUDA runtime's place, for sm_90.

    Before that, its sm_120 must give the known answers.
    """
    out, tools = folder / "stand-in", {"PYTHONPATH": str(TESTS / "gpu")}
    session.run("python", "-m", "ptx.build", BUILDS / "cuda", "kept", out, env=tools)
    pytest(session, TESTS / "test_shared_kernels.py", "-k", "without_a_device")
    (installed,) = Path(session.virtualenv.location).glob("lib/*/*/pfe_backends/native")
    shutil.copy(out / "libpfe_cuda.so", installed)
    session.env["LD_LIBRARY_PATH"] = str(out / "sm_120")
    pytest(session, *KNOWN_ANSWERS, "--backend=cuda")
    session.env["LD_LIBRARY_PATH"] = session.env["PFE_STAND_IN"] = str(out / "sm_90")


@nox.session
def quick_tests(session: nox.Session) -> None:
    """The project's tests, but for those that are marked slow."""
    install(session, *group("test"))
    if sys.version_info[:2] > WITHOUT_PYMCL:
        session.env["PFE_ECIES_ARITHMETIC"] = "python"
    pytest(session, TESTS, "-m", "not native and not slow", *session.posargs)


@nox.session(python=os.environ.get("PFE_COVERAGE_PYTHON"))
def tests(session: nox.Session) -> None:
    """The project's tests and the manual's examples, which must cover the core and the schemes."""
    install(session, *group("test"))
    cover = ["--cov", f"--cov-config={ROOT / 'pyproject.toml'}"]
    minor = "import sys; print(sys.version_info.minor)"
    version = 3, int(str(session.run("python", "-c", minor, silent=True, log=False)))
    if version >= (3, 12):
        session.env["COVERAGE_CORE"] = "sysmon"  # which, unlike tracing, costs next to nothing
    if version >= WITHOUT_PYMCL:
        session.warn("Some libraries have no build for this Python, so some lines will not run.")
        cover.append("--cov-fail-under=0")
    if version > WITHOUT_PYMCL:
        session.env["PFE_ECIES_ARITHMETIC"] = "python"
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
    folders = "api", "inputs", "bench", "storage", "functional", "plugins", "schemes", "tables"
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
        # The oldest Typer loses the help of arguments under today's Click.
        "-k=not both_ways_with_eciespy and not pipeline_drops_may_hold_anything "
        "and not help_for_all_its_parameters",
        *session.posargs,
    )


def check_another_python(session: nox.Session) -> None:
    """The known answers, and what leans on the interpreter: threads, processes, files, names."""
    install(session, *group("pytest"), "bcrypt", "pynacl")  # pycryptodome would be compiled
    session.env["PFE_ECIES_ARITHMETIC"] = "python"  # coincurve has no build for these Pythons
    pytest(session, *KNOWN_ANSWERS, *NATIVE_BACKENDS)
    names = (
        *("groups/test_concurrency", "api/test_storage"),
        *("groups/test_once", "cli/test_information", "storage/test_format_1"),
        *("storage/test_release_2", "owners/test_owners_rules", "test_free_threading"),
        "test_public_api",
    )
    pytest(session, *(TESTS / f"{name}.py" for name in names), "-k=not grow_memory and not demo")
    session.run("python", TESTS / "run_examples.py", ROOT / "README.md")


@nox.session(python="3.15")
def newest(session: nox.Session) -> None:
    """A short run on the newest Python."""
    check_another_python(session)


@nox.session(python="3.14t")
def free_threaded(session: nox.Session) -> None:
    """A short run on a Python without the global interpreter lock."""
    session.run("python", "-c", "import sys; sys.exit(sys._is_gil_enabled())")
    check_another_python(session)


@nox.session
def sanitize(session: nox.Session) -> None:
    """The native code, and the GPU's on the checking engine, under AddressSanitizer and UBSan."""
    install_own_build(session, {"PFE_SANITIZE": "1", "PFE_CHECKING": "1"})
    preload_sanitizers(session)
    pytest(session, *KNOWN_ANSWERS, "--backend=checking")
    names = ["backends/test_blst_kernels", "backends/test_lane_kernels", "test_shared_kernels"]
    names += ["backends/test_subgroup_sums", "functional/test_properties"]
    # The sanitizers slow the lanes twentyfold, and these lengths are boundaries only without lanes.
    fewer = "-k=not (test_one_product and (256 or 530) and not none)"
    pytest(session, *(TESTS / f"{name}.py" for name in names), fewer)


@nox.session
def clang(session: nox.Session) -> None:
    """Builds both native backends with clang, and checks their kernels and the known answers."""
    needs(session, "clang", "clang++")
    install_own_build(session, CLANG)
    pytest(session, *KNOWN_ANSWERS, *NATIVE_BACKENDS)
    pytest(session, TESTS / "backends" / "test_lane_kernels.py")


@nox.session(venv_backend="virtualenv")
def arm(session: nox.Session) -> None:
    """Cross-compiles both native backends for 64-bit Arm, and runs the known answers in qemu."""
    compilers = {"CC": "aarch64-linux-gnu-gcc", "CXX": "aarch64-linux-gnu-g++"}
    needs(session, *compilers.values(), "qemu-aarch64", "apt-get")
    root = enter_empty_folder(session)
    session.run("python", TESTS / "arm.py", root, "pytest", *PROJECT["project"]["dependencies"])
    cross = (
        "-Ccmake.define.CMAKE_SYSTEM_NAME=Linux",
        "-Ccmake.define.CMAKE_SYSTEM_PROCESSOR=aarch64",
    )
    target = "--no-deps", "--upgrade", f"--target={root / 'site'}"
    session.install(*target, *cross, UNITY, str(ROOT), env=compilers)
    python = "qemu-aarch64", "-L", root, root / "usr" / "bin" / "python3"
    tests = "-m", "pytest", "-q", "-c", os.devnull, *KNOWN_ANSWERS, *NATIVE_BACKENDS
    session.run(*python, *tests, external=True, env={"PYTHONPATH": str(root / "site")})


@nox.session
def old_gcc(session: nox.Session) -> None:
    """Builds both native backends with the oldest GCC that we name, and runs the known answers."""
    needs(session, "gcc-9", "g++-9")
    install_own_build(session, {"CC": "gcc-9", "CXX": "g++-9"})
    pytest(session, *KNOWN_ANSWERS, *NATIVE_BACKENDS)


def cross_compile(session: nox.Session, target: str) -> Path:
    """Builds a wheel for another system, in the current folder.

    The build is not isolated, since zig compiles its libraries again wherever it is installed.
    """
    overrides = PROJECT["tool"]["scikit-build"]["overrides"]
    zig = [name for one in overrides for name in one.get("build", {}).get("requires", ())]
    session.install(*BUILDING, *zig)
    options = "-q", "--no-deps", "--no-build-isolation", UNITY
    session.run("python", "-m", "pip", "wheel", *options, ROOT, env={"PFE_TARGET": target})
    (built,) = Path.cwd().glob("*.whl")
    return built


@nox.session(venv_backend="virtualenv")
def macos(session: nox.Session) -> None:
    """Compiles and links both native backends for macOS on Arm. Nothing here can run them."""
    enter_empty_folder(session)
    with zipfile.ZipFile(cross_compile(session, "macos-arm64")) as wheel:
        for name in ("blst", "portable"):
            if not wheel.read(f"pfe_backends/native/libpfe_{name}.so").startswith(MACH_O_FOR_ARM):
                session.error(f"the library of {name} is not one for macOS on Arm")


@nox.session(venv_backend="virtualenv")
def windows(session: nox.Session) -> None:
    """Cross-compiles a wheel for Windows, and tests it under Wine."""
    needs(session, "wine", "micromamba")
    folder = enter_empty_folder(session)
    built = cross_compile(session, "windows-x64")
    helper, root = ("python", TESTS / "wine.py"), folder / "python"
    session.run(*helper, "prepare", root, f"{built}[ecies]", *group("pytest"), *BUILDING)
    python = functools.partial(session.run, root / "run", external=True)
    for lanes in ("", "avx2", "none"):
        python("-m", "pytest", "-q", *KNOWN_ANSWERS, *NATIVE_BACKENDS, env={"PFE_LANES": lanes})
    python("-m", "pytest", "-q", *(TESTS / name for name in UNDER_WINE), *session.posargs)
    session.run(*helper, "shell", root, ROOT / "docs" / "command-line.md")

    # An install from the source must succeed where there is no compiler, not even zig's.
    shutil.rmtree(root / "Lib" / "site-packages" / "pfe_backends")  # or its libraries would stay
    options = "-q", "--no-build-isolation", "--force-reinstall", "--no-deps"
    python("-m", "pip", "install", *options, ROOT)
    output = python("-m", "pfe_framework", "backends", silent=True)
    if "win_amd64" not in str(output):
        session.error(f"an install without the native backends did not say what to do:\n{output}")
    session.env["PFE_BACKEND"] = "py_ecc"
    python("-m", "pytest", "-q", TESTS / "windows" / "test_windows_readme.py")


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
    """The manual's plugins installed into a clean environment."""
    if sys.version_info >= WITHOUT_PYMCL:
        lacks(session, "pymcl, which has no build for this Python")
    install(session, *group("pytest"))
    folders = [
        ROOT / "docs" / "plugins" / name for name in ("abdp", "dot", "fame", "mcl", "distance")
    ]
    for folder in folders:
        # A copy, since setuptools builds in the source's folder.
        session.install(str(shutil.copytree(folder, Path(folder.name).resolve())))
    session.run("pfe", "conformance", "--scheme", "abdp", "--backend", "blst", "--backend", "mcl")
    backends = (f"--backend={name}" for name in ("blst", "portable", "mcl", "exponents"))
    session.run("pfe", "conformance", "--scheme=dot", "--scheme=fame", *backends)
    session.run("pfe", "conformance", "--backend", "mcl", "--scheme", "tao", "--scheme", "sgp")
    session.run("pfe", "conformance", "--backend", "blst", "--scheme", "sgp")
    pytest(session, TESTS / "plugins" / "test_example_plugins.py")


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
def web(session: nox.Session) -> None:
    """The survey's page: tsc, its linter, and its tests in a browser that has no network."""
    browser = os.environ.get("PFE_BROWSER", "chromium")
    needs(session, "node", "npm", browser)
    install(session, *group("web"), *PROJECT["project"]["optional-dependencies"]["ecies"])
    folder = Path("web").resolve()
    shutil.copytree(ROOT / "web", folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    with session.chdir(folder):
        session.run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", external=True)
        session.run("npm", "run", "check", external=True)
    session.env.update(PFE_WEB=str(folder), PFE_BROWSER=browser)
    pytest(session, TESTS / "web", "-n", "0", *session.posargs)


@nox.session
def docs(session: nox.Session) -> None:
    """Builds the manual into site/. A broken link fails it."""
    install(session, *group("docs"))
    session.run("mkdocs", "build", "--strict", "-f", ROOT / "mkdocs.yml")


@nox.session
def native(session: nox.Session) -> None:
    """The native code under valgrind, its fields, and its proofs."""
    needs(session, "valgrind")
    # The machine's own CMake built the wheel, and another would word its commands differently.
    install(session, *group("pytest"), *(n for n in ("cmake", "ninja") if not shutil.which(n)))
    env = shared_objects() | {"PFE_TEST_BUILD": str(emptied(BUILDS / "native"))}
    session.run("pytest", TESTS / "native", "-q", *session.posargs, env=env)


@nox.session(reuse_venv=False, venv_backend="virtualenv")
def wheel(session: nox.Session) -> None:
    """A new user's install, with a compiler and without one."""
    readme = ROOT / "tests" / "run_examples.py", ROOT / "README.md"
    session.env["PIP_COMPILE"] = "false"
    install(session)
    session.run("python", *readme, env={"PFE_BACKEND": "blst"})
    session.install(*PROJECT["project"]["optional-dependencies"]["demo"])
    session.run("pfe", "demo", "--backend", "blst")

    no_compiler = {"CC": "false", "CXX": "false"}
    session.install("--force-reinstall", "--no-deps", str(ROOT), env=no_compiler)
    session.chdir(emptied(Path("again")))  # the README's commands replace no key
    output = session.run("pfe", "demo", silent=True, success_codes=[1])
    if "PFE_BACKEND=py_ecc" not in str(output) or "no C and C++ compiler" not in str(output):
        session.error(f"an install without a compiler did not say so:\n{output}")
    session.run("python", *readme, env={"PFE_BACKEND": "py_ecc"})
