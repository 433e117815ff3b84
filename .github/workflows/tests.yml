name: tests

on: [push, pull_request]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  # Without a desktop, Mesa's device selection layer only prints errors.
  NODEVICE_SELECT: 1

jobs:
  # No runner has a real GPU. Linux gets lavapipe, macOS has a virtual one under Metal, and Windows has WARP under
  # Direct3D 12. The tests ask each for its features and lanes, and give it the shorter set of repeats.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        wgpu: [wgpu-30, wgpu-31]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y mesa-vulkan-drivers
      # Its report says what the adapter is, which a failure below does not.
      - run: cargo run --locked --features ${{ matrix.wgpu }},upsweep-gpu/testing -- --device gpu check
      - run: cargo test --locked --no-fail-fast --features ${{ matrix.wgpu }}
      - if: matrix.wgpu == 'wgpu-30'
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: matrix.wgpu == 'wgpu-30'
        run: python -m pip install --upgrade pip && pip install --group test . && pytest
