"""Devices are named by strings, which pickle, and each process opens its own."""

import os
import sys

from upsweep import _native

_opened: dict[str, _native.Device] = {}
# A forked child can neither use its parent's devices nor safely close them.
_inherited: list[_native.Device] = []


def _leave_devices_to_the_parent() -> None:
    _inherited.extend(_opened.values())
    _opened.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_devices_to_the_parent)


def open_device(name: str) -> _native.Device:
    return _opened.get(name) or _opened.setdefault(name, _native.Device(name))


def devices() -> list[str]:
    """The names that `device` takes: "cpu", then the GPUs, best first."""
    return ["cpu", *_native.adapters()]
