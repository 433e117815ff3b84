"""Sorting, scans, histograms, compression and picture tools on any GPU or CPU.

Functions named as in NumPy take its arguments and give its values and dtypes. Every function
takes `device`: "auto" for the faster one, "cpu", "gpu", or part of a name from `devices()`.
"""

from upsweep._check import CheckReport, check
from upsweep._codec import decode, decode_clip, encode, encode_clip
from upsweep._compress import compress, decompress
from upsweep._counting import bincount, histogram, histogram2d
from upsweep._devices import devices
from upsweep._gpu_array import GpuArray, to_gpu
from upsweep._groups import Groups, group_by
from upsweep._native import VERSION as __version__
from upsweep._order import argpartition, argsort, partition, searchsorted, sort, top_k
from upsweep._pictures import (
    Place,
    ScaledPlace,
    correlate,
    equalize,
    find_scaled_template,
    find_template,
    match_template,
    resize,
)
from upsweep._quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from upsweep._reductions import argmax, argmin, max, min
from upsweep._register import Motion, Shift, align_stack, find_motion, register, register_stack
from upsweep._selection import flatnonzero, rle_decode, rle_encode
from upsweep._sums import cumsum, sum
from upsweep._unique import unique

__all__ = [
    "CheckReport",
    "GpuArray",
    "Groups",
    "Motion",
    "Place",
    "ScaledPlace",
    "Shift",
    "__version__",
    "align_stack",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "bincount",
    "check",
    "compress",
    "correlate",
    "cumsum",
    "decode",
    "decode_clip",
    "decompress",
    "devices",
    "encode",
    "encode_clip",
    "equalize",
    "find_motion",
    "find_scaled_template",
    "find_template",
    "flatnonzero",
    "group_by",
    "histogram",
    "histogram2d",
    "match_template",
    "max",
    "median",
    "min",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "partition",
    "percentile",
    "quantile",
    "register",
    "register_stack",
    "resize",
    "rle_decode",
    "rle_encode",
    "searchsorted",
    "sort",
    "sum",
    "to_gpu",
    "top_k",
    "unique",
]

# Pickles name the module, and the private ones may move.
for _name in __all__:
    if callable(_public := globals()[_name]):
        _public.__module__ = __name__
