#!/usr/bin/env python3
"""Gives every kernel to the compilers that users' machines run.

`upsweep kernels` writes them into target/kernels. spirv-val takes the SPIR-V, FXC and DXC the
HLSL under Wine, and g++ the MSL, against the header in metal/. scripts/browser.py has Tint take
the WGSL.
"""

import os
import re
import shutil
import subprocess
import sys
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent.parent / "target"
KERNELS = TARGET / "kernels"
HLSL = TARGET / "wine/compilers/hlsl.exe"
CORES = os.cpu_count() or 1
# FXC turns `(x & ((1 << w) - 1)) >> s`, or such a division, into this extraction of w bits from
# bit s, which is `(x >> s) & ((1 << w) - 1)`. Its code does not show which of the two was meant,
# so no kernel may have either. `0xffffffff >> (32 - w)` is a mask that it leaves alone.
MISCOMPILED = re.compile(r"ubfe \S+ (?!l\()\S+ (?!l\(0(, 0)*\)).*")
# These two overloads of naga's differ only in an address space, which C++ does not have.
SECOND_OVERLOAD = re.compile(r"(?<=naga_atomic_compare_exchange_weak_explicit)(?=\(\s+threadgroup)")


def errors_of(command: list[str | Path], path: Path, source: bytes) -> list[str]:
    run = subprocess.run([*command, "-"], input=source, capture_output=True)
    return [f"{path.name}:\n{run.stderr.decode()[:2000]}"] if run.returncode else []


def without_needless_layouts(module: bytes) -> bytes:
    """naga gives every type a layout, where Vulkan allows one only in buffers (gfx-rs/wgpu#7696).

    Drivers accept that, but spirv-val would stop there and check nothing after it.
    """
    array_type, runtime_array_type, struct_type, pointer_type = 28, 29, 30, 32
    decorate, member_decorate, array_stride = 71, 72, 6
    buffer_classes = {2, 9, 12}
    words, at, instructions = array("I", module), 5, []
    while at < len(words):
        instructions.append(words[at : (at := at + (words[at] >> 16))])

    # A type comes after its parts, so one pass backwards finds all that buffers hold.
    in_buffers: set[int] = set()
    for first, *operands in reversed(instructions):
        code = first & 0xFFFF
        if code == pointer_type and operands[1] in buffer_classes:
            in_buffers.add(operands[2])
        elif code in (array_type, runtime_array_type, struct_type) and operands[0] in in_buffers:
            in_buffers.update(operands[1:])

    kept = words[:5]
    for instruction in instructions:
        code = instruction[0] & 0xFFFF
        is_layout = code == member_decorate or code == decorate and instruction[2] == array_stride
        if not is_layout or instruction[1] in in_buffers:
            kept += instruction
    return kept.tobytes()


def spirv(paths: list[Path]) -> Iterator[str]:
    command: list[str | Path] = [TARGET / "validators/bin/spirv-val", "--target-env", "vulkan1.1"]
    for path in paths:
        yield from errors_of(command, path, without_needless_layouts(path.read_bytes()))


def metal(paths: list[Path]) -> Iterator[str]:
    # Metal has no doubles, so its literals are floats.
    flags = ["-std=c++17", "-fsyntax-only", "-fsingle-precision-constant", "-Wno-attributes"]
    for path in paths:
        text = SECOND_OVERLOAD.sub("_in_threadgroup", path.read_text()).encode()
        yield from errors_of(["g++", *flags, "-I", HERE / "metal", "-x", "c++"], path, text)


def hlsl(compiler: str, seconds: dict[str, float], paths: list[Path]) -> Iterator[str]:
    command: list[str | Path] = [HERE / "wine", HLSL, compiler, *(path.name for path in paths)]
    run = subprocess.run(command, cwd=KERNELS, capture_output=True, text=True)
    times = {name: float(time) for time, name in map(str.split, run.stdout.splitlines())}
    seconds |= times
    if len(times) < len(paths):
        yield f"{compiler} stopped at {paths[len(times)].name}:\n{run.stderr}"
    for path in paths:
        errors, code = Path(f"{path}.errors"), Path(f"{path}.asm")
        if errors.exists():
            yield f"{path.name} under {compiler}:\n{errors.read_text()[:2000]}"
            errors.unlink()
        elif compiler == "fxc" and code.exists() and (bad := MISCOMPILED.search(code.read_text())):
            yield f"{path.name}: FXC may have miscompiled a mask and a shift, as `{bad[0]}`"


def fxc(seconds: dict[str, float], paths: list[Path]) -> Iterator[str]:
    """One kernel takes FXC about as long as all the others together."""
    if not os.environ.get("UPSWEEP_TEST_FULL"):
        for path in [path for path in paths if path.name.startswith("numbers-choose_model")]:
            if "WIDE = true" in path.read_text():
                print(f"FXC takes {path.name} only with UPSWEEP_TEST_FULL=1", flush=True)
                paths.remove(path)
    return hlsl("fxc", seconds, paths)


def faults_in(pattern: str, name: str, check: Callable[[list[Path]], Iterator[str]]) -> list[str]:
    paths = sorted(KERNELS.glob(pattern))
    shares = [paths[core::CORES] for core in range(CORES)]
    with ThreadPoolExecutor() as pool:
        faults = sum(pool.map(lambda share: list(check(share)), shares), [])
    print(f"{name}: {len(paths)} kernels, {len(faults)} faults", flush=True)
    return faults if paths else [f"there are no kernels for {name}"]


def main() -> None:
    for installer in "install-wine", "install-validators":
        subprocess.run([HERE / installer], check=True)
    subprocess.run(["x86_64-w64-mingw32-gcc", "-Wall", HERE / "hlsl.c", "-o", HLSL], check=True)
    shutil.rmtree(KERNELS, ignore_errors=True)
    for flags in [], ["--tuning", "nvidia"]:
        subprocess.run([TARGET / "debug/upsweep", "kernels", KERNELS, *flags], check=True)
    # Wine sets itself up on its first run, which two must not do at once.
    subprocess.run([HERE / "wine", HLSL], check=True, capture_output=True)

    seconds: dict[str, float] = {}
    faults = [
        *faults_in("*.spv", "spirv-val", spirv),
        *faults_in("*.metal", "MSL as C++", metal),
        *faults_in("*.hlsl", "DXC", partial(hlsl, "dxc", {})),
        # FXC has no subgroups.
        *faults_in("*-plain.hlsl", "FXC", partial(fxc, seconds)),
    ]
    slowest = sorted(seconds.items(), key=lambda item: -item[1])[:8]
    print("FXC's slowest:", ", ".join(f"{name} {time:.1f} s" for name, time in slowest))
    print(f"FXC took over 3 s on {sum(time > 3 for time in seconds.values())} kernels")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
