name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  nox:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        session: [lint, types, blst, py_ecc, portable, tests, lowest, sanitize, plugins, docs, native, wheel, tlock, web, clang, macos, old_gcc, newest, free_threaded]
        include:
          - { session: tests, python: "3.12" } # where coverage costs next to nothing
          - { session: newest, python: "3.15" }
          - { session: free_threaded, python: "3.14t" }
          - { session: web, browser: google-chrome }
          - { session: native, packages: valgrind }
          - { session: old_gcc, packages: g++-9 }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python || '3.11' }}
      - if: matrix.packages
        run: sudo apt-get update && sudo apt-get install -y ${{ matrix.packages }}
      - run: pip install "nox[uv]" && nox -s ${{ matrix.session }}
        env:
          PFE_BROWSER: ${{ matrix.browser }}

  debian:
    runs-on: ubuntu-24.04
    container: debian:12 # for its Wine, and since Ubuntu's main archive has nothing for arm64
    strategy:
      fail-fast: false
      matrix:
        include:
          - { session: arm, packages: g++-aarch64-linux-gnu qemu-user }
          - { session: windows, packages: wine, conda: true }
          - { session: workflow, conda: true }
    steps:
      - run: apt-get update && apt-get install -y bzip2 curl git python3-venv ${{ matrix.packages }}
      - uses: actions/checkout@v4
      - if: matrix.conda
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: -c conda-forge actionlint shellcheck
          init-shell: none
          generate-run-shell: false
      - if: matrix.conda
        run: echo "$MAMBA_ROOT_PREFIX/envs/tools/bin" >> "$GITHUB_PATH"
      - run: python3 -m venv .venv && .venv/bin/pip install nox && .venv/bin/nox -s ${{ matrix.session }}

  cuda:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04 # Ubuntu's own nvcc is too old for sm_120
    steps:
      - run: apt-get update && apt-get install -y git python3-venv
      - uses: actions/checkout@v4
      - run: python3 -m venv .venv && .venv/bin/pip install nox && .venv/bin/nox -s cuda

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install cibuildwheel && cibuildwheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/
