#!/usr/bin/env python3
"""Has Mesa's compiler for AMD or Intel report what each hot kernel takes, with no such GPU.

It prints a Markdown table, in which a figure is the range over a kernel's variants. It needs
libvulkan-dev and libdrm-dev. Further arguments go to `upsweep kernels`, as in
`--set scan.items=32`.
"""

import argparse
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent.parent / "target"
# Debian 13's Mesa, which is unpacked beside Wine.
MESA = TARGET / "wine/root/usr"
HOT = (
    "reduce-tiles,scan-words,select-words,rle-encode,histogram-count,sort-sweep,generic_scan-scan,"
    "compress-encode_rans,compress-decode_rans,encode-analyse,encode-list_symbols,"
    "encode-code_symbols,encode-choose_modes,decode-read,screen-read_screen,correlate-product"
)


@dataclass(frozen=True)
class Vendor:
    driver: str
    chip_variable: str
    chip: str
    statistics: list[str]


VENDORS = {
    "amd": Vendor(
        "radeon",
        "RADV_FORCE_FAMILY",
        "navi21",
        ["VGPRs", "Scratch size", "LDS size", "Subgroups per SIMD"],
    ),
    # That number is Tiger Lake's.
    "intel": Vendor(
        "intel",
        "INTEL_DEVICE_ID",
        "9a49",
        [
            "Max live registers",
            "Scratch Memory Size",
            "Workgroup Memory Size",
            "Max dispatch width",
        ],
    ),
}


def statistics(vendor: Vendor, chip: str, kernels: list[Path], folder: Path) -> str:
    program, shim = folder / "registers", folder / "no_intel_gpu.so"
    subprocess.run(["gcc", HERE / "registers.c", "-o", program, "-lvulkan"], check=True)
    flags = ["-shared", "-fPIC", "-I/usr/include/libdrm"]
    subprocess.run(["gcc", *flags, HERE / "no_intel_gpu.c", "-o", shim], check=True)
    libraries = MESA / "lib/x86_64-linux-gnu"
    loader: list[str | Path] = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    if vendor.driver == "intel":
        loader += ["--preload", shim]
    environment = {
        "VK_DRIVER_FILES": str(MESA / f"share/vulkan/icd.d/{vendor.driver}_icd.json"),
        "NODEVICE_SELECT": "1",
        vendor.chip_variable: chip,
    }
    command = [*loader, program, *kernels]
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def name_of(path: str | Path) -> str:
    return re.sub(r"-\d+-\w+$", "", Path(path).stem)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=VENDORS)
    parser.add_argument("--chip", help="a RADV family, or an Intel PCI device number")
    parser.add_argument("--tuning", help="the row of the tuning table, if not the vendor's")
    parser.add_argument("--kernels", default=HOT, help="their names, with commas between")
    args, more = parser.parse_known_args()
    vendor, names = VENDORS[args.vendor], args.kernels.split(",")

    subprocess.run([HERE / "install-wine"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        row = ["--tuning", args.tuning or args.vendor, *more]
        subprocess.check_output([TARGET / "debug/upsweep", "kernels", folder, *row])
        # The devices are opened without f64, and all their bindings are storage buffers.
        unfit = re.compile("<f64>|texture_2d|var<uniform>")
        sources = (
            path for path in Path(folder).glob("*.wgsl") if not unfit.search(path.read_text())
        )
        kernels = [path.with_suffix(".spv") for path in sources if name_of(path) in names]
        text = statistics(vendor, args.chip or vendor.chip, kernels, Path(folder))

    figures: dict[tuple[str, str], set[int]] = defaultdict(set)
    for path, statistic, value in (line.split("\t") for line in text.splitlines()):
        figures[name_of(path), statistic].add(int(value))
    print("| kernel |", " | ".join(vendor.statistics), "|\n|---|" + "--:|" * len(vendor.statistics))
    for name in names:
        found = (figures[name, statistic] for statistic in vendor.statistics)
        cells = ("–".join(map(str, sorted({min(values), max(values)}))) for values in found)
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
