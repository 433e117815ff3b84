name: tests

on: [push, pull_request]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

jobs:
  # Linux has lavapipe, macOS Metal, and Windows WARP under Direct3D 12.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        wgpu: [wgpu-30, wgpu-31]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y mesa-vulkan-drivers
      - run: cargo test --locked --features ${{ matrix.wgpu }}
      - if: matrix.wgpu == 'wgpu-30'
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: matrix.wgpu == 'wgpu-30'
        run: python -m pip install --upgrade pip && pip install --group test . && pytest
