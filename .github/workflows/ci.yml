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
        session: [lint, types, blst, py_ecc, portable, tests, lowest, sanitize, plugins, docs, native, wheel, tlock, web, clang, arm, newest, free_threaded]
        include:
          - { session: tests, python: "3.12" } # where coverage costs next to nothing
          - { session: newest, python: "3.15" }
          - { session: free_threaded, python: "3.14t" }
          - { session: web, browser: google-chrome }
          - { session: native, packages: valgrind }
          - { session: arm, packages: g++-aarch64-linux-gnu qemu-user }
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

  cuda:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04 # Ubuntu's own nvcc is too old for sm_120
    steps:
      - run: apt-get update && apt-get install -y git python3-venv
      - uses: actions/checkout@v4
      - run: python3 -m venv .venv && .venv/bin/pip install nox && .venv/bin/nox -s cuda

  wheels:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/
