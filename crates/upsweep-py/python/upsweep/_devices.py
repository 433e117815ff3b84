"""Devices are named by strings, which pickle, and each process opens its own."""

import os

from upsweep import _native

_opened: dict[tuple[int, str], _native.Device] = {}


def open_device(name: str) -> _native.Device:
    key = (os.getpid(), name)
    return _opened.get(key) or _opened.setdefault(key, _native.Device(name))


def devices() -> list[str]:
    """The names that `device` takes: "cpu", then the GPUs, best first."""
    return ["cpu", *_native.adapters()]
