"""Values grouped by their keys."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upsweep._host import DType, native_order
from upsweep._operand import Operand, located, on_host, side_by_side, with_engines
from upsweep._order import INDEX, searchsorted
from upsweep._unique import unique


class Groups:
    """What `group_by` gives. Each method has an element for each of `keys`."""

    keys: Any
    """The different keys, in ascending order. All NaNs are one key."""

    def __init__(self, keys: ArrayLike, values: ArrayLike | None, device: str) -> None:
        given = side_by_side(located(keys), located(keys if values is None else values))
        if given[0].shape != given[1].shape:
            raise ValueError(f"values has the shape {given[1].shape}, and keys {given[0].shape}")
        self._slots, self._values = (Operand(array.reshape(-1), device) for array in given)
        self._has_values = values is not None
        # Integers that lie close together are their own slots in a table, with gaps.
        self._range, self._used = self._range_of_keys(), None
        if self._range is None:
            self.keys, self._counts = unique(given[0], return_counts=True, device=device)
            self.keys = self.keys.astype(native_order(self.keys.dtype))
            self._slots = Operand(searchsorted(self.keys, self._slots.array, device=device), device)
            self._range = (0, len(self.keys))
        else:
            counts = on_host(self._slots.engine.tally(self._range, None, "sum"))
            self._used = np.flatnonzero(counts)
            # The sum wraps to the right bits, whatever the type.
            keys = self._used.astype(np.uint64) + np.uint64(self._range[0] % 2**64)
            self.keys, self._counts = (
                keys.astype(native_order(self._slots.dtype)),
                counts[self._used],
            )

    def _range_of_keys(self) -> tuple[int, int] | None:
        keys = self._slots
        if keys.size == 0 or keys.dtype.kind == "f" or not isinstance(keys.array, np.ndarray):
            return None
        low, high = map(int, keys.engine.bounds())
        return (low, high - low + 1) if high - low < min(2 * keys.size, 2**31) else None

    def _combined(self, op: str, dtype: DType, kind: str | None = None) -> Any:
        if not self._has_values:
            raise ValueError("group_by was given no values")
        values = self._values
        if values.size == 0:
            return values.placed(np.empty(0, dtype))
        assert self._range is not None
        kind = kind or values.dtype.kind.replace("b", "i")
        table = with_engines(
            [self._slots, values],
            lambda engines: engines[0].tally(self._range, (engines[1], kind), op),
        )
        table = table if self._used is None else on_host(table)[self._used]
        return values.result(table, np.dtype(f"{kind}8")).astype(dtype)

    def count(self) -> Any:
        """How often each key occurs."""
        return self._counts.astype(INDEX)

    def sum(self) -> Any:
        """In the type of `numpy.sum`. Floats are added as float64."""
        return self._combined("sum", np.sum(np.zeros(1, self._values.dtype)).dtype)

    def mean(self) -> Any:
        """In the type of `numpy.mean`."""
        sums = np.asarray(self._combined("sum", np.dtype(np.float64), "f"))
        dtype = np.mean(np.zeros(1, self._values.dtype)).dtype
        return self._values.placed((sums / np.asarray(self._counts)).astype(dtype))

    def min(self) -> Any:
        """It is NaN for a group that has one."""
        return self._combined("min", native_order(self._values.dtype))

    def max(self) -> Any:
        """It is NaN for a group that has one."""
        return self._combined("max", native_order(self._values.dtype))


def group_by(keys: ArrayLike, values: ArrayLike | None = None, *, device: str = "auto") -> Groups:
    """Groups `values` by the `keys` of the same shape, for `sum`, `count`, `mean`, `min` and `max`.

    >>> groups = group_by([7, 2, 7], [1.0, 5.0, 2.0])
    >>> groups.keys, groups.mean()
    (array([2, 7]), array([5. , 1.5]))
    """
    return Groups(keys, values, device)
