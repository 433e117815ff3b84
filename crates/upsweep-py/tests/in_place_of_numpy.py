"""A plugin for pytest that gives NumPy's own tests our functions, for the types that we take."""

import functools
import os
import sys
from collections import Counter

import numpy as np

import upsweep

NAMES = [name for name in upsweep.__all__ if name.islower() and hasattr(np, name)]
# These share only their names with NumPy's.
OTHERS = ["__version__", "compress", "correlate", "resize", "top_k"]
NAMES = [name for name in NAMES if name not in OTHERS]
calls = Counter()


def is_taken(value):
    if isinstance(value, str) or value is None or type(value) is bool:
        return True
    if isinstance(value, type | np.dtype):
        value = np.empty(0, value)
    if isinstance(value, np.ndarray) and type(value) is not np.ndarray:
        return False
    try:
        dtype = np.asarray(value).dtype
    except ValueError:
        return all(map(is_taken, value))
    return dtype.kind in "biuf" and dtype.itemsize <= 8


def ours_if_taken(name):
    theirs, ours = getattr(np, name), getattr(upsweep, name)

    @functools.wraps(theirs)
    def function(*arguments, **options):
        arrays = [value for key, value in options.items() if key != "range"]
        arrays += [np.dtype(options["dtype"])] if options.get("dtype") else []
        is_from_a_test = (
            sys._getframe(1).f_globals["__name__"].rpartition(".")[2].startswith("test_")
        )
        if not is_from_a_test or not all(map(is_taken, (*arguments, *arrays))):
            return theirs(*arguments, **options)
        calls[name] += 1
        return ours(*arguments, **options, device=os.environ.get("UPSWEEP_DEVICE", "cpu"))

    return function


def pytest_configure():
    for name in NAMES:
        setattr(np, name, ours_if_taken(name))
    np.amin, np.amax = np.min, np.max


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"calls of ours: {calls.total()}")
    terminalreporter.write_line(f"never called: {sorted(set(NAMES) - set(calls))}")
