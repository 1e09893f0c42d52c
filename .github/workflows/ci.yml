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
        session: [lint, types, blst, py_ecc, portable, cuda, tests, lowest, sanitize, plugins, docs, native, wheel]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: matrix.session == 'native'
        run: sudo apt-get update && sudo apt-get install -y valgrind
      - if: matrix.session == 'cuda'
        run: sudo apt-get update && sudo apt-get install -y nvidia-cuda-toolkit
      - run: pip install nox && nox -s ${{ matrix.session }}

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
