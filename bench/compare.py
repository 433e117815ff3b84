#!/usr/bin/env python3
"""Runs `upsweep bench` beside a peer, and prints one Markdown table.

gpu:     against CUB, which needs nvcc and an NVIDIA card.
in-pass: small calls within one pass, against CUB in a CUDA graph.
top-gpu: top K against PyTorch, which needs an NVIDIA card.
sizes:   lines of JSON for `curve.py`: ours, CUB and lampshade, from 2^10 to 2^28.
cpu:     on two threads, against NumPy.
python:  on two threads, against the same calls through the installed Python package.
ans-gpu: against nvCOMP at its fastest chunk size; `pip install nvidia-libnvcomp-cu13`.
ans-cpu: on one thread, against `zstd -1`.
codec-gpu: against nvJPEG at the nearest size.
codec-cpu: on one thread, against ffmpeg's mjpeg at the nearest size.
image-gpu: against cuFFT and NPP.
image-cpu: on one thread, against OpenCV.
"""

import argparse
import functools
import importlib.util
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAMS = tempfile.TemporaryDirectory()
CPU_LOG2 = 24
ANS_CASES = ["ans-encode", "ans-decode"]
CASES_WITH_VALUES = ("sort-pairs", "argsort", "sort-depths", "sort-tiles", "sort-rows")
IMAGE_CASES = [
    "correlate-500",
    "match-16",
    "match-64",
    "match-256",
    "resize-area",
    "resize-lanczos",
]
FRAME_SIZES = {"4k": (3840, 2160), "1080p": (1920, 1080)}

# By case and n.
Lines = dict[tuple[str, int], dict[str, Any]]


def json_lines(command: list[str], **environment: str) -> Lines:
    """Of several lines for one case, the fastest is kept."""
    text = subprocess.check_output(command, text=True, env=os.environ | environment)
    lines: Lines = {}
    for line in map(json.loads, text.splitlines()):
        key = (line["case"], line["n"])
        lines[key] = min(lines.get(key, line), line, key=lambda line: line["ms"])
    return lines


@functools.cache
def compiled(source: str, *flags: str) -> str:
    program = str(Path(PROGRAMS.name) / Path(source).stem)
    subprocess.check_call(["nvcc", "-O3", "-arch=native", "-o", program, HERE / source, *flags])
    return program


def cuda_peer(source: str, *flags: str, arguments: Sequence[str] = ()) -> Lines:
    return json_lines([compiled(source, *flags), *arguments])


def against_cub(bench: list[str]) -> tuple[Lines, Lines, str]:
    return json_lines([*bench, "--device", "gpu"]), cuda_peer("cub.cu"), "CUB"


def against_cub_in_graph(bench: list[str]) -> tuple[Lines, Lines, str]:
    ours = json_lines([*bench, "--device", "gpu", "--in-pass", "--size", "20"])
    peer = cuda_peer("cub.cu", "--default-stream", "per-thread", arguments=["--in-graph"])
    return ours, peer, "CUB"


def against_pytorch(bench: list[str]) -> tuple[Lines, Lines, str]:
    import torch_peer

    ours = json_lines([*bench, "--device", "gpu", *(case[0] for case in torch_peer.CASES)])
    return ours, {(case, n): {"ms": ms} for case, n, ms in torch_peer.measure()}, "PyTorch"


def print_sizes(bench: list[str], lampshade: str) -> None:
    sizes = [str(log2) for log2 in range(10, 29, 2)]
    cases = ["reduce-u32", "scan-u32", "select-u32", "sort-u32", "sort-pairs-u32"]
    ours = [*bench, "--device", "gpu", *cases, *(f"--size={log2}" for log2 in sizes)]
    for command in (ours, [compiled("cub.cu"), *sizes], [lampshade, *sizes]):
        subprocess.check_call(command)


def nvcomp() -> str:
    wheel = importlib.util.find_spec("nvidia.libnvcomp")
    if not wheel or not wheel.origin:
        raise SystemExit("nvCOMP is missing: pip install nvidia-libnvcomp-cu13")
    root = Path(wheel.origin).parent
    flags = [f"-I{root}/include", f"-L{root}/lib64", "-l:libnvcomp.so.6"]
    return compiled("nvcomp.cu", *flags, "-Xlinker", f"-rpath={root}/lib64")


def against_nvcomp(bench: list[str]) -> tuple[Lines, Lines, str]:
    peer = json_lines([nvcomp()])
    return json_lines([*bench, "--device", "gpu", "--size", "28", *ANS_CASES]), peer, "nvCOMP"


def on_cpu(bench: list[str], threads: int, *cases: str) -> Lines:
    command = [*bench, "--device", "cpu", "--size", str(CPU_LOG2), *cases]
    return json_lines(command, RAYON_NUM_THREADS=str(threads))


def against_numpy(bench: list[str]) -> tuple[Lines, Lines, str]:
    import numpy_peer  # Only the CPU's tables need NumPy.

    peer = {(case, 1 << CPU_LOG2): {"ms": ms} for case, ms in numpy_peer.measure(1 << CPU_LOG2)}
    return on_cpu(bench, 2), peer, "NumPy"


