"""Sends a hash of each of the first samples, by which autotune finds those that come twice."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..channel import Channel
from ..faults import optional

_MARKS_OF_A_WORKER = 512
_MARKS_OF_A_BATCH = 64
_VALUES_OF_A_MARK = 128


class Marks:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._sent: Counter[int] = Counter()

    def of(self, tensors: list[Any], samples: int, worker: int = 0) -> list[int]:
        """Returns nothing once that worker has enough, and for a batch on a GPU."""
        if self._sent[worker] >= _MARKS_OF_A_WORKER:
            return []
        with optional:
            tensors = [tensor for tensor in tensors[:4] if tensor.is_cpu]
            by_sample = [tensor for tensor in tensors if len(tensor) == samples]
            parts = []
            for tensor in by_sample or [tensor[None] for tensor in tensors]:
                rows = tensor[:_MARKS_OF_A_BATCH].detach()
                rows = rows.reshape(len(rows), -1)
                stride = (rows.shape[1] // _VALUES_OF_A_MARK) | 1  # An odd one misses no channel.
                parts.append(map(tuple, rows[:, ::stride].tolist()))
            return [hash(sample) for sample in zip(*parts)]
        return []

    def send(self, marks: list[int], worker: int = 0) -> None:
        self._sent[worker] += len(marks)
        self._channel.send("samples", worker=worker, marks=marks)
