"""Known answers, to tell whether a GPU's driver can be trusted."""

from dataclasses import dataclass, field

from upsweep._devices import open_device


@dataclass(frozen=True)
class CheckReport:
    """What `check` found. It is true if every answer was right. Print it for a bug report."""

    facts: dict[str, str]
    """The version, the system, the adapter, its driver and so on."""
    cases: dict[str, str | None]
    """What went wrong in each case, or None if its answer was right."""
    _text: str = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether every answer was right."""
        return all(fault is None for fault in self.cases.values())

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._text


def check(*, device: str = "auto") -> CheckReport:
    """Runs known answers through every family of kernels, which takes seconds.

    "auto" checks the GPU that it would use, or the CPU if there is none.
    """
    text, facts, cases = open_device(device).check()
    return CheckReport(dict(facts), dict(cases), text)