def against_python(bench: list[str]) -> tuple[Lines, Lines, str]:
    import python_package

    os.environ["RAYON_NUM_THREADS"] = "2"
    times = python_package.measure(1 << CPU_LOG2)
    peer = {(case, 1 << CPU_LOG2): {"ms": ms} for case, ms in times.items()}
    return on_cpu(bench, 2, *times), peer, "Python"


def against_zstd(bench: list[str]) -> tuple[Lines, Lines, str]:
    import numpy_peer

    n = 1 << CPU_LOG2
    with tempfile.NamedTemporaryFile() as file:
        numpy_peer.geometric(n).tofile(file.name)
        text = subprocess.check_output(["zstd", "-q", "-b1", file.name], text=True)
    size, *rates = re.findall(r"(\d+) \(.*\) +([\d.]+) MB/s +([\d.]+) MB/s", text)[-1]
    peer = {
        (case, n): {"ms": n / float(rate) / 1e3, "compressed_bytes": int(size)}
        for case, rate in zip(ANS_CASES, rates, strict=True)
    }
    return on_cpu(bench, 1, *ANS_CASES), peer, "zstd -1"


def beside_jpeg(
    bench: list[str], peer_of: Callable[[Path, str, int], Lines], **environment: str
) -> tuple[Lines, Lines]:
    """The peer gets our frame, the name of its size, and the bytes that `fast` took."""
    ours: Lines = {}
    peer: Lines = {}
    for name, (width, height) in FRAME_SIZES.items():
        ways = [f"encode-{name}-capped", f"decode-{name}"]
        cases = [way + preset for preset in ("", "-best") for way in ways]
        with tempfile.NamedTemporaryFile() as frame:
            ours |= json_lines([*bench, *cases, "--save-frame", frame.name], **environment)
            peer |= peer_of(
                Path(frame.name), name, ours[cases[0], width * height]["compressed_bytes"]
            )
    return ours, peer


def against_nvjpeg(bench: list[str]) -> tuple[Lines, Lines, str]:
    def nvjpeg(frame: Path, name: str, size: int) -> Lines:
        arguments = [*map(str, [frame, *FRAME_SIZES[name], size]), name]
        return cuda_peer("nvjpeg.cu", "-lnvjpeg", arguments=arguments)

    return *beside_jpeg([*bench, "--device", "gpu"], nvjpeg), "nvJPEG"


def mjpeg(frame: Path, name: str, size: int) -> Lines:
    """A time is that of 30 frames, less that of 30 which are only read."""
    (width, height), repeats = FRAME_SIZES[name], 30
    one_thread = ["-threads", "1"]
    raw = ["-f", "rawvideo", "-pix_fmt", "yuvj420p", "-s", f"{width}x{height}", "-i", str(frame)]

    def encoding(quality: float) -> list[str]:
        return ["-c:v", "mjpeg", *one_thread, "-qmin", "1", "-q:v", str(quality)]

    def milliseconds(*arguments: str) -> float:
        def once(*more: str) -> float:
            command = ["ffmpeg", "-benchmark", "-stream_loop", str(repeats - 1), *arguments, *more]
            log = subprocess.run(
                [*command, "-f", "null", "-"], capture_output=True, text=True
            ).stderr
            return float(re.findall(r"rtime=([\d.]+)", log)[0]) * 1e3 / repeats

        return min(once() for _ in range(3)) - min(once("-c:v", "copy") for _ in range(3))

    command = ["ffmpeg", "-v", "error", *raw]
    files = {
        q: subprocess.check_output([*command, *encoding(q), "-f", "avi", "-"]) for q in range(1, 12)
    }
    quality = min(files, key=lambda quality: abs(len(files[quality]) - size))
    with tempfile.NamedTemporaryFile(suffix=".avi") as jpeg:
        subprocess.check_call([*command, *encoding(quality), "-y", jpeg.name])
        times = [milliseconds(*raw, *encoding(quality)), milliseconds(*one_thread, "-i", jpeg.name)]
    return {
        (f"{way}-{name}", width * height): {"ms": ms, "compressed_bytes": len(files[quality])}
        for way, ms in zip(("encode", "decode"), times, strict=True)
    }


def against_mjpeg(bench: list[str]) -> tuple[Lines, Lines, str]:
    return *beside_jpeg([*bench, "--device", "cpu"], mjpeg, RAYON_NUM_THREADS="1"), "mjpeg"


def on_same_samples(
    bench: list[str], peer_of: Callable[[Path, str], Lines], **environment: str
) -> tuple[Lines, Lines]:
    ours: Lines = {}
    peer: Lines = {}
    for case in IMAGE_CASES:
        with tempfile.NamedTemporaryFile() as samples:
            ours |= json_lines([*bench, case, "--save-frame", samples.name], **environment)
            peer |= peer_of(Path(samples.name), case)
    return ours, peer


