#!/usr/bin/env python3
"""Runs `upsweep bench` beside its peer, and prints one Markdown table.

gpu: against CUB, which needs nvcc and an NVIDIA card.
cpu: on two threads, against NumPy.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CPU_LOG2 = 24

# A case and its n.
Key = tuple[str, int]
Lines = dict[Key, dict[str, Any]]


def json_lines(command: list[str], **environment: str) -> Lines:
    text = subprocess.check_output(command, text=True, env=os.environ | environment)
    return {(line["case"], line["n"]): line for line in map(json.loads, text.splitlines())}


def against_cub(upsweep: str) -> tuple[Lines, dict[Key, float]]:
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder) / "cub")
        subprocess.check_call(["nvcc", "-O3", "-arch=native", "-o", program, HERE / "cub.cu"])
        peer = {key: line["ms"] for key, line in json_lines([program]).items()}
    return json_lines([upsweep, "--device", "gpu", "bench", "--json"]), peer


def against_numpy(upsweep: str) -> tuple[Lines, dict[Key, float]]:
    import numpy_peer  # Only this half needs NumPy.

    peer = {(case, 1 << CPU_LOG2): ms for case, ms in numpy_peer.measure(1 << CPU_LOG2)}
    command = [upsweep, "--device", "cpu", "bench", "--json", "--size", str(CPU_LOG2)]
    return json_lines(command, RAYON_NUM_THREADS="2"), peer


def print_table(ours: Lines, peer: dict[Key, float], peer_name: str) -> None:
    print(next(iter(ours.values()))["device"], end="\n\n")
    print(f"| case | n | ms | GB/s in | scratch | {peer_name} ms | speed against {peer_name} |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for (case, n), line in ours.items():
        ms, theirs = line["ms"], peer.get((case, n))
        input_bytes = 4 * n * (2 if case in ("sort-pairs-u32", "argsort-u32") else 1)
        scratch = f"{line['scratch_bytes'] / input_bytes:.2%}" if "scratch_bytes" in line else ""
        versus = f"{theirs:.3f} | {theirs / ms:.2f}×" if theirs else " | "
        rate = 4 * n / ms / 1e6
        print(f"| {case} | 2^{n.bit_length() - 1} | {ms:.3f} | {rate:.0f} | {scratch} | {versus} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["gpu", "cpu"])
    default = HERE.parent / "target" / "release" / "upsweep"
    parser.add_argument("--upsweep", default=str(default), help="the command to measure")
    args = parser.parse_args()
    if args.device == "gpu":
        print_table(*against_cub(args.upsweep), "CUB")
    else:
        print_table(*against_numpy(args.upsweep), "NumPy")


if __name__ == "__main__":
    main()
