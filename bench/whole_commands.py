#!/usr/bin/env python3
"""Times whole commands by the wall clock, start-up included, and prints a Markdown table.

auto:   `--device auto` against the better of `cpu` and `gpu`, from 10^2 to 10^8 elements.
growth: time and peak memory on the CPU, at 10^7 elements and at ten times that.
"""

import argparse
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

COMMANDS = {
    "scan": "scan words.npy -o /dev/null",
    "histogram": "histogram floats.npy --bins 1024",
    "sort": "sort words.npy -o /dev/null",
    "argsort": "sort words.npy --indices -o /dev/null",
    "compress": "compress bytes.npy -o /dev/null",
    "decompress": "decompress bytes.upz -o /dev/null",
    "encode": "encode bytes.npy -o /dev/null",
    "decode": "decode bytes.ups -o -",
    "match": "match bytes.npy template.npy",
    "resize": "resize bytes.npy --size 999x999 -o -",
}
REPEATS = 15
# A device is not timed again once its runs have taken this many seconds.
ENOUGH = 3.0


def write_inputs(upsweep: str, n: int) -> None:
    random, side = np.random.default_rng(1), math.isqrt(n)
    np.save("words.npy", random.integers(0, 1 << 32, n, np.uint32))
    np.save("floats.npy", random.random(n, np.float32))
    picture = random.integers(0, 16, (side, side), np.uint8)
    np.save("bytes.npy", picture)
    np.save("template.npy", picture[: min(side // 2, 64), : min(side // 2, 64)])
    for command, name in (("compress", "bytes.upz"), ("encode", "bytes.ups")):
        subprocess.check_call([upsweep, "--device", "cpu", command, "bytes.npy", "-o", name])


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.check_call(command, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def best_times(upsweep: str, line: str, devices: list[str]) -> list[float]:
    """In ms. The devices take turns, so that a busy spell slows all alike."""
    times: dict[str, list[float]] = {device: [] for device in devices}
    for device in devices * REPEATS:
        if sum(times[device]) < ENOUGH * (0.3 if device == "gpu" else 1):
            times[device].append(seconds([upsweep, "--device", device, *line.split()]))
    return [1e3 * min(runs) for runs in times.values()]


def peak_mib(upsweep: str, line: str) -> float:
    # A child of this process would count its memory too.
    command = ["/usr/bin/time", "-f", "%M", upsweep, "--device", "cpu", *line.split()]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr) / 1024


def print_auto(upsweep: str, powers: list[int]) -> None:
    print("| command | n | auto ms | cpu ms | gpu ms | auto over the better |")
    print("|---|---|--:|--:|--:|--:|")
    for power in powers:
        write_inputs(upsweep, 10**power)
        for name, line in COMMANDS.items():
            auto, cpu, gpu = best_times(upsweep, line, ["auto", "cpu", "gpu"])
            cells = f"{auto:.1f} | {cpu:.1f} | {gpu:.0f} | {auto / min(cpu, gpu):.2f}"
            print(f"| {name} | 10^{power} | {cells} |", flush=True)


def print_growth(upsweep: str) -> None:
    found: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for n in (10**7, 10**8):
        write_inputs(upsweep, n)
        for name, line in COMMANDS.items():
            found[name] += [*best_times(upsweep, line, ["cpu"]), peak_mib(upsweep, line)]
    print("| command | ms | MiB | ten times the input: time | memory |\n|---|--:|--:|--:|--:|")
    for name, (ms, mib, more_ms, more_mib) in found.items():
        print(f"| {name} | {ms:.0f} | {mib:.0f} | {more_ms / ms:.1f}× | {more_mib / mib:.1f}× |")


def main() -> None:
    style = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=style)
    parser.add_argument("table", choices=["auto", "growth"])
    default = Path(__file__).resolve().parent.parent / "target" / "release" / "upsweep"
    parser.add_argument("--upsweep", type=Path, default=default, help="the command to measure")
    parser.add_argument("--powers", type=int, nargs="+", default=[2, 4, 6, 7, 8], help="of ten")
    args = parser.parse_args()
    upsweep = str(args.upsweep.resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_auto(upsweep, args.powers) if args.table == "auto" else print_growth(upsweep)


if __name__ == "__main__":
    main()