def against_npp(bench: list[str]) -> tuple[Lines, Lines, str]:
    def peer_of(samples: Path, case: str) -> Lines:
        if case == "correlate-500":
            return cuda_peer("cufft.cu", "-lcufft", arguments=[str(samples)])
        return cuda_peer("npp.cu", "-lnppist", "-lnppig", "-lnppc", arguments=[str(samples), case])

    return *on_same_samples([*bench, "--device", "gpu"], peer_of), "cuFFT or NPP"


def against_opencv(bench: list[str]) -> tuple[Lines, Lines, str]:
    import opencv_peer

    def peer_of(samples: Path, case: str) -> Lines:
        n, ms = opencv_peer.measure(samples, case)
        return {(case, n): {"ms": ms}}

    return *on_same_samples([*bench, "--device", "cpu"], peer_of, RAYON_NUM_THREADS="1"), "OpenCV"


def print_image_table(ours: Lines, peer: Lines, peer_name: str) -> None:
    print(next(iter(ours.values()))["device"], end="\n\n")
    print(f"| case | ms | {peer_name} ms | speed | scratch, in f32 copies |")
    print("|---|--:|--:|--:|--:|")
    for (case, n), line in ours.items():
        ms, theirs = line["ms"], peer[case, n]["ms"]
        copy = 4 * n * (4 if case == "correlate-500" else 1)
        scratch = f"{line['scratch_bytes'] / copy:.1f}" if "scratch_bytes" in line else ""
        print(f"| {case} | {ms:.3f} | {theirs:.3f} | {theirs / ms:.2f}× | {scratch} |")


def print_codec_table(ours: Lines, peer: Lines, peer_name: str) -> None:
    def cells(line: dict[str, Any], pixels: int) -> str:
        return f"{line['ms']:.3f} | {8 * line['compressed_bytes'] / pixels:.2f}"

    print(next(iter(ours.values()))["device"], end="\n\n")
    print(f"| case | ms | bits a pixel | {peer_name} ms | bits a pixel | speed |")
    print("|---|--:|--:|--:|--:|--:|")
    for (case, n), line in ours.items():
        theirs = peer[case.removesuffix("-best").removesuffix("-capped"), n]
        print(
            f"| {case} | {cells(line, n)} | {cells(theirs, n)} | {theirs['ms'] / line['ms']:.2f}× |"
        )


def print_table(ours: Lines, peer: Lines, peer_name: str) -> None:
    print(next(iter(ours.values()))["device"], end="\n\n")
    print(f"| case | n | ms | GB/s | scratch | {peer_name} ms | speed against {peer_name} |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for (case, n), line in ours.items():
        if case in IMAGE_CASES or re.search("-(4k|1080p)", case):
            continue
        ms, theirs = line["ms"], peer.get((case, n))
        is_of_bytes = case in ANS_CASES or "compress-" in case
        array_bytes = n if is_of_bytes else (8 if case.endswith(("u64", "tiles")) else 4) * n
        input_bytes = array_bytes + (4 * n if case.startswith(CASES_WITH_VALUES) else 0)
        size = f"2^{n.bit_length() - 1}" if n.bit_count() == 1 else f"{n:,}"
        scratch = f"{line['scratch_bytes'] / input_bytes:.2%}" if "scratch_bytes" in line else ""
        versus = f"{theirs['ms']:.3f} | {theirs['ms'] / ms:.2f}×" if theirs else " | "
        speed = f"{ms:.3f} | {array_bytes / ms / 1e6:.2f}"
        print(f"| {case} | {size} | {speed} | {scratch} | {versus} |")
    for who, lines in (("upsweep", ours), (peer_name, peer)):
        for (case, n), line in lines.items():
            if case == "ans-encode" and "compressed_bytes" in line:
                print(f"\n{who}: {8 * line['compressed_bytes'] / n:.3f} bits a byte of {n}")


def main() -> None:
    peers = {
        "gpu": against_cub,
        "in-pass": against_cub_in_graph,
        "top-gpu": against_pytorch,
        "cpu": against_numpy,
        "python": against_python,
        "ans-gpu": against_nvcomp,
        "ans-cpu": against_zstd,
        "codec-gpu": against_nvjpeg,
        "codec-cpu": against_mjpeg,
        "image-gpu": against_npp,
        "image-cpu": against_opencv,
    }
    style = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=style)
    parser.add_argument("table", choices=[*peers, "sizes"])
    default = HERE.parent / "target" / "release" / "upsweep"
    parser.add_argument("--upsweep", default=str(default), help="the command to measure")
    built = default.parent / "examples" / "lampshade"
    parser.add_argument("--lampshade", default=str(built), help="the program in bench/lampshade")
    args = parser.parse_args()
    if args.table == "sizes":
        return print_sizes([args.upsweep, "bench", "--json"], args.lampshade)
    tables = {"codec": print_codec_table, "image": print_image_table}
    show = tables.get(args.table.partition("-")[0], print_table)
    show(*peers[args.table]([args.upsweep, "bench", "--json"]))


if __name__ == "__main__":
    main()
