#!/usr/bin/env python3
"""Every function that is named after NumPy's, beside it on the CPU, for each type, axis and size.

It prints Markdown: each function's speed as a multiple of NumPy's from 10^5 elements up, the worst
cells, and how much longer than NumPy's a call on 100 elements takes.
"""

import argparse
import math
import re
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import upsweep

Array = NDArray[Any]
Call = Callable[[Any], object]
DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
RANDOM = np.random.default_rng(1)


class Cell(NamedTuple):
    function: str
    dtype: str
    layout: str
    size: int
    ours: float
    theirs: float

    @property
    def speed(self) -> float:
        return self.theirs / self.ours


def numbers(size: int, dtype: np.dtype[Any]) -> Array:
    """Floats are normal, and integers uniform over their type."""
    if dtype.kind == "f":
        return RANDOM.normal(size=size).astype(dtype)
    bits = RANDOM.integers(0, 2**64, size, np.uint64)
    return bits % 2 == 0 if dtype.kind == "b" else bits.astype(dtype)


def layouts(flat: Array) -> Iterator[tuple[str, Array, int | None]]:
    yield "flat", flat, None
    sides = {"4": 4, "100": 100, "√n": math.isqrt(flat.size)} if flat.size > 100 else {"10": 10}
    for name, side in sides.items():
        whole = flat[: flat.size // side * side]
        yield f"rows of {name}", whole.reshape(-1, side), 1
        yield f"columns of {name}", whole.reshape(side, -1), 0
    yield "4 columns", flat.reshape(-1, 4), 0


def named(name: str, *arguments: Any, **options: Any) -> Call:
    def call(module: Any) -> object:
        return getattr(module, name)(*arguments, **options)

    return call


def along_axes(flat: Array) -> Iterator[tuple[str, str, Call]]:
    gappy = np.where(RANDOM.random(flat.size) < 0.05, np.nan, flat).astype(flat.dtype)
    for (layout, a, axis), (_, with_nans, _) in zip(layouts(flat), layouts(gappy), strict=True):
        for name in "sum cumsum min max argmin argmax sort argsort median".split():
            yield name, layout, named(name, a, axis)
        middle = (a.size if axis is None else a.shape[axis]) // 2
        for name in "partition", "argpartition":
            yield name, layout, named(name, a, middle, axis)
        if flat.dtype != bool:
            yield "quantile", layout, named("quantile", a, [0.1, 0.9], axis)
        if flat.dtype.kind == "f":
            yield "nanmedian", layout, named("nanmedian", with_nans, axis)
            # NumPy takes 50 µs for each line, so short ones would take it minutes.
            if axis is None or a.size // a.shape[axis] <= 10_000:
                yield "nanquantile", layout, named("nanquantile", with_nans, 0.9, axis)


def on_flat(a: Array) -> Iterator[tuple[str, str, Call]]:
    weights, ordered = RANDOM.random(a.size), np.sort(a)
    few = RANDOM.integers(0, 100, a.size).astype(a.dtype)
    yield "unique", "flat", named("unique", a)
    yield "unique", "100 values", named("unique", few)
    yield "unique", "with counts", named("unique", a, return_counts=True)
    yield "unique", "with the inverse", named("unique", a, return_inverse=True)
    yield "searchsorted", "in all", named("searchsorted", ordered, a)
    yield "searchsorted", "in 100", named("searchsorted", ordered[:: a.size // 100].copy(), a)
    yield "flatnonzero", "half", named("flatnonzero", (weights < 0.5).astype(a.dtype))
    yield "flatnonzero", "1%", named("flatnonzero", (weights < 0.01).astype(a.dtype))
    yield "histogram", "even", named("histogram", a, 100)
    yield "histogram", "uneven", named("histogram", a, ordered[:: a.size // 100].astype(float))
    yield "histogram", "weighted", named("histogram", a, 100, weights=weights)
    if a.dtype != bool:
        yield "histogram2d", "even", named("histogram2d", a, a[::-1].copy(), 50)
    if np.can_cast(a.dtype, np.intp):
        yield "bincount", "100 values", named("bincount", few)
        yield "bincount", "weighted", named("bincount", few, weights)


def best_times(call: Call, seconds: float) -> list[float]:
    """The two take turns, each for a few calls, so that a busy moment slows both."""
    times, repeats, end = [math.inf, math.inf], 1, time.perf_counter() + seconds
    for turn in range(200):
        for side, module in enumerate((upsweep, np)):
            # A far slower call is timed only twice. Its first time may include imports.
            if side == 1 and turn > 1 and times[1] > max(seconds, 5 * times[0]):
                continue
            start = time.perf_counter()
            for _ in range(repeats):
                call(module)
            times[side] = min(times[side], (time.perf_counter() - start) / repeats)
        repeats = max(1, int(2e-4 / max(times)))
        if turn >= 2 and time.perf_counter() > end:
            break
    return times


def measure(sizes: list[int], dtypes: list[str], pattern: str, seconds: float) -> Iterator[Cell]:
    for size in sizes:
        for dtype in map(np.dtype, dtypes):
            flat = numbers(size, dtype)
            for function, layout, call in (*along_axes(flat), *on_flat(flat)):
                if re.search(pattern, f"{function} {layout}"):
                    yield Cell(function, dtype.name, layout, size, *best_times(call, seconds))


def print_cells(title: str, cells: list[Cell], figure: Callable[[Cell], str]) -> None:
    print(f"\n| {title} | type | | n | µs | NumPy µs | |\n|---|---|---|--:|--:|--:|--:|")
    for cell in cells:
        times = f"{1e6 * cell.ours:.1f} | {1e6 * cell.theirs:.1f}"
        print("| {} | {} | {} | {:,} |".format(*cell[:4]), f"{times} | {figure(cell)} |")


def print_report(cells: list[Cell], worst: int) -> None:
    def extra(cell: Cell) -> float:
        return 1e6 * (cell.ours - cell.theirs)

    large = [cell for cell in cells if cell.size >= 100_000]
    small = [cell for cell in cells if cell.size == 100]
    print("| | cells | geometric mean | worst | under 0.9 | most µs more on 100 |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in [*dict.fromkeys(cell.function for cell in cells), "all"]:
        is_own = partial(lambda name, cell: name in (cell.function, "all"), name)
        speeds = [cell.speed for cell in filter(is_own, large)] or [math.nan]
        mean, slow = (
            math.exp(statistics.fmean(map(math.log, speeds))),
            sum(it < 0.9 for it in speeds),
        )
        most = max(map(extra, filter(is_own, small)), default=math.nan)
        print(f"| {name} | {len(speeds)} | {mean:.1f} | {min(speeds):.2f} | {slow} | {most:.1f} |")
    print_cells(
        "slowest", sorted(large, key=lambda it: it.speed)[:worst], lambda it: f"{it.speed:.2f}×"
    )
    print_cells("small", sorted(small, key=extra)[::-1][:worst], lambda it: f"{extra(it):+.1f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help='such as "sort rows|median"')
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10**5, 10**6, 10**7])
    parser.add_argument("--dtypes", nargs="+", default=DTYPES)
    parser.add_argument("--seconds", type=float, default=0.04, help="the least for a cell")
    parser.add_argument("--worst", type=int, default=15, help="how many cells to list")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print_report(list(measure(args.sizes, args.dtypes, args.pattern, args.seconds)), args.worst)


if __name__ == "__main__":
    main()
