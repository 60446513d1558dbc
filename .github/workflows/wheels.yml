name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The module uses Python's stable ABI, so one wheel serves 3.11 and every later version.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - name: Train, score and report with the wheel
        run: |
          python -m pip install dist/*.whl
          mmfq train paper --set train.episodes=2 --out runs/check
          mmfq evaluate runs/check paper --episodes 2
          mmfq sweep sweeps/covertness.toml --quick --set episode.slots=50 --out results/check
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
