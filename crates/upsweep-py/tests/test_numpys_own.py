"""NumPy's tests, from the installed package, with our functions in place of its own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

FILES = [
    "_core/tests/test_multiarray.py",
    "_core/tests/test_numeric.py",
    "_core/tests/test_regression.py",
    "_core/tests/test_ufunc.py",
    "lib/tests/test_arraysetops.py",
    "lib/tests/test_function_base.py",
    "lib/tests/test_histograms.py",
    "lib/tests/test_nanfunctions.py",
    "lib/tests/test_twodim_base.py",
]
WORDS = "sum amax amin argmax argmin minmax sort partition bincount histogram unique nonzero"
WORDS += " median quantile percentile nonarray"


def test_numpys_tests_pass_through_our_functions(tmp_path):
    root, here = Path(np.__file__).parent, str(Path(__file__).parent)
    path = os.pathsep.join(filter(None, [here, os.environ.get("PYTHONPATH")]))
    options = ["-q", "-p", "in_place_of_numpy", "-p", "no:cacheprovider", "--tb=short"]
    command = [sys.executable, "-m", "pytest", *options, "-k", " or ".join(WORDS.split())]
    # This one compares with `ndarray.partition` the order that a partition leaves open.
    command[-1] = f"({command[-1]}) and not test_partition_iterative"
    done = subprocess.run(
        [*command, "-m", "not slow", *(root / file for file in FILES)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    # NumPy has no test of its own for `flatnonzero`.
    assert "never called: ['flatnonzero']" in done.stdout
