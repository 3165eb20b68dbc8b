"""Knows which GPUs this process trains on, and reads their memory.

CUDA is never asked about any other GPU, since some questions create a context there.
"""

from __future__ import annotations

import os
import time
from typing import Any
from weakref import ref

import torch

from ..faults import optional

# A reading costs about 0.1 ms for each GPU. The peak is cumulative, so a later one misses nothing.
_READ_STEPS = 8
_READ_INTERVAL_SECONDS = 0.25


def _identity(index: int) -> dict[str, Any]:
    """Returns the fields of a `device` event that never change."""
    fields: dict[str, Any] = {"uuid": "", "index": index}
    with optional:
        fields["is_rocm"] = torch.version.hip is not None
    with optional:
        card = torch.cuda.get_device_properties(index)
        fields.update(name=card.name, capability=card.major, total_bytes=card.total_memory)
        fields["uuid"] = f"GPU-{card.uuid}"  # Older versions of PyTorch do not tell it.
    return fields


def _statistics(index: int) -> Any:
    # memory_stats and max_memory_allocated would flatten and sort these first.
    return torch.cuda.memory_stats_as_nested_dict(index)


class _Gpu:
    def __init__(self, index: int) -> None:
        self.peak_bytes: int | None = None
        self.is_warm = False  # Its first step is over.
        self._index = index
        self._fields: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}
        self._last_retries: int | None = None

    def keep_peak(self, statistics: Any = None) -> None:
        with optional:
            peak = (statistics or _statistics(self._index))["allocated_bytes"]["all"]["peak"]
            self.peak_bytes = max(self.peak_bytes or 0, int(peak))

    def reset_peak(self) -> None:
        with optional:
            torch.cuda.reset_peak_memory_stats(self._index)

    def read(self) -> dict[str, Any] | None:
        """Returns the fields of a `device` event, if they are new or have changed."""
        self._fields = self._fields or _identity(self._index)
        statistics: Any = {}
        with optional:
            statistics = _statistics(self._index)
        with optional:
            reserved = statistics["reserved_bytes"]["all"]["current"]
            self._fields["capacity_bytes"] = torch.cuda.mem_get_info(self._index)[0] + reserved
        with optional:
            self._count_retries(statistics["num_alloc_retries"])
        if self.is_warm:
            self.keep_peak(statistics)
        else:
            self.reset_peak()  # cuDNN tries algorithms with as much workspace as it can get.
            self.is_warm = True
        if self._fields == self._sent:
            return None
        self._sent = dict(self._fields)
        return self._sent

    def _count_retries(self, counter: int) -> None:
        last = counter if self._last_retries is None else self._last_retries
        added = counter - last if counter >= last else counter  # The script may have reset it.
        self._fields["allocator_retries"] = self._fields.get("allocator_retries", 0) + added
        self._last_retries = counter


class Gpus:
    def __init__(self) -> None:
        self.indices: list[int] = []  # These are CUDA's ordinals, in the order of their first use.
        self._gpus: list[_Gpu] = []
        self._models: dict[int, tuple[Any, bool]] = {}
        self._readings = 0
        self._read_at = 0.0
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        """A forked child cannot use its parent's CUDA."""
        self.indices, self._gpus = [], []

    def add(self, device: Any) -> None:
        if device.type == "cuda" and device.index not in self.indices:
            self.indices.append(device.index)
            self._gpus.append(_Gpu(device.index))

    def add_model(self, model: Any, looks_again: bool) -> bool:
        """Adds every GPU that holds a part of the model. Returns false if it has no weights."""
        known = self._models.get(id(model))
        if known is not None and known[0]() is model and not looks_again:
            return known[1]
        devices = dict.fromkeys(weight.device for weight in model.parameters())
        for device in devices:
            self.add(device)
        self._models[id(model)] = ref(model), bool(devices)
        return bool(devices)

    def is_reading_due(self) -> bool:
        return bool(self._gpus) and (
            self._readings < _READ_STEPS
            or time.perf_counter() - self._read_at >= _READ_INTERVAL_SECONDS
        )

    def read(self) -> tuple[int | None, list[dict[str, Any]]]:
        """Returns the largest peak since the first step, and the `device` events that are due."""
        self._readings += 1
        self._read_at = time.perf_counter()
        warm = [gpu for gpu in self._gpus if gpu.is_warm]
        events = [gpu.read() for gpu in self._gpus]
        peaks = [gpu.peak_bytes for gpu in warm if gpu.peak_bytes is not None]
        return max(peaks, default=None), [event for event in events if event is not None]

    def start_afresh(self) -> None:
        """For another trial, all is read and sent again, and the peak is forgotten."""
        self._gpus, self._readings = [_Gpu(index) for index in self.indices], 0

    def before_peak_reset(self) -> None:
        for gpu in self._gpus:
            if gpu.is_warm:
                gpu.keep_peak()

    def before_capture(self) -> None:
        """A graph allocates only while it is captured, so that counts even in the first step."""
        for gpu in self._gpus:
            if not gpu.is_warm:
                gpu.reset_peak()

    def after_capture(self) -> None:
        for gpu in self._gpus:
            gpu.keep_peak()
