#!/usr/bin/env python3
"""Sets the compression of numbers beside its peers, in ratio and speed.

cpu FILE.npy…: on one thread, through the Python package, beside pcodec, Blosc2 and zstd.
gpu:           the cases of `upsweep bench`, beside nvCOMP's ANS, Bitcomp and Cascaded.
Both print lines of JSON, which the other two read from standard input.
table:         Markdown, with each peer's ratio and speed.
plot FILE.png: ratio against speed, as geometric means over the arrays.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import compare

Line = dict[str, Any]
# A coder compresses, and then decompresses into the array that it is given.
Coder = tuple[Callable[[], bytes], Callable[[bytes, NDArray[Any]], object]]
REPEATS = 15


def coders(array: NDArray[Any]) -> Iterator[tuple[str, Coder]]:
    import blosc2
    import zstandard
    from pcodec import ChunkConfig, standalone

    import upsweep

    yield (
        "upsweep",
        (
            lambda: upsweep.compress(array, device="cpu"),
            lambda file, out: upsweep.decompress(file, out=out, device="cpu"),
        ),
    )
    # The peers do not know bfloat16, and take its bits.
    known = np.dtype(np.uint16) if array.dtype.name == "bfloat16" else array.dtype
    flat, config = array.ravel().view(known), ChunkConfig(enable_8_bit=True)
    yield (
        "pcodec",
        (
            lambda: standalone.simple_compress(flat, config),
            lambda file, out: standalone.simple_decompress_into(file, out.ravel().view(known)),
        ),
    )

    def blosc(shuffle: Any) -> bytes:
        filters = {"filters": [shuffle], "filters_meta": [0], "typesize": flat.itemsize}
        return bytes(
            blosc2.compress2(flat, codec=blosc2.Codec.ZSTD, clevel=5, nthreads=1, **filters)
        )

    better = min(blosc2.Filter.SHUFFLE, blosc2.Filter.BITSHUFFLE, key=lambda it: len(blosc(it)))
    yield (
        "Blosc2",
        (
            lambda: blosc(better),
            lambda file, out: blosc2.decompress2(file, dst=out.view(known), nthreads=1),
        ),
    )
    encoder, decoder = zstandard.ZstdCompressor(3), zstandard.ZstdDecompressor()
    yield (
        "zstd 3",
        (
            lambda: encoder.compress(flat.data),
            lambda file, out: decoder.stream_reader(file).readinto(out.view(np.uint8).data),
        ),
    )


def seconds(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def on_cpu(path: Path) -> Iterator[Line]:
    array = np.ascontiguousarray(np.load(path))
    if array.dtype == "V2":  # This is how NumPy saves bfloat16.
        import ml_dtypes

        array = array.view(ml_dtypes.bfloat16)
    out, found = np.empty_like(array), dict(coders(array))
    files = {who: encode() for who, (encode, _) in found.items()}
    best = {who: [np.inf, np.inf] for who in found}
    # The coders take turns, so that a busy moment of the machine slows them all.
    for _ in range(REPEATS):
        for who, (encode, decode) in found.items():
            out.view(np.uint8).fill(1)
            times = seconds(encode), seconds(decode, files[who], out)
            best[who] = list(map(min, best[who], times))
            if out.tobytes() != array.tobytes():
                raise SystemExit(f"{who} did not give {path} back")
    for who, times_of in best.items():
        rates = [array.nbytes / each / 1e9 for each in times_of]
        ratio = array.nbytes / len(files[who])
        yield {"on": "CPU", "array": path.stem, "who": who, "ratio": ratio, "rates": rates}


def on_gpu(upsweep: str, dtype: str) -> Iterator[Line]:
    cases = [f"compress-{dtype}", f"decompress-{dtype}"]
    with tempfile.NamedTemporaryFile() as file:
        ours = [upsweep, "--device", "gpu", "bench", "--json", "--size", "28", *cases]
        commands = [[*ours, "--save-frame", file.name], [compare.nvcomp(), dtype, file.name]]
        text = "".join(subprocess.check_output(command, text=True) for command in commands)
    lines = [json.loads(line) for line in text.splitlines()]
    for who in dict.fromkeys(line["who"] for line in lines):
        own = [[it for it in lines if (it["who"], it["case"]) == (who, case)] for case in cases]
        # A peer gets its best chunk size for each figure.
        ratio = max(line["n"] / line["compressed_bytes"] for line in own[0])
        rates = [max(line["n"] / line["ms"] / 1e6 for line in way) for way in own]
        yield {"on": "GPU", "array": dtype, "who": who, "ratio": ratio, "rates": rates}


def means(lines: list[Line]) -> Iterator[Line]:
    for on, who in dict.fromkeys((line["on"], line["who"]) for line in lines):
        own = [[it["ratio"], *it["rates"]] for it in lines if (it["on"], it["who"]) == (on, who)]
        ratio, *rates = map(statistics.geometric_mean, zip(*own, strict=True))
        yield {"on": on, "array": "geometric mean", "who": who, "ratio": ratio, "rates": rates}


def print_table(lines: list[Line]) -> None:
    lines = [*lines, *means(lines)]
    names = list(dict.fromkeys(line["who"] for line in lines))
    print("| ratio; GB/s in and out |", " | ".join(names), "|\n|---|" + "--:|" * len(names))
    for array in dict.fromkeys(line["array"] for line in lines):
        own = [line for line in lines if line["array"] == array]
        cells = ["{:.2f}; {:.3g}, {:.3g}".format(line["ratio"], *line["rates"]) for line in own]
        print(f"| {array} |", " | ".join(cells), "|")


def plot(lines: list[Line], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    titles = {"CPU": "Real arrays, on one CPU core", "GPU": "The benchmark's u16 and f32, on a GPU"}
    for axes, (on, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for colour, line in enumerate(line for line in means(lines) if line["on"] == on):
            style = {"color": f"C{colour}", "label": line["who"]}
            axes.plot(line["rates"], [line["ratio"]] * 2, **style)
            for rate, marker in zip(line["rates"], "os", strict=True):
                axes.plot(rate, line["ratio"], marker, color=style["color"])
        axes.set(title=title, xlim=0, xlabel="GB/s: ● compress, ■ decompress", ylabel="ratio")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    style = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=style)
    parser.add_argument("job", choices=["cpu", "gpu", "table", "plot"])
    parser.add_argument("files", nargs="*", type=Path)
    default = compare.HERE.parent / "target" / "release" / "upsweep"
    parser.add_argument("--upsweep", default=str(default), help="the command to measure")
    args = parser.parse_args()
    if args.job == "table":
        print_table(list(map(json.loads, sys.stdin)))
    elif args.job == "plot":
        plot(list(map(json.loads, sys.stdin)), args.files[0])
    elif args.job == "cpu":
        os.environ["RAYON_NUM_THREADS"] = "1"
        for path in args.files:
            print(*map(json.dumps, on_cpu(path)), sep="\n", flush=True)
    else:
        for dtype in ["u16", "f32"]:
            print(*map(json.dumps, on_gpu(args.upsweep, dtype)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
