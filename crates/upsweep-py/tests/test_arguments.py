"""What is not supported raises, and is never ignored."""

import numpy as np
import pytest

import upsweep

A = np.arange(6).reshape(2, 3)
GREY = np.zeros((8, 8), np.uint8)

REFUSED = [
    (TypeError, "complex128", lambda: upsweep.sort([1j])),
    (TypeError, "U1", lambda: upsweep.unique(["a"])),
    (TypeError, "masked", lambda: upsweep.sum(np.ma.array([1], mask=[True]))),
    (ValueError, "order", lambda: upsweep.sort(A, order="x")),
    (ValueError, "kind", lambda: upsweep.argsort(A, kind="bogo")),
    (np.exceptions.AxisError, "axis 2", lambda: upsweep.sum(A, 2)),
    (np.exceptions.AxisError, "axis -3", lambda: upsweep.sort(A, -3)),
    (ValueError, "repeated", lambda: upsweep.max(A, (0, 0))),
    (ValueError, "initial", lambda: upsweep.min(A, where=A > 0)),
    (ValueError, "side", lambda: upsweep.searchsorted([1], 1, "middle")),
    (ValueError, "out of range", lambda: upsweep.searchsorted([1], 1, sorter=[1])),
    (ValueError, "negative", lambda: upsweep.bincount([-1])),
    (ValueError, "finite", lambda: upsweep.histogram([np.nan])),
    (ValueError, "k must", lambda: upsweep.top_k(A, -1)),
    (ValueError, "no such card", lambda: upsweep.sort(A, device="no such card")),
    (TypeError, "out is not", lambda: upsweep.sum(upsweep.to_gpu(A), out=np.zeros(()))),
    (ValueError, "is on 'gpu'", lambda: upsweep.sort(upsweep.to_gpu(A), device="cpu")),
    (ValueError, "device must", lambda: upsweep.to_gpu(A, "cpu")),
    (IndexError, "within 6", lambda: upsweep.to_gpu(A).take([6])),
    (ValueError, "negative", lambda: upsweep.rle_decode([1], [-1])),
    (MemoryError, "memory", lambda: upsweep.rle_decode([1], [2**58])),
    (ValueError, "method", lambda: upsweep.compress(b"", "zip")),
    (TypeError, "bytes-like", lambda: upsweep.compress("text")),
    (TypeError, "references", lambda: upsweep.compress(np.array([None]))),
    (TypeError, "uint8 or uint16", lambda: upsweep.encode(np.zeros((8, 8)))),
    (ValueError, "only one", lambda: upsweep.encode(GREY, quality=50, lossless=True)),
    (ValueError, "quality", lambda: upsweep.encode(GREY, quality=101)),
    (ValueError, "10 bits", lambda: upsweep.encode(np.full((8, 8), 1024, "u2"), depth=10)),
    (ValueError, "frame", lambda: upsweep.encode_clip([GREY, GREY[:4]])),
    (ValueError, "frame", lambda: upsweep.encode_clip([])),
    (ValueError, "template", lambda: upsweep.match_template(GREY[:2], GREY)),
    (ValueError, "forward", lambda: upsweep.correlate(GREY, GREY, offsets=(1, 1))),
    (ValueError, "axes", lambda: upsweep.register([1, 2], [1, 2])),
    (ValueError, "filter", lambda: upsweep.resize(GREY, (4, 4), "cubic")),
    (ValueError, "0", lambda: upsweep.resize(GREY, (0, 4))),
    (ValueError, "5", lambda: upsweep.equalize(np.zeros((8, 8, 5), np.uint8))),
]


@pytest.mark.parametrize(("error", "message", "call"), REFUSED)
def test_refusal_names_its_cause(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_check_gives_a_report():
    report = upsweep.check(device="cpu")
    assert report and report.passed and report.cases["codec, lossless"] is None
    assert report.facts["upsweep"] == upsweep.__version__
    assert str(report).endswith(f"{len(report.cases)} passed, 0 failed")
