"""Takes timestamps on the device that trains, without making the CPU wait for a GPU."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

import torch


class Timestamp(NamedTuple):
    host_seconds: float
    event: Any  # This is a torch.cuda.Event when training on a GPU, and otherwise None.

    def is_reached(self) -> bool:
        """True if the GPU has got this far, so that `seconds_since` would not block."""
        return self.event is None or bool(self.event.query())

    def seconds_since(self, earlier: Timestamp) -> float:
        if self.event is None or earlier.event is None:
            return self.host_seconds - earlier.host_seconds
        self.event.synchronize()
        return max(0.0, float(earlier.event.elapsed_time(self.event)) / 1000)


class Clock:
    def __init__(self) -> None:
        self.gpu: Any = None  # This becomes the torch.device once training is seen on a GPU.

    def now(self) -> Timestamp:
        event = None
        if self.gpu is not None and not torch.cuda.is_current_stream_capturing():
            event = torch.cuda.Event(enable_timing=True)
            event.record(torch.cuda.current_stream(self.gpu))
        return Timestamp(time.perf_counter(), event)
