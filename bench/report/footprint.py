"""What each allocator takes from the driver, and its time, with default settings."""

from dataclasses import dataclass

from programs import Setup

MODES = {"tonnage": "remapping", "tonnage-slabs": "slabs"}
COLUMNS = {**MODES, "rmm": "RMM"}


@dataclass(frozen=True)
class Footprint:
    """The peaks are over all passes, and the counts are of the last."""

    live_bytes: float
    in_use_bytes: float  # with the frees that are pending behind queued work
    reserved_bytes: float
    allocations: float
    memory_calls: float
    event_calls: float
    stream_waits: float
    nanoseconds: float  # for each allocation, outside the emulator
    growing_buffers: float = 0  # the most that were live at once
    copied_bytes: float = 0

    @property
    def ratio(self) -> float:
        return self.reserved_bytes / self.in_use_bytes

    @property
    def calls(self) -> float:
        return self.memory_calls + self.event_calls

    def per_thousand(self, count: float) -> float:
        return 1000 * count / self.allocations


def columns(setup: Setup) -> dict[str, str]:
    """The title of each allocator that is there to measure."""
    present = setup.allocators()
    return {name: title for name, title in COLUMNS.items() if name in present}


def measure(setup: Setup, workload: str, allocator: str, passes: int) -> Footprint:
    return Footprint(*setup.measure("footprint", workload, allocator, str(passes))[allocator])
