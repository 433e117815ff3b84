#!/usr/bin/env python3
"""Plots speed against size from lines of JSON, as `bench/compare.py sizes` prints them."""

import argparse
import json
import sys

import matplotlib.pyplot as plt

COLOURS = {"upsweep": "tab:blue", "CUB": "tab:green", "lampshade": "tab:orange"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", help="the picture to write")
    args = parser.parse_args()
    lines = sorted(map(json.loads, sys.stdin), key=lambda line: line["n"])
    cases = list(dict.fromkeys(line["case"] for line in lines))
    figure, axes = plt.subplots(1, len(cases), figsize=(2.6 * len(cases), 3), sharey=True)
    for case, panel in zip(cases, axes, strict=True):
        for who, colour in COLOURS.items():
            own = [line for line in lines if (line["who"], line["case"]) == (who, case)]
            rates = [line["n"] / line["ms"] / 1e6 for line in own]
            panel.plot([line["n"] for line in own], rates, ".-", color=colour, label=who)
        panel.set(title=case, xlabel="elements", yscale="log")
        panel.set_xscale("log", base=2)
        panel.set_xticks([1 << log2 for log2 in range(10, 29, 6)])
        panel.grid(alpha=0.3)
    axes[0].set_ylabel("billions a second")
    axes[0].legend()
    figure.suptitle(next(line["device"] for line in lines if "device" in line))
    figure.tight_layout()
    figure.savefig(args.plot, dpi=100)


if __name__ == "__main__":
    main()
