name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[test]"
      - run: python -m pytest --slow

  # Linting, types, the manual, live R, and the oldest and newest dependencies.
  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  # conda-forge has no IRon, so the job above leaves its cases out. This one takes whichever version
  # CRAN has, so that it fails if a new IRon answers otherwise than the one that made the fixtures.
  cran:
    runs-on: ubuntu-latest
    env:
      # In this mode, rpy2 loads R when it starts, and needs no compiler.
      RPY2_CFFI_MODE: ABI
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          packages: cran::IRon, cran::jsonlite
          dependencies: '"hard"'
      # The replay only lists the cases of an absent package, so a missing IRon must fail here.
      - run: Rscript -e 'library(IRon); packageVersion("IRon")'
      - run: python -m pip install ".[conformance]"
      - name: Replay the fixtures on R
        run: LD_LIBRARY_PATH="$(R RHOME)/lib:${LD_LIBRARY_PATH:-}" python -m conformance check
      - name: Replay the fixtures on iron_py
        run: python -m pytest tests/test_conformance.py
